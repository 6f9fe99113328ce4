package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// chat returns what a client would draw of the current conversation: a line for each event
// since the last "session", with streamed text joined and the events of the present state left out.
func (ed *editor) chat() string {
	ed.sessions(object{}) // its reply follows all events so far
	var lines []string
	var session, last string
	for _, batch := range fake.Received[struct{ Events []object }](ed.Editor, "patchpal/event") {
		for _, e := range batch.Events {
			kind := e["type"].(string)
			if kind == "session" || session == "" {
				lines, last, session = nil, "", e["session"].(string)
			}
			if e["session"] != session || slices.Contains(strings.Fields("session status todos pending jobs draft dialog settled output"), kind) {
				continue
			}
			streams := kind == "text" || kind == "reasoning"
			if streams && last != kind {
				lines = append(lines, kind+": ")
			}
			if last = kind; streams {
				lines[len(lines)-1] += e["text"].(string)
				continue
			}
			delete(e, "session")
			line, _ := json.Marshal(e)
			lines = append(lines, string(line))
		}
	}
	return strings.Join(lines, "\n")
}

type pendingPrompt struct{ ID, State, Text, Focus string }

func (ed *editor) pending() (prompts []pendingPrompt) {
	ed.sessions(object{})
	type event struct {
		Type    string
		Pending []pendingPrompt
	}
	for _, batch := range fake.Received[struct{ Events []event }](ed.Editor, "patchpal/event") {
		for _, e := range batch.Events {
			if e.Type == "pending" {
				prompts = e.Pending
			}
		}
	}
	return prompts
}

func (ed *editor) send(args object) {
	ed.t.Helper()
	ed.Must(ed.Command("patchpal.run", args, nil))
}

func TestAReopenedChatLooksAsItDidLive(t *testing.T) {
	never := make(chan struct{})
	ed := start(t, files{"a.ini": ini},
		call("ask_user", "question", "Which port?", "options", []string{"80"}).WithReasoning("Let me ask."), edit("a.ini", "3000", "80"), say("It is 80."),
		edit("a.ini", "80", "81"), say("As you wish."), say("The summary."), llmtest.Gate(never, done))
	ed.Open("a.ini")
	turn := ed.Run(object{"prompt": "move it, see @a.ini", "uri": ed.URI("a.ini"), "range": ed.Range("a.ini", "port=3000")})
	ed.AwaitDialog().Choose("80")
	ed.AwaitDialog().Choose("Allow")
	id := turn.Wait().Session
	turn = ed.Prompt("again")
	ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.answer", object{"choice": "Deny", "reason": "not that"}, nil))
	turn.Done()
	ed.undo()
	ed.Prompt("/compact").Done()
	turn = ed.Prompt("and stop")
	ed.model.Await(7)
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	live := ed.chat()
	contains(t, live, `"focus":"a.ini:1-1"`, "reasoning: Let me ask.", "Ask: Which port?", "text: It is 80.", `"denied":true`, `"reason":"not that"`,
		`"name":"undo"`, "Compacted", `"stop":"cancelled"`)
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	ed.sessions(object{"open": id})
	equal(t, "the reopened chat", ed.chat(), live)
	equal(t, "progress bars for turns that are over", len(fake.Received[object](ed.Editor, "window/workDoneProgress/create")), 0)
	var status struct{ Usage struct{ Window int } }
	ed.Must(ed.Command("patchpal.status", object{}, &status))
	equal(t, "the window is known", status.Usage.Window > 0, true)
}

func TestAChatThatIsReopenedWhileItStreamsHasTheWholeReply(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, nil, llmtest.SayWithPause("```go\nfunc ma", gate, "in() {}\n```"), say("Second answer."))
	turn := ed.Prompt("write it")
	ed.Await("the reply's start", func() bool { return len(ed.Events("text")) > 0 })
	id := ed.sessions(object{}).Current
	ed.send(object{"prompt": "and test it"})
	ed.Prompt("/cost").Done()
	equal(t, "pending", fmt.Sprint(ed.pending()[0].State, ": ", ed.pending()[0].Text), "steering: and test it")
	lacks(t, ed.chat(), "and test it")
	ed.sessions(object{"open": "new"})
	equal(t, "it is listed as running", ed.sessions(object{"open": id}).Sessions[0].Busy, true)
	close(gate)
	turn.Done()
	chat := ed.chat()
	contains(t, chat, "text: ```go\nfunc main() {}\n```\n", "This conversation so far", `{"text":"and test it","type":"user"}`+"\ntext: Second answer.")
	lacks(t, chat, "cancelled")
	equal(t, "pending, in the end", len(ed.pending()), 0)
}

func TestASessionOfTheFirstReleaseShowsAllThatItsFileHolds(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done, say("Third answer."))
	p.succeeds("run", "makes the folder")
	stored, _ := filepath.Glob(filepath.Join(p.env["XDG_STATE_HOME"], "patchpal", "projects", "*", "sessions", "*.jsonl"))
	must(t, os.WriteFile(stored[0], []byte(`{"format":"patchpal-session","version":1}
{"model":"scripted","turn":"start","inTurn":true}
{"message":{"role":"user","text":"first","typed":"first"},"inTurn":true}
{"message":{"role":"assistant","text":"First answer.","reasoning":"Hm."},"inTurn":true}
{"turn":"end"}
{"reset":[{"role":"user","text":"A summary.","typed":"first"}]}
{"model":"scripted","turn":"start","inTurn":true}
{"message":{"role":"user","text":"second","typed":"second"},"inTurn":true}
{"message":{"role":"assistant","calls":[{"id":"c1","name":"grep","arguments":"{\"pattern\":\"x\"}"}]},"inTurn":true}
`), 0o600))
	ed := p.open(fake.Ours, nil)
	ed.Run(object{"prompt": "third", "session": "latest"}).Done()
	live := ed.chat()
	contains(t, live, `{"text":"first","turn":1,"type":"user"}`, "reasoning: Hm.\ntext: First answer.", `"title":"grep x"`, `"stop":"cancelled"`, `"turn":3`)
	lacks(t, live, "A summary.")
	ed.sessions(object{"open": "latest"})
	equal(t, "the chat, reopened", ed.chat(), live)
}

func TestAQueuedPromptIsShownRemovedAndKeptOverARestart(t *testing.T) {
	ed := start(t, files{"a.ini": ini}, llmtest.Gate(make(chan struct{}), done), done)
	ed.send(object{"prompt": "long work"})
	ed.model.Await(1)
	ed.send(object{"prompt": "not this", "queue": true})
	ed.send(object{"prompt": "then this", "queue": true, "uri": ed.URI("a.ini"), "range": fake.Range{}})
	ed.send(object{"prompt": "a steer"})
	var removed struct{ Prompt string }
	ed.Must(ed.Command("patchpal.unqueue", ed.pending()[1].ID, &removed))
	equal(t, "the removed prompt", removed.Prompt, "not this")
	equal(t, "notices", ed.Messages(), "")
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	ed.sessions(object{"open": "latest"})
	pending := ed.pending()
	equal(t, "pending", fmt.Sprint(len(pending), pending[0].State, pending[0].Text, pending[1].Text, pending[1].Focus), "2unsenta steerthen thisa.ini")
	ed.Run(object{"pending": pending[1].ID}).Done()
	contains(t, ed.told(), "then this", "port=3000")
	lacks(t, ed.told(), "a steer", "not this")
	equal(t, "pending afterwards", len(ed.pending()), 1)
}

func TestASteerThatIsFollowedByStopKeepsItsSelectionAndFiles(t *testing.T) {
	ed := start(t, files{"a.ini": ini, "b": "ATTACHED", ".env": "K=SECRET"}, llmtest.Gate(make(chan struct{}), done), done)
	turn := ed.Prompt("long work")
	ed.model.Await(1)
	ed.send(object{"prompt": "see @b and @.env", "uri": ed.URI("a.ini"), "range": fake.Range{}})
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	ed.Prompt("go on").Done()
	contains(t, ed.told(), "ATTACHED", "port=3000")
	lacks(t, ed.told(), "SECRET")
}

func TestRetrySendsNothingTwice(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a\n"}, edit("f", "a", "b"), llmtest.Fail(400, `{"error":{"message":"no such luck"}}`), say("Finished."))
	contains(t, ed.Prompt("change it").Wait().Error, "no such luck")
	equal(t, "the answer", ed.Run(object{"retry": true}).Done(), "Finished.")
	equal(t, "the prompt, to the model", strings.Count(ed.told(), "change it"), 1)
	equal(t, "the prompt, in the chat", strings.Count(ed.chat(), `"type":"user"`), 1)
	equal(t, "results", len(ed.results()), 1)
}

func TestCommandsNeedNoModel(t *testing.T) {
	ed := start(t, nil)
	contains(t, ed.Prompt("/help").Done(), "`/init`", "`/undo`", "`/commit`")
	contains(t, ed.Prompt("/Mode plan").Done(), "now plan")
	contains(t, ed.Prompt("/mode careless").Wait().Error, "careless")
	contains(t, ed.Prompt("/model other").Done(), "now other")
	equal(t, "the status", ed.statusOf(""), sessionStatus{Model: "other", Mode: "plan"})
	contains(t, ed.Prompt("/cost").Done(), "0 requests")
	before := ed.sessions(object{}).Current
	ed.Prompt("/new").Done()
	equal(t, "another conversation is current", ed.sessions(object{}).Current != before, true)
	equal(t, "the new chat", ed.chat(), "")
	equal(t, "stored conversations", len(ed.sessions(object{}).Sessions), 0)
	equal(t, "model requests", len(ed.model.Requests()), 0)
}

func TestAConversationIsRenamedAndDeleted(t *testing.T) {
	ed := start(t, nil, done, done)
	first := ed.Prompt("one").Wait().Session
	second := ed.Run(object{"prompt": "two", "session": "new"}).Wait().Session
	equal(t, "the title", ed.sessions(object{"rename": first, "title": "Ports"}).Sessions[1].Title, "Ports")
	fails(t, ed.open(fake.Ours, nil).Command("patchpal.sessions", object{"delete": second}, nil), "open in another")
	list := ed.sessions(object{"delete": second})
	equal(t, "what is left", fmt.Sprint(len(list.Sessions), " ", list.Sessions[0].Title), "1 Ports")
	equal(t, "a new one is current", list.Current != second && list.Current != first, true)
}

func TestABackgroundJobIsListedAndStopped(t *testing.T) {
	ed := startIn(t, "yolo", nil, call("run_shell", "command", "sleep 600", "is_background", true), done, done)
	ed.Prompt("serve").Done()
	type event struct {
		Type string
		Jobs []struct{ ID, Command string }
	}
	lists := func() (all []event) {
		for _, batch := range fake.Received[struct{ Events []event }](ed.Editor, "patchpal/event") {
			all = append(all, slices.DeleteFunc(batch.Events, func(e event) bool { return e.Type != "jobs" })...)
		}
		return all
	}
	job := lists()[0].Jobs[0]
	equal(t, "the job", job.Command, "sleep 600")
	ed.Must(ed.Command("patchpal.stopJob", job.ID, nil))
	ed.Await("an empty list", func() bool { all := lists(); return len(all[len(all)-1].Jobs) == 0 })
	ed.Prompt("next").Done()
	contains(t, ed.told(), "stopped the background command")
}
