package llmtest

import (
	"net/http"

	"patchpal-lsp/agent/llm"
)

// A Step is the answer to one request.
type Step struct {
	deltas    []string
	reasoning string
	calls     []llm.Call
	usage     *llm.Usage
	cut       bool
	hang      bool
	broken    bool

	status int
	raw    string
	header http.Header

	gate   <-chan struct{}
	resume <-chan struct{} // the reply pauses after its first delta until this is closed
	choose func(Request) Step
}

// Say answers with text.
func Say(text string) Step { return Step{deltas: []string{text}} }

// Call answers with a call of a tool.
func Call(name, jsonArgs string) Step {
	return Step{calls: []llm.Call{{Name: name, Arguments: jsonArgs}}}
}

// Calls joins the text and the calls of several steps into one reply.
func Calls(steps ...Step) (joined Step) {
	for _, step := range steps {
		joined.deltas = append(joined.deltas, step.deltas...)
		joined.calls = append(joined.calls, step.calls...)
	}
	return joined
}

// Word is the text of each delta of Stream.
const Word = "word "

// Stream answers with Word so many times, each in a delta of its own.
func Stream(deltas int) Step {
	step := Step{deltas: make([]string, deltas)}
	for i := range step.deltas {
		step.deltas[i] = Word
	}
	return step
}

// Hang starts a reply and sends nothing more until the client goes.
func Hang() Step { return Step{hang: true} }

// Gate holds a step back until ch is closed or sent to.
func Gate(ch <-chan struct{}, step Step) Step {
	return Step{gate: ch, choose: func(Request) Step { return step }}
}

// SayWithPause answers with a text, and goes on with the rest of it once resume is closed.
func SayWithPause(first string, resume <-chan struct{}, rest string) Step {
	return Step{deltas: []string{first, rest}, resume: resume}
}

// Fail answers with an HTTP status and a body.
func Fail(status int, body string) Step { return Step{status: status, raw: body} }

// Raw answers with these bytes as the stream of events.
func Raw(sse string) Step {
	return Fail(http.StatusOK, sse).WithHeader("Content-Type", "text/event-stream")
}

// Func chooses the step when the request has come.
func Func(choose func(Request) Step) Step { return Step{choose: choose} }

// WithUsage reports this usage. Without it, a token is four bytes of the request or the reply.
func (s Step) WithUsage(usage llm.Usage) Step {
	s.usage = &usage
	return s
}

// WithReasoning reasons first. The reasoning is signed, and must come back so.
func (s Step) WithReasoning(text string) Step {
	s.reasoning = text
	return s
}

// WithHeader sets a header of the response.
func (s Step) WithHeader(name, value string) Step {
	if s.header = s.header.Clone(); s.header == nil {
		s.header = http.Header{}
	}
	s.header.Set(name, value)
	return s
}

// Cut ends the reply by the length limit.
func (s Step) Cut() Step {
	s.cut = true
	return s
}

// ThenHang sends the step's text and then nothing more until the client goes.
func (s Step) ThenHang() Step {
	s.hang = true
	return s
}

// ThenBreak sends the step's text and then ends the stream without finishing the reply.
func (s Step) ThenBreak() Step {
	s.broken = true
	return s
}
