package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/classify"
)

// lineVariable carries a line to bash. Git's bash splits its command line by
// rules of its own: it would halve backslashes and take away single quotes.
const lineVariable = "PATCHPAL_LINE"

// PowerShell prints in the console's code page, and exits with 1 whatever a program's status was.
const (
	beforePowerShell = "try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new() } catch {}\n"
	afterPowerShell  = "\n\nif (-not $?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }"
)

// defaultShells prefers Git's bash, beside git's folder cmd or mingw64.
func defaultShells(path []string) []string {
	var names []string
	if git, ok := access.LookPath("git", path); ok {
		names = append(names, filepath.Join(git, `..\..\bin\bash.exe`), filepath.Join(git, `..\..\..\bin\bash.exe`))
	}
	names = append(names, filepath.Join(os.Getenv("ProgramFiles"), `Git\bin\bash.exe`))
	if bash, ok := access.LookPath("bash", path); ok && !startsWSL(bash) {
		names = append(names, bash)
	}
	return append(names, "pwsh", "powershell", "cmd")
}

// startsWSL reports whether a bash is the one of Windows, which sees other files and variables.
func startsWSL(bash string) bool {
	folder := strings.ToLower(filepath.Base(filepath.Dir(bash)))
	return folder == "system32" || folder == "windowsapps"
}

// newCmd hands the last argument, a line, to each kind of shell so that it arrives as written.
func newCmd(argv []string, env environment) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	last := len(argv) - 1
	line := argv[last]
	switch name := shellName(argv[0]); {
	case name == "cmd":
		// cmd.exe does not undo the usual quoting; with /s it strips one pair of quotes.
		start := syscall.EscapeArg(argv[0]) + " " + strings.Join(argv[1:last], " ")
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: start + ` "%SystemRoot%\System32\chcp.com 65001 >nul & ` + strings.TrimSpace(line) + `"`}
		if strings.Contains(strings.TrimSpace(line), "\n") {
			cmd.Err = errors.New("cmd would run only the first line; join the commands with && or write a .cmd file")
		}
	case name == "pwsh", name == "powershell":
		cmd.Args[last] = beforePowerShell + line + afterPowerShell
	case interpreterAt(argv[0]).dialect != classify.Foreign && !startsWSL(argv[0]):
		env.set(lineVariable, line)
		cmd.Args[last] = `eval "unset ` + lineVariable + `; $` + lineVariable + `"`
	}
	cmd.Env = env.list()
	return cmd
}
