package tools_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// checkSearch compares a call's text and footer, with "|" between them.
func checkSearch(t *testing.T, p *tooltest.Project, tool, args, want string) {
	t.Helper()
	result, err := p.Run(tool, args)
	if got := strings.TrimSuffix(result.Text+"|"+result.Footer, "|"); err != nil || got != want {
		t.Errorf("%s %s = %q, %v\nwant %q", tool, args, got, err, want)
	}
}

func checkSearchAsks(t *testing.T, p *tooltest.Project, tool, args string) {
	t.Helper()
	result, err := p.Run(tool, args)
	if _, ok := errors.AsType[*need.Need](err); !ok {
		t.Errorf("%s %s = %q, %v; want a need", tool, args, result.Text, err)
	}
}

const grepFoundNothing = "No matches. What git ignores was not searched; to search it, give it as the path."

func TestGrepOptions(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a.go": "one\nTwo\nthree\nfour\nfive\nf(x)\n", "b/c.txt": "two\n"})
	check := func(args, want string) { t.Helper(); checkSearch(t, p, "grep", args, want) }
	check(`{"pattern":"two"}`, "b/c.txt:1:two\n")
	check(`{"pattern":"two","ignoreCase":true}`, "a.go:2:Two\nb/c.txt:1:two\n")
	check(`{"pattern":"two","case_sensitive":false,"include":"*.go"}`, "a.go:2:Two\n")
	check(`{"pattern":"F(x","literal":true,"ignoreCase":true}`, "a.go:6:f(x)\n")
	check(`{"pattern":"o","path":"b"}`, "b/c.txt:1:two\n")
	check(`{"pattern":"one|x","context":1,"path":"a.go"}`, "a.go:1:one\na.go-2-Two\n--\na.go-5-five\na.go:6:f(x)\n")
	check(`{"pattern":"^f","limit":2}`, "a.go:4:four\na.go:5:five\n|These are the first 2 matches; narrow the search or raise limit.")
	check(`{"pattern":"^f","limit":3}`, "a.go:4:four\na.go:5:five\na.go:6:f(x)\n")
	check(`{"pattern":"six"}`, grepFoundNothing)
}

func TestGrepReadsFilesAsUsersSaveThem(t *testing.T) {
	const text = "é first\r\n\r\nlast end\r\n"
	for _, encoding := range []workspace.Encoding{workspace.Plain, workspace.UTF8BOM, workspace.UTF16LE, workspace.UTF16BE} {
		p := tooltest.New(t, map[string]string{"f": encoding.Encode(text)})
		checkSearch(t, p, "grep", `{"pattern":"^é|^$|end$"}`, "f:1:é first\nf:2:\nf:3:last end\n")
		checkSearch(t, p, "grep", `{"pattern":"\\s$"}`, grepFoundNothing)
		checkSearch(t, p, "grep", `{"pattern":"end\\r$"}`, "f:3:last end\n")
	}
}

func TestGrepShowsTheMatchInAMinifiedLine(t *testing.T) {
	p := tooltest.New(t, map[string]string{"min.js": strings.Repeat("é", 500_000) + "needle!" + strings.Repeat("é", 1000)})
	checkSearch(t, p, "grep", `{"pattern":"needle"}`,
		"min.js:1:[999756 bytes cut] "+strings.Repeat("é", 122)+"needle!"+strings.Repeat("é", 124)+" [1752 bytes cut]\n")
}

func TestSearchErrorsNameTheirCause(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a": ""})
	for _, c := range [][3]string{
		{"grep", `{"pattern":"f(x"}`, "missing closing )"},
		{"grep", `{"pattern":"a(?=b)"}`, "no lookaround"},
		{"grep", `{"pattern":""}`, "empty"},
		{"grep", `{"pattern":"a","context":-1}`, "context"},
		{"grep", `{"pattern":"a","limit":-1}`, "limit"},
		{"grep", `{"pattern":"a","case_sensitive":true,"ignoreCase":true}`, "give only one"},
		{"grep", `{"pattern":"a","path":"nope"}`, "nope: file does not exist"},
		{"find", `{"pattern":"*.{go"}`, "unclosed"},
		{"ls", `{"path":"a"}`, "not a directory"},
		{"ls", `{"path":"nope"}`, "nope: file does not exist"},
		{"read_many_files", `{"paths":[]}`, "empty"},
		{"read_many_files", `{"paths":[""]}`, "empty"},
	} {
		if _, err := p.Run(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: error = %v, want %q in it", c[0], c[1], err, c[2])
		}
	}
}

func TestSearchKeepsSecretsUntilTheUserAgrees(t *testing.T) {
	p := tooltest.New(t, map[string]string{".env": "KEY=1\n", ".env.example": "KEY=\n"})
	const left = "|Left out: 1 secret or denied file."
	checkSearch(t, p, "grep", `{"pattern":"KEY"}`, ".env.example:1:KEY=\n"+left)
	checkSearch(t, p, "grep", `{"pattern":"KEY","glob":".env"}`, grepFoundNothing+left)
	checkSearch(t, p, "read_many_files", `{"paths":[".env*"]}`, "==> .env.example <==\nKEY=\n"+left)
	checkSearch(t, p, "read_many_files", `{"paths":["**/.env"]}`, "No file was read."+left)
	checkSearch(t, p, "ls", `{}`, ".env\n.env.example\n")
	checkSearchAsks(t, p, "grep", `{"pattern":"KEY","path":".env"}`)
	checkSearchAsks(t, p, "read_many_files", `{"paths":[".env"]}`)
	checkSearchAsks(t, p, "ls", `{"path":".."}`)

	p.Env.Permits = func(*need.Need) bool { return true }
	checkSearch(t, p, "grep", `{"pattern":"KEY","path":".env"}`, ".env:1:KEY=1\n")
}

func TestFindListsTheNewestFirst(t *testing.T) {
	p := tooltest.New(t, map[string]string{".gitignore": "out\n", "out/x.go": ""})
	for name, age := range map[string]time.Duration{"old.go": 3, "b/tie.go": 2, "a/tie.go": 2, "new.go": 1} {
		p.Write(name, "")
		when := time.Unix(1_700_000_000, 0).Add(-age * time.Hour)
		if err := os.Chtimes(filepath.Join(p.Root, name), when, when); err != nil {
			t.Fatal(err)
		}
	}
	checkSearch(t, p, "find", `{"pattern":"*.go"}`, "new.go\na/tie.go\nb/tie.go\nold.go\n")
	checkSearch(t, p, "find", `{"path":"out"}`, "out/x.go\n")
	p.Type("typed.go", "package a")
	checkSearch(t, p, "find", `{"pattern":"**/*.go","limit":2}`, "typed.go\nnew.go\n|3 more; narrow the search or raise limit.")
}

func TestLsMarksFoldersAndNamesWhatGitIgnores(t *testing.T) {
	p := tooltest.New(t, map[string]string{".gitignore": "out\n", "out/x": "", "src/a": "", "private": "", "z": ""})
	p.Type("new/file", "text")
	p.Env.Permits = func(n *need.Need) bool { return n.Name != "private" }
	checkSearch(t, p, "ls", `{}`, ".gitignore\nnew/\nsrc/\nz\n|Left out: 1 secret or denied file.\nIgnored by git: out/")
	checkSearch(t, p, "ls", `{"path":"out"}`, "x\n")
}

func TestReadManyFilesSaysWhatItLeftOut(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"z.md": "last", "app/[id]/page.tsx": "page\n", "app/logo.png": "\x00", "app/big": strings.Repeat("x", tools.MaxResultBytes),
		"app/test/t": "test", "app/typed": "old",
	})
	p.Type("app/typed", "new")
	checkSearch(t, p, "read_many_files", `{"paths":["*.md","app/[id]/page.tsx","app","*.rs"],"exclude":["test"]}`,
		"==> z.md <==\nlast\n==> app/[id]/page.tsx <==\npage\n==> app/typed <==\nnew\n|"+
			"Did not fit, so use read_file or another call: app/big\n"+
			"Not text, though read_file takes images and documents: app/logo.png\nNo file matches: *.rs")
}

func TestReadManyFilesNotesOnlyWhatTheModelGets(t *testing.T) {
	p := tooltest.New(t, nil)
	for i := range 5 {
		p.Write(fmt.Sprint(i), strings.Repeat("line\n", 900))
	}
	result, err := p.Run("read_many_files", `{"paths":["*"]}`)
	if lines := strings.Count(result.Text, "\n"); err != nil || lines != 2*901 {
		t.Fatalf("%d lines, %v", lines, err)
	}
	if seen := p.Env.Seen.Advance(); len(seen) != 2 || seen[filepath.Join(p.Root, "1")] == "" {
		t.Errorf("noted as seen: %v", seen)
	}
}

func TestAMissByAPatternForGrepIsExplained(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a": "one\n"})
	if result, err := p.Run("grep", map[string]any{"pattern": `one\|two`}); err != nil || !strings.Contains(result.Text, `write | for "or"`) {
		t.Errorf("result %q, error %v", result.Text, err)
	}
}
