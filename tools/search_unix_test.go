//go:build unix

package tools_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"patchpal-lsp/tests/tooltest"
)

func TestSearchFollowsNoSymlinkAndOpensNoFIFO(t *testing.T) {
	outside := tooltest.New(t, map[string]string{"file": "word outside\n"})
	p := tooltest.New(t, map[string]string{".env": "word secret\n", "real/a": "word\n"})
	at := func(name string) string { return filepath.Join(p.Root, name) }
	err := errors.Join(
		os.Symlink(".", at("loop")), os.Symlink("self", at("self")), os.Symlink(".env", at("notes")), os.Symlink("real", at("alias")),
		os.Symlink(outside.Root, at("away")), syscall.Mkfifo(at("pipe"), 0o600), syscall.Mkfifo(at("real/.gitignore"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	const left = "|Left out: 1 secret or denied file, 2 special files, 5 symlinks (give one as the path to follow it)."
	checkSearch(t, p, "grep", `{"pattern":"word"}`, "real/a:1:word\n"+left)
	checkSearch(t, p, "read_many_files", `{"paths":["**"]}`, "==> real/a <==\nword\n"+left)
	checkSearch(t, p, "grep", `{"pattern":"word","path":"alias"}`, "real/a:1:word\n|Left out: 1 special file.")
	checkSearch(t, p, "grep", `{"pattern":"word","path":"pipe"}`, grepFoundNothing+"|Left out: 1 special file.")
	checkSearch(t, p, "find", `{"pattern":"no*"}`, "notes\n")
	checkSearch(t, p, "ls", `{}`, ".env\nalias/\naway/\nloop/\nnotes\npipe\nreal/\nself\n")
	checkSearchAsks(t, p, "grep", `{"pattern":"word","path":"notes"}`)
	checkSearchAsks(t, p, "grep", `{"pattern":"word","path":"away"}`)
	checkSearchAsks(t, p, "grep", `{"pattern":"word","glob":"away/*"}`)
	checkSearchAsks(t, p, "read_many_files", `{"paths":["notes"]}`)
	checkSearchAsks(t, p, "ls", `{"path":"away"}`)
}

func TestSearchSaysWhatItCouldNotRead(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read everything")
	}
	p := tooltest.New(t, map[string]string{"a": "word\n", "locked": "word\n", "closed/b": "word\n"})
	for _, name := range []string{"locked", "closed"} {
		if err := os.Chmod(filepath.Join(p.Root, name), 0); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Chmod(filepath.Join(p.Root, name), 0o700) })
	}
	checkSearch(t, p, "grep", `{"pattern":"word"}`, "a:1:word\n|Left out: 2 unreadable files or folders.")
	if _, err := p.Run("ls", `{"path":"closed"}`); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("ls: error = %v", err)
	}
}

func TestSearchKeepsAFileNameOnOneLine(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a\nb": "word\n"})
	checkSearch(t, p, "grep", `{"pattern":"word"}`, `"a\nb":1:word`+"\n")
	checkSearch(t, p, "find", `{}`, `"a\nb"`+"\n")
}
