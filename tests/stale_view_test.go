package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// afterUser lets the user act while the model works out its next step.
func afterUser(act func(), step llmtest.Step) llmtest.Step {
	return llmtest.Func(func(llmtest.Request) llmtest.Step { act(); return step })
}

// closedAndOpen tells a story in auto-edit twice: with a file closed, and with it open in the editor.
func closedAndOpen(t *testing.T, content files, name string, story func(t *testing.T, ed *editor, open bool)) {
	for _, open := range []bool{false, true} {
		t.Run(fmt.Sprint("open=", open), func(t *testing.T) {
			t.Parallel()
			ed := newProject(t, content).open(fake.Ours, object{"mode": "auto-edit", "profile": "all"})
			if open {
				ed.Open(name)
			}
			story(t, ed, open)
		})
	}
}

func TestAPatchIsPlacedInTheTextThatTheModelSaw(t *testing.T) {
	t.Parallel()
	const body = "    db = connect()\n    log()\n    rows = db.all()\n    db.close()\n    return rows\n"
	const users, orders, top = "def users():\n" + body, "def orders():\n" + body, "import a\nimport b\nimport c\nimport d\nimport e\nimport f\n"
	const hunk = "     log()\n-    rows = db.all()\n+    rows = db.some()\n     db.close()\n"
	const diff = "--- a/f.py\n+++ b/f.py\n@@ -9,3 +9,3 @@\n" + hunk
	patched, typed := strings.Replace(orders, "all", "some", 1), strings.Replace(orders, "all", "mine", 1)
	for name, c := range map[string]struct{ patch, present, want, told string }{
		"lines added above": {diff, top + users + orders, top + users + patched, "f.py"},
		"no context":        {"--- a/f.py\n+++ b/f.py\n@@ -6,0 +7 @@\n+# gap\n", top + users + orders, top + users + "# gap\n" + orders, "f.py"},
		"its line changed":  {diff, users + typed, users + typed, "line 10 has changed meanwhile"},
		"by its anchor": {"*** Begin Patch\n*** Update File: f.py\n@@ def users():\n" + hunk + "*** End Patch",
			strings.Replace(users, "all", "mine", 1) + orders, strings.Replace(users, "all", "mine", 1) + orders, "line 4 has changed meanwhile"},
		"made from the present text": {"--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n-import a\n+import z\n", "import a\n" + users + orders, "import z\n" + users + orders, "f.py"},
	} {
		t.Run(name, func(t *testing.T) {
			closedAndOpen(t, files{"f.py": users + orders}, "f.py", func(t *testing.T, ed *editor, open bool) {
				ed.model.Add(call("read_file", "path", "f.py"), afterUser(func() {
					if open {
						ed.Replace("f.py", users+orders, c.present)
						ed.statusOf("") // its reply shows that the server has the typing
					} else {
						ed.write("f.py", c.present)
					}
				}, call("apply_patch", "patch_content", c.patch)), done)
				ed.Prompt("go").Done()
				ed.wantText("f.py", c.want)
				contains(t, ed.lastResult(), c.told)
			})
		})
	}
}

func TestUTF8IsNotWrittenIntoAFileInAnotherEncoding(t *testing.T) {
	t.Parallel()
	const gbk = "# \xd6\xd0\xce\xc4\ny = 0\nx = 1\n" // "中文"
	const shown, fresh = "# \uFFFD\uFFFD\uFFFD\uFFFD\ny = 0\n", "x = \"减\""
	closedAndOpen(t, files{"f.py": gbk}, "f.py", func(t *testing.T, ed *editor, _ bool) {
		for _, step := range []llmtest.Step{
			edit("f.py", "x = 1", fresh),
			call("ast_edit", "path", "f.py", "old_string", "x = 1", "new_string", "x = 'ö'"),
			call("write_file", "path", "f.py", "content", shown+fresh+"\n"),
			call("ast_rewrite", "pattern", "x = $A", "rewrite", fresh),
			call("insert_at_line", "path", "f.py", "line_number", 2, "content", fresh),
			call("apply_patch", "patch_content", "diff --git a/f.py b/f.py\nindex 1234567..89abcde 100644\n--- a/f.py\n+++ b/f.py\n@@ -3 +3 @@\n-x = 1\n+"+fresh+"\n"),
		} {
			ed.model.Add(step, done)
			ed.Prompt("go").Done()
			ed.wantDisk("f.py", gbk)
			contains(t, ed.lastResult(), "not UTF-8")
		}
		ed.model.Add(call("write_file", "path", "f.py", "content", shown+"x = 2\n"), done)
		ed.Prompt("go").Done()
		ed.wantDisk("f.py", strings.Replace(gbk, "1", "2", 1))
	})
}

func TestAFileThatAppearedOrWentIsNotWrittenOver(t *testing.T) {
	t.Parallel()
	read, write := call("read_file", "path", "src/old"), func(path string) llmtest.Step { return call("write_file", "path", path, "content", "agent\n") }
	create := func(p *project) {
		p.write("new", "user\n")
		// The kernel's clock for files lags by up to a tick, which is longer than a scripted conversation.
		must(p.t, os.Chtimes(filepath.Join(p.root, "new"), time.Now(), time.Now()))
	}
	remove := func(p *project) { must(p.t, os.Remove(filepath.Join(p.root, "src", "old"))) }
	both, none := files{"src/old": "old\n", "new": "user\n"}, files{}
	for name, c := range map[string]struct {
		look  llmtest.Step
		act   func(*project)
		write llmtest.Step
		want  files
		told  string
	}{
		"read as missing":       {call("read_file", "path", "new"), create, write("new"), both, "created after you saw it missing"},
		"deleted while missing": {call("read_file", "path", "new"), create, call("apply_patch", "patch_content", "*** Begin Patch\n*** Delete File: new\n*** End Patch"), both, "created after"},
		"not in a listing":      {call("find"), create, write("new"), both, "you have not read it"},
		"removed":               {read, remove, write("src/old"), none, "src/old was removed"},
		"removed, then edited":  {read, remove, edit("src/old", "", "agent\n"), none, "src/old was removed"},
		"removed, then added":   {read, remove, call("apply_patch", "patch_content", "*** Begin Patch\n*** Add File: src/old\n+agent\n*** End Patch"), none, "src/old was removed"},
		"folder renamed": {read, func(p *project) { must(p.t, os.Rename(filepath.Join(p.root, "src"), filepath.Join(p.root, "lib"))) },
			write("src/new"), files{"lib/old": "old\n"}, "src was removed or renamed"},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startIn(t, "yolo", files{"src/old": "old\n"})
			ed.model.Add(c.look, afterUser(func() { c.act(ed.project) }, c.write), done)
			ed.Prompt("go").Done()
			ed.wantTree(c.want)
			contains(t, ed.lastResult(), c.told)
		})
	}
	t.Run("the model, once told, may bring it back", func(t *testing.T) {
		ed := startIn(t, "yolo", files{"src/old": "old\n"})
		ed.model.Add(read, afterUser(func() { remove(ed.project) }, write("src/old")), write("src/old"), done)
		ed.Prompt("go").Done()
		ed.wantTree(files{"src/old": "agent\n"})
	})
	t.Run("the model knows what its own command removed", func(t *testing.T) {
		ed := startIn(t, "yolo", files{"src/old": "old\n"}, read, call("run_shell", "command", "rm -r src"), write("src/old"), done)
		ed.Prompt("go").Done()
		ed.wantTree(files{"src/old": "agent\n"})
	})
	t.Run("project renamed", func(t *testing.T) {
		ed := startIn(t, "yolo", nil)
		ed.model.Add(afterUser(func() { must(t, os.Rename(ed.root, ed.root+"-renamed")) }, write("a")), write("b"), done)
		ed.Prompt("go").Done()
		contains(t, ed.lastResult(), "project folder", "was renamed")
		if _, err := os.Stat(ed.root); err == nil {
			t.Error("the project folder was made again")
		}
	})
}

func TestProcessesThatEditOneFileLoseNoEdit(t *testing.T) {
	t.Parallel()
	const processes, edits = 3, 60
	// A long file widens the gap between checking it and replacing it.
	text := strings.Repeat("x", 1<<20) + "\n"
	for i := range processes * edits {
		text += fmt.Sprintf("old %d;\n", i)
	}
	shared := newProject(t, files{"f": text})
	var projects []*project
	var commands []*exec.Cmd
	for first := range processes {
		p := newProject(t, nil)
		for i := range edits {
			n := first*edits + i
			p.model.Add(edit("f", fmt.Sprintf("old %d;", n), fmt.Sprintf("new %d;", n)))
		}
		p.model.Add(done)
		p.root = shared.root
		projects, commands = append(projects, p), append(commands, p.command("run", "--mode", "auto-edit", "go"))
		must(t, commands[first].Start())
	}
	edited := 0
	for i, p := range projects {
		must(t, commands[i].Wait())
		for _, result := range p.results() {
			if strings.HasPrefix(result, "Edited") {
				edited++
			}
		}
	}
	tree := shared.tree()
	equal(t, "files in the project", len(tree), 1)
	equal(t, "edits in the file", strings.Count(tree["f"], "new"), edited)
	if edited < edits {
		t.Errorf("only %d edits were made", edited)
	}
}

func TestAPathMeansTheFileThatReadsTheSame(t *testing.T) {
	t.Parallel()
	for written, stored := range map[string]string{
		"n.md\n":                "n.md",
		"caf\u00e9/\u00e9.md":   "cafe\u0301/e\u0301.md",
		"Shot at 9.41 AM.md":    "Shot at 9.41\u202fAM.md",
		" d'e\u0301cran.md\r\n": "d’\u00e9cran.md",
	} {
		closedAndOpen(t, files{stored: "one\n"}, stored, func(t *testing.T, ed *editor, _ bool) {
			ed.model.Add(call("read_file", "path", written), call("write_file", "path", written, "content", "two\n"), edit(written, "two", "three"), done)
			ed.Prompt("go").Done()
			ed.wantTree(files{stored: "three\n"})
			ed.model.Add(call("apply_patch", "patch_content", "*** Begin Patch\n*** Delete File: "+strings.TrimSpace(written)+"\n*** End Patch"), done)
			ed.Prompt("go").Attend(func(d *fake.Dialog) { d.Choose("Allow") })
			ed.wantTree(files{})
		})
	}
	t.Run("in a mention", func(t *testing.T) {
		ed := start(t, files{"cafe\u0301.md": "the menu\n"}, done)
		ed.Prompt("see @caf\u00e9.md").Done()
		contains(t, ed.told(), "the menu")
	})
	t.Run("several or none", func(t *testing.T) {
		ed := startIn(t, "yolo", files{"a\u00a0b": "1\n", "a\u202fb": "2\n"},
			call("write_file", "path", "new\n", "content", "3\n"), call("write_file", "path", "a b", "content", "4\n"), done)
		ed.Prompt("go").Done()
		ed.wantTree(files{"a\u00a0b": "1\n", "a\u202fb": "2\n", "new": "3\n"})
		contains(t, ed.lastResult(), `a\u00a0b`, `a\u202fb`)
	})
}
