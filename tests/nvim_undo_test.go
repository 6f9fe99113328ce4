//go:build unix

package tests

import (
	"testing"

	"patchpal-lsp/tests/llmtest"
)

// goTo puts the cursor on the next line of the current window that holds a text.
func (nv *neovim) goTo(text string) {
	nv.t.Helper()
	nv.sees(text)
	nv.types(escape + `/\V` + text + "\r")
}

func (nv *neovim) restart(args ...string) {
	nv.kill()
	nv.start(append([]string{"-n"}, args...)...)
	nv.awaitAttached()
}

// deliberate makes a repeated command count, however soon it comes.
func (nv *neovim) deliberate() *neovim {
	nv.lua("vim.o.mousetime = 0")
	return nv
}

func TestNeovimReviewsDeletionsAndRenamesAfterARestart(t *testing.T) {
	const long = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n"
	nv := editing(t, "yolo", "e.txt", files{"old.txt": five, "gone.txt": "precious\n", "junk.txt": "junk\n", "e.txt": long},
		shell("mv old.txt new.txt; rm gone.txt junk.txt"), llmtest.Calls(edit("new.txt", "3", "three"), edit("e.txt", "a\n", "A\n"), edit("e.txt", "j\n", "")), done)
	nv.turn("tidy up")
	nv.restart("e.txt")
	nv.sees("▎ A")
	nv.ex("PatchPal review")
	nv.sees("deleted gone.txt -1: see :PatchPal changes")
	nv.ex("cclose | PatchPal changes")
	nv.sees("edited  e.txt +1 -2", "deleted gone.txt -1", "deleted junk.txt -1", "renamed old.txt → new.txt +1 -1")

	nv.goTo("gone.txt")
	nv.types("\t")
	nv.goTo("-precious")
	nv.types("R")
	nv.awaitFile("gone.txt", "precious\n")
	nv.seesNo("gone.txt -1")
	nv.goTo("junk.txt")
	nv.types("K")
	nv.seesNo("junk.txt -1")

	nv.ex("PatchPal diff")
	nv.sees("-a", "+A", "-j", "-3", "+three")
	nv.types("gg]c]cR")
	nv.awaitFile("e.txt", "A"+long[1:])
	nv.seesNo("-j")
	nv.goTo("+three")
	nv.types("\r")
	nv.awaitLua("vim.fn.expand('%:t') .. ':' .. vim.fn.line('.')", "new.txt:3")
	nv.ex("PatchPal revert file")
	nv.awaitFile("old.txt", five)
	nv.seesNo("renamed")
	nv.wantTree(files{"old.txt": five, "gone.txt": "precious\n", "e.txt": "A" + long[1:]})
	nv.ex("PatchPal redo")
	nv.sees("renamed old.txt → new.txt +1 -1")
}

func TestNeovimUndoesWhatCommandsChanged(t *testing.T) {
	const source = "def f():\n    pass\n\nf()\n"
	nv := editing(t, "yolo", "a.py", files{"a.py": source, ".gitignore": "*.db\n", "work/code.py": "x = 1\n"}).deliberate()
	nv.inGit()
	before := files{"a.py": source, ".gitignore": "*.db\n", "work/code.py": "x = 2\n", "work/notes": "call\n", "work/dev.db": "\x00rows"}
	for _, name := range []string{"work/code.py", "work/notes", "work/dev.db"} {
		nv.write(name, before[name])
	}
	undo := func(prompt string) {
		t.Helper()
		nv.ex("PatchPal undo")
		nv.sees(`Undid the turn "` + prompt + `"`)
	}

	nv.model.Add(shell("rm -r work"), done)
	nv.turn("test it")
	nv.sees("deleted work/code.py")
	undo("test it")
	nv.wantWork(before)

	nv.model.Add(create("util.py", "def f():\n    pass\n"), edit("a.py", "def f():\n    pass\n", "from util import(f)\n"), done)
	nv.turn("move f")
	nv.ex("1s/import(/import (/ | write") // as a formatter would
	nv.awaitFile("a.py", "from util import (f)\n\nf()\n")
	undo("move f")
	nv.wantWork(before)

	nv.model.Add(create("b.py", source), shell("rm a.py"), done)
	nv.turn("move a")
	undo("move a")
	nv.wantWork(before)
	nv.awaitText("a.py", source)

	nv.model.Add(edit("a.py", "def f", "def g"), shell("sed 's/^f()/g()/; s/def g/def  g/' a.py >t; mv t a.py"), done, shell("echo 'x = 3' >work/code.py"), done)
	nv.turn("rename f")
	nv.turn("only commands")
	undo("only commands")
	undo("rename f")
	nv.wantWork(before)
	nv.awaitText("a.py", source)
}

func TestNeovimOffersToForceAnUndoAndSpendsNothingOnARefusal(t *testing.T) {
	nv := editing(t, "auto-edit", "f", files{"f": five, "g": five}, edit("g", "1", "good"), done, edit("f", "3", "three"), done).deliberate()
	nv.inGit()
	nv.turn("good")
	nv.git("commit", "-qam", "good")
	nv.turn("spell")
	nv.git("stash")
	nv.ex("checktime")
	nv.awaitText("f", five)
	nv.ex("PatchPal undo")
	nv.sees("Nothing was undone")
	nv.git("stash", "pop")
	nv.ex("checktime")
	nv.awaitText("f", "1\n2\nthree\n4\n5\n")

	const mine = "1\n2\nmine\n4\n5\n"
	nv.ex("%s/three/mine/ | PatchPal undo")
	nv.sees("Undo anyway", "line 3")
	nv.ex("PatchPal deny")
	nv.seesNo("Undo anyway")
	nv.awaitText("f", mine)
	nv.ex("PatchPal undo")
	nv.sees("Undo anyway")
	nv.ex("PatchPal answer")
	nv.types("\r")
	nv.awaitText("f", five)
	nv.sees(`Undid the turn "spell"`)
	nv.restart("f")
	nv.ex("PatchPal redo force")
	nv.awaitText("f", mine)

	// A yes after the next turn would force the undo of that one.
	nv.model.Add(edit("f", "5", "five"), done, done)
	nv.turn("again")
	nv.ex("%s/five/mine too/ | PatchPal undo")
	nv.sees("Undo anyway")
	nv.turn("never mind")
	nv.seesNo("Undo anyway")
}

func TestNeovimRewindsToAPastPrompt(t *testing.T) {
	nv := editing(t, "yolo", "f", files{"f": five}, threeTurns...)
	for _, prompt := range []string{"first prompt", "second prompt", "third prompt"} {
		nv.turn(prompt)
	}
	nv.types("\x17l\x17k")
	nv.goTo("second prompt")
	nv.types("r")
	nv.choose("The files and the conversation")
	nv.sees("Went back 2 turns")
	nv.seesNo("❯ third prompt")
	nv.awaitText("f", "one\n2\n3\n4\n5\n")
	nv.wantTree(files{"f": "one\n2\n3\n4\n5\n"})
	nv.types("i, but better\r")
	nv.sees("❯ second prompt, but better", "idle")
	nv.awaitRequests(7)
	contains(t, nv.told(), "first prompt", "second prompt, but better")
	lacks(t, nv.told(), "third prompt")

	nv.ex("wincmd h | %s/one/mine/ | PatchPal rewind")
	nv.choose("first prompt")
	nv.choose("Only the files")
	nv.sees("Rewind anyway")
	nv.ex("PatchPal allow")
	nv.awaitText("f", five)
	nv.sees("❯ second prompt, but better")
	nv.ex("PatchPal rewind 1 conversation")
	nv.seesNo("❯ second prompt")
}

func TestNeovimShowsTheDialogOfEachConversation(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": "a\n", "b": "b\n"}, shell("rm a"), edit("b", "b", "bee"), say("Edited."), say("Removed."))
	nv.ex("PatchPal remove it")
	nv.sees("Run this command")
	nv.ex("PatchPal new")
	nv.seesNo("❯ remove it")
	nv.ex("PatchPal spell it")
	nv.sees("+bee")
	nv.seesNo("rm a")
	nv.ex("PatchPal answer")
	nv.types("\r")
	nv.sees("Edited.", "Run this command")
	nv.wantTree(files{"a": "a\n", "b": "bee\n"})
	nv.ex("PatchPal allow")
	nv.seesNo("rm a")
	nv.awaitRequests(4)
	nv.wantTree(files{"b": "bee\n"})
	lacks(t, nv.screen(), "Removed.")
}
