package tests

import (
	"slices"
	"testing"

	"patchpal-lsp/agent"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

type sessionStatus struct {
	Busy        bool
	Model, Mode string
}

func (ed *editor) statusOf(session string) (status sessionStatus) {
	ed.t.Helper()
	ed.Must(ed.Command("patchpal.status", object{"session": session}, &status))
	return status
}

func TestResumingOneConversationLeavesAnothersModelAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, done, done, done, done)
	delete(p.env, "PATCHPAL_MODEL")
	p.succeeds("run", "--model", "hosted", "one")
	p.succeeds("run", "--model", "private", "two")
	ed := p.open(fake.Ours, nil)
	list := ed.sessions(object{}).Sessions
	for _, step := range []struct{ session, model string }{{list[0].ID, "private"}, {list[1].ID, "hosted"}, {list[0].ID, "private"}} {
		ed.Run(object{"prompt": "more", "session": step.session}).Done()
		equal(t, "the model", p.lastRequest().Model, step.model)
	}
}

func TestAChoiceChangesOneConversationAndThoseThatStartLater(t *testing.T) {
	ed := start(t, nil, done, done, done, done, done)
	first := ed.Prompt("one").Wait().Session
	second := ed.Run(object{"prompt": "two", "session": "new"}).Wait().Session
	ed.Must(ed.Command("patchpal.setModel", object{"model": "picked"}, nil))
	ed.Must(ed.Command("patchpal.setTools", object{"tools": "grep"}, nil))
	ed.Must(ed.Command("patchpal.setMode", object{"mode": "plan", "session": first}, nil))
	equal(t, "the first", ed.statusOf(first), sessionStatus{Model: "scripted", Mode: "plan"})
	equal(t, "the second", ed.statusOf(second), sessionStatus{Model: "picked", Mode: "ask"})

	ed.Run(object{"prompt": "three", "session": first}).Done()
	equal(t, "the first one's model", ed.lastRequest().Model, "scripted")
	equal(t, "it has its own tools", slices.Contains(ed.lastRequest().Tools, "read_file"), true)
	third := ed.Run(object{"prompt": "four", "session": "new"}).Wait().Session
	equal(t, "a new one", ed.statusOf(third), sessionStatus{Model: "picked", Mode: "plan"})
	ed.quit()

	ed.open(fake.Ours, nil).Run(object{"prompt": "five", "session": third}).Done()
	equal(t, "the picked model, after a restart", ed.lastRequest().Model, "picked")
}

func TestChoosingToolsInPlanModeKeepsTheEditTools(t *testing.T) {
	ed := startIn(t, "plan", files{"f": "a\n"}, edit("f", "a", "b"), done)
	var reply struct{ Tools []string }
	ed.Must(ed.Command("patchpal.setTools", object{}, &reply))
	ed.Must(ed.Command("patchpal.setTools", object{"tools": slices.DeleteFunc(reply.Tools, func(name string) bool { return name == "grep" })}, nil))
	ed.Must(ed.Command("patchpal.setMode", "auto-edit", nil))
	ed.Prompt("go").Done()
	ed.wantDisk("f", "b\n")
}

func TestAWaitingDialogHoldsUpNoOtherConversation(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		habits.NoDialogs = false
		ed := newProject(t, nil, shell("echo 1 > one"), shell("echo 2 > two"), done, done).open(habits, nil)
		first := ed.Prompt("one")
		waiting := ed.AwaitDialog()
		second := ed.Run(object{"prompt": "two", "session": "new"})
		contains(t, ed.AwaitDialog().Message, "two")
		ed.Must(ed.Command("patchpal.answer", "Allow", nil)) // with no id, it is for the current conversation
		second.Done()
		ed.wantTree(files{"two": "2\n"})
		waiting.Choose("Allow")
		first.Done()
		ed.wantTree(files{"one": "1\n", "two": "2\n"})
	})
}

func TestAReleasedSessionsHandleStillCancels(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, llmtest.Gate(make(chan struct{}), done))
	a := p.newAgent(nil)
	old := sessionOf(t, a, "")
	prompted(old, "before").Wait()
	sessionOf(t, a, agent.NewSession).MakeCurrent()
	turn := prompted(old, "afterwards")
	p.model.Await(2)
	equal(t, "busy", old.Busy(), true)
	promptly(t, "the cancellation", old.Cancel())
	promptly(t, "the turn", func() { equal(t, "stop", turn.Wait().Stop, agent.Cancelled) })
}

func TestLookingAtAStoredConversationLeavesItFreeForAnotherEditor(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	p.succeeds("run", "one")
	ed := p.open(fake.Ours, nil)
	id := ed.sessions(object{}).Sessions[0].ID
	for _, command := range []string{"patchpal.status", "patchpal.cancel", "patchpal.permissions"} {
		ed.Must(ed.Command(command, object{"session": id}, nil))
	}
	equal(t, "the id in another editor", p.open(fake.Ours, nil).sessions(object{"open": id}).Current, id)
}

func TestOnlyAnAnswerThatSaysSoRunsACommandOverUnsavedText(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]func(*editor, *fake.Dialog){
		"denied": func(ed *editor, _ *fake.Dialog) {
			ed.Must(ed.Command("patchpal.answer", object{"choice": "Deny", "reason": "wait for me"}, nil))
		},
		"dismissed": func(_ *editor, d *fake.Dialog) { d.Dismiss() },
	} {
		t.Run(name, func(t *testing.T) {
			ed := startIn(t, "yolo", files{"f": "a\n"}, shell("touch ran"), done)
			ed.Open("f")
			ed.Replace("f", "a", "typed")
			turn := ed.Prompt("go")
			answer(ed, ed.AwaitDialog())
			turn.Done()
			ed.wantTree(files{"f": "a\n"})
			if contains(t, ed.lastResult(), "denied by the user"); name == "denied" {
				contains(t, ed.lastResult(), "wait for me")
			}
		})
	}
}
