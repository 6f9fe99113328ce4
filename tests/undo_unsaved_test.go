//go:build unix

package tests

import (
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

const (
	typedINI   = "port=3000\n\nname=typed\n"
	includeINI = "include=b.ini\n"
)

// renameAndReuse moves a.ini to b.ini, and leaves a new file under the old name.
var renameAndReuse = []llmtest.Step{moveAndEdit("a.ini", "b.ini"), create("a.ini", includeINI), done}

func TestUnsavedTextStaysUnsavedWhenARenameOntoAReusedNameIsTakenBack(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, files{"a.ini": ini}, renameAndReuse...).open(habits, yolo)
		ed.Open("a.ini")
		ed.Replace("a.ini", "name=a", "name=typed")
		ed.Prompt("split it").Done()
		isAsBefore := func(text string) {
			t.Helper()
			ed.wantText("a.ini", text)
			ed.wantTree(files{"a.ini": ini})
		}
		ed.undo()
		isAsBefore(typedINI)

		ed.redo()
		ed.wantText("a.ini", includeINI)
		ed.wantText("b.ini", "port=8080\n\nname=typed\n")
		ed.wantDisk("b.ini", ini)
		ed.Must(ed.Command("patchpal.revertHunk", object{}, nil))
		isAsBefore(typedINI)

		ed.redo()
		ed.Replace("b.ini", "typed", "typed on")
		ed.undo()
		isAsBefore("port=3000\n\nname=typed on\n")
	})
}

func TestUndoKeepsUnsavedTextThroughSeveralRenames(t *testing.T) {
	move := func(from, to string) llmtest.Step {
		return call("apply_patch", "patch_content", "*** Begin Patch\n*** Update File: "+from+"\n*** Move to: "+to+"\n*** End Patch\n")
	}
	for name, c := range map[string]struct {
		steps   []llmtest.Step
		typedIn []string
	}{
		"a swap":                 {[]llmtest.Step{move("a", "t"), move("b", "a"), move("t", "b")}, []string{"a"}},
		"a swap of two unsaved":  {[]llmtest.Step{move("a", "t"), move("b", "a"), move("t", "b")}, []string{"a", "b"}},
		"twice":                  {[]llmtest.Step{move("a", "t"), move("t", "c")}, []string{"a"}},
		"a chain":                {[]llmtest.Step{move("b", "c"), move("a", "b")}, []string{"a", "b"}},
		"onto a file it deleted": {[]llmtest.Step{deleteFile("b"), move("a", "b")}, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			saved := files{"a": "a\n", "b": "b\n"}
			ed := startIn(t, "yolo", saved, append(c.steps, done)...)
			for _, name := range c.typedIn {
				ed.Open(name)
				ed.Replace(name, name, "typed in "+name)
			}
			ed.Prompt("rename").Done()
			ed.undo()
			for _, name := range c.typedIn {
				ed.wantText(name, "typed in "+name+"\n")
			}
			ed.wantTree(saved)
		})
	}
}

func TestNeovimUndoesARenameOntoAReusedNameWithoutSaving(t *testing.T) {
	withAndWithoutPlugin(t, func(t *testing.T, editing func(*testing.T, string, string, files, ...llmtest.Step) *neovim) {
		nv := editing(t, "yolo", "a.ini", files{"a.ini": ini}, renameAndReuse...)
		nv.ex("%s/name=a/name=typed/")
		nv.awaitText("a.ini", typedINI)
		nv.turn("split it")
		nv.turn("/undo")
		nv.awaitText("a.ini", typedINI)
		nv.wantTree(files{"a.ini": ini})
	})
}

func TestUndoRestoresOnDiskWhatACommandChangedUnderUnsavedText(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		var command string
		saved := files{"edited": five, "dir/deleted": five, "renamed": five}
		p := newProject(t, saved, later(&command), done)
		pause, reached, resume := p.pause()
		command = pause + "; echo 6 >>edited; rm -r dir; mv renamed new"
		ed := p.open(habits, yolo)
		turn := ed.Prompt("go")
		reached()
		for name := range saved {
			ed.Open(name)
			ed.Replace(name, "1", "typed")
		}
		resume()
		turn.Done()

		contains(t, ed.undo(), "dir/deleted, edited, new, renamed.")
		for name := range saved {
			ed.wantText(name, "typed\n2\n3\n4\n5\n")
			ed.wantDisk(name, five)
		}
	})
}
