// Package vscode runs the extension's own suite. It is a package of its own so that it runs
// beside the other tests, and does not use up their ten minutes.
package vscode

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const extension = "../../editors/vscode"

// TestVSCode builds the server and the .vsix, and installs them in code-server.
func TestVSCode(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes")
	}
	for _, program := range []string{"code-server", "chromium", "npm"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not installed", program)
		}
	}
	dependOnSources(t)
	npm := func(args ...string) {
		cmd := exec.Command("npm", args...)
		cmd.Dir = extension
		cmd.Stdout, cmd.Stderr = t.Output(), t.Output() // as it comes, so that a timeout shows how far the suite got
		if err := cmd.Run(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(extension + "/node_modules"); err != nil {
		npm("ci", "--no-audit", "--no-fund")
	}
	npm("test")
}

// dependOnSources lists the repository's folders. "go test" notes that, and does not reuse
// this test's result once a file in them has changed. It cannot see what npm reads.
func dependOnSources(t *testing.T) {
	err := filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules"}, entry.Name()) {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
