//go:build unix

package tests

import (
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestUndoPassesOverATurnThatPutEverythingBack(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": five}, shell("echo 6 >>f"), done,
		shell("git stash"), shell("git stash pop"), shell("echo 1 >try.py"), shell("rm try.py"), done).inGit().open(fake.Ours, yolo)
	ed.Prompt("add 6").Done()
	ed.Prompt("did it fail before?").Done()
	contains(t, ed.undo(), `"add 6": f.`)
}

func TestAServerThatRunsOnDoesNotComeBetweenUndoAndTheLastTurn(t *testing.T) {
	t.Parallel()
	var command string
	p := newProject(t, files{"f": five, ".gitignore": "*.db\n"}, later(&command, "is_background", true), done, edit("f", "1", "one"), done).inGit()
	pause, reached, resume := p.pause()
	command = pause + "; echo row >dev.db; echo 1 >generated"
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("start the server").Done()
	reached()
	ed.Prompt("edit").Done()
	resume()
	ed.AwaitMessage("A background job created generated.")
	contains(t, ed.undo(), `"edit": f.`)
	contains(t, ed.does("patchpal.undo", object{"force": true}), `"start the server": generated.`)
	ed.wantDisk("dev.db", "row\n")
}

func TestWhatALaterBuildWroteAgainIsNoConflictAndProgramsAreNotStored(t *testing.T) {
	t.Parallel()
	program := func(fill string) string { return "\x7fELF\x00" + strings.Repeat(fill, 1<<20) }
	p := newProject(t, files{"f": five, ".gitignore": "app\n*.log\n*.db\n", "app": program("a"), "test.log": "1\n", "dev.db": "\x00rows"},
		shell(`echo 6 >>f; tr a b <app >new; mv new app; echo 2 >test.log`), done, shell("rm app dev.db"), done).inGit()
	f := frontEnd{p, p.open(fake.Ours, yolo)}
	f.prompt("change and build")
	checkpoints, _ := filepath.Glob(filepath.Join(p.home, "state/patchpal/projects/*/checkpoints/*.turn"))
	equal(t, "the checkpoint is small", len(f.ed.Disk(checkpoints[0])) < 10_000, true)
	p.write("app", program("c"))
	p.write("test.log", "3\n")
	contains(t, f.do("undo"), `"change and build": f.`)
	f.ed.wantDisk("test.log", "3\n")

	f.prompt("clean") // what is deleted still comes back, and data is never passed over
	p.write("dev.db", "\x00empty")
	f.refuses("undo", "dev.db was changed since")
	f.ed.does("patchpal.undo", object{"force": true})
	equal(t, "the program is back", f.ed.Disk("app") == program("c"), true)
	f.ed.wantDisk("dev.db", "\x00rows")
}

func TestUndoAndRevertKeepTheIndentationThatABlockHasNow(t *testing.T) {
	ed := startIn(t, "yolo", files{"a.py": "def f(x):\n  a = 1\n  b = 2\n  c = 3\n  d = 4\n  e = 5\n  return a\n"},
		edit("a.py", "b = 2", "b = 20"), edit("a.py", "  d = 4\n", ""), done)
	ed.Prompt("change").Done()
	ed.Replace("a.py", "  a = 1\n  b = 20\n  c = 3\n  e = 5\n", "  if x:\n    a = 1\n    b = 20\n    c = 3\n    e = 5\n")
	const want = "def f(x):\n  if x:\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    e = 5\n  return a\n"
	ed.reviews("revert", "a.py")
	ed.wantText("a.py", want)
	ed.redo()
	ed.undo()
	ed.wantText("a.py", want)
}

func TestAnUndoNamesWhatItDidNotFind(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": five}, shell("echo 6 >>f; echo n >new"), done).inGit()
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("go").Done()
	p.git("stash")
	contains(t, ed.undo(), `"go": new.`, "Its changes to f were not there")
}

func TestAnAbandonedBranchCanRewindItsFiles(t *testing.T) {
	ed := startIn(t, "yolo", files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done)
	ed.Prompt("one").Done()
	ed.Prompt("two").Done()
	ed.rewind(object{"session": ed.rewind(object{"only": "conversation"}).Branch})
	ed.wantText("f", "one\n2\n3\n4\n5\n")
}

func TestARevertRestoresALinkThatAFolderReplaced(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"d/x": "x\n"}, shell("ln -s d link"), done, shell("rm link; mv d link"), done)
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("link").Done()
	ed.reviews("keep", "link")
	ed.Prompt("move").Done()
	ed.Must(ed.Command("patchpal.revertHunk", object{}, nil))
	ed.SaveAll()
	p.wantTree(files{"d/x": "x\n"})
	ed.wantDisk("link/x", "x\n")
}

func TestTheCommitSkillLeavesTheUsersWorkUnstagedInEveryEncoding(t *testing.T) {
	t.Parallel()
	const bom, utf16 = "\ufeff", "\xff\xfe"
	stage := llmtest.Func(func(r llmtest.Request) llmtest.Step {
		_, rest, _ := strings.Cut(r.Messages[len(r.Messages)-1].Text, "`git apply")
		arguments, _, _ := strings.Cut(rest, "`")
		return shell("git apply" + arguments)
	})
	p := newProject(t, files{"bom": bom + five, "crlf": five, "wide": utf16 + "1\x00\n\x005\x00", "only": utf16 + "1\x00"},
		shell("for f in bom crlf wide only; do LC_ALL=C tr 1 x <$f >new; mv new $f; done"), done, stage, done).inGit()
	p.git("config", "core.autocrlf", "true")
	p.write("bom", bom+five+"mine\n")
	p.write("crlf", strings.ReplaceAll(five+"mine\n", "\n", "\r\n"))
	p.write("wide", utf16+"1\x00\n\x006\x00")
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("edit").Done()
	ed.Prompt("/commit").Done()
	contains(t, p.told(), "need `git add`: only.", "ask before you stage them: wide.")
	equal(t, "staged with a BOM", p.git("show", ":bom"), bom+"x\n2\n3\n4\n5\n")
	equal(t, "staged with CRLF", p.git("show", ":crlf"), "x\n2\n3\n4\n5\n")
}

func TestARewindInTheTerminalDoesNotPrintThePastAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, say("The first answer."), done)
	p.succeeds("run", "one")
	p.succeeds("run", "--continue", "two")
	r := p.succeeds("run", "--continue", "/rewind")
	lacks(t, r.stdout+r.stderr, "The first answer.")
}
