package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/classify"
)

// bashElseSh runs $0 where we cannot look for a shell ourselves.
const bashElseSh = `command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0"`

// An interpreter is the program, with its arguments, that takes a line as one more.
type interpreter struct {
	argv    []string
	dialect classify.Dialect
}

// chooseInterpreter looks programs up in path, which holds no folder of the project.
func chooseInterpreter(o Options, path []string) (interpreter, error) {
	if o.Wrapper != "" {
		return wrapped(o, path)
	}
	names := defaultShells(path)
	if o.Shell != "" {
		names = []string{o.Shell}
	}
	for _, name := range names {
		if program, ok := access.LookPath(name, path); ok {
			return interpreterAt(program), nil
		}
	}
	return interpreter{}, fmt.Errorf("no shell was found (tried %s); the user can name one in the setting \"shell\"", strings.Join(names, ", "))
}

func wrapped(o Options, path []string) (interpreter, error) {
	prefix, err := shell.Fields(o.Wrapper, os.Getenv)
	if err == nil && len(prefix) == 0 {
		err = errors.New("it names no program")
	}
	if err != nil {
		return interpreter{}, fmt.Errorf("the setting \"shellWrapper\" is not a command: %w", err)
	}
	program, ok := access.LookPath(prefix[0], path)
	if !ok && !strings.ContainsAny(prefix[0], `/\`) {
		return interpreter{}, fmt.Errorf("the setting \"shellWrapper\" names %s, which is not on the PATH", prefix[0])
	} else if ok {
		prefix[0] = program
	}
	inner := interpreter{argv: []string{"sh", "-c", bashElseSh}, dialect: classify.POSIX}
	if o.Shell != "" {
		inner = interpreterAt(o.Shell)
	}
	inner.argv = append(prefix, inner.argv...)
	return inner, nil
}

func interpreterAt(program string) interpreter {
	in := interpreter{argv: []string{program, "-c"}, dialect: classify.Foreign}
	switch shellName(program) {
	case "bash":
		// Without --norc, bash reads ~/.bashrc when it thinks that sshd started it.
		in.argv, in.dialect = []string{program, "--norc", "-c"}, classify.Bash
	case "sh", "dash", "ash", "ksh", "zsh":
		in.dialect = classify.POSIX
	case "pwsh", "powershell":
		in.argv = []string{program, "-NoProfile", "-NonInteractive", "-Command"}
	case "cmd":
		in.argv = []string{program, "/d", "/s", "/c"}
	}
	return in
}

func shellName(program string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
}

// DefaultCommand returns the program and the arguments that run a line in the default shell.
func DefaultCommand(line string) ([]string, error) {
	absolute := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	found, err := chooseInterpreter(Options{}, absolute)
	return append(found.argv, line), err
}
