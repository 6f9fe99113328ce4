package tests

import (
	"fmt"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

// Neovim syncs an empty buffer and one blank line as the same text, and saves them differently.
func TestNeovimTellsEmptyFromBlank(t *testing.T) {
	nv := editing(t, "auto-edit", "start", files{"start": "\n"})
	for i, c := range []struct {
		before, keys string
		writes       []string
	}{
		{"a\nb\n", "", []string{"\n", "x\n"}},
		{"a\nb\n", "", []string{"", "x\n"}},
		{"a\n", "", []string{"\n", ""}},
		{"a\n", "", []string{"", "\n"}},
		{"\na\n", "", []string{"\n", "\nx\n"}},
		{"a\n\n", "", []string{"\n", "x\n\n"}},
		{"a\nb\n", "ggdG", []string{"x\n"}},
		{"a\nb\n", "ggdG", []string{"x\n\n"}},
		{"a\nb\n", "ggdG", []string{"\nx\n"}},
		{"a\nb\n", "ggdG:silent w\r", []string{"x\n"}},
		{"a\nb\n", "ggdG:silent w\r", []string{"\n"}},
		{"a\nb\n", "ddD", []string{"x\n"}},
		{"a\nb\n", "ddD:silent w\r", []string{"x\n"}},
		{"a\nb\n", "x", []string{"", "x\n"}},
		{"a\nb\n", "x", []string{"\n"}},
		{"a\nb\n", "x", []string{""}},
		{"a\nb", "ggdG", []string{"x\n"}},
	} {
		name := fmt.Sprint("case", i)
		nv.write(name, c.before)
		nv.lua(fmt.Sprintf("vim.cmd('silent edit %s') vim.bo.fixendofline = false", name))
		nv.awaitAttached()
		nv.lua(fmt.Sprintf("vim.fn.feedkeys(%q, 'nx')", c.keys))
		for _, text := range c.writes {
			nv.model.Add(call("read_file", "path", name), create(name, text), done)
			nv.turn("write it")
			if result := nv.lastResult(); strings.Contains(result, "Error") || strings.Contains(result, "not confirmed") {
				t.Errorf("%q, writing %q: %s", c, text, result)
			}
		}
		nv.lua("vim.cmd('silent update')")
		equal(t, fmt.Sprintf("%q", c), nv.tree()[name], c.writes[len(c.writes)-1])
	}
}

// A turn goes on wherever the user is, and its question is on the screen when they come back.
func TestNeovimWorksWhileTheEditorIsLocked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ enter, inside, leave string }{
		"the command-line window":    {"q:", "[Command Line]", ":q\r"},
		"a map that waits for a key": {"Q", "Which key?", "z"},
	} {
		t.Run(name, func(t *testing.T) {
			release := make(chan struct{})
			patch := call("apply_patch", "patch", "*** Begin Patch\n*** Delete File: c\n*** End Patch\n")
			steps := llmtest.Calls(say("Editing now."), edit("a", "a", "x"), edit("b", "b", "x"), patch, create("d", "x\n"), shell("rm a"))
			nv := editing(t, "auto-edit", "a", files{"a": "a\n", "b": "b\n", "c": "c\n"}, llmtest.Gate(release, steps), done)
			nv.lua(`vim.keymap.set('n', 'Q', function() print('Which key?') vim.fn.getcharstr() end, { expr = true })`)
			nv.lua(`local handlers = T.client().handlers
				local receive = handlers['patchpal/event']
				handlers['patchpal/event'] = function(err, params, ...)
					T.called = T.called or vim.iter(params.events):any(function(event) return event.type == 'call' end)
					return receive(err, params, ...)
				end`)
			nv.ex("PatchPal go")
			nv.awaitRequests(1)
			nv.types(c.enter)
			nv.sees(c.inside)
			close(release)
			nv.awaitLua("T.called", "true")
			if c.enter == "q:" {
				nv.awaitLua("require('patchpal').status():match('%a+')", "waiting")
			}
			nv.types(c.leave)
			nv.sees("Editing now.", "Allow for session")
			nv.ex("PatchPal deny")
			nv.awaitEnd()
			want := files{"a": "x\n", "b": "x\n", "d": "x\n"}
			if c.enter == "q:" {
				contains(t, nv.results()[2], "command-line window")
				want["c"] = "c\n"
			}
			nv.wantTree(want)
		})
	}
}

// Plugins that decrypt a file do the same as Neovim's own for gzip.
func TestNeovimNeverSavesPastAPluginThatDecodesTheFile(t *testing.T) {
	needs(t, "gzip")
	nv := editing(t, "yolo", "a", files{"a": "a\n", "notes": "plain\n"}, shell("rm -f nothing"), done, shell("rm -f nothing"), done)
	nv.lua("vim.fn.system('gzip notes') vim.cmd('silent edit notes.gz')")
	nv.awaitText("%", "plain\n")
	packed := nv.tree()
	nv.types(":buffer a\r")
	nv.awaitText("%", "a\n")
	nv.turn("a buffer that is merely open is left alone")
	nv.types(":buffer notes.gz\rotyped")
	nv.ex("%PatchPal run it")
	nv.sees("Save your unsaved changes")
	nv.ex("PatchPal allow")
	nv.awaitEnd()
	nv.wantTree(packed)
	nv.sees("notes.gz is decoded by a plugin")
}

func TestNeovimGivesDecryptedTextOnlyWhenItIsSelected(t *testing.T) {
	content := files{"a": "a\n", "open.vault": "frperg\n", "closed.vault": "frperg\n", "own.safe": "frperg\n"}
	nv := editing(t, "auto-edit", "a", content)
	nv.lua(`vim.cmd('autocmd BufReadPost *.vault silent normal! ggg?G:set nomodified\r')
		vim.cmd('autocmd BufReadCmd *.safe call setline(1, "secret") | set nomodified')`)
	for _, name := range []string{"own.safe", "open.vault"} {
		nv.ex("silent edit " + name)
		nv.awaitText("%", "secret\n")
	}
	for _, name := range []string{"open.vault", "closed.vault", "own.safe"} {
		nv.model.Add(edit(name, "frperg", "x"), call("read_file", "path", name), done)
		nv.turn("edit it")
		lacks(t, string(nv.lastRequest().Body), `secret\n`)
	}
	nv.wantTree(content)
	nv.model.Add(done)
	nv.ex("%PatchPal explain")
	nv.awaitEnd()
	contains(t, nv.told(), "secret\n")
}

func TestNeovimShowsUnsavedTextOfAnySize(t *testing.T) {
	release := make(chan struct{})
	big := strings.Repeat(strings.Repeat("x", 99)+"\n", 60_000)
	first := func(name string) llmtest.Step {
		return call("read_lines", "path", name, "start_line", 1, "end_line", 1)
	}
	nv := editing(t, "ask", "a", files{"a": "a\n", "before": big, "during": big}, llmtest.Gate(release, llmtest.Calls(first("before"), first("during"))), done)
	nv.lua("vim.cmd('silent edit before | normal! Otyped') vim.cmd('silent edit a')")
	nv.ex("PatchPal read them")
	nv.sees("working")
	nv.types(":silent edit during\rOtyped")
	nv.awaitLua("vim.fn.bufname() .. ' ' .. vim.fn.getline(1)", "during typed")
	nv.awaitAttached()
	nv.lua("T.client():request_sync('workspace/executeCommand', { command = 'patchpal.status' }, 60000)")
	close(release)
	nv.awaitEnd()
	for _, result := range nv.results() {
		contains(t, result, "typed")
	}
}

func TestNeovimTakesNoOtherEncodingForAPluginsWork(t *testing.T) {
	content := files{"a": "a\n", "utf-16le": "\xff\xfea\x00\x42\x30\r\x00\n\x00", "sjis": "\x83\x41a\n", "latin1": "caf\xe9 au lait\n", "utf-8": "\ufeff" + strings.Repeat("é1\r\n", 99)}
	nv := editing(t, "ask", "a", content)
	for _, encoding := range []string{"utf-16le", "sjis", "latin1", "utf-8"} {
		nv.lua(fmt.Sprintf("vim.cmd('silent edit ++enc=%[1]s %[1]s')", encoding))
		nv.awaitLua("vim.b.patchpal_decoded", "false")
	}
}

func TestNeovimIsNotHungByAPipe(t *testing.T) {
	needs(t, "mkfifo")
	nv := editing(t, "ask", "a", files{"a": "a\n", "pipe": "piped\n"})
	// Neovim itself may wait for a writer, so the file becomes a pipe just after it is read.
	nv.lua("vim.cmd('silent edit pipe') os.execute('rm pipe && mkfifo pipe')")
	nv.awaitAttached()
	nv.awaitText("%", "piped\n")
}

func TestNeovimRefusesAnEditToABufferThatIsNotModifiable(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": "a\n"}, edit("a", "a", "x"), done)
	nv.lua("vim.bo.modifiable = false")
	nv.turn("edit it")
	contains(t, nv.lastResult(), "read-only")
	nv.wantTree(files{"a": "a\n"})
}

func TestNeovimEditsABufferThatIsWipedWhileItsQuestionWaits(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": "a\n"}, edit("a", "a", "x"), done)
	nv.ex("PatchPal edit it")
	nv.sees("Allow for session")
	nv.ex("silent %bwipeout!")
	nv.ex("PatchPal answer")
	nv.sees("Allow for session")
	nv.types("\r")
	nv.awaitEnd()
	nv.wantTree(files{"a": "x\n"})
}

func TestNeovimKeepsTheUserOnTheirChoiceWhenTheScreenIsResized(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": "a\n"}, edit("a", "a", "x"), done)
	nv.ex("PatchPal edit it")
	nv.sees("Allow for session")
	nv.ex("PatchPal answer")
	nv.types("jjj")
	nv.awaitLua("vim.api.nvim_get_current_line()", "  Deny")
	shown := nv.lua("vim.fn.win_getid()")
	nv.lua("vim.cmd.doautocmd('VimResized')")
	nv.awaitLua("vim.api.nvim_win_is_valid("+shown+")", "false")
	nv.types("\r")
	nv.awaitEnd()
	nv.wantTree(files{"a": "a\n"})
}

func TestNeovimShowsASubagentAsPartOfOneTurn(t *testing.T) {
	nv := editing(t, "yolo", "a", files{"a": "a\n"},
		call("task", "subagent_name", "explore", "goal_prompt", "look at a"), call("read_file", "path", "a"), say("The subagent's report."), say("All seen."))
	nv.lua("T.starts = 0 vim.api.nvim_create_autocmd('User', { pattern = 'PatchPalStart', callback = function() T.starts = T.starts + 1 end })")
	nv.turn("delegate")
	nv.sees("All seen.")
	chat := nv.lua("T.text(vim.fn.winbufnr(2))")
	equal(t, "finished calls in "+chat, strings.Count(chat, "✓"), 2)
	lacks(t, chat, "report")
	equal(t, "turns begun", nv.lua("T.starts"), "1")
}

func TestNeovimGivesBackAPromptThatNoServerTook(t *testing.T) {
	nv := newNeovim(t, "ask", files{"a": "a\n"})
	nv.start("--cmd", "let g:patchpal = { 'cmd': ['sh', '-c', 'read line; exit 1'], 'autostart': v:false }", "a")
	nv.ex("PatchPal")
	nv.sees("keeps failing")
	nv.types("a long thought\r")
	nv.awaitLua("#require('patchpal.project').of().crashes", "2")
	nv.awaitText("%", "a long thought\n")
}

func TestNeovimShowsALongErrorWithoutOpeningTheChat(t *testing.T) {
	nv := editing(t, "auto-edit", "a.ini", files{"a.ini": ini})
	nv.lua("vim.cmd('set columns=60')")
	nv.ex("PatchPal keep")
	nv.sees("There is no change", "is yours")
	nv.types("j")
	nv.awaitLua("#vim.api.nvim_list_wins()", "1")
}
