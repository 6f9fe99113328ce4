package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

var (
	copyF       = shell("cp f.ini copy")
	copyAllowed = object{"mode": "auto-edit", "rules": object{"allow": []string{"run_shell(cp)"}}}
)

func TestInAPlainClientACommandWaitsForTheSave(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		habits   fake.Habits
		settings object
		meantime func(*editor)
	}{
		"a dialog that is left alone": {fake.VSCode, copyAllowed, func(ed *editor) {
			contains(t, ed.AwaitDialog().Message, "cp f.ini copy", "unsaved changes in f.ini, g.ini")
		}},
		"a dialog that must be closed": {fake.Neovim, copyAllowed, func(ed *editor) { ed.AwaitDialog().Choose("Wait until I save") }},
		"no dialogs":                   {fake.Helix, copyAllowed, func(ed *editor) { ed.AwaitMessage("Save, or answer") }},
		"yolo":                         {fake.VSCode, object{"mode": "yolo"}, func(ed *editor) { ed.AwaitMessage("Save f.ini, g.ini") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"f.ini": "old\n", "g.ini": "old\n"}, llmtest.Calls(edit("f.ini", "old", "new"), copyF, shell("cp g.ini later")), done)
			ed := p.open(c.habits, c.settings)
			ed.Replace("g.ini", "old", "typed")
			turn := ed.Prompt("go")
			c.meantime(ed)
			ed.wantDisk("copy", fake.Missing)
			ed.SaveAll()
			turn.Done()
			ed.wantTree(files{"f.ini": "new\n", "copy": "new\n", "g.ini": "typed\n", "later": "typed\n"})
			lacks(t, strings.Join(ed.results(), "\n"), "unsaved")
		})
	}
}

func TestAUserWhoWillNotSaveIsAskedOnceForEachText(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f.ini": "old\n"}, edit("f.ini", "old", "new"), copyF, copyF, edit("f.ini", "new", "newer"), shell("cp f.ini denied"), done)
	ed := p.open(fake.VSCode, copyAllowed)
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Allow")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "cp f.ini denied")
	dialog.Choose("Deny")
	turn.Done()

	ed.wantTree(files{"f.ini": "old\n", "copy": "old\n"})
	for _, result := range ed.results()[1:3] {
		contains(t, result, "unsaved changes", "f.ini")
	}
	contains(t, ed.lastResult(), "denied by the user")
}

func TestInYoloATurnEndsThoughNobodySaves(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f.ini": "old\n"}, edit("f.ini", "old", "new"), copyF, edit("f.ini", "new", "newer"), copyF, done).open(fake.VSCode, object{"mode": "yolo"})
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "unsaved changes", "f.ini")
	equal(t, "waits", strings.Count(ed.Messages(), "a command waits"), 1)
}

func TestACommandThatWaitsForASaveCanBeCancelled(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f.ini": "old\n"}, edit("f.ini", "old", "new"), copyF).open(fake.Helix, copyAllowed)
	turn := ed.Prompt("go")
	ed.AwaitMessage("Save, or answer")
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	equal(t, "stop", turn.Wait().Stop, "cancelled")
	ed.wantDisk("copy", fake.Missing)
}

func TestUnsavedNotesElsewhereHoldNoCommand(t *testing.T) {
	t.Parallel()
	notes := filepath.Join(tempDir(t), "notes")
	ed := newProject(t, files{"f.ini": "old\n", notes: "\n"}, copyF, done).open(fake.VSCode, copyAllowed)
	ed.Replace(notes, "", "typed")
	ed.Prompt("go").Done()
	ed.wantDisk("copy", "old\n")
}

func TestHelixRunsACommandOnceItsFilesAreSaved(t *testing.T) {
	hx := startHelix(t, "auto-edit", "f.ini", files{"f.ini": "old\n"}, edit("f.ini", "old", "new"), copyF, say("Copied."))
	hx.command("run", `"go"`)
	hx.sees("Run cp f.ini copy?")
	hx.command("answer", `"Allow"`)
	hx.sees("Save, or answer", "unsaved changes in f.ini")
	hx.types(":write-all\r")
	hx.awaitFile("copy", "new\n")
}

func TestHelixWithAutoSaveNeedsNoKey(t *testing.T) {
	const autoSave = "[editor.auto-save.after-delay]\nenable = true\ntimeout = 500\n"
	hx := startHelixWith(t, autoSave, "yolo", "a.ini", files{"a.ini": "\n", "f.ini": "old\n"}, edit("f.ini", "old", "new"), copyF, done)
	hx.command("run", `"go"`)
	hx.awaitFile("copy", "new\n")
}

func TestPlainNeovimRunsACommandOnceItsFilesAreSaved(t *testing.T) {
	nv := editingPlainly(t, "auto-edit", "f.ini", files{"f.ini": "old\n"}, edit("f.ini", "old", "new"), create("deep/er/new.ini", "new\n"), shell("cat f.ini deep/er/new.ini > copy"), done)
	nv.ex("Prompt go")
	nv.sees("Always allow")
	nv.types("1\r")
	nv.sees("3: Wait until I save")
	nv.types("3\r")
	nv.ex("wall")
	nv.awaitFile("copy", "new\nnew\n")
}
