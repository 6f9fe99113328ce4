package tests

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// closedAddress returns a loopback address of our own where nothing listens any more.
func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return "http://" + listener.Addr().String()
}

func TestBadCallsGetAClearErrorAndTheTurnGoesOn(t *testing.T) {
	ed := start(t, files{"f": "a\n"}, llmtest.Calls(
		llmtest.Call("teleport", `{}`), llmtest.Call("read_file", `{"path": "f"`), llmtest.Call("read_file", `{}`),
		llmtest.Call("read_file", `{"path": "f", "colour": 1}`), llmtest.Call("read_file", `{"path": "f", "limit": "many"}`),
		llmtest.Call("todo_clear", `{}`), llmtest.Call("read", `{"file_path": "f", "limit": "5"}`),
	), call("write_file", "path", "f", "content", "half").Cut(), done)
	ed.Prompt("go").Done()
	for i, want := range []string{"unknown tool", "not one JSON object", `"path" is missing`, `no parameter "colour"`, "whole number", "not enabled", "a\n", "length limit"} {
		contains(t, ed.results()[i], want)
	}
	ed.wantDisk("f", "a\n")
}

func TestAnUnreachableModelIsReportedAndTheNextPromptWorks(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, llmtest.Fail(401, `{"error":{"message":"bad key"}}`), say("Hello."))
	delete(p.env, "PATCHPAL_BASE_URL")
	address := closedAddress(t)
	ed := p.open(fake.Ours, object{"baseURL": address})
	outcome := ed.Prompt("hi").Wait()
	equal(t, "stop", outcome.Stop, "error")
	contains(t, outcome.Error, strings.TrimPrefix(address, "http://"))

	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"baseURL": p.model.URL}})
	contains(t, ed.Prompt("hi").Wait().Error, "bad key")
	equal(t, "answer", ed.Prompt("hi").Done(), "Hello.")
}

func TestWhereverATurnIsCancelledTheNextPromptWorks(t *testing.T) {
	for _, api := range []string{"chat", "responses", "messages"} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			ed := newProject(t, files{"f": "a\n"}).open(fake.Ours, object{"mode": "yolo", "api": api})
			cancelAt := func(step llmtest.Step, reached func()) {
				ed.Forget()
				ed.model.Add(step)
				turn := ed.Prompt("go")
				reached()
				ed.Must(ed.Command("patchpal.cancel", object{}, nil))
				equal(t, "stop", turn.Wait().Stop, "cancelled")
			}
			event := func(kind string) func() {
				return func() { ed.Await(kind, func() bool { return len(ed.Events(kind)) > 0 }) }
			}
			cancelAt(llmtest.Hang(), func() { ed.model.Await(1) })
			cancelAt(say("Half an ans").ThenHang(), event("text"))
			cancelAt(llmtest.Calls(call("read_file", "path", "f"), shell("echo started; sleep 600"), edit("f", "a", "b")), event("output"))

			ed.model.Add(say("Here again."))
			equal(t, "answer", ed.Prompt("hello?").Done(), "Here again.")
			equal(t, "results", len(ed.results()), 3)
			contains(t, ed.lastResult(), "cancelled")
			contains(t, ed.told(), "Half an ans")
			ed.wantDisk("f", "a\n")
		})
	}
}

func TestAPromptSteersOrWaits(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, files{"f": "a\n"}, llmtest.Gate(gate, call("read_file", "path", "f")), say("First."), say("Second."))
	turn := ed.Prompt("start")
	ed.model.Await(1)
	ed.Must(ed.Command("patchpal.run", object{"prompt": "afterwards", "queue": true}, nil))
	ed.Must(ed.Command("patchpal.run", "meanwhile", nil))
	close(gate)
	equal(t, "answer", turn.Done(), "First.")
	ed.model.Await(3)

	var order []string
	for _, m := range ed.lastRequest().Messages {
		text, _, _ := strings.Cut(m.Text, "<environment>")
		order = append(order, strings.TrimSpace(text))
	}
	equal(t, "history", strings.Join(order, "|"), "start||a|meanwhile|First.|afterwards")
}

func TestSteeringDuringTheLastReplyIsAnswered(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, nil, llmtest.Gate(gate, say("First.")), say("And that too."))
	turn := ed.Prompt("start")
	ed.model.Await(1)
	ed.Must(ed.Command("patchpal.run", "one more thing", nil))
	close(gate)
	equal(t, "answer", turn.Done(), "And that too.")
}

func TestATurnIsStoppedAndSaysWhy(t *testing.T) {
	read, miss, written := call("read_file", "path", "f"), call("read_file", "path", "missing"), say(`<tool_call>{"name":"read_file"}</tool_call>`)
	costly := read.WithUsage(llm.Usage{Input: 60_000, Output: 10})
	for name, c := range map[string]struct {
		settings  object
		steps     []llmtest.Step
		stop, why string
	}{
		"steps":        {object{"maxSteps": 2}, []llmtest.Step{read, read}, "limit", "maxSteps"},
		"cost":         {object{"maxCost": 1, "prices": object{"scripted": object{"input": 10, "output": 10}}}, []llmtest.Step{costly, costly}, "limit", "$1.20"},
		"repeats":      {nil, []llmtest.Step{miss, miss, miss, miss}, "error", "same failing read_file"},
		"call as text": {nil, []llmtest.Step{written, written}, "error", "--jinja"},
		"length":       {nil, []llmtest.Step{say("It was a dark").Cut()}, "limit", "length limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ed := newProject(t, files{"f": "a\n"}, c.steps...).open(fake.Ours, c.settings)
			outcome := ed.Prompt("go").Wait()
			equal(t, "stop", outcome.Stop, c.stop)
			contains(t, outcome.Error, c.why)
			equal(t, "requests", outcome.Usage.Requests, len(c.steps))
			equal(t, "the cost is known", outcome.Usage.Cost != nil, name == "cost")
			ed.model.Add(done)
			ed.Prompt("go on").Done()
		})
	}
}

func TestLongOutputIsCutInOnePlace(t *testing.T) {
	var long strings.Builder
	for i := 1; i <= 5000; i++ {
		fmt.Fprintf(&long, "é%d\n", i)
	}
	readSpill := llmtest.Func(func(r llmtest.Request) llmtest.Step {
		_, path, _ := strings.Cut(r.Messages[len(r.Messages)-1].Text, "The whole output is in ")
		path, _, _ = strings.Cut(path, "]")
		return call("read_lines", "path", path, "start_line", 5000, "end_line", 5000)
	})
	ed := start(t, files{"f": long.String()}, call("read_file", "path", "f"), call("read_file", "path", "f", "offset", 2001),
		shell("cat f"), call("grep", "pattern", "é", "limit", 5000), readSpill, done)
	ed.Prompt("go").Done()

	results := ed.results()
	contains(t, results[0], "é2000\n[Output truncated", "offset 2001")
	contains(t, results[1], "é2001\n", "é4000\n[", "offset 4001")
	contains(t, results[2], "é5000\n", "Exit code: 0")
	lacks(t, results[2], "é2999\n")
	contains(t, results[4], "é5000")
}

func TestStreamedTextComesInBatches(t *testing.T) {
	ed := start(t, nil, llmtest.Stream(5000))
	ed.Prompt("go").Done()
	text, events := "", ed.Events("text")
	for _, e := range events {
		text += e.Text
	}
	equal(t, "the text", text, strings.Repeat(llmtest.Word, 5000))
	equal(t, "deltas were joined", len(events) < 2500, true)
}

func TestAttachments(t *testing.T) {
	ed := start(t, files{"a.txt": "saved\n", "b c.txt": "spaced\n", "dir/inner": "", "mail.com": "no"}, done)
	ed.Replace("a.txt", "saved", "typed")
	ed.Prompt(`compare @a.txt, @"b c.txt" and @dir; not me@mail.com or @decorator`).Done()
	contains(t, ed.told(), "typed", "spaced", "inner")
	equal(t, "attachments", strings.Count(ed.told(), "Attached"), 3)

	for word, want := range map[string]string{"@inn": "@dir/inner", "@B": `@"b c.txt"`, "/com": "/commit"} {
		var found []struct{ Label string }
		ed.Must(ed.Command("patchpal.complete", word, &found))
		equal(t, "the completion of "+word, found[0].Label, want)
	}
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a\n"}, call("read_file", "path", "f"), call("save_memory", "fact", "likes tabs"), done, done)
	ed.answers(ed.Prompt("one"), "Allow")
	ed.Prompt("two").Done()
	requests := ed.model.Requests()
	for i, request := range requests[1:] {
		last := string(requests[i].Body)
		equal(t, "the earlier request is a prefix", strings.HasPrefix(string(request.Body), last[:strings.LastIndex(last, "}]")]), true)
	}
}

func TestNoPromptIsLostSilently(t *testing.T) {
	t.Parallel()
	ed := newProject(t, nil, llmtest.Hang(), done).open(fake.Ours, object{"maxSteps": "many"})
	contains(t, ed.Prompt("BEFORE THE SETTINGS WERE MENDED").Wait().Error, "maxSteps")
	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"maxSteps": 5}})
	turn := ed.Prompt("try again")
	ed.model.Await(1)
	ed.Must(ed.Command("patchpal.run", object{"prompt": "QUEUED", "queue": true}, nil))
	ed.Must(ed.Command("patchpal.run", "STEERING", nil))
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	contains(t, ed.Messages(), "QUEUED")
	equal(t, "ends", len(ed.Events("end")), len(ed.Events("start")))
	ed.Prompt("go on").Done()
	contains(t, ed.told(), "BEFORE THE SETTINGS WERE MENDED", "STEERING")
	lacks(t, ed.told(), "QUEUED")
}

func TestAPromptInTheSameModeSteers(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, nil, llmtest.Gate(gate, say("First.")), say("And that too."))
	turn := ed.Run(object{"prompt": "start", "mode": "plan"})
	ed.model.Await(1)
	ed.Must(ed.Command("patchpal.run", object{"prompt": "one more thing", "mode": "plan"}, nil))
	close(gate)
	equal(t, "answer", turn.Done(), "And that too.")
}

// bareCall is a reply from a service that counts no tokens and gives each call the same id.
func bareCall(name string, pairs ...any) llmtest.Step {
	return llmtest.Raw(fmt.Sprintf(`data: {"choices":[{"delta":{"tool_calls":[{"id":"call_0","function":{"name":%q,"arguments":%q}}]},"finish_reason":"tool_calls"}]}`+
		"\n\ndata: [DONE]\n\n", name, arguments(pairs...)))
}

func TestCallsHaveTheirOwnIdsAcrossQuickEditsAndSubagents(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"sub/f": "a\n", "sub/AGENTS.md": "SUB RULE"},
		bareCall("task", "subagent_name", "explore", "goal_prompt", "look"), bareCall("read_file", "path", "sub/f"), done, done,
		bareCall("edit_file", "path", "sub/f", "old_string", "a", "new_string", "b"),
		bareCall("edit_file", "path", "sub/f", "old_string", "b", "new_string", "c"), done)
	ed.Prompt("go").Done()
	for range 2 {
		ed.Run(object{"prompt": "next letter", "quick": true, "uri": ed.URI("sub/f")}).Done()
		contains(t, ed.told(), "SUB RULE")
	}
	ed.Prompt("and now?").Done()
	ids := map[string]bool{}
	for _, e := range ed.Events("result") {
		ids[e.ID] = true
	}
	equal(t, "distinct ids", len(ids), 4)
}

func TestTokensThatTheServiceDoesNotCountAreNotFree(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, bareCall("read_file", "path", "f"), done)
	ed := p.open(fake.Ours, object{"maxCost": 5, "prices": object{"scripted": object{"input": 10, "output": 10}}})
	equal(t, "the cost is known", ed.Prompt("go").Wait().Usage.Cost != nil, false)
	contains(t, ed.Messages(), "maxCost cannot be kept")
}

func TestAReplyThatIsCancelledOrBreaksOffIsCounted(t *testing.T) {
	t.Parallel()
	long := say(strings.Repeat("word", 1000))
	p := newProject(t, files{"f": "a\n"}, long.ThenHang(), long.ThenBreak(), call("read_file", "path", "f").WithUsage(llm.Usage{Input: 1, Output: 1}))
	ed := p.open(fake.Ours, object{"maxCost": 0.5, "prices": object{"scripted": object{"input": 0, "output": 1000}}})
	turn := ed.Prompt("go")
	ed.Await("the text", func() bool { return len(ed.Events("text")) > 0 })
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	usage := turn.Wait().Usage
	equal(t, "requests", usage.Requests, 1)
	equal(t, "dollars", *usage.Cost, 1)

	outcome := ed.Prompt("again").Wait()
	equal(t, "requests", outcome.Usage.Requests, 2)
	contains(t, outcome.Error, "$1.0010", "maxCost")
}

func TestPastedCodeAttachesNothingAndALineNumberDoes(t *testing.T) {
	ed := start(t, files{"app/x": "", "main.py": "MAIN\n"}, done)
	ed.Prompt("see @main.py:12 and\n```python\n@app\ndef f(): pass\n```\n").Done()
	contains(t, ed.told(), "MAIN")
	equal(t, "attachments", strings.Count(ed.told(), "Attached"), 1)
}
