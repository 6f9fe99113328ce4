package tests

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tests/tooltest"
)

// Each file goes through each editor, open and closed, and through the terminal, and is then undone.
func TestOnlyTheEditsBytesChange(t *testing.T) {
	cases := map[string][2]string{
		"plain":            {"a\nv=1\nz\n", "a\nv=2\nz\n"},
		"CRLF":             {"a\r\nv=1\r\nz\r\n", "a\r\nv=2\r\nz\r\n"},
		"mixed endings":    {"a\r\nv=1\nz\r\n", "a\r\nv=2\nz\r\n"},
		"lone CR":          {"a\rb\nv=1\n", "a\rb\nv=2\n"},
		"CR only":          {"a\rv=1\rz\r", "a\rv=2\rz\r"},
		"no final newline": {"a\nv=1", "a\nv=2"},
		"BOM":              {"\ufeffv=1\n", "\ufeffv=2\n"},
		"Latin-1":          {"v=1\n#\xfc\n", "v=2\n#\xfc\n"},
		"wide characters":  {"é😀 v=1 😀\n", "é😀 v=2 😀\n"},
		"UTF-16":           {"\xff\xfev\x00=\x001\x00\n\x00\xfc\x00", "\xff\xfev\x00=\x002\x00\n\x00\xfc\x00"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			inEachEditor(t, func(t *testing.T, habits fake.Habits) {
				for _, open := range []bool{false, name != "UTF-16"} { // the fake editor cannot show UTF-16
					ed := newProject(t, files{"f": c[0]}, edit("f", "v=1", "v=2"), done).open(habits, autoEdit)
					if open {
						ed.Open("f")
					}
					ed.Prompt("go").Done()
					ed.SaveAll()
					ed.wantDisk("f", c[1])
					ed.undo()
					ed.SaveAll()
					ed.wantDisk("f", c[0])
				}
			})
			p := newProject(t, files{"f": c[0]}, edit("f", "v=1", "v=2"), done)
			p.succeeds("run", "--mode", "auto-edit", "go")
			p.wantTree(files{"f": c[1]})
			p.succeeds("undo")
			p.wantTree(files{"f": c[0]})
		})
	}
}

func TestModesAndLinksSurvive(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"run.sh": "echo 1\n"})
	script := filepath.Join(p.root, "run.sh")
	must(t, os.Chmod(script, 0o750))
	tooltest.Symlink(t, "run.sh", filepath.Join(p.root, "link"))
	p.succeeds("tool", "--yolo", "edit_file", arguments("path", "link", "old_string", "1", "new_string", "2"))

	p.wantTree(files{"run.sh": "echo 2\n"})
	info, err := os.Stat(script)
	must(t, err)
	if runtime.GOOS != "windows" {
		equal(t, "mode", info.Mode().Perm(), 0o750)
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	ed := startIn(t, "yolo", files{"f": "a\n"}, edit("f", "a", "b"), done)
	must(t, os.Chmod(ed.Path("f"), 0o444))
	ed.Prompt("go").Done()
	ed.wantText("f", "a\n")
	contains(t, ed.lastResult(), "read-only")
}

func TestAnEditIsOneVersionedDocumentOfMinimalRanges(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "é😀z = 1\nkeep\nlast = 1\n"},
		call("write_file", "path", "f", "content", "é😀y = 1\nkeep\nlast = 2\n"), done)
	ed.Open("f")
	ed.Prompt("go").Done()

	type request struct {
		Edit struct {
			DocumentChanges []struct {
				TextDocument struct{ Version int }
				Edits        []fake.TextEdit
			}
		}
	}
	changes := fake.Received[request](ed.Editor, "workspace/applyEdit")[0].Edit.DocumentChanges
	equal(t, "documents", len(changes), 1)
	equal(t, "version", changes[0].TextDocument.Version, 1)
	equal(t, "ranges", [2]fake.TextEdit(changes[0].Edits), [2]fake.TextEdit{
		{Range: ed.Range("f", "y"), NewText: "y"}, {Range: ed.Range("f", "2"), NewText: "2"},
	})
}

func TestFilesAreCreatedRenamedAndDeletedAndComeBack(t *testing.T) {
	const patch = `*** Begin Patch
*** Add File: deep/new.txt
+hello
*** Update File: from.txt
*** Move to: sub/to.txt
@@
-one
+two
*** Delete File: gone.txt
*** End Patch
`
	before := files{"from.txt": "one\n", "gone.txt": "bye\r\n"}
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, before, call("apply_patch", "patch_content", patch), done).open(habits, autoEdit)
		ed.Prompt("go").Done()
		ed.SaveAll()
		ed.wantTree(files{"deep/new.txt": "hello\n", "sub/to.txt": "two\n"})
		ed.undo()
		ed.SaveAll()
		ed.wantTree(before)
	})
}

func TestTheModelIsToldWhatTheEditorReallyDid(t *testing.T) {
	const before, after = "a=1\nkeep\nb=1\n", "a=2\nkeep\nb=2\n"
	for name, c := range map[string]struct {
		hook       func() func(string, int) (int, bool)
		told, text string
	}{
		"it refuses":               {always(0, false), "refused", before},
		"it lies":                  {always(0, true), "did not change", before},
		"it applies half":          {always(1, true), "Edited", after},
		"it refuses the rest":      {inTurn(1, 0, 1), "Nothing was changed", before},
		"it cannot take half back": {inTurn(1, 0, 0), "could not be taken back", "a=2\nkeep\nb=1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ed := newProject(t, files{"f": before}, call("write_file", "path", "f", "content", after), done).open(fake.VSCode, autoEdit)
			ed.Open("f")
			ed.SetHooks(fake.Hooks{Edit: c.hook()})
			ed.Prompt("go").Done()
			contains(t, ed.lastResult(), c.told)
			ed.wantText("f", c.text)

			ed.SetHooks(fake.Hooks{})
			err := ed.Command("patchpal.undo", object{}, nil)
			equal(t, "there was something to undo", err == nil, c.text != before)
			ed.wantText("f", before)
		})
	}
}

func always(ranges int, applied bool) func() func(string, int) (int, bool) {
	return func() func(string, int) (int, bool) { return func(string, int) (int, bool) { return ranges, applied } }
}

// inTurn applies so many ranges of each edit in turn, and refuses where that is none.
func inTurn(ranges ...int) func() func(string, int) (int, bool) {
	return func() func(string, int) (int, bool) {
		left := ranges
		return func(string, int) (int, bool) {
			n := left[0]
			left = left[1:]
			return n, n > 0
		}
	}
}

func TestWhenOneFileOfAPatchFailsTheOthersAreTakenBack(t *testing.T) {
	before := files{"a.txt": "a\n", "b.txt": "b\n"}
	patch := "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+A\n--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+B\n"
	ed := startIn(t, "auto-edit", before, call("apply_patch", "patch_content", patch), done)
	ed.SetHooks(fake.Hooks{Edit: func(name string, ranges int) (int, bool) {
		if name == "b.txt" {
			return 0, false
		}
		return ranges, true
	}})
	ed.Prompt("go").Done()
	ed.wantTree(before)
	contains(t, ed.lastResult(), "b.txt", "Nothing was changed")
}

func TestEditsToABufferThatTheEditorDoesNotReportBuildOnEachOther(t *testing.T) {
	t.Parallel()
	habits := fake.Neovim
	habits.Name, habits.Detached = "an editor that we do not know", true
	p := newProject(t, files{"f": "a\nb\n"}, edit("f", "a\n", "a\nmore\n"), edit("f", "b", "B"), call("run_shell", "command", "cat f"), done)
	ed := p.open(habits, autoEdit)
	ed.Prompt("go").Done()
	ed.wantText("f", "a\nmore\nB\n")
	contains(t, ed.results()[0], "not confirmed")
	contains(t, ed.lastResult(), "unsaved changes in the editor", "f.")
}

func TestAClientWithNoCapabilitiesGetsPlainEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, llmtest.Calls(edit("f", "a", "b"), call("write_file", "path", "new", "content", "n\n")), done)
	ed := p.open(fake.Habits{Bare: true}, autoEdit)
	ed.Open("f")
	ed.Prompt("go").Done()
	ed.wantText("f", "b\n")
	ed.wantDisk("new", "n\n")
}

func TestWhatASaveHookChangesCountsAsTheAgentsChange(t *testing.T) {
	const before = "a = 1\nb=1\n"
	ed := startIn(t, "auto-edit", files{"f": before}, edit("f", "a = 1", "a = 2"), done)
	ed.SetHooks(fake.Hooks{OnSave: func(text string) string { return strings.ReplaceAll(text, "b=1", "b = 1") }})
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "save hook", "-b=1\n+b = 1")
	contains(t, ed.diffs(), "+a = 2", "+b = 1")

	ed.SetHooks(fake.Hooks{})
	ed.undo()
	ed.wantDisk("f", before)
}

func TestACommandSeesTheAgentsEdit(t *testing.T) {
	ed := startIn(t, "yolo", files{"f": "old\n"}, edit("f", "old", "new"), call("run_shell", "command", "cat f"), done)
	ed.Open("f")
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "new")
	lacks(t, ed.lastResult(), "unsaved")
}

func TestTheUsersUnsavedWorkIsSavedOnlyWithConsent(t *testing.T) {
	for choice, want := range map[string]string{"Save": "typed\n", "Don't save": "old\n"} {
		t.Run(choice, func(t *testing.T) {
			copyIt := call("run_shell", "command", "cp f copy")
			ed := startIn(t, "yolo", files{"f": "old\n"}, copyIt, copyIt, done)
			ed.Replace("f", "old", "typed")
			turn := ed.Prompt("go")
			dialog := ed.AwaitDialog()
			contains(t, dialog.Message, "unsaved changes in f")
			dialog.Choose(choice)
			turn.Done() // one answer lasts the turn

			ed.wantTree(files{"f": want, "copy": want})
			equal(t, "the model was warned", strings.Contains(ed.lastResult(), "unsaved changes"), choice != "Save")
		})
	}
}

func TestNoCommandRunsOnOldTextAfterASaveFailed(t *testing.T) {
	ed := startIn(t, "yolo", files{"f": "old\n"}, call("run_shell", "command", "cp f copy"), done)
	ed.Replace("f", "old", "typed")
	ed.SetHooks(fake.Hooks{FailSaves: true})
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Save")
	turn.Done()

	ed.wantTree(files{"f": "old\n"})
	contains(t, ed.lastResult(), "not run", "could not be saved")
}

func TestInAPlainClientNoCommandRunsSilentlyOnStaleFiles(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f.txt": "old\n"}, edit("f.txt", "old", "new"), call("run_shell", "command", "cat f.txt"), done).open(fake.Neovim, autoEdit)
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "unsaved changes", "f.txt")
	ed.AwaitMessage("f.txt")
}

func TestAfterACommandACleanBufferYieldsToTheDisk(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, files{"f": "old\n"},
			call("run_shell", "command", "printf 'top\\nmade\\n' > f"), call("read_file", "path", "f"), edit("f", "made", "edited"), done,
		).open(habits, object{"mode": "yolo"})
		ed.Open("f")
		ed.Prompt("go").Done()
		equal(t, "the read", ed.results()[1], "top\nmade\n")
		ed.wantText("f", "top\nedited\n")
	})
}

func TestTheEditorsOwnUndoOfASavedEditIsUnsavedWork(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "old\n"}, edit("f", "old", "new"), done, call("read_file", "path", "f"), done)
	ed.Open("f")
	ed.Prompt("go").Done()
	ed.Replace("f", "new", "old")
	ed.Prompt("look").Done()
	equal(t, "the read", ed.lastResult(), "old\n")
}
