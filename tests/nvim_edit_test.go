package tests

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tests/tooltest"
)

type openNeovim = func(*testing.T, string, string, files, ...llmtest.Step) *neovim

func create(path, content string) llmtest.Step {
	return call("write_file", "path", path, "content", content)
}

func TestNeovimKeepsTypingInTheInstantBeforeAnEdit(t *testing.T) {
	withAndWithoutPlugin(t, func(t *testing.T, open openNeovim) {
		nv := open(t, "auto-edit", "a.ini", files{"a.ini": ini, "b.ini": ini, "c.ini": ini})
		port := "8080"
		for _, c := range []struct{ what, name, keys, want string }{
			{"a buffer just opened, at version 0", "a.ini", "ggO# typed", "# typed\nport=8080\n\nname=a\n"},
			{"a stale version", "a.ini", "ggo# more", "# typed\n# more\nport=9090\n\nname=a\n"},
			{"a file opened in that instant", "b.ini", "ggO# a long typed line", "# a long typed line\nport=8080\n\nname=a\n"},
			{"typing below the edit", "c.ini", "Go# typed", "port=8080\n\nname=a\n# typed\n"},
		} {
			t.Log(c.what)
			if c.what == "a stale version" {
				nv.model.Add(edit(c.name, port, "9090"), done)
			} else {
				nv.model.Add(edit(c.name, "3000", port), done)
			}
			nv.lua(fmt.Sprintf("T.before_edit(function() vim.cmd('silent buffer ' .. vim.fn.bufadd(%q) .. ' | set formatoptions= | normal! %s') end)", c.name, c.keys))
			nv.turn("change the port")
			contains(t, nv.lastResult(), "Edited "+c.name)
			nv.awaitText(c.name, c.want)
		}
		nv.wantTree(files{"a.ini": ini, "b.ini": ini, "c.ini": ini})
	})
}

func TestNeovimKeepsEveryByte(t *testing.T) {
	cases := map[string]struct{ before, old, new, after string }{
		"crlf":     {"a\r\nb\r\n", "a\n", "x\ny\n", "x\r\ny\r\nb\r\n"},
		"mixed":    {"a\r\nb\nc\r\n", "b", "x", "a\r\nx\nc\r\n"},
		"bom":      {"\ufeffa\nb\n", "a", "x", "\ufeffx\nb\n"},
		"latin1":   {"caf\xe9\nb\n", "b", "x", "caf\xe9\nx\n"},
		"noeol":    {"a\nb", "b", "x", "a\nx"},
		"astral":   {"é😀z\n", "z", "y", "é😀y\n"},
		"append":   {"a\nb\n", "b\n", "b\nc\n", "a\nb\nc\n"},
		"blank":    {"a\nb\n", "b\n", "b\n\n", "a\nb\n\n"},
		"shorten":  {"a\n\nb\n", "b\n", "", "a\n\n"},
		"join":     {"a\nb c\nd\n", " c\nd", "", "a\nb\n"},
		"emptied":  {"a\n", "a\n", "", ""},
		"empty":    {"", "", "x\n", "x\n"},
		"newline":  {"\n", "", "x\n\n", "x\n\n"},
		"a #%b é$": {"a\n", "a", "x", "x\n"},
	}
	created := files{"new/text": "hello\n", "new/blank": "hello\n\n", "new/crlf": "a\r\nb\r\n", "new/noeol": "a", "new/empty": "", "new/newline": "\n"}
	withAndWithoutPlugin(t, func(t *testing.T, open openNeovim) {
		before, want := files{"start": "\n"}, maps.Clone(created)
		var steps []llmtest.Step
		for _, state := range []string{"open", "closed"} {
			for _, name := range slices.Sorted(maps.Keys(cases)) {
				c, path := cases[name], state+"/"+name
				before[path], want[path] = c.before, c.after
				if c.old == "" {
					steps = append(steps, call("read_file", "path", path), create(path, c.new))
				} else {
					steps = append(steps, edit(path, c.old, c.new))
				}
			}
		}
		for name, text := range created {
			steps = append(steps, create(name, text))
		}
		nv := open(t, "auto-edit", "start", before, llmtest.Calls(steps...), done)
		nv.lua("for _, name in ipairs(vim.fn.glob('open/*', false, true)) do vim.cmd('silent edit ' .. vim.fn.fnameescape(name)) end")
		nv.turn("edit them all")
		for _, result := range nv.results() {
			lacks(t, result, "Error", "not confirmed")
		}
		if nv.lua("vim.fn.exists(':PatchPal')") == "0" {
			nv.lua("vim.cmd('silent wall')")
		} else {
			equal(t, "unsaved buffers", nv.lua("#vim.fn.getbufinfo({ bufmodified = 1, buflisted = 1 })"), "0")
			nv.awaitText("open/latin1", "café\nx\n")
			nv.awaitText("open/mixed", "a\r\nx\nc\r\n")
		}
		want["start"] = "\n"
		got := nv.tree()
		for name, text := range want {
			equal(t, name, got[name], text)
		}
		equal(t, "files", len(got), len(want))
	})
}

func TestNeovimEditsUnsavedTextInOddFiles(t *testing.T) {
	nv := editing(t, "auto-edit", "noeol", files{"noeol": "a\nb", "mixed": "a\r\nb\nc\r\n", "latin1": "caf\xe9\n", "dos": "a\nb\n"},
		llmtest.Calls(edit("noeol", "typed", "typed\nx"), edit("mixed", "a\r\n", "a\r\nx\r\n"), edit("latin1", "café", "thé"), edit("dos", "b", "x")), done)
	for _, name := range []string{"noeol", "mixed", "latin1", "dos"} {
		nv.types(escape + ":silent edit " + name + "\rGotyped")
	}
	nv.ex("set fileformat=dos")
	nv.awaitLua("vim.bo.fileformat", "dos")
	nv.turn("edit them")
	nv.lua("vim.cmd('set nofixendofline | call setbufvar(\"noeol\", \"&fixendofline\", 0) | silent wall')")
	nv.wantTree(files{"noeol": "a\nb\ntyped\nx", "mixed": "a\r\nx\r\nb\nc\r\ntyped\n", "latin1": "th\xe9\ntyped\n", "dos": "a\r\nx\r\ntyped\r\n"})
}

func TestNeovimNeverCreatesOverAFile(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": "a\n"}, create("b", "the agent's\n"), done, create("c", "the agent's\n"), done)
	nv.lua("T.before_edit(function() vim.fn.writefile({ 'theirs', 'too' }, 'b') end)")
	nv.turn("create b")
	contains(t, nv.lastResult(), "Error")
	nv.lua("T.before_edit(function() vim.cmd('silent edit c | normal! ityped') end)")
	nv.turn("create c")
	contains(t, nv.lastResult(), "Error")
	nv.awaitText("b", "theirs\ntoo\n")
	nv.awaitText("c", "typed\n")
	nv.wantTree(files{"a": "a\n", "b": "theirs\ntoo\n"})
}

func TestPlainNeovimLosesNoWorkToACreationOrDeletion(t *testing.T) {
	release := make(chan struct{})
	nv := editingPlainly(t, "auto-edit", "a", files{"a": "a\n"}, llmtest.Gate(release, llmtest.Calls(deleteA, create("b", "the agent's\n"))), done)
	nv.ex("Prompt delete a and create b")
	nv.awaitRequests(1)
	nv.write("b", "theirs\n")
	nv.types("otyped")
	nv.sees("typed")
	close(release)
	// Neovim reports typing after a delay. If the server has heard of it by now, it asks first.
	asks := func() bool { return strings.Contains(nv.screen(), "with your unsaved changes") }
	if nv.await("a question or the turn's end", func() bool { return asks() || len(nv.model.Requests()) == 2 }); asks() {
		nv.choose("Deny")
	}
	nv.awaitEnd()
	nv.awaitText("a", "a\ntyped\n")
	nv.wantTree(files{"a": "a\n", "b": "theirs\n"})
}

var deleteA = call("apply_patch", "patch", "*** Begin Patch\n*** Delete File: a\n*** End Patch\n")

func TestNeovimDeletesNoTyping(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": "a\n"}, deleteA, done, call("read_file", "path", "a"), deleteA, done)
	nv.lua("T.before_edit(function() vim.cmd('normal! otyped') end)")
	nv.turn("delete a")
	contains(t, nv.lastResult(), "Error")
	nv.awaitText("a", "a\ntyped\n")

	nv.lua("vim.cmd('PatchPal delete it all the same')")
	nv.sees("with your unsaved changes")
	nv.lua("vim.cmd('PatchPal allow')")
	nv.awaitEnd()
	nv.wantTree(files{})
	equal(t, "windows", nv.lua("vim.fn.winnr('$')"), "3")
	nv.ex("PatchPal undo")
	nv.awaitFile("a", "a\ntyped\n")
}

func TestNeovimSavesWithoutHooksButTellsOtherServers(t *testing.T) {
	config := "root = true\n[*]\ncharset = utf-8\nend_of_line = crlf\n"
	nv := editing(t, "auto-edit", "a", files{"a": "a\n", "sub/.editorconfig": config, "sub/b": "\ufeffb\n"},
		llmtest.Calls(edit("a", "a", "x"), edit("sub/b", "b", "x"), create("sub/c", "x\n")), done)
	nv.lua("T.spy() vim.cmd([[autocmd BufWritePre * call setline(1, 'formatted')]]) vim.cmd([[autocmd BufNewFile * call setline(1, ['a', 'template'])]])")
	nv.turn("edit them")
	nv.wantTree(files{"a": "x\n", "sub/.editorconfig": config, "sub/b": "\ufeffx\n", "sub/c": "x\n"})
	contains(t, nv.lua("table.concat(T.heard, ' ')"), "textDocument/didChange textDocument/didSave")
}

func TestNeovimSavesOnlyWhatWasMeant(t *testing.T) {
	nv := editing(t, "yolo", "a", files{"a": "a\n"}, edit("a", "a", "x"), done, shell("rm -f nothing"), done)
	nv.lua(`local handlers = T.client().handlers
		local save = handlers['patchpal/save']
		handlers['patchpal/save'] = function(err, params, ...)
			if params.files[1] and params.files[1].sha256 then vim.cmd('normal! otyped') end
			return save(err, params, ...)
		end`)
	nv.turn("edit it")
	nv.awaitText("a", "x\ntyped\n")
	nv.wantTree(files{"a": "a\n"})

	nv.write("a", "another program's\n")
	nv.ex("PatchPal run it")
	nv.sees("Save your unsaved changes")
	nv.ex("PatchPal allow")
	nv.awaitEnd()
	nv.sees("has changed on disk")
	nv.awaitText("a", "x\ntyped\n")
	nv.wantTree(files{"a": "another program's\n"})
}

func TestNeovimReloadsAfterACommand(t *testing.T) {
	nv := editing(t, "yolo", "a", files{"a": "a\n"}, shell(`printf 'x\r\ny\r\n' > a; echo made > b`), edit("a", "y", "z"), done)
	nv.lua("vim.o.autoread = false vim.cmd('split b')")
	nv.turn("run it")
	nv.awaitText("a", "x\nz\n")
	nv.awaitText("b", "made\n")
	nv.wantTree(files{"a": "x\r\nz\r\n", "b": "made\n"})
}

func TestNeovimIsNotHungBySwapFilesOrReadOnlyBuffers(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": "a\n", "b": "b\n"}, llmtest.Calls(edit("b", "b", "x"), edit("a", "a", "x")), done)
	nv.lua("vim.o.directory = '.' vim.bo.readonly = true")
	nv.write(".b.swp", "left by a crash")
	nv.turn("edit them")
	contains(t, nv.lastResult(), "read-only")
	equal(t, "a", nv.tree()["a"], "a\n")
	equal(t, "b", nv.tree()["b"], "x\n")
}

func TestNeovimUndoesAnEditAsOneStep(t *testing.T) {
	release := make(chan struct{})
	patch := call("apply_patch", "patch", "*** Begin Patch\n*** Update File: a\n@@\n-1\n+one\n+uno\n 2\n 3\n 4\n-5\n+five\n*** End Patch\n")
	nv := editing(t, "auto-edit", "a", files{"a": five + "6\n7\n8\n"}, llmtest.Gate(release, patch), done)
	nv.ex("PatchPal spell them")
	nv.types("3Gma:7,8fold\r5Gmb3GA typed")
	nv.sees("3 typed")
	close(release)
	nv.awaitEnd()
	nv.types(" on" + escape)
	nv.awaitText("a", "one\nuno\n2\n3 typed on\n4\nfive\n6\n7\n8\n")
	equal(t, "marks and fold", nv.lua(`vim.fn.line("'a") .. ' ' .. vim.fn.line("'b") .. ' ' .. vim.fn.foldclosed(9)`), "4 6 8")
	nv.types("u")
	nv.awaitText("a", "one\nuno\n2\n3 typed\n4\nfive\n6\n7\n8\n")
	nv.types("u")
	nv.awaitText("a", "1\n2\n3 typed\n4\n5\n6\n7\n8\n")
}

func TestNeovimWorksInUnnamedAndRenamedBuffers(t *testing.T) {
	nv := newNeovim(t, "auto-edit", nil, edit("untitled:buffer", "first", "1st"), done, edit("untitled:buffer", "second", "2nd"), done, edit("named", "2nd", "two"), done)
	nv.start()
	nv.types("ifirst")
	nv.ex("PatchPal shorten it")
	nv.awaitEnd()
	nv.types(":enew\risecond")
	nv.ex("PatchPal this too")
	nv.awaitEnd()
	nv.awaitText("%", "2nd\n")
	equal(t, "the first buffer", nv.lua("T.text(1)"), "1st\n")
	nv.ex("silent write named")
	nv.awaitFile("named", "2nd\n")
	nv.turn("once more")
	nv.awaitFile("named", "two\n")
	equal(t, "servers", nv.lua("#vim.lsp.get_clients()"), "1")
}

func TestNeovimEditsThroughALink(t *testing.T) {
	nv := newNeovim(t, "auto-edit", files{"real": "a\n"}, edit("real", "a\n", "x\n"), done)
	tooltest.Symlink(t, "real", filepath.Join(nv.root, "link"))
	nv.start("link")
	nv.awaitAttached()
	nv.turn("edit it")
	nv.awaitText("%", "x\n")
	nv.wantTree(files{"real": "x\n"})
}
