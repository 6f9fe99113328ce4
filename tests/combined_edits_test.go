package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// The record holds the text as the editor decoded it, and the saved file holds Latin-1.
func TestUndoKeepsAFileThatWasSavedInAnotherEncoding(t *testing.T) {
	t.Parallel()
	const decoded = "# Grüße\n\n\ny = 'ä'\nz = 'ö'\n\n\nw = 1\n"
	latin1 := strings.NewReplacer("ü", "\xfc", "ß", "\xdf", "ä", "\xe4", "ö", "\xf6").Replace
	for name, c := range map[string]struct {
		old, new string
		undone   bool
	}{
		"only ASCII comes back": {"w = 1", "w = 2", true},
		"an umlaut would":       {"y = 'ä'", "y = 5", false},
		"its line has one too":  {"z = 'ö'", "z = 'ü'", false},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startIn(t, "auto-edit", files{"a.py": latin1(decoded)}, edit("a.py", c.old, c.new), done)
			ed.Open("a.py")
			ed.Replace("a.py", ed.Text("a.py"), decoded+"# typed\n")
			ed.Prompt("go").Done()
			saved := latin1(ed.Text("a.py"))
			ed.write("a.py", saved)
			ed.Discard("a.py")
			if c.undone {
				ed.undo()
				ed.wantDisk("a.py", latin1(decoded+"# typed\n"))
				return
			}
			err := ed.Command("patchpal.undo", object{}, nil)
			ed.wantDisk("a.py", saved)
			fails(t, err, "a.py", "not UTF-8")
			_ = ed.Command("patchpal.undo", object{"force": true}, nil) // it undoes the other files, of which there are none
			ed.wantDisk("a.py", saved)
			_ = ed.Command("patchpal.revertHunk", object{}, nil) // it may find nothing pending
			ed.wantDisk("a.py", saved)
		})
	}
}

func TestOneDialogCoversARenameAndANewFileUnderTheOldName(t *testing.T) {
	ed := start(t, files{"a.ini": ini}, call("read_file", "path", "a.ini"),
		llmtest.Calls(moveAndEdit("a.ini", "b.ini"), call("write_file", "path", "a.ini", "content", "include=b.ini\n")), done)
	dialogs := 0
	ed.Prompt("go").Attend(func(d *fake.Dialog) { dialogs++; d.Choose("Allow") })
	equal(t, "the dialogs", dialogs, 1)
	ed.wantTree(files{"a.ini": "include=b.ini\n", "b.ini": movedINI})
}
