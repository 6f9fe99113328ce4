package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"patchpal-lsp/agent/ui"
)

// login serves both "login" and "logout".
func (in *invocation) login(ctx context.Context, command string, operands []string) error {
	if len(operands) != 1 {
		return misuse("%s takes the name of one MCP server", command)
	}
	host := newTerminal(false, false)
	a := in.newAgent(host)
	defer a.Close()
	settings := a.Project.Defaults.Settings()
	if err := settings.Check(); err != nil {
		return usageError{err}
	}
	if command == "logout" {
		return a.MCP.Logout(settings, operands[0])
	}
	status, err := a.MCP.Login(ctx, settings, operands[0], func(address string) {
		fmt.Fprintf(os.Stderr, "Sign in in your browser. If none opens, go to this address:\n%s\n", ui.Visible(address))
		host.OpenBrowser(ctx, address)
	})
	if err == nil {
		fmt.Println("Signed in to", forStdout(status))
	}
	return err
}

// OpenBrowser starts the program that BROWSER names, or else the system's own way to open a page.
func (t *terminal) OpenBrowser(_ context.Context, address string) {
	opener := exec.Command(cmp.Or(os.Getenv("BROWSER"), "xdg-open"), address)
	switch {
	case os.Getenv("BROWSER") != "":
	case runtime.GOOS == "darwin":
		opener = exec.Command("open", address)
	case runtime.GOOS == "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	// Nothing waits for it, since it may be the browser itself, which outlives us.
	if opener.Start() == nil {
		_ = opener.Process.Release()
	}
}
