package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// percentVariable holds a percent sign, for which cmd.exe has no escape. What a
// variable expands to is not expanded again.
const percentVariable = "PATCHPAL_PERCENT"

// interpretBatchFile makes a batch file, such as npx.cmd, get its arguments as
// they are. Windows hands it to cmd.exe, which reads the usual quoting as its
// own syntax: a space in the file's path breaks it, and & starts a command.
func interpretBatchFile(cmd *exec.Cmd) error {
	program := cmd.Path
	if !filepath.IsAbs(program) {
		program = filepath.Join(cmd.Dir, program)
	}
	program, _ = exec.LookPath(program) // Start reports a missing one, and cmd.Err
	if ext := strings.ToLower(filepath.Ext(program)); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	words := []string{quoteForBatch(program)}
	for _, arg := range cmd.Args[1:] {
		if strings.ContainsAny(arg, "\r\n") {
			return errors.New("a batch file cannot take an argument with a line break")
		}
		words = append(words, quoteForBatch(arg))
	}
	cmd.Path = filepath.Join(os.Getenv("SystemRoot"), `System32\cmd.exe`)
	// npm's batch files call node by name, and cmd.exe would look in the project first.
	cmd.Env = append(cmd.Environ(), percentVariable+"=%", "NoDefaultCurrentDirectoryInExePath=1")
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`
	return nil
}

// quoteForBatch quotes a word for cmd.exe and for the program that it is handed on to.
func quoteForBatch(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()%!,;=") {
		return word
	}
	parts := strings.Split(word, `"`)
	for i, part := range parts {
		// Backslashes before a quote count in pairs.
		parts[i] = part + part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.ReplaceAll(strings.Join(parts, `""`), "%", "%"+percentVariable+"%") + `"`
}
