package agent

import (
	"encoding/json"
	"strings"

	"patchpal-lsp/agent/llm"
)

// Replay emits the conversation so far, for a chat view that starts empty.
func (s *Session) Replay() {
	s.emit(Event{Type: SessionEvent})
	for _, m := range s.history.snapshot() {
		switch m.Role {
		case llm.User:
			if m.Typed != "" {
				s.emit(Event{Type: UserEvent, Text: m.Typed})
			}
		case llm.Assistant:
			if m.Text != "" {
				s.emit(Event{Type: TextEvent, Text: m.Text})
			}
			for _, call := range m.Calls {
				s.emit(Event{Type: CallEvent, ID: call.ID, Name: call.Name, Title: plainTitle(call)})
			}
		case llm.Tool:
			s.emit(resultEvent(m))
		}
	}
	s.emit(Event{Type: TodosEvent, Todos: s.todoList().Items})
	s.EmitStatus()
}

// plainTitle names a call that has no plan to give it a title.
func plainTitle(call llm.Call) string {
	var args struct{ Path, Command, Pattern, Query, URL string }
	_ = json.Unmarshal([]byte(call.Arguments), &args) // bad arguments only make the title shorter
	words := strings.Fields(strings.Join([]string{call.Name, args.Command, args.Pattern, args.Query, args.URL, args.Path}, " "))
	title, _ := OneLine(strings.Join(words, " "), maxTitle)
	return title
}
