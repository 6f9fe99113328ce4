package tests

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestABufferThatNeovimDoesNotReportIsNeverTouched(t *testing.T) {
	t.Parallel()
	habits := fake.Neovim
	habits.Detached = true
	p := newProject(t, files{"open.ini": ini, "b.ini": ini, "c.txt": ini, "a": ini},
		edit("b.ini", "3000", "8080"), edit("c.txt", "3000", "8080"), deleteA, create("new.md", "the agent's\n"), done)
	p.env["NVIM"] = "its address"
	ed := p.open(habits, autoEdit)
	ed.Open("open.ini")
	hidden := files{"b.ini": ini, "c.txt": ini, "a": ini, "new.md": ""}
	for name := range hidden {
		ed.Replace(name, "", "# unsaved\n")
	}
	ed.Prompt("go").Done()

	for name, text := range hidden {
		ed.wantText(name, "# unsaved\n"+text)
	}
	edited := strings.Replace(ini, "3000", "8080", 1)
	ed.wantTree(files{"open.ini": ini, "b.ini": edited, "c.txt": edited, "new.md": "the agent's\n"})
	ed.undo()
	ed.wantTree(files{"open.ini": ini, "b.ini": ini, "c.txt": ini, "a": ini})
}

func TestAClosedFileTakesOneEditWhateverTheClientIsCalled(t *testing.T) {
	t.Parallel()
	for _, habits := range []fake.Habits{fake.Neovim, fake.Helix, fake.VSCode, {Name: "helix", Bare: true}, {Name: "helix"}} {
		ed := newProject(t, files{"open.ini": ini, "c.txt": ini}, edit("c.txt", "3000", "8080"), done).open(habits, autoEdit)
		ed.Open("open.ini")
		ed.Prompt("go").Done()
		ed.wantText("c.txt", strings.Replace(ini, "3000", "8080", 1))
		ed.wantDisk("c.txt", ini)
		if habits.Name != "helix" || habits.FromZero || habits.Bare { // the last one refuses version 0, and gets the edit again
			equal(t, habits.Name+"'s edits", len(fake.Received[object](ed.Editor, "workspace/applyEdit")), 1)
		}
	}
}

func TestAnEditorThatWritesEditsAndReportsNoneGetsRangesForItsText(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.ini": ini}, edit("a.ini", "port=3000", "[server]\nport=80"), edit("a.ini", "name=a", "name=b"), done)
	ed := p.open(fake.Habits{WritesSilently: true}, autoEdit)
	ed.Open("a.ini")
	ed.Prompt("go").Done()
	ed.wantDisk("a.ini", "[server]\nport=80\n\nname=b\n")
	ed.undo()
	ed.wantText("a.ini", ini)
}

func TestHelixGuardsUnsavedWorkInAFileThatItDoesNotReport(t *testing.T) {
	port := func(name string) llmtest.Step { return edit(name, "3000", "8080") }
	hx := startHelix(t, "auto-edit", "a.ini", files{"a.ini": ini, "b.diff": ini, "notes.txt": ini, "closed.txt": ini, "last.txt": ini, "stale.log": ini},
		llmtest.Calls(port("notes.txt"), port("b.diff"), port("stale.log"), port("closed.txt"), edit("closed.txt", "name=a", "name=b"), port("last.txt")), say("Over."))
	edited := strings.Replace(ini, "3000", "8080", 1)
	hx.types(":open stale.log\r:open notes.txt\rO# unsaved\x07")
	hx.sees("# unsaved")
	hx.write("stale.log", "# newer\n"+ini)
	hx.types(":open a.ini\r")
	hx.command("run", `"go"`)
	hx.sees("Over.")
	contains(t, hx.results()[0], "does not report", "Nothing was changed")
	// The server writes a file that may be ahead of its buffer, and one of a kind that Helix has shown that it keeps to itself.
	hx.wantTree(files{"a.ini": ini, "b.diff": ini, "notes.txt": ini, "closed.txt": ini, "last.txt": edited, "stale.log": "# newer\n" + edited})

	hx.types(":open b.diff\r")
	hx.sees("b.diff [+]", "port=8080")
	hx.types("u")
	hx.sees("port=3000")
	hx.types(":write-all\r")
	hx.awaitFile("notes.txt", "# unsaved\n"+ini)
	hx.awaitFile("closed.txt", "port=8080\n\nname=b\n")
}

func TestPlainNeovimGuardsUnsavedWorkInAFileThatItDoesNotReport(t *testing.T) {
	nv := editingPlainly(t, "auto-edit", "open.ini", files{"open.ini": ini, "b.ini": ini, "notes.md": ini, "closed.lua": ini},
		llmtest.Calls(edit("b.ini", "3000", "8080"), edit("closed.lua", "3000", "8080"), edit("notes.md", "3000", "8080")), done)
	edited := strings.Replace(ini, "3000", "8080", 1)
	nv.lua("vim.lsp.config('patchpal', { filetypes = { 'dosini' } })")
	nv.lua("vim.cmd('silent edit notes.md | execute \"normal! O# unsaved\" | silent edit open.ini')")
	nv.turn("go")

	nv.awaitText("notes.md", "# unsaved\n"+ini)
	nv.awaitText("b.ini", edited)
	nv.wantTree(files{"open.ini": ini, "b.ini": ini, "notes.md": edited, "closed.lua": edited})
	nv.ex("edit closed.lua")
	nv.awaitText("closed.lua", edited)
	equal(t, "a buffer that was only loaded is modified", nv.lua("vim.bo.modified"), "false")
	nv.ex("wall")
	nv.sees("has been changed since reading it")
	nv.types("n")
}

// With no versions and whole texts, the typing is reported only together with the edit that went into it.
func TestTypingThatDisplacedAnEditIsWorkedOut(t *testing.T) {
	t.Parallel()
	const before = "[a]\nhost=here\n\n[é😀]\nport=3000\nname=a\n\n[c]\nlast=1\n"
	agents := strings.NewReplacer("host=here", "host=there", "port=3000", "port=8181\nmore=1", "last=1\n", "")
	for _, typed := range [][2]string{{"[a]", "\n[a]"}, {"[a]\n", ""}, {"[é😀]", "[é😀]\n#"}, {"name=a\n\n", "name=a\n"}, {"name=a", "name=ab"}, {"[a]", "[a]\n# a longer line"}} {
		t.Run(fmt.Sprintf("%q", typed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"f": before}, call("write_file", "path", "f", "content", agents.Replace(before)), done)
			ed := p.open(fake.Habits{Bare: true, FullSync: true}, autoEdit)
			ed.Open("f")
			ed.SetHooks(fake.Hooks{BeforeEdit: sync.OnceFunc(func() { ed.ReplaceUnsent("f", typed[0], typed[1]) })})
			ed.Prompt("go").Done()

			users := strings.Replace(before, typed[0], typed[1], 1)
			ed.wantText("f", agents.Replace(users))
			contains(t, ed.lastResult(), "Edited")
			ed.undo()
			ed.wantText("f", users)
		})
	}
}

func TestKeystrokesThatAnEditMayHaveOverwrittenAreNotPassedOver(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"app.ini": ini}, edit("app.ini", "3000", "8181"), done).open(fake.Habits{Bare: true, FullSync: true}, autoEdit)
	ed.Open("app.ini")
	ed.SetHooks(fake.Hooks{BeforeEdit: sync.OnceFunc(func() { ed.ReplaceUnsent("app.ini", "", "# typed\n") })})
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "wrong place")
	ed.AwaitMessage("wrong place")
}

func TestPlainNeovimThatSendsWholeTextsKeepsTypingInANewBuffer(t *testing.T) {
	nv := newNeovim(t, "auto-edit", files{"a.ini": ini}, edit("a.ini", "name=a", "name=b"), done)
	nv.start("--cmd", "let g:loaded_patchpal = 1", "-c", fmt.Sprintf("lua T.plain(%q)", binary(t)),
		"-c", "lua vim.lsp.config('patchpal', { flags = { allow_incremental_sync = false } })", "-c", "edit a.ini")
	nv.awaitAttached()
	nv.lua("T.before_edit(function() vim.cmd('set formatoptions= | normal! ggO# typed') end)")
	nv.turn("go")
	contains(t, nv.lastResult(), "Edited a.ini")
	nv.awaitText("a.ini", "# typed\nport=3000\n\nname=b\n")
}
