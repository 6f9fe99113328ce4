package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

func TestNeovimFixesAPackageOfGoItself(t *testing.T) {
	needs(t, "gopls")
	const right, wrong = "return l.len }", "return l.length }"
	content := files{"go.mod": "module list\n\ngo 1.24\n"}
	for _, name := range []string{"list.go", "list_test.go"} {
		data, err := os.ReadFile(filepath.Join(goEnv()["GOROOT"], "src", "container", "list", name))
		must(t, err)
		content[name] = string(data)
	}
	original := content["list.go"]
	content["list.go"] = strings.Replace(original, right, wrong, 1)
	nv := newNeovim(t, "ask", content, edit("list.go", wrong, right), shell("go test ./..."), say("Fixed, and the tests pass."))
	nv.start("list.go")
	nv.awaitAttached()
	nv.startGopls()

	nv.types("Go// unsaved" + escape + "/l.length\r")
	nv.awaitLua("#vim.diagnostic.get(0, { lnum = vim.fn.line('.') - 1 })", "1")
	nv.chooseAction("Fix with PatchPal")
	nv.sees("Edit list.go (+1 -1)?", "+func (l *List) Len() int { "+right)
	contains(t, nv.told(), "l.length undefined", wrong)
	nv.ex("PatchPal allow")
	nv.sees("go test ./...")
	nv.awaitText("list.go", original+"// unsaved\n")
	equal(t, "the file before consent", nv.tree()["list.go"], content["list.go"])
	nv.ex("PatchPal allow")
	nv.sees("Save your unsaved changes in list.go")
	nv.ex("PatchPal allow")
	nv.awaitEnd()
	contains(t, nv.lastResult(), "ok  \tlist")
	equal(t, "the file", nv.tree()["list.go"], original+"// unsaved\n")
	nv.sees("Fixed, and the tests pass.")
}

func (nv *neovim) startGopls() {
	nv.lua("vim.lsp.start({ name = 'gopls', cmd = { 'gopls' }, root_dir = vim.fn.getcwd() })")
}

// chooseAction picks from Neovim's own list of code actions.
func (nv *neovim) chooseAction(title string) {
	nv.t.Helper()
	nv.types("gra")
	nv.choose(title)
}

func (nv *neovim) choose(item string) {
	nv.t.Helper()
	nv.sees(item, "Type number")
	lines := strings.Split(nv.screen(), "\n")
	for i := len(lines) - 1; ; i-- {
		if number, rest, _ := strings.Cut(lines[i], ": "); strings.Contains(rest, item) {
			nv.types(number + "\r")
			return
		}
	}
}

func TestNeovimRunsTheActionsOnASelection(t *testing.T) {
	nv := editing(t, "auto-edit", "halve.py", files{"halve.py": "def halve(n):\n    m = n / 2\n    return m\n"},
		edit("halve.py", "m = n / 2\n    return m", "return n / 2"), done,
		edit("halve.py", "(n):\n", "(n):\n    'Half of n.'\n"),
		create("test_halve.py", "from halve import halve\n"), done)
	for _, action := range []string{"Refactor", "Document", "Write tests"} {
		nv.types("ggVG")
		nv.chooseAction(action + " with PatchPal")
		nv.awaitEnd()
		nv.awaitLua("vim.fn.mode()", "n")
	}
	contains(t, string(nv.model.Requests()[0].Body), "Refactor the selected code", "Selected, lines 1-3")
	nv.wantTree(files{"halve.py": "def halve(n):\n    'Half of n.'\n    return n / 2\n", "test_halve.py": "from halve import halve\n"})
}

func TestNeovimForwardsWhatGoplsSaysOfAnEdit(t *testing.T) {
	needs(t, "gopls")
	source := "package sum\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n\nvar old int = \"known\"\n"
	nv := editing(t, "auto-edit", "sum.go", files{"go.mod": "module sum\n\ngo 1.24\n", "sum.go": source})
	nv.startGopls()
	nv.awaitLua("#vim.diagnostic.get(0)", "1")
	nv.model.Add(edit("sum.go", "a + b", "a + c"), done)
	nv.turn("break it")
	// On a busy machine gopls may miss the edit's short wait. The tool then has its verdict.
	result := nv.lastResult()
	if lacks(t, result, "cannot use"); !strings.Contains(result, "New diagnostics") {
		t.Log("gopls was too slow for the edit's own result")
		nv.awaitLua("#vim.diagnostic.get(0)", "2")
		nv.model.Add(call("diagnostics"), done)
		nv.turn("look")
	}
	contains(t, nv.lastResult(), "sum.go:4: error: undefined: c")

	nv.model.Add(edit("sum.go", "a + c", "b + a"), call("diagnostics"), done)
	nv.turn("fix it")
	lacks(t, nv.lastResult(), "undefined: c")
}

func TestNeovimForwardsNoVerdictOnOlderText(t *testing.T) {
	nv := editing(t, "ask", "a.txt", files{"a.txt": "a\n"}, call("diagnostics"), done)
	report := "vim.diagnostic.set(vim.api.nvim_create_namespace('%[1]s'), 0, { { lnum = 0, col = 0, message = '%[1]s verdict' } })"
	nv.lua(fmt.Sprintf(report, "slow") + " vim.cmd('normal! otyped') " + fmt.Sprintf(report, "quick"))
	nv.turn("look")
	contains(t, nv.lastResult(), "quick verdict")
	lacks(t, nv.lastResult(), "slow verdict")
}

func TestNeovimTakesNoKeyWhileADialogWaits(t *testing.T) {
	release := make(chan struct{})
	long := "rm -f " + strings.Repeat("a-long-name ", 20) + "the-last-name"
	nv := editing(t, "ask", "a.ini", files{"a.ini": ini}, llmtest.Gate(release, edit("a.ini", "3000", "8080")), shell(long), shell("rm a.ini"))
	nv.lua("T.events = {} vim.api.nvim_create_autocmd('User', { pattern = 'PatchPal[WE]*', callback = function(e) table.insert(T.events, e.match) end })")
	nv.ex("PatchPal change the port")
	nv.ex("PatchPal")
	nv.types("Gobefore ")
	nv.sees("before")
	close(release)
	nv.sees("Edit a.ini (+1 -1)?", "-port=3000", "+port=8080")
	nv.types("1\ry\rq")
	nv.awaitText("a.ini", ini+"before 1\ny\nq\n")
	equal(t, "mode", nv.lua("vim.fn.mode()"), "i")
	contains(t, nv.lua("require('patchpal').status()"), "waiting · scripted")

	nv.ex("PatchPal answer")
	nv.types("\r")
	nv.sees("the-last-name")
	nv.awaitText("%", "port=8080\n\nname=a\nbefore 1\ny\nq\n")
	nv.ex("PatchPal deny use the other port")
	nv.sees("rm a.ini")
	contains(t, nv.lastResult(), "use the other port")
	nv.ex("PatchPal cancel")
	nv.awaitEnd()
	nv.seesNo("Allow for session")
	equal(t, "events", nv.lua("table.concat(T.events, ' ')"), strings.Repeat("PatchPalWaiting ", 3)+"PatchPalEnd")
	nv.wantTree(files{"a.ini": ini})
}

func TestNeovimLeavesASelectionAndACommandLineAlone(t *testing.T) {
	first, second := make(chan struct{}), make(chan struct{})
	nv := editing(t, "auto-edit", "a", files{"a": five, "b": "b\n"},
		llmtest.Gate(first, llmtest.Calls(say("Editing."), edit("a", "5", "five"), edit("b", "b", "x"))), llmtest.Gate(second, shell("rm b")))
	nv.ex("PatchPal edit them")
	nv.types("Vj")
	nv.sees("VISUAL")
	close(first)
	nv.awaitRequests(2)
	nv.sees("Edit b")
	nv.types("d:normal Ahalf")
	nv.sees(":normal Ahalf")
	close(second)
	nv.awaitLua("require('patchpal').status():match('%a+')", "waiting")
	nv.types(" typed\r")
	nv.awaitText("a", "3half typed\n4\nfive\n")
	nv.sees("rm b", "Run this command")
}

func TestNeovimChat(t *testing.T) {
	todos := call("todo_write", "todos", []object{{"id": "1", "content": "Count to five", "status": "pending"}})
	nv := editing(t, "yolo", "a.ini", files{"a.ini": ini, "sub/numbers.txt": five},
		todos, shell("echo live-$((1+1)); until [ -e go ]; do sleep 0.02; done"), say("See `sub/numbers.txt:4`.").WithReasoning("a thought"))
	nv.ex("PatchPal")
	nv.types("/rev")
	nv.sees("/review")
	nv.types("\x15look at @numb")
	nv.sees("@sub/numbers.txt")
	nv.types("\t\r\nand count\r")
	nv.sees("❯ look at @sub/numbers.txt", "and count", "○ Count to five", "│ live-2", "working")
	contains(t, nv.told(), "look at @sub/numbers.txt \nand count", "4\n5")

	nv.types("and be brief\r")
	nv.awaitText("%", "\n")
	nv.write("go", "")
	nv.awaitEnd()
	contains(t, nv.told(), "and be brief")
	nv.sees("See `sub/numbers.txt:4`.", "Thinking")
	nv.seesNo("live-2")

	nv.types(escape + "\x17k?echo live\r\r")
	nv.sees("live-2", "q closes")
	nv.types("q/See\r\r")
	nv.awaitLua("vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')", "sub/numbers.txt:4")

	nv.model.Add(say("A dropped try").WithReasoning("hm").ThenBreak(), say("```\nHalf an answer").ThenHang())
	nv.ex("PatchPal go on")
	nv.sees("Half an answer")
	lacks(t, nv.screen(), "A dropped try")
	nv.lua("vim.cmd('bwipeout ' .. vim.fn.winbufnr(2))")
	nv.awaitLua("vim.fn.winnr('$')", "1")
	nv.ex("PatchPal")
	nv.sees("❯ look at", "Half an answer")
	nv.types(escape)
	nv.awaitLua("vim.fn.mode()", "n")
	nv.types("\x03")
	nv.sees("Cancelled.")
	contains(t, nv.lua("T.text(vim.fn.winbufnr(2))"), "\n\n```\nHalf an answer\n```\n\nCancelled.\n")
	nv.types("q")
	nv.awaitLua("vim.fn.winnr('$')", "1")
}

func TestNeovimAnswersQuestions(t *testing.T) {
	ask := call("ask_user", "question", "Which colour?", "options", []string{"red", "green"})
	nv := editing(t, "ask", "a", files{"a": "a\n"})
	for want, answer := range map[string]func(){
		"green":  func() { nv.ex("PatchPal answer 2") },
		"a teal": func() { nv.ex("PatchPal a teal") },
		"mauve": func() {
			nv.ex("PatchPal answer")
			nv.types("jj\r")
			nv.awaitLua("vim.fn.mode()", "c")
			nv.types("mauve\r")
		},
	} {
		nv.model.Add(ask, done)
		nv.ex("PatchPal paint it")
		nv.sees("Another answer")
		answer()
		nv.awaitEnd()
		contains(t, nv.lastResult(), want)
	}
}

func TestNeovimReviewsChanges(t *testing.T) {
	nv := editing(t, "auto-edit", "a", files{"a": five, "b": "old b\n"},
		llmtest.Calls(edit("a", "2", "two"), edit("a", "5\n", ""), edit("b", "old", "new")), done)
	place := "vim.fn.expand('%:t') .. vim.fn.line('.')"
	nv.turn("spell them")
	nv.ex("PatchPal")
	nv.sees("▎ two", "▔ 4", "  5")
	nv.ex("PatchPal review")
	nv.sees("a|2| +1 -1 two", "b|1| +1 -1 new b")
	nv.ex("cclose | nmap ]a <Plug>(patchpal-next)")
	for _, want := range []string{"a2", "a4", "b1", "a2"} {
		nv.types("]a")
		nv.awaitLua(place, want)
	}
	nv.ex("PatchPal keep")
	nv.seesNo("▎")
	nv.ex("PatchPal prev")
	nv.sees("old b", "▎ new b")
	nv.ex("PatchPal revert")
	nv.awaitFile("b", "old b\n")
	nv.ex("PatchPal revert all")
	nv.awaitFile("a", "1\ntwo\n3\n4\n5\n")

	nv.model.Add(create("é.txt", "written by the server"), done)
	nv.turn("add a file with no final newline")
	nv.ex("edit é.txt")
	nv.sees("▎ written by the server")
}

func TestNeovimCommands(t *testing.T) {
	nv := editing(t, "ask", "sum.go", files{"sum.go": sum}, edit("sum.go", "a - c", "a + b"))
	nv.ex("4PatchPal edit add them")
	nv.sees("Edit sum.go")
	contains(t, nv.told(), "Selected, lines 4-4", "add them")
	nv.ex("PatchPal allow session")
	nv.awaitEnd()
	equal(t, "windows after a quick edit", nv.lua("vim.fn.winnr('$')"), "1")
	nv.ex("PatchPal undo")
	nv.awaitFile("sum.go", sum)

	nv.ex("PatchPal permissions")
	nv.sees("session")
	nv.ex("PatchPal permissions revoke")
	nv.choose("all")
	nv.sees("Revoked all")

	nv.model.Add(say("sum.go:4: c is not declared"))
	nv.ex("%PatchPal review")
	nv.awaitEnd()
	nv.awaitLua("vim.tbl_get(vim.diagnostic.get(0), 1, 'message')", "c is not declared")

	for _, prompt := range []string{"undo the rename", "edit the readme", "deny access to guests", "new tests, please", `model a "user" | quit`} {
		nv.model.Add(say("An answer."))
		nv.ex("PatchPal " + prompt)
		nv.awaitEnd()
		contains(t, nv.told(), prompt)
	}
	nv.model.Add(say("A summary."))
	nv.ex("PatchPal compact")
	nv.awaitEnd()

	for typed, want := range map[string]string{"per": "permissions", "mode au": "auto-edit", "tools +grep,read_f": "+grep,read_file", "see @su": "@sum.go"} {
		equal(t, "completion of "+typed, nv.lua(fmt.Sprintf("vim.fn.getcompletion(%q, 'cmdline')[1]", "PatchPal "+typed)), want)
	}
	nv.ex("PatchPal mode")
	nv.choose("plan")
	nv.sees("The mode is plan")
	nv.ex("PatchPal mode fast")
	nv.sees("fast")
	nv.ex("PatchPal model other")
	nv.sees("other · plan")
	nv.ex("PatchPal tools grep")
	nv.sees("Tools: grep")

	nv.ex("PatchPal new")
	nv.seesNo("An answer.")
	nv.model.Add(done)
	nv.turn("a second conversation")
	equal(t, "tools and model", fmt.Sprint(nv.lastRequest().Tools, nv.lastRequest().Model), "[grep]other")
	lacks(t, nv.told(), "rename")
	nv.ex("PatchPal sessions")
	nv.choose("add them")
	nv.seesNo("❯ a second conversation")
}

func TestNeovimOffersSymbolsWhereNoOtherServerDoes(t *testing.T) {
	nv := editing(t, "ask", "sum.go", files{"sum.go": sum})
	nv.types("gO")
	nv.sees("[Function] Add")
	nv.ex("lclose")
	nv.awaitLua("vim.bo.filetype", "go")
	nv.lua("T.spy()")
	nv.awaitLua("vim.tbl_map(function(c) return c.name end, vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/documentSymbol' }))", `{ "spy" }`)
}

func TestNeovimSurvivesCrashes(t *testing.T) {
	nv := editing(t, "ask", "a", files{"a": "a\n"}, shell("rm a"), say("Still here."), llmtest.Hang())
	nv.ex("PatchPal remember the word walrus")
	nv.sees("Allow for session")
	server, err := strconv.Atoi(nv.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())[1]"))
	must(t, err)
	killProcess(server)
	nv.awaitEnd()
	nv.sees("restarted")
	nv.seesNo("Allow for session")
	nv.turn("go on")
	contains(t, nv.told(), "walrus")

	nv.ex("PatchPal take your time")
	nv.awaitRequests(3)
	nv.kill()
	nv.start("-n", "a")
	nv.sees(":PatchPal resume")
	nv.ex("PatchPal resume")
	nv.sees("walrus", "Still here.", "take your time")
}

func TestNeovimStartsOneServerForEachProject(t *testing.T) {
	nv := newNeovim(t, "ask", files{"go.mod": "", "one/.git/HEAD": "", "one/a": "", "one/module/.git": "", "one/module/b": "", "two/go.mod": "", "two/sub/c": "", "stray": ""})
	must(t, os.Chmod(nv.root, os.ModeSticky|0o777))
	nv.start("--cmd", "cd one", "a")
	for name, root := range map[string]string{"a": "one", "module/b": "one", "../two/sub/c": "two", "../stray": "one"} {
		nv.lua(fmt.Sprintf("vim.cmd('silent edit %s')", name))
		nv.awaitAttached()
		equal(t, "the root of "+name, nv.lua("vim.lsp.get_clients({ bufnr = 0 })[1].root_dir"), filepath.Join(nv.root, root))
	}
	equal(t, "servers", nv.lua("#vim.lsp.get_clients()"), "2")
}

func TestNeovimSaysWhatIsMissing(t *testing.T) {
	nv := newNeovim(t, "ask", files{"a": "a\n"})
	address := nv.env["PATCHPAL_BASE_URL"]
	delete(nv.env, "PATCHPAL_MODEL")
	delete(nv.env, "PATCHPAL_BASE_URL")
	nv.env["OLLAMA_HOST"] = closedAddress(t)
	nv.start("--cmd", "let g:patchpal = { 'cmd': ['no-such-program'], 'colour': 1 }", "a")
	nv.ex("PatchPal hello")
	nv.sees("patchpal-lsp was not found")
	nv.lua("require('patchpal').setup({ colour = 1 })")
	nv.ex("PatchPal hello")
	nv.sees("PATCHPAL_MODEL")
	nv.ex("checkhealth patchpal")
	nv.sees(`There is no option "colour"`, "OK patchpal-lsp 0.", "ERROR")
	nv.model.Add(say("ok"))
	nv.lua(fmt.Sprintf("require('patchpal').setup({ settings = { model = 'mine', baseURL = %q } })", address))
	nv.ex("checkhealth patchpal")
	nv.awaitLua("T.text():match('mine answers')", "mine answers")
}

func TestNeovimStreamsALongAnswer(t *testing.T) {
	const deltas = 20000
	nv := editing(t, "ask", "a", files{"a": "a\n"}, llmtest.Calls(llmtest.Stream(deltas), say("Finis")))
	nv.ex("PatchPal")
	nv.sees("Enter sends")
	nv.lua("T.worst = T.measure()")
	nv.types("talk\r")
	nv.sees("Finis")
	t.Log(nv.lua("T.worst"))
	equal(t, "words", nv.lua("select(2, T.text(vim.fn.winbufnr(2)):gsub('word', ''))"), strconv.Itoa(deltas))
}
