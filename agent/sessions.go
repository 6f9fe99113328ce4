package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
)

// The ids that stand for a conversation without naming it.
const (
	NewSession    = "new"
	LatestSession = "latest"
)

// Session returns a conversation by its id: "" is the current one. It does not
// change which one is current.
func (a *Agent) Session(id string) (*Session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if id = strings.ToLower(strings.TrimSpace(id)); id == LatestSession {
		summaries, err := a.project().Sessions()
		if err != nil {
			return nil, err
		}
		if len(summaries) == 0 {
			return nil, errors.New("this project has no conversation to continue")
		}
		id = summaries[0].ID
	}
	if id == "" && a.current != nil {
		return a.current, nil
	}
	s := &Session{agent: a}
	switch open := a.openSessions(id); {
	case id == "" || id == NewSession:
		s.log = a.project().NewSession()
	case len(open) == 1:
		return open[0], nil
	case a.life.Err() != nil:
		return nil, errors.New("the agent is closed")
	default:
		if err := s.resume(id); err != nil {
			return nil, err
		}
	}
	s.ID = s.log.ID
	a.sessions[s.ID] = s
	if id == "" {
		a.current = s
	}
	return s, nil
}

// openSessions returns those in memory whose id, or whose original's, starts so. It needs a.mu.
func (a *Agent) openSessions(prefix string) (open []*Session) {
	for id, s := range a.sessions {
		if strings.HasPrefix(id, prefix) || strings.HasPrefix(s.log.CopyOf, prefix) {
			open = append(open, s)
		}
	}
	return open
}

func (s *Session) resume(id string) error {
	log, state, err := s.agent.project().OpenSession(id)
	if err != nil {
		return err
	}
	s.log, s.model, s.spent = log, state.Model, state.Spent
	if log.CopyOf != "" {
		s.notes = s.agent.project().Notes(log.CopyOf)
	}
	s.history.append(state.Messages...)
	s.history.seen.Restore(state.Seen)
	if state.Damaged > 0 {
		s.damage = fmt.Sprintf("%s of this conversation's file could not be read, and were left out.", textedit.Plural(state.Damaged, "line"))
	}
	if len(state.Todos) > 0 && json.Unmarshal(state.Todos, &s.todos) != nil {
		s.damage = "This conversation's todo list could not be read."
	}
	return nil
}

// Sessions lists the stored conversations, newest first.
func (a *Agent) Sessions() ([]store.Summary, error) { return a.project().Sessions() }

// MakeCurrent makes this the conversation that an empty id means, and reports
// whether it was another. The one that it replaces is let go, once idle.
func (s *Session) MakeCurrent() bool {
	s = s.lockLive()
	a := s.agent
	a.mu.Lock()
	previous := a.current
	a.current, s.left = s, false
	a.mu.Unlock()
	s.mu.Unlock()
	if previous != nil && previous != s {
		previous.release()
	}
	return previous != s
}

// release frees a session's file and memory once it is idle, if nothing would be lost with them.
func (s *Session) release() {
	s.mu.Lock()
	s.left = true
	s.mu.Unlock()
	s.releaseIfLeft()
}

func (s *Session) releaseIfLeft() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.left || s.released || len(s.turns) > 0 || len(s.grants) > 0 || s.unstored || len(s.history.snapshot()) == 0 {
		return
	}
	s.agent.mu.Lock()
	defer s.agent.mu.Unlock()
	if s.released = s.agent.current != s; s.released {
		delete(s.agent.sessions, s.ID)
		s.log.Close()
	}
}

// lockLive locks the session and returns it or, if it was let go, its resumed self.
func (s *Session) lockLive() *Session {
	for s.mu.Lock(); s.released; s.mu.Lock() {
		s.mu.Unlock()
		resumed, err := s.agent.Session(s.ID)
		if err != nil {
			s.mu.Lock()
			break // it goes on from memory, and says that it cannot be stored
		}
		s = resumed
	}
	return s
}

// currentID returns the id of the conversation that the user looks at, if there is one.
func (a *Agent) currentID() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current == nil {
		return ""
	}
	return a.current.ID
}
