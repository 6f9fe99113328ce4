package agent

import (
	"encoding/json"
	"errors"
	"sync"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/transcript"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
)

var errOpenElsewhere = errors.New("another patchpal-lsp has opened this conversation meanwhile; open it again to go on in a copy")

// A sessionState is the part of a session that is stored, and that can be unloaded while the session is idle.
type sessionState struct {
	log     *store.Session
	user    *ui.Channel
	history *history.History
	todos   *builtin.TodoList

	loadOnce sync.Once
	loaded   *instructions.Set

	// Only the goroutine of the running turn uses these.
	turns       int    // how many prompts have begun a turn
	storedModel string // the model that the file names, until the first turn after loading
	damage      string // what could not be read from the file
	resumed     bool   // it had messages when it was loaded
	started     bool   // its SessionStart hooks have run
	startNote   string // what they have printed, until a prompt takes it along
}

func newSessionState(log *store.Session, stored store.State, user *ui.Channel) *sessionState {
	state := &sessionState{log: log, user: user, storedModel: stored.Model, turns: len(stored.Turns), resumed: len(stored.Messages) > 0}
	state.history = history.New(stored.Messages, state.record)
	state.history.Seen.Restore(stored.Seen)
	var err error
	state.todos, err = builtin.NewTodoList(stored.Todos, func(items []ui.Todo, encoded json.RawMessage) {
		state.record(store.Record{Todos: encoded})
		user.Emit(Event{Type: ui.TodosEvent, Todos: items})
	})
	if stored.Damaged > 0 {
		state.damage = textedit.Plural(stored.Damaged, "line") + " of this conversation's file could not be read, and were left out."
	} else if err != nil {
		state.damage = "This conversation's todo list could not be read."
	}
	return state
}

// instructions returns the instruction files as they were first read, so that the system prompt stays the same and is cached.
func (state *sessionState) instructions(s *Session) *instructions.Set {
	state.loadOnce.Do(func() { state.loaded = loadInstructions(s) })
	return state.loaded
}

// record appends to the session's file. If that fails, the conversation goes on in memory.
func (state *sessionState) record(r store.Record) {
	if err := state.log.Append(r); err != nil {
		state.user.WarnOnce("This conversation cannot be stored: %v", err)
	}
}

func startSession(a *Agent) *Session {
	s := newSession(a, a.Project.Store().NewSession(), store.State{})
	s.Choices = a.Project.NewChoices()
	return s
}

func resumeSession(a *Agent, id string) (*Session, error) {
	if a.work.ctx.Err() != nil {
		return nil, errClosed
	}
	log, stored, err := a.Project.Store().OpenSession(id)
	if err != nil {
		return nil, err
	}
	s := newSession(a, log, stored)
	s.Choices = a.Project.ResumedChoices(stored.Model, stored.ModelPicked)
	if s.copyOf != "" {
		s.notes = a.Project.Store().Notes(s.copyOf) // they also stay for the original
	}
	return s, nil
}

func newSession(a *Agent, log *store.Session, stored store.State) *Session {
	s := &Session{ID: log.ID, agent: a, copyOf: log.CopyOf}
	s.transcript = transcript.New(a.host, s.recordLazily)
	s.user = ui.NewChannel(s.transcript, s.ID)
	s.pending.restore(stored.Pending)
	s.state = newSessionState(log, stored, s.user)
	s.meter.restore(stored.Spent)
	return s
}

// load returns the session's state, and reads it from the store if it was unloaded.
func (s *Session) load() (*sessionState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		return s.state, nil
	}
	if s.agent.work.ctx.Err() != nil {
		return nil, errClosed
	}
	log, stored, err := s.agent.Project.Store().OpenSession(s.ID)
	if err != nil {
		return nil, err
	}
	if log.ID != s.ID {
		return nil, errOpenElsewhere
	}
	s.state = newSessionState(log, stored, s.user)
	s.meter.restore(stored.Spent)
	return s.state, nil
}

func (s *Session) setReleased(released bool) {
	s.mu.Lock()
	s.released = released
	s.mu.Unlock()
	s.unloadIfReleased()
}

// unloadIfReleased drops the state of a released session, if it is idle and its file has all of it.
func (s *Session) unloadIfReleased() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.released || s.Busy() {
		return
	}
	s.agent.models.release(s.ID)
	if s.state != nil && s.state.log.Saved() {
		s.state.log.Close()
		s.state = nil
	}
}

func (s *Session) close() {
	s.jobs.Close()
	s.Scratch.Remove()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != nil {
		s.state.log.Close()
	}
}
