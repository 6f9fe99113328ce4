package main

import (
	"encoding/json"
	"slices"
	"time"

	"patchpal-lsp/tests/llmtest"
)

// A session is a running server whose model calls the tools that it is told to.
type session struct {
	*editor
	model *llmtest.Server
}

func (b *bench) session(p *place) *session {
	model := llmtest.Start().Unchecked()
	return &session{b.edit(p.with("PATCHPAL_MODE=yolo", "PATCHPAL_BASE_URL="+model.URL)), model}
}

func (s *session) close() {
	defer s.model.Close()
	s.editor.close()
}

// use plays a call in a new conversation, after some steps and before those of
// its subagent. It returns the call's result, and the time from the reply that
// made the call to the request that held the result.
func (s *session) use(before []llmtest.Step, call llmtest.Step, inner ...llmtest.Step) (result string, took time.Duration) {
	at := len(s.model.Requests()) + len(before)
	s.model.Add(slices.Concat(before, []llmtest.Step{call}, inner, []llmtest.Step{llmtest.Say("All done.")})...)
	s.turn(object{"prompt": request, "session": "new"})
	requests := s.model.Requests()
	require(len(requests) == at+len(inner)+2, "the turn did not follow its script")
	last := requests[len(requests)-1]
	for _, m := range decode[struct {
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}](last.Body).Messages {
		if m.Role == "tool" {
			result = decode[string](m.Content)
		}
	}
	return result, last.Read.Sub(requests[at].Replied)
}

// settle searches once and lets the server finish what that starts, as it would while a model thinks.
func (s *session) settle() {
	s.use(nil, call("grep", object{"pattern": "ErrShortWrite"}))
	s.server.awaitIdle()
}
