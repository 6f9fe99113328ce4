package tests

import (
	"errors"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

const five = "1\n2\n3\n4\n5\n"

var forced = object{"force": true}

// does runs a command that must succeed, and returns the text of its reply.
func (ed *editor) does(command string, args object) (text string) {
	ed.t.Helper()
	var reply struct{ Text string }
	ed.Must(ed.Command(command, args, &reply))
	return reply.Text
}

func (ed *editor) redo() string { ed.t.Helper(); return ed.does("patchpal.redo", object{}) }

func canForce(err error) bool {
	failure, ok := errors.AsType[*jsonrpc2.Error](err)
	return ok && string(failure.Data) == `{"canForce":true}`
}

func TestUndoTakesBackTurnAfterTurnAndNothingOfTheUsers(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), edit("f", "one", "ONE"), done, edit("f", "5", "five"), done, done)
	ed.Prompt("first").Done()
	ed.Prompt("second").Done()
	ed.Replace("f", "3", "mine")

	ed.undo()
	ed.wantText("f", "ONE\n2\nmine\n4\n5\n")
	ed.undo()
	ed.wantText("f", "1\n2\nmine\n4\n5\n")
	fails(t, ed.Command("patchpal.undo", object{}, nil), "nothing to undo")

	ed.Prompt("and now?").Done()
	equal(t, "undos that the model heard of", strings.Count(ed.told(), "asked for an undo"), 2)
}

func TestUndoWorksAfterARestartAndFromTheTerminal(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done, done)
	ed.Prompt("first").Done()
	ed.Prompt("second").Done()
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	ed.undo()
	ed.wantDisk("f", "one\n2\n3\n4\n5\n")
	ed.quit()
	contains(t, ed.succeeds("undo").stdout, "Undid", "f")
	ed.wantDisk("f", five)

	ed.succeeds("run", "--continue", "and now?")
	equal(t, "undos that the model heard of", strings.Count(ed.told(), "asked for an undo"), 2)
}

func TestTheTerminalUndoesATurnOfAConversationThatAnEditorHolds(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done, done, done, done)
	ed.Prompt("first").Done()
	id := ed.Prompt("second").Wait().Session
	ed.succeeds("undo")
	ed.succeeds("undo", "--session", id)
	ed.wantDisk("f", five)

	ed.succeeds("run", "--session", id, "and now?")
	equal(t, "undos that a copy's model heard of", strings.Count(ed.told(), "asked for an undo"), 2)
	for range 2 {
		ed.Prompt("and now?").Done()
		equal(t, "undos that the editor's model heard of", strings.Count(ed.told(), "asked for an undo"), 2)
	}
}

func TestUndoTakesAWholeTurnOrNothing(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, call("write_file", "path", "f", "content", "one\n2\n3\n4\nfive\n"), done)
	ed.Prompt("spell the ends").Done()
	ed.Replace("f", "five", "five, and mine")
	ed.Replace("f", "3", "also mine")
	err := ed.Command("patchpal.undo", object{}, nil)
	fails(t, err, "nothing was undone", `"spell the ends"`, "f was changed since, at line 5", "force")
	equal(t, "force is offered", canForce(err), true)
	ed.wantText("f", "one\n2\nalso mine\n4\nfive, and mine\n")

	contains(t, ed.does("patchpal.undo", forced), "overwritten")
	ed.wantText("f", "1\n2\nalso mine\n4\n5\n")
	ed.redo()
	ed.wantText("f", "one\n2\nalso mine\n4\nfive, and mine\n")
}

func TestAnUndoThatCanDoNothingKeepsItsCheckpoint(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done)
	ed.Prompt("first").Done()
	ed.Prompt("second").Done()
	ed.Replace("f", "five", "mine")
	for range 2 {
		fails(t, ed.Command("patchpal.undo", object{}, nil), "nothing was undone")
	}
	ed.Must(ed.Command("patchpal.undo", object{"skip": true}, nil))
	ed.undo()
	ed.wantText("f", "1\n2\n3\n4\nmine\n")
}

func TestUndoWaitsForTheTurn(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), llmtest.Hang())
	turn := ed.Prompt("go")
	ed.model.Await(2)
	fails(t, ed.Command("patchpal.undo", object{}, nil), "running")
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	ed.undo()
	ed.wantDisk("f", five)
}

type hunks struct {
	Hunks []struct {
		ID, Old, Session string
		Range            fake.Range
	}
}

// awaitHunks waits until the editor has been told of hunks with these texts.
func (ed *editor) awaitHunks(name string, want ...string) (last hunks) {
	ed.t.Helper()
	ed.Await("the hunks "+strings.Join(want, "|"), func() bool {
		all := fake.Received[hunks](ed.Editor, "patchpal/hunks")
		if len(all) == 0 {
			return false
		}
		last = all[len(all)-1]
		var got []string
		for _, h := range last.Hunks {
			got = append(got, h.Old+">"+ed.Slice(name, h.Range))
		}
		return strings.Join(got, "|") == strings.Join(want, "|")
	})
	return last
}

func TestHunksFollowTypingAndCanBeKeptOrReverted(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), edit("f", "3\n", ""), edit("f", "5", "V"), edit("f", "V", "five"), done, done)
	ed.Open("f")
	ed.Prompt("go").Done()
	ed.awaitHunks("f", "1\n>one\n", "3\n>", "5\n>five\n")
	ed.Replace("f", "", "mine\n")
	ed.awaitHunks("f", "1\n>one\n", "3\n>", "5\n>five\n")

	equal(t, "actions off a hunk", len(ed.Actions("f", fake.Range{})), 0)
	ed.Execute(ed.Action("Keep", "f", ed.Range("f", "one")))
	ed.awaitHunks("f", "3\n>", "5\n>five\n")
	ed.Execute(ed.Action("Revert", "f", ed.Range("f", "five")))
	ed.wantText("f", "mine\none\n2\n4\n5\n")
	ed.Must(ed.Command("patchpal.revertHunk", object{}, nil))
	ed.wantText("f", "mine\none\n2\n3\n4\n5\n")
	ed.awaitHunks("f")

	ed.Prompt("and now?").Done()
	contains(t, ed.told(), "reverted", "-five")
}

func TestAHunkThatWasTypedOverIsTheUsers(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "3", "three"), done)
	ed.Prompt("go").Done()
	id := ed.awaitHunks("f", "3\n>three\n").Hunks[0].ID
	ed.Replace("f", "three", "three!")
	ed.awaitHunks("f")
	fails(t, ed.Command("patchpal.revertHunk", object{"uri": ed.URI("f"), "id": id}, nil), "typed over")
	ed.wantText("f", "1\n2\nthree!\n4\n5\n")
}

func TestUndoEndsTheReviewAndRevertingANewFileDeletesIt(t *testing.T) {
	create := call("write_file", "path", "new", "content", "n\n")
	ed := startIn(t, "auto-edit", nil, create, done, create, done)
	ed.Prompt("go").Done()
	ed.awaitHunks("new", ">n\n")
	ed.undo()
	ed.awaitHunks("new")

	ed.Prompt("again").Done()
	ed.Must(ed.Command("patchpal.revertHunk", object{"uri": ed.URI("new"), "line": 0}, nil))
	ed.wantTree(files{})
}
