package agent

import (
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/store"
)

// Tell makes sure that the model hears of something with its next request.
func (s *Session) Tell(note string) {
	s = s.lockLive()
	defer s.mu.Unlock()
	// A copy gets no file of its own before its first turn.
	untouchedCopy := s.log.CopyOf != "" && s.over == nil
	if s.notes = append(s.notes, note); len(s.turns) == 0 && !untouchedCopy {
		s.storeNotes()
	}
}

// storeNotes needs s.mu, and a history that no turn is writing.
func (s *Session) storeNotes() {
	if len(s.notes) > 0 && len(s.history.snapshot()) > 0 {
		m := &llm.Message{Role: llm.User, Text: strings.Join(s.notes, "\n")}
		s.history.append(m)
		s.unstored = s.log.Append(store.Record{Message: m}) != nil || s.unstored
	}
	s.notes = nil
}

// takeNotes returns what the model has yet to hear, also from other processes.
func (s *Session) takeNotes() []string {
	notes := s.agent.project().TakeNotes(s.ID)
	s.mu.Lock()
	defer s.mu.Unlock()
	notes = append(notes, s.notes...)
	s.notes = nil
	return notes
}

// tell reaches the current conversation and one other, which another process may have open.
func (a *Agent) tell(other, note string) error {
	current, _ := a.Session("")
	if current.Tell(note); other == current.ID {
		return nil
	}
	return a.project().LeaveNote(other, note)
}
