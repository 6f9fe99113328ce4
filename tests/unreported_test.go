package tests

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"patchpal-lsp/agent/llm/llmtest"
	"patchpal-lsp/tests/fake"
)

func TestABufferThatTheEditorDoesNotReportIsNeverTouched(t *testing.T) {
	t.Parallel()
	for _, habits := range []fake.Habits{fake.Neovim, fake.Helix} {
		habits.Detached = true
		p := newProject(t, files{"open.ini": ini, "b.ini": ini, "c.txt": ini, "a": ini},
			edit("b.ini", "3000", "8080"), edit("c.txt", "3000", "8080"), deleteA, create("new.md", "the agent's\n"), done)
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
}

func TestHelixGuardsUnsavedWorkInAFileThatItDoesNotReport(t *testing.T) {
	hx := startHelix(t, "auto-edit", "a.ini", files{"a.ini": ini, "b.ini": ini, "notes.txt": ini, "closed.txt": ini},
		llmtest.Calls(edit("b.ini", "3000", "8080"), edit("closed.txt", "3000", "8080"), edit("notes.txt", "3000", "8080")), say(""))
	edited := strings.Replace(ini, "3000", "8080", 1)
	hx.types(":open notes.txt\rO# unsaved\x07:open a.ini\r")
	hx.command("run", `"go"`)
	hx.awaitFile("notes.txt", edited)
	hx.types(":open notes.txt\r:write\r")
	hx.sees("# unsaved", "port=3000", "modified by an external process")
	hx.types(":open closed.txt\r")
	hx.sees("closed.txt", "port=8080")

	hx.types(":open b.ini\r")
	hx.sees("b.ini [+]", "port=8080")
	equal(t, "a file that Helix reports", hx.tree()["b.ini"], ini)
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
