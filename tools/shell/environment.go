package shell

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/workspace"
)

// noTerminal keeps programs from waiting for a person.
var noTerminal = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "PYTHONUNBUFFERED=1",
	"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
}

// loadPaths name the places that programs load code from.
var loadPaths = []string{"LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "PYTHONPATH", "PERL5LIB", "BASH_ENV"}

// An environment holds variables by name.
type environment map[string]string

// inherited returns our own environment without the model's keys.
func inherited(o Options) environment {
	env := environment{}
	env.add(os.Environ()...)
	for _, name := range slices.Concat(o.ModelKeys, []string{"PATCHPAL_API_KEY"}) {
		if key := os.Getenv(name); len(key) >= workspace.MinKeyLength {
			maps.DeleteFunc(env, func(_, value string) bool { return strings.Contains(value, key) })
		}
		env.unset(name)
	}
	env.add(noTerminal...)
	if runtime.GOOS == "windows" {
		// Python writes to a pipe in the ANSI code page, and fails on any other character.
		env.set("PYTHONIOENCODING", cmp.Or(os.Getenv("PYTHONIOENCODING"), "utf-8"))
	}
	return env
}

// variableName returns a name as the system compares it.
func variableName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// set keeps a name's spelling, which bash and names such as TF_VAR_region depend
// on even on Windows, except for the names that we look up.
func (env environment) set(name, value string) {
	env.unset(name)
	if known := variableName(name); known == "PATH" || known == "VIRTUAL_ENV" || slices.Contains(loadPaths, known) {
		name = known
	}
	env[name] = value
}

func (env environment) unset(name string) {
	delete(env, name)
	if runtime.GOOS == "windows" {
		maps.DeleteFunc(env, func(other, _ string) bool { return strings.EqualFold(other, name) })
	}
}

func (env environment) add(pairs ...string) {
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			env.set(name, value)
		}
	}
}

func (env environment) addSettings(o Options) {
	for name, value := range o.Env {
		env.set(name, value)
	}
}

// addGitSetting adds a setting that wins over git's files, to those that the environment has already.
func (env environment) addGitSetting(key, value string) {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"])
	env.add(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value), fmt.Sprint("GIT_CONFIG_COUNT=", count+1))
}

func (env environment) list() []string {
	pairs := make([]string, 0, len(env))
	for name, value := range env {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	return pairs
}

// scrub prepares for a command that nobody was asked about. It returns the
// names of the credentials that it took out.
func (env environment) scrub() (removed []string) {
	for name, value := range env {
		if altersCommands(variableName(name)) {
			delete(env, name)
		} else if workspace.IsCredential(name, value) {
			delete(env, name)
			removed = append(removed, name)
		}
	}
	slices.Sort(removed)
	return removed
}

// altersCommands reports whether a variable makes a line mean something other
// than what was judged.
func altersCommands(name string) bool {
	switch name {
	case "BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "GLOBIGNORE", "POSIXLY_CORRECT", "GREP_OPTIONS",
		"RIPGREP_CONFIG_PATH", "TAR_OPTIONS", "GIT_EXTERNAL_DIFF", "GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS":
		return true
	}
	return strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
}

// trustedPath returns the folders of a PATH that the project cannot write to.
func trustedPath(path string, roots []string) []string {
	folders := outsideOf(roots, path)
	if len(folders) == 0 && runtime.GOOS != "windows" {
		return []string{"/usr/bin", "/bin"} // an empty PATH would mean the current folder
	}
	return folders
}

func outsideOf(roots []string, list string) []string {
	return slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool {
		return !filepath.IsAbs(dir) || workspace.WithinAny(roots, filepath.Clean(dir)) || workspace.WithinAny(roots, workspace.Canonical(dir))
	})
}

// loadNothingFrom keeps programs from loading libraries or start-up files of the project. It
// returns the variables that it changed, as they were.
func (env environment) loadNothingFrom(roots []string) (before []string) {
	for _, name := range loadPaths {
		if kept := strings.Join(outsideOf(roots, env[name]), string(filepath.ListSeparator)); kept != env[name] {
			before, env[name] = append(before, name+"="+env[name]), kept
		}
	}
	return before
}

// usePython puts the editor's interpreter first on the PATH, or else the
// virtualenv of the first of these folders, or of the root, that has one.
func (env environment) usePython(python, root string, folders ...string) {
	bin := "bin"
	if runtime.GOOS == "windows" {
		bin = "Scripts"
	}
	var chosen string
	if filepath.IsAbs(python) {
		chosen = filepath.Dir(python)
	} else if dir := filepath.Dir(python); dir != "." { // a bare name such as "python3" names no folder
		chosen = filepath.Join(root, dir)
	}
	for _, folder := range append(folders, root) {
		for _, name := range []string{".venv", "venv"} {
			if chosen == "" && access.Exists(filepath.Join(folder, name, bin)) {
				chosen = filepath.Join(folder, name, bin)
			}
		}
	}
	if chosen == "" {
		return
	}
	env["PATH"] = chosen + string(filepath.ListSeparator) + env["PATH"]
	if venv := filepath.Dir(chosen); access.Exists(filepath.Join(venv, "pyvenv.cfg")) {
		env["VIRTUAL_ENV"] = venv
	}
}
