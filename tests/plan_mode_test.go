package tests

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

const portPlan = "# Move the port\n\n- It is in a.ini.\n\n## Steps\n\n1. Set the port to 8080\n   - not the name\n2. **Run** the tests\n\n```\n3. no step\n```"

var submitPlan = call("submit_plan", "plan", portPlan)

// openPlan opens the document that the server has shown last, and returns its path.
func (ed *editor) openPlan() string {
	shown := fake.Received[struct{ URI string }](ed.Editor, "window/showDocument")
	path := uri.URI(shown[len(shown)-1].URI).FsPath()
	ed.Open(path)
	return path
}

func TestTheEditedPlanIsWhatGetsBuilt(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		habits.NoDialogs = false
		p := newProject(t, files{"a.ini": ini}, edit("a.ini", "3000", "1"), submitPlan, edit("a.ini", "3000", "9090"), done)
		ed := p.open(habits, object{"mode": "plan"})
		ed.Open("a.ini")
		turn := ed.Prompt("move the port")
		dialog := ed.AwaitDialog()
		contains(t, ed.lastResult(), "plan mode changes nothing")
		plan := ed.openPlan()
		ed.Replace(plan, "8080", "9090")
		dialog.Choose("Build in auto-edit")
		turn.Done()

		contains(t, ed.results()[1], "after editing it", "1. Set the port to 9090")
		contains(t, ed.Text("a.ini"), "port=9090")
		equal(t, "the mode", ed.statusOf("").Mode, "auto-edit")
		requests := ed.model.Requests()
		equal(t, "the tools, in both modes", fmt.Sprint(requests[0].Tools), fmt.Sprint(ed.lastRequest().Tools))
		equal(t, "the system prompt, in both modes", requests[0].System, ed.lastRequest().System)
		equal(t, "the mode of a new conversation", ed.statusOf("new").Mode, "plan")
	})
}

func TestAPlansStepsBecomeTheTodos(t *testing.T) {
	t.Parallel()
	for plan, want := range map[string]string{
		portPlan: `"Set the port to 8080" pending "Run the tests" pending`,
		"Goal.\r\n\r\n- [x] one\r\n- [ ] two\r\n- a remark": `"one" completed "two" pending`,
		"## Step 1: Parse\n- a detail\n## Step 2: Print":    `"Parse" pending "Print" pending`,
		"* first\n* second": `"first" pending "second" pending`,
	} {
		t.Run(want, func(t *testing.T) {
			ed := startIn(t, "plan", nil, call("submit_plan", "plan", plan), done)
			turn := ed.Prompt("plan it")
			ed.AwaitDialog().Choose("Build in ask")
			turn.Done()
			var todos []struct{ Content, Status string }
			must(t, json.Unmarshal(ed.Events("todos")[0].Todos, &todos))
			var got []string
			for _, todo := range todos {
				got = append(got, fmt.Sprintf("%q %s", todo.Content, todo.Status))
			}
			equal(t, "todos", strings.Join(got, " "), want)
		})
	}
}

func TestAPlanThatIsNotApprovedChangesNoMode(t *testing.T) {
	ed := startIn(t, "plan", nil, submitPlan, submitPlan, submitPlan, done)
	turn := ed.Prompt("plan it")
	ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.run", "use an environment variable", nil))
	dialog := ed.AwaitDialog()
	ed.Replace(ed.openPlan(), "8080", "9090")
	dialog.Choose("Keep planning")
	ed.AwaitDialog().Dismiss()
	turn.Done()
	results := ed.results()
	contains(t, results[0], "Not approved", "use an environment variable")
	contains(t, results[1], "Not approved", "+1. Set the port to 9090")
	contains(t, results[2], "Not approved", "End your turn")
	equal(t, "the mode", ed.statusOf("").Mode, "plan")
}

func TestBuildingEndsThePlanModeOfASingleTurn(t *testing.T) {
	ed := start(t, files{"a.ini": ini}, submitPlan, edit("a.ini", "3000", "8080"), done)
	turn := ed.Run(object{"prompt": "plan it", "mode": "plan"})
	ed.AwaitDialog().Choose("Build in ask")
	ed.AwaitDialog().Choose("Allow")
	turn.Done()
	contains(t, ed.Disk("a.ini"), "8080")
}

func TestAPlanIsEditedAndBuiltInTheTerminal(t *testing.T) {
	notOnWindows(t, "it needs a pty")
	t.Parallel()
	p := newProject(t, files{"a.ini": ini}, submitPlan, edit("a.ini", "3000", "9090"), done)
	p.env["EDITOR"] = `python3 -c "import sys; p = sys.argv[1]; s = open(p).read(); open(p, 'w').write(s.replace('8080', '9090'))"`
	c := p.console(`"$0" run --mode plan "move the port"`)
	contains(t, c.await("what to change: "), "Set the port to 8080", "1. Build in auto-edit")
	fmt.Fprintln(c.keyboard, "e")
	c.await("what to change: ")
	fmt.Fprintln(c.keyboard, "1")
	contains(t, c.await("status 0"), "[pending] Set the port to 9090")
	contains(t, p.tree()["a.ini"], "9090")
}

func TestWithNobodyToAskThePlanIsTheAnswer(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, submitPlan, say(portPlan))
	equal(t, "stdout", p.succeeds("run", "--mode", "plan", "plan it").stdout, portPlan+"\n")
	contains(t, p.lastResult(), "as your answer")
}

func TestNeovimBuildsThePlanAsEdited(t *testing.T) {
	nv := editing(t, "plan", "a.ini", files{"a.ini": ini}, submitPlan, edit("a.ini", "3000", "9090"), done)
	nv.ex("PatchPal move the port")
	nv.sees("Build this plan?", "port=3000")
	equal(t, "the focus", nv.lua("vim.fn.expand('%:t')"), "a.ini")
	nv.ex("call win_gotoid(bufwinid('plan-*.md')) | %s/8080/9090/")
	nv.ex("PatchPal answer 1")
	nv.awaitEnd()
	contains(t, nv.results()[0], "1. Set the port to 9090")
	nv.awaitFile("a.ini", strings.Replace(ini, "3000", "9090", 1))
}

func TestHelixBuildsThePlanAsEdited(t *testing.T) {
	hx := startHelix(t, "plan", "a.ini", files{"a.ini": ini}, submitPlan, say("Built it."))
	hx.command("run", `"move the port"`)
	hx.sees("# Move the port", "Build this plan?")
	hx.types("%s8080\rc9090\x07:write\r")
	hx.sees("written")
	hx.command("answer", `"Build in ask"`)
	hx.sees("Built it.")
	contains(t, hx.lastResult(), "1. Set the port to 9090")
}

func TestAllEditsOfAReplyComeInOneDialog(t *testing.T) {
	t.Parallel()
	reply := llmtest.Calls(
		edit("a.ini", "3000", "8080"), create("new.txt", "one\n"), call("read_file", "path", "b"), edit("./a.ini", "8080", "9090"),
		edit("b", "missing", "x"), edit("new.txt", "one", "two"), edit("b", "b", "c"))
	before := files{"a.ini": ini, "b": "b\n"}
	for choice, want := range map[string]files{
		"Allow": {"a.ini": strings.Replace(ini, "3000", "9090", 1), "new.txt": "two\n", "b": "c\n"},
		"Deny":  before,
	} {
		t.Run(choice, func(t *testing.T) {
			ed := start(t, before, reply, done)
			turn := ed.Prompt("go")
			dialog := ed.AwaitDialog()
			contains(t, dialog.Message, "Edit a.ini (+1 -1), create new.txt (+1 -0), edit b (+1 -1)?")
			shown := string(ed.Events("dialog")[0].Dialog)
			contains(t, shown, `+port=9090`, `+two`, `+c`)
			lacks(t, shown, "8080", "+one")
			ed.wantTree(before)
			dialog.Choose(choice)
			turn.Done()
			ed.wantTree(want)
		})
	}
}

func TestAnEditThatWasNotInTheDialogAsksByItself(t *testing.T) {
	ed := start(t, files{"a": "a\n", "b": "b\n", ".env": "K=1\n"},
		llmtest.Calls(edit("a", "a", "x"), edit(".env", "1", "2"), edit("b", "b", "y")), done, edit("b", "y", "z"), done)
	var asked []string
	allow := func(d *fake.Dialog) { asked = append(asked, d.Message); d.Choose("Allow") }
	ed.Prompt("go").Attend(allow)
	lacks(t, asked[0], ".env")
	equal(t, "only the secret file asks again", slices.ContainsFunc(asked[1:], func(m string) bool { return !strings.Contains(m, ".env") }), false)
	ed.wantTree(files{"a": "x\n", "b": "y\n", ".env": "K=2\n"})
	asked = nil
	ed.Prompt("more").Attend(allow)
	equal(t, "dialogs of the next reply", len(asked), 1)
}
