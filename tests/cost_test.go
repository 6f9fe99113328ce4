package tests

import (
	"bytes"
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

var wires = []string{"chat", "responses", "messages"}

// diffs returns the diffs that the user was shown with the results of edits.
func (ed *editor) diffs() (all string) {
	for _, e := range ed.Events("result") {
		all += e.Diff
	}
	return all
}

// cachedParts returns the bytes of a request in the order in which a service caches them.
func cachedParts(t *testing.T, r llmtest.Request) []json.RawMessage {
	var body struct {
		Tools, System, Instructions json.RawMessage
		Messages, Input             []json.RawMessage
	}
	must(t, json.Unmarshal(r.Body, &body))
	return slices.Concat([]json.RawMessage{body.Tools, body.System, body.Instructions}, body.Messages, body.Input)
}

// cacheMisses returns the numbers of the requests that do not start with all of the one before.
func (p *project) cacheMisses() (misses []int) {
	var last []json.RawMessage
	for i, r := range p.model.Requests() {
		parts := cachedParts(p.t, r)
		if !slices.EqualFunc(last, parts[:min(len(last), len(parts))], func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			misses = append(misses, i)
		}
		last = parts
	}
	return misses
}

func TestAnEditAnswersInOneLineAndTheUserSeesItsDiff(t *testing.T) {
	long := strings.Repeat("a line of a new file\n", 3000)
	ed := startIn(t, "auto-edit", files{"f": "one\ntwo\n"}, edit("f", "two", "2"), call("write_file", "path", "g", "content", long), done)
	ed.Prompt("go").Done()
	equal(t, "results", strings.Join(ed.results(), "|"), "Edited f.|Created g.")
	contains(t, ed.diffs(), "+++ b/f", "-two\n+2\n", "+a line of a new file", "The rest of the diff is left out")
	equal(t, "the diffs are bounded", len(ed.diffs()) < 33<<10, true)
}

func TestAnEditThatDidNotLandAsWrittenShowsTheModelHow(t *testing.T) {
	t.Run("a loose match", func(t *testing.T) {
		ed := startIn(t, "auto-edit", files{"f": "if a {\n\tb()\n\tc()\n}\n"}, edit("f", "    b()\n    c()", "    d()\n    c()"), done)
		ed.Prompt("go").Done()
		contains(t, ed.lastResult(), "Matched ignoring", "+\td()")
	})
	t.Run("a merge", func(t *testing.T) {
		ed := start(t, files{"f": "port=3000\n\nname=a\n"}, edit("f", "3000", "8080"), done)
		ed.Open("f")
		turn := ed.Prompt("go")
		dialog := ed.AwaitDialog()
		ed.Replace("f", "name=a", "name=b")
		dialog.Choose("Allow")
		turn.Done()
		contains(t, ed.lastResult(), "-name=a\n+name=b")
	})
}

func TestEachRequestStartsWithTheOneBefore(t *testing.T) {
	t.Parallel()
	for _, api := range wires {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			read := call("read_file", "path", "f").WithReasoning("hm")
			p := newProject(t, files{"f": "a <b> & é\n"}, read, edit("f", "a", "A"), done, read, done, read, done, read, done)
			p.env["PATCHPAL_API"] = api
			ed := p.open(fake.Ours, autoEdit)
			ed.Prompt("one").Done()
			ed.Prompt("two").Done()
			equal(t, "blocks of facts", strings.Count(p.told(), "</environment>"), 1)
			ed.Must(ed.Command("patchpal.setMode", "plan", nil))
			ed.Prompt("three").Done()
			ed.quit()
			p.succeeds("run", "--continue", "four")
			equal(t, "requests", len(p.model.Requests()), 9)
			equal(t, "cache misses", fmt.Sprint(p.cacheMisses()), "[]")
			for _, fact := range []string{"Date: ", "Mode: auto-edit", "Mode: plan", "is in: an editor", "is in: a terminal"} {
				equal(t, "mentions of "+fact, strings.Count(p.told(), fact), 1)
			}
		})
	}
}

func TestAChangeOfModeInMidTurnReachesTheModel(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, files{"f": "a\n"}, llmtest.Gate(gate, call("read_file", "path", "f")), done)
	turn := ed.Prompt("go")
	ed.model.Await(1)
	ed.Must(ed.Command("patchpal.setMode", "yolo", nil))
	close(gate)
	turn.Done()
	contains(t, ed.told(), "Mode: ask", "<environment>\nMode: yolo")
}

// longTask scripts reads of 6 KB files, and an edit with long arguments after each.
func (p *project) longTask(from, to int) {
	for i := from; i < to; i++ {
		name, mark := fmt.Sprint("f", i), fmt.Sprintf("old%d.", i)
		p.write(name, mark+"\n"+strings.Repeat(fmt.Sprintf("text%d. of some length\n", i), 270))
		p.model.Add(call("read_file", "path", name).WithReasoning("hm"),
			llmtest.Calls(say(fmt.Sprintf("Finding%d.", i)), edit(name, mark, strings.Repeat(fmt.Sprintf("new%d.\n", i), 200))).WithReasoning("so"))
	}
	p.model.Add(done)
}

func TestOldStepsAreDroppedInBatchesAndAResumeSendsTheSameBytes(t *testing.T) {
	t.Parallel()
	for _, api := range wires {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			todo := call("TodoWrite", "todos", []object{{"content": "paint it", "status": "pending"}})
			p := newProject(t, files{"big": strings.Repeat("read beside a todo\n", 300)},
				call("Skill", "skill_name", "debug"), llmtest.Calls(todo, call("read_file", "path", "big")).WithReasoning("first"),
				call("run_shell", "command", "touch refused"), say("An answer."))
			p.env["PATCHPAL_API"], p.env["PATCHPAL_CONTEXT_LIMIT"], p.env["PATCHPAL_MAX_ITERATIONS"] = api, "1000000", "200"
			ed := p.open(fake.Ours, nil)
			ed.Prompt("a first prompt").Attend(func(d *fake.Dialog) { d.Choose("Deny") })
			denial := ed.lastResult()
			ed.quit()
			const pairs = 60
			p.longTask(0, pairs)
			p.succeeds("run", "--continue", "--mode", "auto-edit", "the long task")

			misses := p.cacheMisses()
			if len(misses) < 2 || len(misses) > 4 {
				t.Fatalf("the cache was lost at the requests %v, want a few batches", misses)
			}
			requests := p.model.Requests()
			equal(t, "nothing is dropped from a short conversation", len(requests[misses[0]-1].Body) > 190_000, true)
			for _, at := range misses {
				pair := (at - 4) / 2 // the pairs before this one are complete
				contains(t, string(requests[at].Body), fmt.Sprintf("text%d.", pair-9), fmt.Sprintf("new%d.", pair-10))
			}
			contains(t, p.told(), "a first prompt", "An answer.", "the long task", "Reproduce", "paint it", "You said: Finding0.",
				`- read_file {"path":"f0"}: ok; output dropped, call again`, `- edit_file on f0 (read the file for its text): "Edited f0."`)
			equal(t, "the denial stays", slices.Contains(p.results(), denial), true)
			lacks(t, string(p.lastRequest().Body), "text0.", "new0.", "read beside a todo")

			// The user has changed the file since the dropped read, and a rewrite must not undo that.
			p.write("f0", "the user's\n")
			p.model.Add(call("write_file", "path", "f0", "content", "from memory\n"), call("read_file", "path", "big"), done)
			p.succeeds("run", "--continue", "--mode", "auto-edit", "go on")
			equal(t, "the resume hits the cache", slices.Contains(p.cacheMisses(), len(requests)), false)
			equal(t, "f0", p.tree()["f0"], "the user's\n")
			contains(t, p.lastResult(), "read beside a todo")

			stored, _ := filepath.Glob(filepath.Join(p.home, "state", "*", "*", "*", "sessions", "*.jsonl"))
			equal(t, "sessions", len(stored), 1)
			data, err := os.ReadFile(stored[0])
			must(t, err)
			equal(t, "copies of a step in the file: the message, and the event that showed it", bytes.Count(data, []byte("old30.\\ntext30.")), 2)
		})
	}
}

func TestDroppingOldStepsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.configure(`{"dropOldOutput": false, "contextWindow": 1000000}`)
	p.longTask(0, 40)
	p.succeeds("run", "--mode", "auto-edit", "go")
	equal(t, "cache misses", fmt.Sprint(p.cacheMisses()), "[]")
}

func TestAnUnchangedFileIsNotSentTwice(t *testing.T) {
	text := strings.Repeat("a line of some length\n", 100)
	read, other := call("read_file", "path", "f"), call("find", "pattern", "*")
	ed := startIn(t, "auto-edit", files{"f": "first\n" + text}, read, read, other, read, read, edit("f", "first", "second"), read, done)
	ed.Prompt("go").Done()
	var sent []bool
	for _, result := range ed.results() {
		sent = append(sent, strings.Contains(result, "a line of some length"))
	}
	// The fifth call asks again at once, so the model has no use for the short answer.
	equal(t, "results with the text", fmt.Sprint(sent), "[true false false false true false true]")
	contains(t, ed.results()[1], "Unchanged")
}

func TestAReadThatARecentStepRefersToIsNotDropped(t *testing.T) {
	t.Parallel()
	read := call("read_file", "path", "cited")
	p := newProject(t, files{"cited": strings.Repeat("the cited text\n", 100)}, read, done)
	p.configure(`{"contextWindow": 1000000, "mode": "auto-edit"}`)
	ed := p.open(fake.Ours, nil)
	ed.Prompt("go").Done()
	for i := 0; i < 40; i += 5 {
		p.model.Add(read)
		p.longTask(i, i+5)
		ed.Prompt("go on").Done()
		contains(t, p.told(), "the cited text")
	}
	lacks(t, p.told(), "text0.")
}

func TestTheLinesAroundTheCursorAndAnAttachmentAreNotSentTwice(t *testing.T) {
	ed := start(t, files{"f": "near the cursor\nhere\n", "g": "attached text\n"}, done, done, edit("f", "here", "there"), done)
	ed.Open("f")
	ask := func(quick bool) *fake.Turn {
		return ed.Run(object{"prompt": "see @g", "uri": ed.URI("f"), "range": ed.Range("f", "here"), "quick": quick})
	}
	count := func(text string) int { return strings.Count(ed.told(), text) }
	ask(false).Done()
	ask(false).Done()
	equal(t, "excerpts", count("near the cursor"), 1)
	equal(t, "attachments", count("attached text"), 1)
	equal(t, "selections", count("Selected, lines 2-2"), 2)

	ask(true).Attend(func(d *fake.Dialog) { d.Choose("Allow") })
	contains(t, ed.told(), "near the cursor", "attached text") // an inline edit is sent no earlier message
	ask(false).Done()
	contains(t, ed.told(), "near the cursor\nthere")
}
