package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"patchpal-lsp/lsp"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// Neovim reports ":w copy" as a save, and VS Code reports a save after the typing that followed it.
func TestASaveThatMissedTheTypingLeavesItUnsaved(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done).open(habits, autoEdit)
		ed.Replace("app.ini", "name=a", "name=mine")
		ed.Notify("textDocument/didSave", object{"textDocument": object{"uri": ed.URI("app.ini")}})
		ed.Prompt("go").Done()
		ed.wantText("app.ini", "port=8080\n\nname=mine\n")
		ed.wantDisk("app.ini", ini)
	})
}

func TestAnEditorThatHidesCarriageReturnsIsSentNone(t *testing.T) {
	t.Parallel()
	const before, after = "a\r\nb\r\nc\r\n", "a\r\nB\r\nmore\r\nc\r\n"
	for _, open := range []bool{true, false} {
		for _, savedBeforeUndo := range []bool{true, false} {
			ed := newProject(t, files{"f": before}, edit("f", "b", "B\nmore"), done).open(fake.Habits{HidesCR: true}, autoEdit)
			if open {
				ed.Open("f")
			}
			ed.Prompt("go").Done()
			ed.wantText("f", "a\nB\nmore\nc\n")
			lacks(t, ed.lastResult()+ed.diffs(), "-a")
			if savedBeforeUndo {
				ed.SaveAll()
				ed.wantDisk("f", after)
			}
			ed.undo()
			ed.SaveAll()
			ed.wantDisk("f", before)
		}
	}
}

func TestAnEditBackToWhatAStaleBufferShowsReachesTheDisk(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, files{"f": "old\n"}, edit("f", "new", "old"), done).open(habits, autoEdit)
		ed.Open("f")
		ed.symbols("f") // the server has seen the buffer by now
		ed.write("f", "new\n")
		ed.Prompt("go").Done()
		ed.wantDisk("f", "old\n")
		contains(t, ed.lastResult(), "Edited")
	})
}

func TestTypingBesideAnEditBeforeItIsReportedDoesNotHideIt(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		habits.FullSync = true
		ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8080"), done).open(habits, autoEdit)
		ed.Open("app.ini")
		ed.SetHooks(fake.Hooks{AfterEdit: func() (string, string) { return "8080", "8080 # mine" }})
		ed.Prompt("go").Done()
		ed.wantText("app.ini", "port=8080 # mine\n\nname=a\n")
		contains(t, ed.lastResult(), "Edited")
	})
}

// With no versions and whole texts, the text that the ranges went into is never seen.
func TestAMisplacedEditThatCannotBeRepairedIsNotMadeTwice(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8181"), done).open(fake.Habits{Bare: true, FullSync: true}, autoEdit)
	ed.Open("app.ini")
	ed.SetHooks(fake.Hooks{BeforeEdit: sync.OnceFunc(func() { ed.ReplaceUnsent("app.ini", "", "# typed just now\n") })})
	ed.Prompt("go").Done()
	equal(t, "edits in the buffer", strings.Count(ed.Text("app.ini"), "8181"), 1)
	contains(t, ed.lastResult(), "wrong place")
	lacks(t, ed.lastResult(), "Nothing was changed")
	ed.AwaitMessage("wrong place")
}

func TestAnEditThatLandsAfterTheServerGaveUpCanBeUndone(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "old\n"}, edit("f", "old", "new"), done)
	ed.Open("f")
	arrived, thaw, landed := make(chan struct{}), make(chan struct{}), make(chan struct{})
	ed.SetHooks(fake.Hooks{
		BeforeEdit: func() { close(arrived); <-thaw },
		Edit:       func(_ string, ranges int) (int, bool) { close(landed); return ranges, true },
	})
	turn := ed.Prompt("go")
	<-arrived
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	close(thaw)
	<-landed
	ed.SetHooks(fake.Hooks{})
	ed.wantText("f", "new\n")

	ed.Prompt("what happened?").Done()
	contains(t, ed.lastResult(), "did not answer")
	ed.undo()
	ed.wantText("f", "old\n")
}

func TestANewFileWhoseTextIsRefusedIsNotLeftEmpty(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, nil, call("write_file", "path", "deep/new", "content", "n\n"), done).open(habits, autoEdit)
		ed.SetHooks(fake.Hooks{Edit: always(0, false)()})
		ed.Prompt("go").Done()
		contains(t, ed.lastResult(), "Nothing was changed")
		left, _ := os.ReadDir(ed.root)
		equal(t, "entries left", len(left), 0)
	})
}

func TestUndoRemovesTheFoldersThatItsTurnMadeAndNoOthers(t *testing.T) {
	create := func(path string) llmtest.Step { return call("write_file", "path", path, "content", "n\n") }
	ed := startIn(t, "auto-edit", nil, create("a/b/c/1"), create("a/2"), create("empty/3"), create("used/4"), done)
	must(t, os.Mkdir(ed.Path("empty"), 0o755))
	ed.Prompt("go").Done()
	ed.write("used/mine", "")
	ed.undo()
	var left []string
	entries, _ := os.ReadDir(ed.root)
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	equal(t, "folders", strings.Join(left, " "), "empty used")
}

func TestAForcedUndoGoesOnPastAFileThatHasBecomeAFolder(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"a": "1\n", "b": "1\n"}, edit("a", "1", "2"), edit("b", "1", "2"), done)
	ed.Prompt("go").Done()
	must(t, os.Remove(ed.Path("b")))
	ed.write("b/mine", "")
	fails(t, ed.Command("patchpal.undo", object{}, nil), "b is a folder now")
	ed.wantDisk("a", "2\n")
	contains(t, ed.does("patchpal.undo", forced), "b is a folder now")
	ed.wantTree(files{"a": "1\n", "b/mine": ""})
}

func TestAnUndoThatFailsHalfwaySaysSoAndCanBeRepeated(t *testing.T) {
	before := files{"a": "1\n", "b": "1\n"}
	ed := startIn(t, "auto-edit", before, edit("a", "1", "2"), edit("b", "1", "2"), done)
	ed.Prompt("go").Done()
	ed.SetHooks(fake.Hooks{Edit: inTurn(1, 0, 0)()})
	fails(t, ed.Command("patchpal.undo", object{}, nil), "only a")
	ed.SetHooks(fake.Hooks{})
	ed.undo()
	ed.wantTree(before)
}

func TestARenamedFileExistsAtEveryMoment(t *testing.T) {
	patch := "*** Begin Patch\n*** Update File: from\n*** Move to: to\n@@\n-one\n+two\n*** End Patch\n"
	ed := startIn(t, "auto-edit", files{"from": "one\n"}, call("apply_patch", "patch_content", patch), done)
	ed.Open("from")
	ed.SetHooks(fake.Hooks{BeforeEdit: func() {
		equal(t, "the file is under neither name", ed.Disk("from") == fake.Missing && ed.Disk("to") == fake.Missing, false)
	}})
	ed.Prompt("go").Done()
	ed.wantTree(files{"to": "two\n"})
}

func TestTheModelHearsWhenAFileIsNotAsItWroteIt(t *testing.T) {
	write := func(text string) llmtest.Step { return call("write_file", "path", "f", "content", text) }
	ed := startIn(t, "auto-edit", files{"f": five}, call("read_file", "path", "f"), done, write(five), write("1\n2\n3\n4\nV\n"), done)
	ed.Prompt("read it").Done()
	ed.Replace("f", "1", "mine")
	ed.Prompt("write it").Done()
	for _, result := range ed.results()[1:] {
		contains(t, result, "+mine")
		lacks(t, result, "already as requested")
	}
}

func TestAReadInTheSameReplyDoesNotLicenseAWrite(t *testing.T) {
	read := call("read_file", "path", "f")
	ed := startIn(t, "auto-edit", files{"f": five}, read, done, llmtest.Calls(read, call("write_file", "path", "f", "content", "1\n2\n3\n4\nV\n")), done)
	ed.Prompt("read it").Done()
	ed.Replace("f", "", "mine\n")
	ed.Prompt("write it").Done()
	ed.wantText("f", "mine\n1\n2\n3\n4\nV\n")
}

func TestUndoSendsNoEditorBytesThatAreNotText(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a\nb\nc\n#\xfc\n"}, edit("f", "#\ufffd\n", ""), done)
	ed.Prompt("go").Done()
	ed.Replace("f", "a", "mine")
	fails(t, ed.Command("patchpal.undo", object{}, nil), "save it")
	ed.SaveAll()
	ed.undo()
	ed.wantDisk("f", "mine\nb\nc\n#\xfc\n")
}

func TestReportsOnClosedFilesAreNeitherAnAllClearNorKeptForEver(t *testing.T) {
	ed := start(t, files{"broken.py": "def (:\n", "fixed.py": "x = y\n"}, call("diagnostics", "path", "."), done)
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("broken.py"), "diagnostics": []object{}})
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("fixed.py"), "diagnostics": []object{{"message": "y is undefined"}}})
	ed.symbols("fixed.py") // the server has both reports by now
	ed.write("fixed.py", "x = 1\n")
	must(t, os.Chtimes(ed.Path("fixed.py"), time.Time{}, time.Now().Add(time.Minute)))
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "broken.py:1:")
	lacks(t, ed.lastResult(), "undefined", "by a language server")
}

func TestTheUserHearsOfEditsThatTheEditorDoesNotReport(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"a.md": "1\n", "b.md": "1\n"}, edit("a.md", "1", "2"), edit("b.md", "1", "2"), done).open(fake.Habits{Detached: true}, autoEdit)
	ed.Prompt("go").Done()
	ed.wantText("b.md", "2\n")
	equal(t, "warnings", strings.Count(ed.Messages(), "does not report"), 1)
}

func TestAFileThatMadeWayForAFolderComesBack(t *testing.T) {
	patch := "*** Begin Patch\n*** Add File: a/b\n+new\n*** Delete File: a\n*** End Patch\n"
	ed := startIn(t, "auto-edit", files{"a": "old\n"}, call("apply_patch", "patch_content", patch), done)
	ed.Prompt("go").Done()
	ed.wantTree(files{"a/b": "new\n"})
	ed.undo()
	ed.wantTree(files{"a": "old\n"})
}

func TestAMessageThatIsNotJSONRPCIsAnsweredAndPassedOver(t *testing.T) {
	t.Parallel()
	var in, out bytes.Buffer
	for _, body := range []string{`{bad`, `7`, `{"id":1,"method":"x"}`, `{"jsonrpc":"2.0","method":"exit"}`} {
		fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	held, _ := io.Pipe()
	defer held.Close()
	err := lsp.Serve(t.Context(), io.MultiReader(&in, held), &out, lsp.Options{})
	equal(t, "the exit was reached", errors.Is(err, lsp.ErrNoShutdown), true)
	equal(t, "errors", strings.Count(out.String(), `"error"`), 3)
	contains(t, out.String(), "-32700", "-32600")
}

func TestAppendingAddsNoEmptyLine(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		for _, eol := range []string{"\n", "\r\n"} {
			ed := newProject(t, files{"f": "a" + eol}, edit("f", "a\n", "a\nz\n"), done).open(habits, autoEdit)
			ed.Prompt("go").Done()
			ed.wantText("f", "a"+eol+"z"+eol)
		}
	})
}

func TestAMisplacedEditIsTakenOutOfALineThatIsStillBeingTyped(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8181"), done).open(fake.Neovim, autoEdit)
	ed.Open("app.ini")
	ed.SetHooks(fake.Hooks{
		BeforeEdit: sync.OnceFunc(func() { ed.ReplaceUnsent("app.ini", "", "# typed just now\n") }),
		AfterEdit:  func() (string, string) { return "now\n", "now, and more\n" },
	})
	ed.Prompt("go").Done()
	ed.wantText("app.ini", "# typed just now, and more\nport=8181\n\nname=a\n")
}

func TestTheNextWriteRemovesWhatAKillLeftInTheProject(t *testing.T) {
	t.Parallel()
	const left, usersOwn = "sub/.patchpal-00c0ffee00c0ffee.tmp", "sub/.patchpal-cafe.tmp"
	p := newProject(t, files{"sub/f": "a\n", left: "half of a fi", usersOwn: "mine"})
	p.succeeds("tool", "--yolo", "edit_file", arguments("path", "sub/f", "old_string", "a", "new_string", "b"))
	p.wantTree(files{"sub/f": "b\n", usersOwn: "mine"})
}
