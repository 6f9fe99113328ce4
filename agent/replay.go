package agent

import (
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/ui"
)

// Replay emits the conversation so far, for a chat view that starts empty.
func (s *Session) Replay() error {
	state, err := s.load()
	if err != nil {
		return err
	}
	s.user.Emit(Event{Type: ui.SessionEvent})
	for _, m := range state.history.Messages() {
		switch m.Role {
		case llm.User:
			if m.Typed != "" {
				s.user.Emit(Event{Type: ui.UserEvent, Text: m.Typed, Turn: m.Turn})
			}
		case llm.Assistant:
			if m.Text != "" {
				s.user.Emit(Event{Type: ui.TextEvent, Text: m.Text})
			}
			for _, call := range m.Calls {
				s.user.Emit(Event{Type: ui.CallEvent, ID: call.ID, Name: call.Name, Title: pipeline.PlainTitle(call)})
			}
		case llm.Tool:
			s.user.Emit(pipeline.ResultEvent(m))
		}
	}
	s.user.Emit(Event{Type: ui.TodosEvent, Todos: state.todos.Items()})
	s.EmitStatus()
	return nil
}
