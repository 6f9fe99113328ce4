package tests

import (
	"fmt"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

var overflow = llmtest.Fail(400, `{"error":{"message":"This model's maximum context length is 8192 tokens"}}`)

func isSummary(r llmtest.Request) bool { return strings.Contains(r.System, "summarise") }

// within is a model that refuses what exceeds its window, summarises when asked, and else follows the script.
func (p *project) within(window int, summary string, steps ...llmtest.Step) {
	next := llmtest.Func(func(r llmtest.Request) llmtest.Step {
		switch {
		case len(r.Body)/4 > window:
			return overflow
		case isSummary(r):
			return say(summary)
		}
		step := steps[0]
		steps = steps[1:]
		return step
	})
	for range 200 {
		p.model.Add(next)
	}
}

func (p *project) summaries() (n int) {
	for _, r := range p.model.Requests() {
		if isSummary(r) {
			n++
		}
	}
	return n
}

func TestAWindowThatTheToolsFillIsReportedAndNotSummarisedAtEachStep(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"})
	read := call("read_file", "path", "f")
	p.within(1e6, "THE SUMMARY", read, read, read, read, read, read, done)
	ed := p.open(fake.Ours, object{"contextWindow": 2500})
	ed.Prompt("go").Done()
	equal(t, "summaries", p.summaries(), 0)
	contains(t, ed.Messages(), "minimal")
}

func TestOneHugeResultOrAttachmentIsCutWithoutASummary(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of some length\n", 1900)
	p := newProject(t, files{"f": long, "g": long, "small": "SMALL\n"})
	p.within(10_000, "THE SUMMARY", llmtest.Calls(call("read_file", "path", "f"), call("read_file", "path", "small")), done, done)
	ed := p.open(fake.Ours, object{"contextWindow": 10_000})
	ed.Prompt("go").Done()
	equal(t, "summaries", p.summaries(), 0)
	contains(t, ed.told(), "Cut to fit", "SMALL")
	ed.Run(object{"prompt": "compare @f and @g, please", "session": "new"}).Done()
	contains(t, ed.told(), "compare @f and @g, please", "Cut to fit")
}

func TestAPromptThatCannotFitCostsNoneOfTheUsersWords(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.within(20_000, "THE SUMMARY", say("Noted."), done)
	ed := p.open(fake.Ours, object{"contextWindow": 20_000})
	ed.Prompt("NEVER touch the schema").Done()
	contains(t, ed.Prompt("WHY this log? "+strings.Repeat("noise ", 30_000)+"THE END").Wait().Error, "context")
	equal(t, "summaries", p.summaries(), 0)
	ed.Prompt("never mind").Done()
	contains(t, ed.told(), "NEVER touch the schema", "WHY this log?", "THE END", "never mind")
}

func TestASummaryIsMadeEvenByAModelThatIsSmallerThanItSaysOrSilent(t *testing.T) {
	for name, summary := range map[string]string{"smaller": "THE SUMMARY", "silent": "", "verbose": strings.Repeat("on and on ", 20_000)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			ed := p.open(fake.Ours, nil)
			for i := range 6 {
				p.model.Add(say(strings.Repeat("verbose ", 1500)))
				ed.Prompt(fmt.Sprint("request ", i)).Done()
			}
			p.within(12_000, summary, done)
			ed.Must(ed.Command("patchpal.compact", object{}, nil))
			ed.Prompt("go on").Done()
			contains(t, ed.told(), "request 0", "request 5")
		})
	}
}

func TestTheUsersAnswersSurviveCompaction(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.within(1e6, "THE SUMMARY", call("ask_user", "question", "Which database?", "options", []string{"SQLite", "Postgres"}), done, done)
	ed := p.open(fake.Ours, nil)
	ed.answers(ed.Prompt("go"), "Postgres")
	ed.Must(ed.Command("patchpal.compact", object{}, nil))
	ed.Prompt("go on").Done()
	contains(t, ed.told(), "Which database?", "Postgres")
}

func TestOldOutputIsDroppedBeforeTheWindowFills(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": strings.Repeat("a line of some length\n", 500)})
	for i := range 20 {
		p.model.Add(call("read_file", "path", "f", "offset", i+1))
	}
	p.model.Add(done)
	const window = 24_000
	ed := p.open(fake.Ours, object{"contextWindow": window})
	ed.Prompt("read on").Done()
	for _, request := range p.model.Requests() {
		equal(t, "the request fits", len(request.Body)/4 < window, true)
	}
	contains(t, ed.results()[0], "dropped")
	contains(t, ed.lastResult(), "a line of some length")
}

func TestASummaryKeepsTheUsersWordsAndTheTodos(t *testing.T) {
	t.Parallel()
	steps := []llmtest.Step{call("todo_write", "todos", []object{{"content": "paint it", "status": "pending"}})}
	for range 12 {
		steps = append(steps, say(strings.Repeat("verbose ", 2000)))
	}
	p := newProject(t, nil)
	p.within(20_000, "THE SUMMARY", append(steps, done)...)
	ed := p.open(fake.Ours, object{"contextWindow": 20_000})
	for i := range 12 {
		ed.Prompt(fmt.Sprintf("request %d, word for word", i)).Done()
	}
	ed.quit()
	p.succeeds("run", "--continue", "last")
	contains(t, p.told(), "THE SUMMARY", "paint it", "request 0, word for word", "request 5, word for word", "request 11, word for word")
}

func TestAnOverflowIsCompactedAndRetriedOnce(t *testing.T) {
	ed := start(t, nil)
	ed.within(1e6, "THE SUMMARY", say(strings.Repeat("verbose ", 2000)), overflow, say("Fits."), overflow, overflow)
	ed.Prompt("first").Done()
	equal(t, "answer", ed.Prompt("second").Done(), "Fits.")
	contains(t, ed.told(), "THE SUMMARY", "first", "second")
	contains(t, ed.Prompt("third").Wait().Error, "context")
}

func TestCompactOnRequest(t *testing.T) {
	ed := start(t, nil)
	ed.within(1e6, "THE SUMMARY", say("A long story."), done)
	ed.Prompt("tell it").Done()
	ed.Must(ed.Command("patchpal.compact", object{}, nil))
	ed.Prompt("and then?").Done()
	contains(t, ed.told(), "THE SUMMARY", "tell it")
	lacks(t, ed.told(), "A long story.")
}
