//go:build unix

package tests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/llmtest"
)

func (nv *neovim) chat() string {
	return nv.lua("T.text(require('patchpal.project').of().transcript.buf)")
}

// goToInChat puts the cursor on the first line of the transcript that holds a text.
func (nv *neovim) goToInChat(text string) {
	nv.t.Helper()
	nv.sees(text)
	nv.ex("lua vim.fn.win_gotoid(require('patchpal.chat').window(require('patchpal.project').of()))")
	nv.types("G")
	nv.goTo(text)
}

// styleOf returns the last escape sequence before a text on the screen.
func (nv *neovim) styleOf(text string) string {
	nv.t.Helper()
	nv.sees(text)
	match := regexp.MustCompile(`((?:\x1b\[[0-9;:]*m)+)[^\x1b\n]*` + regexp.QuoteMeta(text)).FindStringSubmatch(nv.tmux("capture-pane", "-p", "-e"))
	if match == nil {
		return ""
	}
	return match[1]
}

func TestNeovimShowsAReopenedConversationAsItWasLive(t *testing.T) {
	resume := make(chan struct{})
	nv := editing(t, "auto-edit", "a", files{"a": five},
		edit("a", "2", "two").WithReasoning("a thought"), say("First answer.").WithUsage(llm.Usage{Input: 11000}), say("Cut off").ThenHang(), say("A summary."),
		llmtest.SayWithPause("The start, ", resume, "and the end."))
	nv.ex("2,3PatchPal spell it")
	nv.awaitEnd()
	nv.ex("PatchPal go on")
	nv.sees("Cut off")
	nv.ex("PatchPal cancel")
	nv.awaitEnd()
	nv.turn("/compact")
	live := nv.chat()
	contains(t, live, "With a:2-3", "Thinking", "First answer.", "edited  a +1 -1", "Cancelled.")

	nv.restart("a")
	nv.ex("PatchPal resume")
	nv.sees("First answer.", "+two", "/128k")
	equal(t, "the reopened chat", nv.chat(), live)
	equal(t, "turns that a replay announces", nv.lua("T.ends"), "0")

	nv.ex("PatchPal stream")
	nv.sees("The start,")
	nv.ex("PatchPal new")
	nv.seesNo("The start,")
	nv.ex("PatchPal sessions")
	nv.choose("spell it (working)")
	nv.sees("The start,")
	close(resume)
	nv.sees("The start, and the end.")
}

func TestNeovimKeepsPendingPromptsApartFromAStreamingAnswer(t *testing.T) {
	resume := make(chan struct{})
	nv := editing(t, "ask", "a", files{"a": "a\n"}, llmtest.SayWithPause("```js\nconst long", resume, "Name = 1\n```"), say("Steered.").ThenHang(), say("Sent at last."))
	nv.ex("PatchPal")
	nv.types("write it\r")
	nv.sees("const long")
	nv.types("be brief\rlater\x1b\runwanted\x1b\rmistyped\r")
	nv.sees("Pending: be brief", "Queued: later", "Queued: unwanted", "Pending: mistyped")
	nv.ex("PatchPal pending")
	nv.choose("mistyped")
	nv.choose("Remove")
	nv.seesNo("Pending: mistyped")
	nv.types("i\x1b[A")
	nv.seesNo("Queued: unwanted")
	nv.awaitText("%", "unwanted\n")
	nv.ex("PatchPal mode fast") // an error, which must not split the answer either
	nv.sees("fast")
	close(resume)
	nv.sees("Steered.")
	contains(t, nv.chat(), "```js\nconst longName = 1\n```\n\n❯ be brief\n\nSteered.")

	nv.restart("a")
	nv.ex("PatchPal resume")
	nv.sees("Not sent: later")
	nv.ex("PatchPal pending")
	nv.choose("later")
	nv.choose("Send now")
	nv.sees("❯ later", "Sent at last.")
	lacks(t, nv.told(), "unwanted", "mistyped")
}

func TestNeovimKeepsTheSelectionOfASteerThatIsCancelled(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": five, "b": "attached text\n"}, llmtest.Hang(), done)
	nv.ex("PatchPal begin")
	nv.awaitRequests(1)
	nv.ex("2,3PatchPal mind these and @b")
	nv.sees("Pending: mind these")
	nv.ex("PatchPal cancel")
	nv.awaitEnd()
	nv.sees("With a:2-3")
	nv.turn("go on")
	contains(t, nv.told(), "Selected, lines 2-3", "attached text")
}

func TestNeovimLabelsTheQuestionOfAnotherConversation(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": "a\n"}, call("ask_user", "question", "Which colour?", "options", []string{"red", "green"}), say("Unrelated."))
	nv.ex("PatchPal paint it")
	nv.sees("Which colour?")
	nv.ex("PatchPal /new")
	nv.sees("From another conversation: paint it")
	nv.ex("PatchPal no answer to that")
	nv.sees("Unrelated.", "Which colour?", "Open that conversation")

	nv.ex("PatchPal sessions rename")
	nv.choose("paint it (waiting for you)")
	nv.sees("Title: paint it")
	nv.types("\x15colours\r")
	nv.sees("Renamed to colours")
	nv.ex("PatchPal cancel")
	nv.seesNo("Which colour?")
	nv.ex("PatchPal sessions delete")
	nv.choose("colours")
	nv.sees("for good?")
	nv.choose("Delete")
	nv.sees("Deleted colours")
	lacks(t, nv.succeeds("sessions").stdout, "colours")
}

func TestNeovimRetriesAfterAnError(t *testing.T) {
	release := make(chan struct{})
	busy := llmtest.Fail(503, `{"error": {"message": "overloaded"}}`).WithHeader("Retry-After", "0")
	nv := newNeovim(t, "ask", files{"a": "a\n"}, busy, busy, llmtest.Fail(401, `{"error": {"message": "bad key"}}`), llmtest.Gate(release, say("At last.")))
	nv.env["PATCHPAL_API_KEY"] = "a-wrong-key"
	nv.start("a")
	nv.turn("say it once")
	contains(t, nv.chat(), "bad key", "PATCHPAL_API_KEY")
	equal(t, "lines about retries", strings.Count(nv.chat(), "overloaded"), 1)
	nv.goToInChat("↻ Retry")
	nv.types("\rG")
	nv.sees("Waiting for the model: ")
	close(release)
	nv.sees("At last.")
	nv.seesNo("Waiting for the model")
	lacks(t, nv.chat(), "↻")
	equal(t, "prompts sent", strings.Count(nv.told(), "say it once"), 1)
	nv.ex("PatchPal /undo twice")
	nv.sees("force or skip")
	lacks(t, nv.chat(), "↻")
}

func TestNeovimRetriesAPromptThatFoundNoModel(t *testing.T) {
	nv := newNeovim(t, "ask", files{"a": "a\n"}, say("Hello."))
	address := nv.env["PATCHPAL_BASE_URL"]
	delete(nv.env, "PATCHPAL_MODEL")
	delete(nv.env, "PATCHPAL_BASE_URL")
	nv.env["OLLAMA_HOST"] = closedAddress(t)
	nv.start("a")
	nv.turn("say it once")
	nv.sees("↻ Retry")
	nv.lua(fmt.Sprintf("require('patchpal').setup({ settings = { model = 'mine', baseURL = %q } })", address))
	nv.ex("PatchPal retry")
	nv.sees("Hello.")
	equal(t, "prompts sent", strings.Count(nv.told(), "say it once"), 1)
}

func TestNeovimCompletesFilesAndKeepsTheFocusInTheInput(t *testing.T) {
	deep := strings.Repeat("a-deep-folder/", 12) + "leaf.txt"
	nv := editing(t, "ask", "src/a.json", files{"src/a.js": "js\n", "src/a.json": "json\n", deep: ""}, done)
	nv.ex("PatchPal")
	nv.types("@lea")
	nv.sees("folder/leaf.txt")
	nv.types("\x15see @src/a.js")
	nv.sees("@src/a.json")
	nv.types("\r")
	nv.awaitEnd()
	contains(t, nv.told(), "Attached, src/a.js:")

	nv.types("\x0f:PatchPal model\r")
	nv.choose("scripted")
	nv.types("/cost\r")
	nv.sees("This conversation so far")
	equal(t, "requests", len(nv.model.Requests()), 1)
	nv.awaitText("src/a.json", "json\n")
}

func TestNeovimColoursCopiesAndInsertsCode(t *testing.T) {
	const answer = "- [x] written\n- [ ] tested\n\n1. Add this:\n   ```python\n   while spinning:\n       wait()\n   ```\n\n```diff\n-gone\n+come\n```\n\n" +
		"```nosyntax\nA script of Neovim's has this name.\n```\n\nAt example.com:443, or (app/[id]/page.tsx:2)."
	nv := editing(t, "ask", "a.py", files{"a.py": "first\nlast\n", "app/[id]/page.tsx": five}, say(answer))
	nv.lua("vim.o.termguicolors = false")
	nv.ex("PatchPal")
	nv.types(strings.Repeat("a line\n", 20) + "its end\r")
	nv.sees("✓ written", "○ tested", "shows the rest", "page.tsx")
	nv.awaitEnd()
	lacks(t, nv.chat(), "its end")
	for text, plain := range map[string]string{"while": "spinning", "-gone": "+come", "app/[id]/page.tsx:2": "example.com:443"} {
		nv.await(text+" in colour", func() bool { return nv.styleOf(text) != nv.styleOf(plain) && nv.styleOf(text) != "" })
	}

	equal(t, "syntax is on", nv.lua("vim.g.syntax_on"), "1")

	nv.goToInChat("shows the rest")
	nv.types("\r")
	nv.sees("its end")
	nv.types("q")
	nv.goToInChat("spinning")
	nv.types(`"agy`)
	nv.awaitLua("vim.fn.getreg('a')", "while spinning:\n    wait()\n")
	nv.types("gp")
	nv.awaitText("a.py", "first\nwhile spinning:\n    wait()\nlast\n")
	nv.goToInChat("example.com")
	nv.types("\r")
	nv.awaitLua("vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')", "app/[id]/page.tsx:2")
}

func TestNeovimShowsWhatIsAskedFirstAndItsChoicesInView(t *testing.T) {
	long := strings.Repeat("a line\n", 200) + "the last line\n"
	nv := editing(t, "ask", "a", files{"a": "a\n"},
		llmtest.Calls(edit("a", "a", "x"), create("long", long), deleteFile("b")), shell("rm a"), shell("seq 500; rm -f none"), say("All done."))
	nv.write("b", "b\n")
	nv.lua("T.notices = 0 vim.notify = function() T.notices = T.notices + 1 end")
	nv.ex("PatchPal change them")
	nv.sees("+x", "there is more", "edited  a +1 -1", "added   long +201", "deleted b -1", "Change 3 files?", "Deny")
	nv.tmux("resize-window", "-x", "80", "-y", "28")
	nv.awaitLua("vim.fn.winwidth(1) .. ' ' .. vim.fn.winwidth(2)", "39 40")
	nv.sees("+x", "Change 3 files?", "Deny")
	nv.tmux("resize-window", "-x", "140", "-y", "44")
	nv.awaitLua("vim.o.columns", "140")
	nv.ex("PatchPal show")
	nv.types("G")
	nv.sees("+the last line")
	nv.types("q")
	nv.ex("PatchPal allow")
	nv.sees("Run this command")
	if screen := nv.screen(); strings.LastIndex(screen, "│rm a") > strings.Index(screen, "Run this command") || !strings.Contains(screen, "│rm a") {
		t.Errorf("the command is not above its question:\n%s", screen)
	}
	nv.ex("PatchPal deny it is needed")
	nv.sees("⊘ Run rm a", "You denied this: it is needed", "│seq 500")
	nv.ex("PatchPal allow")
	nv.awaitEnd()
	equal(t, "notices beside the chat", nv.lua("T.notices"), "0")

	nv.goToInChat("seq 500")
	nv.types("\r")
	nv.sees("499", "q closes")
	nv.types("q")
	nv.sees("Changed 3 files:")
	nv.goToInChat("deleted b -1")
	nv.types("\r")
	nv.sees("▾ deleted b -1", "▸ added   long +201")
}

func TestNeovimOpensAPlanBesideTheUsersFile(t *testing.T) {
	nv := editing(t, "plan", "a", files{"a": "my text\n"}, call("submit_plan", "plan", "1. Paint it"), done)
	nv.ex("PatchPal")
	nv.types("plan it\r")
	nv.sees("Build this plan?", "my text")
	equal(t, "the focus", nv.lua("vim.bo.filetype .. ' ' .. vim.fn.mode()"), "patchpal-input i")
	nv.ex("1wincmd w | s/Paint it/& green/ | PatchPal answer 1")
	nv.awaitEnd()
	contains(t, nv.lastResult(), "Paint it green")
	nv.awaitLua("vim.fn.winnr('$')", "3")
}

func TestNeovimShowsAndStopsABackgroundCommand(t *testing.T) {
	nv := editing(t, "yolo", "a", files{"a": "a\n"}, call("run_shell", "command", "sleep 600", "is_background", true), done)
	nv.turn("serve")
	nv.sees("Running in the background", "Running: sleep 600")
	nv.ex("PatchPal jobs")
	nv.choose("sleep 600")
	nv.seesNo("Running")
}

func TestNeovimShowsAQuickEditAtItsSelection(t *testing.T) {
	first, second := make(chan struct{}), make(chan struct{})
	nv := editing(t, "auto-edit", "a", files{"a": five}, llmtest.Gate(first, edit("a", "2", "two")), llmtest.Gate(second, say("It is fine.")))
	nv.ex("2PatchPal edit spell it")
	nv.ex("4PatchPal edit improve it")
	nv.sees("2  ● PatchPal: editing…", "4  ● PatchPal: queued")
	close(first)
	nv.sees("two", "4  ● PatchPal: editing…")
	close(second)
	nv.sees("Nothing was changed")
	nv.seesNo("● PatchPal")
}

func TestNeovimActsOnceOnARepeatedRevertOrUndo(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": five}, edit("a", "1", "one"), done, edit("a", "5", "five"), done, edit("a", "3", "three"), done)
	nv.lua("vim.o.mousetime = 60000 vim.keymap.set('n', 'U', '<Plug>(patchpal-undo)') vim.keymap.set('n', 'R', '<Plug>(patchpal-revert)')")
	for _, prompt := range []string{"first", "second", "third"} {
		nv.turn(prompt)
	}
	nv.types("UU")
	nv.sees(`Undid the turn "third"`)
	nv.types("UggRR")
	nv.sees("Reverted 1 change")
	nv.types("R")
	nv.turn("/cost")
	nv.awaitText("a", "1\n2\n3\n4\nfive\n")
	lacks(t, nv.chat(), "There is no change")
}

func TestNeovimDrawsOnlyTheHunksInView(t *testing.T) {
	const hunks = 10_000
	var text strings.Builder
	for i := range hunks {
		fmt.Fprintf(&text, "old %d\nsame %d\n", i, i)
	}
	nv := editing(t, "yolo", "a", files{"a": text.String()}, shell("sed s/old/new/ a >t; cat t >a; rm t"), done)
	nv.turn("rename")
	nv.sees("old 0", "▎ new 0")
	marks := "#vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, {}) < 500"
	equal(t, marks, nv.lua(marks), "true")
	nv.types("G")
	nv.sees("old 9999", "▎ new 9999")
	nv.types("10000G")
	nv.ex("PatchPal next")
	nv.sees("old 5000", "▎ new 5000")

	// Each typed line moves the hunks below it, so the server sends them all again.
	const lines = 10
	nv.lua("T.cpu = os.clock()")
	for i := range lines {
		nv.types("2Gotyped" + escape)
		nv.awaitLua("require('patchpal.project').of().hunks[vim.uri_from_bufnr(0)][10000].range.start.line", fmt.Sprint(2*hunks-1+i))
	}
	t.Log("milliseconds of Neovim's processor time for a typed line:", nv.lua(fmt.Sprint("(os.clock() - T.cpu) * 1000 / ", lines)))
}
