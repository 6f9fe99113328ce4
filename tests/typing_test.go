package tests

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tests/proptest"
)

const ini = "port=3000\n\nname=a\n"

func TestTypingDuringReviewIsKept(t *testing.T) {
	ed := start(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done)
	ed.Open("app.ini")

	turn := ed.Prompt("use port 8080")
	dialog := ed.AwaitDialog()
	ed.Replace("app.ini", "name=a", "name=b")
	dialog.Choose("Allow")
	turn.Done()

	ed.wantText("app.ini", "port=8080\n\nname=b\n")
	ed.wantDisk("app.ini", ini) // the user's typing is theirs to save
}

func TestTypingOnTheSameLineRefusesTheEdit(t *testing.T) {
	ed := start(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done)
	ed.Open("app.ini")

	turn := ed.Prompt("use port 8080")
	dialog := ed.AwaitDialog()
	ed.Replace("app.ini", "3000", "3001")
	dialog.Choose("Allow")
	turn.Done()

	ed.wantText("app.ini", "port=3001\n\nname=a\n")
	contains(t, ed.lastResult(), "not applied", "port=3001")
}

func TestTypingInTheInstantBeforeAnEditIsKept(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		for _, typedBefore := range []bool{false, true} { // in Neovim, a buffer just opened has version 0
			ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done).open(habits, autoEdit)
			ed.Open("app.ini")
			name := "a"
			if typedBefore {
				name = "b"
				ed.Replace("app.ini", "name=a", "name=b")
			}
			ed.SetHooks(fake.Hooks{BeforeEdit: sync.OnceFunc(func() { ed.ReplaceUnsent("app.ini", "", "# typed just now\n") })})
			ed.Prompt("use port 8080").Done()

			ed.wantText("app.ini", "# typed just now\nport=8080\n\nname="+name+"\n")
			ed.wantDisk("app.ini", ini)
			ed.undo()
			ed.wantText("app.ini", "# typed just now\nport=3000\n\nname="+name+"\n")
		}
	})
}

// VS Code drops a stale edit that would change nothing where it now points, and calls that applied.
func TestAnEditThatOurClientWronglyCallsAppliedIsSentAgain(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "1 new\n2 old\n"}, edit("f", "2 old", "2 new"), done)
	ed.Replace("f", "", "unsaved\n")
	ed.SetHooks(fake.Hooks{Edit: func(string, int) (int, bool) {
		ed.TypeWithinHook("f", "\n")
		return 0, true
	}})
	ed.Prompt("go").Done()
	ed.wantText("f", "\nunsaved\n1 new\n2 new\n")
}

func TestEditsFromAStaleViewKeepTheUsersLine(t *testing.T) {
	const before = "a\nb\nc\nd\n"
	for name, c := range map[string]struct {
		step llmtest.Step
		want string
	}{
		"write_file":        {call("write_file", "path", "f", "content", "a\nb\nc\nD\n"), "mine\na\nb\nc\nD\n"},
		"insert_at_line":    {call("insert_at_line", "path", "f", "line_number", 3, "content", "new\n"), "mine\na\nb\nnew\nc\nd\n"},
		"delete_line_range": {call("delete_line_range", "path", "f", "start_line", 3, "end_line", 3), "mine\na\nb\nd\n"},
		"two line edits of one reply": {llmtest.Calls(
			call("insert_at_line", "path", "f", "line_number", 2, "content", "new\n"),
			call("delete_line_range", "path", "./f", "start_line", 4, "end_line", 4)), "mine\na\nnew\nb\nc\n"},
		"an edit and then a write": {llmtest.Calls(edit("f", "b", "B"), call("write_file", "path", "f", "content", "a\nB\nc\nD\n")), "mine\na\nB\nc\nD\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"f": before}, call("read_file", "path", "f"), done, c.step, done)
			ed := p.open(fake.Ours, object{"mode": "auto-edit", "profile": "all"})
			ed.Prompt("read it").Done()
			ed.Replace("f", "", "mine\n")
			ed.Prompt("change it").Done()
			ed.wantText("f", c.want)
		})
	}
}

func TestAWriteFromBeforeARestartIsRefusedIfTheFileChanged(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a\nb\n"}, call("read_file", "path", "f"), done, call("write_file", "path", "f", "content", "a\nB\n"), done)
	session := ed.Prompt("read it").Wait().Session
	ed.quit()
	ed.write("f", "mine\na\nb\n")

	ed = ed.open(fake.Ours, autoEdit)
	ed.Run(object{"prompt": "change it", "session": session}).Done()
	ed.wantDisk("f", "mine\na\nb\n")
	contains(t, ed.lastResult(), "read it again")
}

func TestAnotherProgramsWriteDuringReviewIsKept(t *testing.T) {
	ed := start(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done)
	turn := ed.Prompt("use port 8080")
	dialog := ed.AwaitDialog()
	ed.write("app.ini", ini+"more=1\n")
	dialog.Choose("Allow")
	turn.Done()
	ed.wantDisk("app.ini", "port=8080\n\nname=a\nmore=1\n")
}

func TestAFileThatAppearsDuringReviewIsNotOverwritten(t *testing.T) {
	ed := start(t, nil, call("write_file", "path", "new.txt", "content", "agent\n"), done)
	turn := ed.Prompt("make it")
	dialog := ed.AwaitDialog()
	ed.write("new.txt", "mine\n")
	dialog.Choose("Allow")
	turn.Done()
	ed.wantDisk("new.txt", "mine\n")
	contains(t, ed.lastResult(), "not applied", "mine")
}

func TestTypingIntoAFileThatIsBeingDeletedKeepsIt(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		habits.NoDialogs = false
		patch := "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch\n"
		ed := newProject(t, files{"old.txt": "old\n"}, call("apply_patch", "patch_content", patch), done).open(habits, nil)
		ed.Open("old.txt")
		turn := ed.Prompt("delete it")
		dialog := ed.AwaitDialog()
		ed.Replace("old.txt", "", "precious\n")
		dialog.Choose("Allow")
		turn.Done()
		ed.wantText("old.txt", "precious\nold\n")
		ed.wantDisk("old.txt", "old\n")
	})
}

// The user types a character of their own at random places, sent or not yet, just as edits arrive.
func TestNoTypedCharacterIsLost(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		const lines, edits = 12, 6
		random := proptest.Rand(t)
		for _, encoding := range []string{"utf-8", "utf-16", "utf-32"} {
			habits.Encoding = encoding
			text := ""
			for i := range lines {
				text += fmt.Sprintf("é😀 key%02d = old%02d;\n", i, i)
			}
			p := newProject(t, files{"f.txt": text})
			for _, i := range random.Perm(lines)[:edits] {
				p.model.Add(edit("f.txt", fmt.Sprintf("old%02d", i), fmt.Sprintf("new𝒳%02d", i)))
			}
			p.model.Add(done)
			ed := p.open(habits, autoEdit)
			ed.Open("f.txt")
			var typed []string
			ed.SetHooks(fake.Hooks{BeforeEdit: func() {
				if random.IntN(3) == 0 && len(typed) < 5 {
					typed = append(typed, string(rune('Ⓐ'+len(typed))))
					key := fmt.Sprintf(" key%02d", random.IntN(lines))
					ed.ReplaceUnsent("f.txt", key, typed[len(typed)-1]+key)
				}
			}})
			ed.Prompt("go").Done()
			ed.SetHooks(fake.Hooks{})

			got := ed.Text("f.txt")
			contains(t, got, typed...)
			landed := len(slices.DeleteFunc(p.results(), func(result string) bool { return !strings.HasPrefix(result, "Edited") }))
			equal(t, "edits in the buffer", strings.Count(got, "new𝒳"), landed)
			for _, mark := range typed {
				got = strings.Replace(got, mark, "", 1)
			}
			equal(t, "the text without typing and edits", strings.ReplaceAll(got, "new𝒳", "old"), text)
		}
	})
}
