package tests

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

type sessionList struct {
	Current  string
	Sessions []struct {
		ID, Title         string
		Interrupted, Busy bool
	}
}

func (ed *editor) sessions(args object) (list sessionList) {
	ed.t.Helper()
	ed.Must(ed.Command("patchpal.sessions", args, &list))
	return list
}

func TestAConversationResumesWithItsTodos(t *testing.T) {
	todos := call("todo_write", "todos", []object{{"id": 1, "content": "paint it", "status": "pending"}})
	ed := start(t, nil, todos, say("Noted."), say("Other."), say("Resumed."))
	first := ed.Prompt("the first request").Wait().Session
	ed.Run(object{"prompt": "another matter", "session": "new"}).Done()
	lacks(t, ed.told(), "the first request")
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	equal(t, "titles", fmt.Sprint(ed.sessions(object{}).Sessions[1].Title), "the first request")
	equal(t, "current", ed.sessions(object{"open": first}).Current, first)
	var replay []string
	for _, e := range ed.Events("session", "user", "call", "text", "todos") {
		replay = append(replay, e.Type+" "+e.Text+e.Name+string(e.Todos))
	}
	contains(t, strings.Join(replay, "|"), "session |user the first request|call todo_write|text Noted.|todos ", "paint it")
	ed.Prompt("go on").Done()
	contains(t, ed.told(), "the first request", "Noted.")
}

func TestAKillInTheMiddleOfACallResumes(t *testing.T) {
	notOnWindows(t, "the kill of Git's bash takes no Windows process id")
	t.Parallel()
	gate := make(chan struct{})
	p := newProject(t, nil, llmtest.Gate(gate, llmtest.Calls(shell("echo one"), shell("kill -KILL $(cat pid)"), shell("sleep 600"))), done)
	cmd := p.command("run", "--yolo", "the killed request")
	must(t, cmd.Start())
	p.write("pid", fmt.Sprint(cmd.Process.Pid))
	close(gate)
	p.finished(cmd, cmd.Wait())

	ed := p.open(fake.Ours, nil)
	equal(t, "it is offered as interrupted", ed.sessions(object{}).Sessions[0].Interrupted, true)
	p.succeeds("run", "--continue", "go on")
	contains(t, p.told(), "the killed request", "one")
	equal(t, "results", len(p.results()), 3)
}

func TestTwoEditorsShareAProject(t *testing.T) {
	one := start(t, nil, say("A."), say("B."), say("C."))
	id := one.Prompt("shared start").Wait().Session
	two := one.open(fake.Ours, nil)
	copied := two.Run(object{"prompt": "from the second", "session": id}).Wait().Session
	contains(t, one.told(), "shared start")
	one.Prompt("from the first").Done()
	lacks(t, one.told(), "from the second")
	equal(t, "the second editor has a copy", copied != id, true)
	one.model.Add(done)
	equal(t, "what the old id means there", two.Run(object{"prompt": "again", "session": id}).Wait().Session, copied)
}

func TestAnUndoFromTheTerminalMakesNoCopyOfAnOpenConversation(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a\n"}, edit("f", "a", "b"), done)
	ed.Prompt("go").Done()
	ed.succeeds("undo")
	equal(t, "conversations", len(ed.sessions(object{}).Sessions), 1)
}

func TestASettingOverridesTheModelOfAResumedConversation(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, done, done)
	delete(p.env, "PATCHPAL_MODEL")
	p.succeeds("run", "--model", "chosen", "one")
	ed := p.open(fake.Ours, nil)
	ed.Run(object{"prompt": "two", "session": "latest"}).Done()
	p.configure(`{"model": "other"}`)
	ed.Prompt("three").Done()
	equal(t, "the model", p.lastRequest().Model, "other")
}

func TestBlockingImagesCoversThoseOfEarlierTurns(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	ed := start(t, files{"p.png": picture.String()}, done, done)
	ed.Prompt("look at @p.png").Done()
	equal(t, "images", len(ed.lastRequest().Messages[0].Images), 1)
	ed.configure(`{"blockImages": true}`)
	ed.Prompt("and now?").Done()
	equal(t, "images once blocked", len(ed.lastRequest().Messages[0].Images), 0)
	contains(t, ed.told(), "look at", "blocked")
}

func TestTheModelChangesInTheMiddleOfAConversation(t *testing.T) {
	ed := start(t, files{"f": "a\n"}, call("read_file", "path", "f").WithReasoning("hm"), done, done, done)
	ed.Prompt("one").Done()
	for model, api := range map[string]string{"anthropic/claude-x": "messages", "groq/llama-x": "chat"} {
		ed.Must(ed.Command("patchpal.setModel", model, nil))
		ed.Prompt("again").Done()
		equal(t, "wire", ed.lastRequest().API, api)
		equal(t, "the earlier result", ed.lastResult(), "a\n")
	}
}

func TestAResumedConversationKeepsItsModelAndItsCount(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, done, done)
	delete(p.env, "PATCHPAL_MODEL")
	p.succeeds("run", "--model", "chosen", "one")
	p.succeeds("run", "--continue", "two")
	equal(t, "the model, where no setting names one", p.lastRequest().Model, "chosen")

	ed := p.open(fake.Ours, object{"model": "other"})
	ed.Run(object{"prompt": "three", "session": "latest"}).Done()
	equal(t, "the model that the settings name", p.lastRequest().Model, "other")
	contains(t, ed.Messages(), "chosen")
	var status struct{ Usage struct{ Requests int } }
	ed.Must(ed.Command("patchpal.status", object{}, &status))
	equal(t, "requests", status.Usage.Requests, 3)
}
