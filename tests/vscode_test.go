package tests

import (
	"os"
	"os/exec"
	"testing"
)

// TestVSCode runs the extension's own suite, which installs the .vsix in code-server.
func TestVSCode(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes")
	}
	needs(t, "code-server")
	needs(t, "chromium")
	npm := func(args ...string) {
		cmd := exec.Command(needs(t, "npm"), args...)
		cmd.Dir, cmd.Env = "../editors/vscode", append(os.Environ(), "PATCHPAL_BINARY="+binary(t))
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		must(t, err)
	}
	if _, err := os.Stat("../editors/vscode/node_modules"); err != nil {
		npm("ci", "--no-audit", "--no-fund")
	}
	npm("test")
}
