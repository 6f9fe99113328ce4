package tests

import (
	"os"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// moveAndEdit renames a file, and changes its port.
func moveAndEdit(from, to string) llmtest.Step {
	return call("apply_patch", "patch_content", "*** Begin Patch\n*** Update File: "+from+"\n*** Move to: "+to+"\n@@\n-port=3000\n+port=8080\n*** End Patch\n")
}

func deleteFile(name string) llmtest.Step {
	return call("apply_patch", "patch_content", "*** Begin Patch\n*** Delete File: "+name+"\n*** End Patch\n")
}

const movedINI = "port=8080\n\nname=a\n"

func TestDeletingUnsavedTypingIsAlwaysAskedAbout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"clean": ini, "a": ini, "b": ini}, deleteFile("clean"), deleteFile("a"), deleteFile("b"), done)
	ed := p.open(fake.Ours, autoEdit)
	ed.Open("clean")
	ed.Replace("a", "", "# mine\n")
	ed.Replace("b", "", "# mine\n")
	choices := []string{"Allow for session", "Deny"} // the grant does not reach the next file's typing
	ed.Prompt("go").Attend(func(d *fake.Dialog) {
		contains(t, d.Message, "with your unsaved changes")
		d.Choose(choices[0])
		choices = choices[1:]
	})
	equal(t, "dialogs that did not come", len(choices), 0)
	ed.wantTree(files{"b": ini})
	ed.wantText("b", "# mine\n"+ini)
}

func TestUnsavedTextStaysUnsavedThroughARenameAndItsUndo(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		ed := newProject(t, files{"a.ini": ini}, moveAndEdit("a.ini", "sub/b.ini"), done).open(habits, autoEdit)
		ed.Replace("a.ini", "", "# mine\n")
		ed.Prompt("go").Done()
		contains(t, ed.lastResult(), "Renamed a.ini to sub/b.ini")
		ed.wantTree(files{"sub/b.ini": ini})
		ed.wantText("sub/b.ini", "# mine\n"+movedINI)
		ed.wantText("a.ini", fake.Missing)

		ed.undo()
		ed.wantTree(files{"a.ini": ini})
		ed.wantText("a.ini", "# mine\n"+ini)
	})
}

func TestARenameIsJudgedByBothItsNames(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"a.ini": ini}, moveAndEdit("a.ini", ".vscode/tasks.json"), done)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "Rename a.ini to .vscode/tasks.json", "can make programs run")
	ed.write(".vscode/tasks.json", "mine\n")
	dialog.Choose("Allow")
	turn.Done()
	ed.wantTree(files{"a.ini": ini, ".vscode/tasks.json": "mine\n"})
	contains(t, ed.lastResult(), "written meanwhile")
}

func TestRenamesThatReuseNamesAreUndone(t *testing.T) {
	before := files{"a": ini}
	ed := startIn(t, "auto-edit", before, moveAndEdit("a", "b"), create("a", ini), moveAndEdit("a", "a/c"), done)
	ed.Open("a")
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "Created a/c")
	ed.wantTree(files{"b": movedINI, "a/c": movedINI})
	must(t, os.RemoveAll(ed.Path("a")))
	ed.undo()
	ed.wantTree(before)
}

func TestAFileThatWasCleanedAwayIsNotUnsavedWork(t *testing.T) {
	read := call("read_file", "path", "f")
	for name, story := range map[string]func(*editor){
		"typing is reverted": func(ed *editor) { ed.Replace("f", "", "mine\n"); ed.Replace("f", "mine\n", "") },
		"it was reloaded": func(ed *editor) {
			ed.Open("f")
			ed.Must(ed.Command("patchpal.status", object{}, nil)) // the server has handled the didOpen
			ed.write("f", "newer\n")
			ed.Replace("f", "text", "newer")
			ed.Must(ed.Command("patchpal.status", object{}, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startIn(t, "auto-edit", files{"f": "text\n"}, read, done)
			ed.Open("f")
			ed.Must(ed.Command("patchpal.status", object{}, nil))
			story(ed) // VS Code sends no didClose for minutes after a tab is closed
			must(t, os.Remove(ed.Path("f")))
			ed.Prompt("go").Done()
			contains(t, ed.lastResult(), "does not exist")
		})
	}
	t.Run("the editor never reported it", func(t *testing.T) {
		t.Parallel()
		ed := newProject(t, nil, create("f", "text\n"), done, read, done).open(fake.Habits{Detached: true}, autoEdit)
		ed.Prompt("make it").Done()
		ed.Discard("f")
		must(t, os.Remove(ed.Path("f")))
		ed.Prompt("go").Done()
		contains(t, ed.lastResult(), "does not exist")
	})
}

func TestOtherServersSettingsAreIgnored(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), done, done).open(fake.Habits{Name: "Eglot"}, nil)
	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{
		"python": object{"analysis": object{}}, "shell": []string{"x"}, "gopls": object{"deny": []string{"x"}}, "mode": "auto-edit",
		"rules": object{"no-console": "off", "semi": []string{"error", "always"}},
	}})
	ed.Prompt("go").Done()
	ed.wantText("f", "b\n")
	lacks(t, ed.Messages(), "gopls", "python")

	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"mode": "wild"}})
	contains(t, ed.Prompt("go").Wait().Error, "mode")
	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"mode": "ask", "rules": object{"denny": []string{"run_shell"}}}})
	contains(t, ed.Prompt("go").Wait().Error, "denny")
}

func TestNeovimKeepsUnsavedTextThroughARename(t *testing.T) {
	nv := editing(t, "auto-edit", "a.ini", files{"a.ini": ini}, moveAndEdit("a.ini", "sub/b.ini"), done)
	nv.lua(`vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# mine' })`)
	buffer := nv.lua("vim.fn.bufnr()")
	nv.turn("go")
	nv.awaitText("sub/b.ini", "# mine\n"+movedINI)
	nv.wantTree(files{"sub/b.ini": ini})
	equal(t, "the buffer", nv.lua("vim.fn.bufnr('sub/b.ini')"), buffer)
	nv.lua("vim.cmd('silent wall')")
	nv.wantTree(files{"sub/b.ini": "# mine\n" + movedINI})
}

func TestPlainNeovimRefusesToRenameUnsavedText(t *testing.T) {
	nv := editingPlainly(t, "auto-edit", "a.ini", files{"a.ini": ini}, moveAndEdit("a.ini", "sub/b.ini"), done)
	nv.lua(`vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# mine' })`)
	nv.turn("go")
	contains(t, nv.lastResult(), "ask the user to save it", "Nothing was changed")
	nv.awaitText("a.ini", "# mine\n"+ini)
	nv.wantTree(files{"a.ini": ini})
}

func TestNeovimAsksBeforeItDeletesTyping(t *testing.T) {
	nv := editing(t, "auto-edit", "a.ini", files{"a.ini": ini}, deleteFile("a.ini"), done)
	nv.lua(`vim.api.nvim_buf_set_lines(0, 0, 0, true, { '# mine' })`)
	nv.ex("PatchPal go")
	nv.sees("with your unsaved changes")
	nv.lua("vim.cmd('PatchPal deny')")
	nv.awaitEnd()
	nv.awaitText("a.ini", "# mine\n"+ini)
}

func TestNeovimForgetsAFileThatWasDiscardedAndCleanedAway(t *testing.T) {
	nv := editing(t, "auto-edit", "a.ini", files{"a.ini": ini, "b.ini": ini, "c.ini": ini},
		llmtest.Calls(call("read_file", "path", "b.ini"), call("read_file", "path", "c.ini")), done)
	for name, discard := range map[string]string{"b.ini": "bdelete!", "c.ini": "silent undo | silent buffer a.ini"} {
		nv.lua("vim.cmd('silent edit " + name + "')")
		nv.awaitAttached()
		nv.lua("vim.cmd('normal! Omine') T.client():request_sync('workspace/executeCommand', { command = 'patchpal.status' })")
		nv.lua("vim.cmd('" + discard + "')")
		must(t, os.Remove(nv.root+"/"+name))
	}
	nv.turn("go")
	for _, result := range nv.results() {
		contains(t, result, "does not exist")
	}
}

// The write of the second Neovim is made by the test, at the worst moment.
func TestNeovimGoesOnSavingAfterAnotherOneWroteTheFile(t *testing.T) {
	nv := editing(t, "auto-edit", "a.ini", files{"a.ini": ini}, edit("a.ini", "3000", "8080"), edit("a.ini", "name=a", "name=b"), done,
		edit("a.ini", "8080", "9090"), done)
	nv.lua(`local handlers, method = T.client().handlers, 'patchpal/save'
		local real = handlers[method]
		handlers[method] = function(...)
			if vim.bo[vim.fn.bufnr('a.ini')].modified then
				handlers[method] = real
				vim.fn.writefile({ 'other=1' }, 'a.ini', 'a')
			end
			return real(...)
		end`)
	nv.turn("go")
	nv.wantTree(files{"a.ini": "port=8080\n\nname=b\nother=1\n"})

	// With the user's typing in the buffer, neither text may give way, and the model is told.
	nv.lua(`vim.api.nvim_buf_set_lines(vim.fn.bufnr('a.ini'), -1, -1, true, { '# mine' })`)
	nv.write("a.ini", "port=8080\n\nname=b\nother=2\n")
	nv.turn("again")
	contains(t, nv.lastResult(), "not saved", "another program")
}

func TestHelixKeepsUnsavedTextThroughARename(t *testing.T) {
	hx := startHelix(t, "auto-edit", "a.ini", files{"a.ini": ini}, deleteFile("a.ini"), moveAndEdit("a.ini", "sub/b.ini"), say("Over."))
	hx.types("O# mine\x07")
	hx.sees("# mine")
	hx.command("run", `"go"`)
	hx.sees("Delete a.ini")
	hx.command("answer", `"Deny"`)
	hx.sees("Over.", "sub/b.ini [+]", "port=8080")
	hx.wantTree(files{"sub/b.ini": ini})
	hx.types(":write\r")
	hx.awaitFile("sub/b.ini", "# mine\n"+movedINI)
}
