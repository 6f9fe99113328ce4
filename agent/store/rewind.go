package store

import (
	"fmt"
	"os"
	"slices"
	"time"

	"patchpal-lsp/agent/llm"
)

// A TurnStart is where a turn begins in a session's file.
type TurnStart struct {
	Began    int64        // in nanoseconds; zero if format 1 wrote it
	Prompt   *llm.Message // nil if the turn ended before its prompt was stored
	Planning bool         // it started in plan mode
	offset   int
}

// noteTurn keeps track of where turns begin. offset is that of the record's line.
func (s *State) noteTurn(r Record, offset int) {
	var last *TurnStart
	if len(s.Turns) > 0 {
		last = &s.Turns[len(s.Turns)-1]
	}
	// Format 1 has only "start". Later, one without a new Began is the retry of a turn.
	if r.Began != 0 || r.Turn == "start" && (last == nil || last.Began == 0) {
		s.Turns = append(s.Turns, TurnStart{Began: r.Began, offset: offset})
		last = &s.Turns[len(s.Turns)-1]
	}
	if last != nil && r.Planning {
		last.Planning = true
	}
	if last != nil && last.Prompt == nil && r.Message != nil && r.Message.Typed != "" {
		last.Prompt = r.Message
	}
}

// Turns returns the session's turns so far, oldest first.
func (s *Session) Turns() ([]TurnStart, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := s.contents()
	if err != nil {
		return nil, err
	}
	state, err := replay(data, s.ID)
	return state.Turns, err
}

// contents returns all of the session's lines. It needs s.mu.
func (s *Session) contents() ([]byte, error) {
	if s.journal == nil || s.journal.size == 0 {
		return s.unsaved, nil
	}
	data, err := os.ReadFile(s.journal.path)
	return slices.Concat(data[:min(len(data), int(s.journal.size))], s.unsaved), err
}

// CutBack drops a turn, one of Turns, and all after it, and returns what is left. The whole
// conversation is first stored as another session, whose id is branch.
func (s *Session) CutBack(turn TurnStart) (state State, branch string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := s.contents()
	if err == nil {
		err = s.flush()
	}
	if err != nil {
		return State{}, "", err
	}
	whole := s.project.NewSession()
	whole.unsaved = data
	err = whole.flush()
	if whole.journal != nil {
		if err == nil {
			flush(whole.journal.file)
		}
		whole.journal.close(err != nil)
		// File times are coarse, and with equal ones --continue could take up the abandoned part.
		_ = os.Chtimes(whole.journal.path, time.Time{}, time.Now().Add(-2*time.Second))
	}
	if err != nil {
		return State{}, "", fmt.Errorf("the abandoned part cannot be kept: %w", err)
	}
	if err := s.journal.file.Truncate(int64(turn.offset)); err != nil {
		return State{}, "", err
	}
	s.journal.size, s.inTurn = int64(turn.offset), false
	state, err = replay(data[:turn.offset], s.ID)
	return state, whole.ID, err
}
