//go:build windows

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"patchpal-lsp/tests/fake"
)

func TestEachSpellingOfAWindowsPathIsOneBuffer(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		p := newProject(t, files{"My src/a.txt": "on disk\r\n"})
		full := filepath.Join(p.root, "My src", "a.txt")
		names := []string{
			`My src\a.txt`, `.\MY SRC/A.TXT`, `My src\a.txt.`, full, strings.ToLower(full), filepath.ToSlash(full), `\\?\` + full,
			full[2:], "/" + strings.ToLower(full[:1]) + filepath.ToSlash(full[2:]),
		}
		for _, name := range names {
			p.model.Add(call("read_lines", "path", name, "start_line", 1), done)
		}
		ed := p.open(habits, object{"outsideWorkspace": "deny"})
		ed.Replace("My src/a.txt", "on disk", "unsaved")
		for _, name := range names {
			ed.Run(object{"prompt": "read", "session": "new"}).Done()
			contains(t, name+": "+ed.lastResult(), "unsaved")
		}
	})
}

func TestWindowsNamesThatAreNoFilesAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.txt": "a"})
	for _, name := range []string{"NUL", `src\con`, "a.txt:stream", "C:a.txt", "nul.", `...\a`} {
		contains(t, p.exits(1, "tool", "--yolo", "write_file", arguments("path", name, "content", "x")).stdout, "no ordinary file")
	}
	p.wantTree(files{"a.txt": "a"})
}

func TestASecretIsKnownUnderItsWindowsNames(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".env": "KEY=hunter2"})
	for _, name := range []string{".ENV", ".env.", ".env ", ".env::$DATA", `\\?\` + filepath.Join(p.root, ".env")} {
		lacks(t, p.exits(1, "tool", "read_file", arguments("path", name)).stdout, "hunter2")
	}
}

func TestTheToolsTakeWindowsPathsAndUndoRestores(t *testing.T) {
	t.Parallel()
	before := files{"src/sum.go": strings.ReplaceAll(sum, "\n", "\r\n"), "build/sum.go": sum, ".gitignore": "build/\r\n", ".git/HEAD": ""}
	p := newProject(t, before)
	tool := func(name string, pairs ...any) string {
		return p.succeeds("tool", "--yolo", name, arguments(pairs...)).stdout
	}
	full := filepath.Join(p.root, "src", "sum.go")
	contains(t, tool("grep", "pattern", "a - c", "path", filepath.Dir(full)), "src/sum.go:4:")
	lacks(t, tool("grep", "pattern", "a - c"), "build/")
	contains(t, tool("grep", "pattern", "a - c", "glob", `src\*.go`), "src/sum.go:4:")
	contains(t, tool("find", "pattern", `src\**\*.go`), "src/sum.go")
	contains(t, tool("read_many_files", "paths", []string{filepath.Join(p.root, "src", "*.go")}), "return a - c")
	contains(t, tool("code_structure", "path", `src\sum.go`), "func Add(a, b int) int")
	contains(t, tool("ast_grep", "pattern", "$A - $B", "language", "go"), "src/sum.go:4:")
	tool("edit_file", "path", full, "old_string", "{\n\treturn a - c", "new_string", "{\n\treturn a + b")
	equal(t, "the file", p.tree()["src/sum.go"], strings.Replace(before["src/sum.go"], "a - c", "a + b", 1))
	p.succeeds("undo")
	p.wantTree(before)
}

func TestATimeoutEndsAWindowsProcessTree(t *testing.T) {
	t.Parallel()
	// The grandchild holds a file open for as long as it lives, and Windows deletes no open file.
	p := newProject(t, files{"spin.cmd": "@echo off\r\n:again\r\ngoto again\r\n"})
	p.configure(`{"shell": "cmd"}`)
	quick := p.exits(1, "tool", "--yolo", "run_shell", arguments("command", `echo "a b"&& exit 3`)).stdout
	contains(t, quick, `"a b"`, "Exit code: 3")
	lacks(t, quick, "background")
	contains(t, p.succeeds("tool", "--yolo", "run_shell", arguments("command", "start /b cmd /c spin.cmd")).stdout, "background")
	cmd := p.command("tool", "--yolo", "run_shell", arguments("command", "cmd /c cmd /c spin.cmd >held.txt", "timeout", 5))
	contains(t, p.finished(cmd, cmd.Run()).stdout, "timed out")
	must(t, os.Remove(filepath.Join(p.root, "held.txt")))
}

func TestARuleMeetsTheNameThatWindowsMakes(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"Docs/a.txt": "a"})
	p.configure(`{"rules": {"deny": ["edit_file(docs\\*.txt)", "edit_file(new/**)"]}}`)
	for _, name := range []string{"DOCS/A.TXT", "docs/b.txt.", "docs./b.txt ", `new.\a`} {
		contains(t, p.exits(1, "tool", "--yolo", "write_file", arguments("path", name, "content", "x")).stdout, "edit_file(")
	}
	p.wantTree(files{"Docs/a.txt": "a"})
}

func TestAProjectOnAShare(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		p := newProject(t, files{"a.txt": "on disk\n"})
		share := `\\127.0.0.1\` + p.root[:1] + "$" + p.root[2:]
		if _, err := os.Stat(share); err != nil {
			t.Skip("this user has no administrative share:", err)
		}
		p.root = share
		p.model.Add(edit(strings.ToUpper(share)+`\a.txt`, "unsaved", "edited"), done)
		ed := p.open(habits, autoEdit)
		ed.Replace("a.txt", "on disk", "unsaved")
		ed.Prompt("go").Done()
		ed.wantText("a.txt", "edited\n")
	})
}

func TestAJunctionIsJudgedByWhereItLeads(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"project/a.txt": "inside", "away/b.txt": "private"})
	for link, target := range map[string]string{`project\away`: "away", "door": "project"} {
		link = filepath.Join(p.root, link)
		out, _ := exec.Command("cmd", "/c", "mklink", "/j", link, filepath.Join(p.root, target)).CombinedOutput()
		if _, err := os.Readlink(link); err != nil {
			t.Skipf("no junctions here: %v %s", err, out)
		}
	}
	p.root = filepath.Join(p.root, "door")
	contains(t, p.succeeds("tool", "read_file", arguments("path", "A.TXT")).stdout, "inside")
	lacks(t, p.exits(1, "tool", "read_file", arguments("path", "away/b.txt")).stdout, "private")
	lacks(t, p.exits(1, "tool", "grep", arguments("pattern", "priv", "path", "away")).stdout, "private")
	lacks(t, p.succeeds("tool", "grep", arguments("pattern", "priv")).stdout, "private")
}

func TestAHiddenFileStaysHiddenAndAnOpenOneWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.txt": "1"})
	path := filepath.Join(p.root, "a.txt")
	must(t, windows.SetFileAttributes(windows.StringToUTF16Ptr(path), windows.FILE_ATTRIBUTE_HIDDEN))
	change := []string{"tool", "--yolo", "edit_file", arguments("path", "a.txt", "old_string", "1", "new_string", "2")}
	held, err := os.Open(path)
	must(t, err)
	contains(t, p.exits(1, change...).stdout, "another program has it open")
	must(t, held.Close())
	p.wantTree(files{"a.txt": "1"})

	p.succeeds(change...)
	p.wantTree(files{"a.txt": "2"})
	attributes, err := windows.GetFileAttributes(windows.StringToUTF16Ptr(path))
	must(t, err)
	equal(t, "hidden", attributes&windows.FILE_ATTRIBUTE_HIDDEN != 0, true)
}

func TestALineReachesEachWindowsShellAsWritten(t *testing.T) {
	for shell, lines := range map[string]map[string]string{
		"bash": {
			`echo 'a\\b' "c\"d" é日本`: "a\\\\b c\"d é日本\nExit code: 0", `echo${IFS}';'x`: ";x\nExit code: 0", "echo $TF_VAR_region\nexit 3": "north\nExit code: 3",
			"x=" + strings.Repeat("a", 9000) + "; echo ${#x}": "9000\n",
		},
		"pwsh": {`echo 'a\\"b' "é日本"`: "a\\\\\"b\né日本\nExit code: 0", "cmd.exe /c exit 7 # note": "Exit code: 7", "Get-Item missing": "Exit code: 1"},
		"cmd":  {"echo é日本": "é日本\nExit code: 0", "echo a\necho b": "only the first line"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			needs(t, shell)
			p := newProject(t, nil)
			p.configure(`{"shell": "` + shell + `", "env": {"TF_VAR_region": "north"}}`)
			for line, want := range lines {
				cmd := p.command("tool", "--yolo", "run_shell", arguments("command", line))
				contains(t, p.finished(cmd, cmd.Run()).stdout, want)
			}
		})
	}
}
