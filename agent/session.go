package agent

import (
	"context"
	"slices"
	"sync"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
)

// A Session is one conversation with the user. Its turns run one at a time.
type Session struct {
	ID string

	agent   *Agent
	log     *store.Session
	damage  string // what was wrong with the stored conversation
	model   string // that it was stored with, until its first turn here
	history history

	mu       sync.Mutex
	turns    []*Turn       // the first runs, the rest wait
	over     chan struct{} // closed when the turns so far have ended
	grants   []policy.Rule
	notes    []string // what the model must hear with its next request
	todos    todoList
	spent    store.Spent
	window   int
	brief    *briefing
	left     bool // it is to be let go when its turns have ended
	released bool
	unstored bool     // the log has failed
	reported []string // warnings that have been shown once
}

// Send takes a prompt and returns at once. In a busy session it steers the
// running turn, unless it is queued or needs a turn of its own.
func (s *Session) Send(p Prompt) (t *Turn, steered bool) {
	s = s.lockLive()
	if len(s.turns) > 0 && s.turns[0].steer(p) {
		t = s.turns[0]
		s.mu.Unlock()
		s.emit(Event{Type: UserEvent, Text: p.Text})
		return t, true
	}
	t = s.newTurn(func(t *Turn) (string, error) { return t.converse(p) })
	t.prompt, t.mode, t.steerable = p.Text, p.Mode, p.takesSteering()
	s.enqueue(t)
	return t, false
}

// do runs a job as a turn of its own, so that it has the history to itself.
func (s *Session) do(ctx context.Context, job func(*Turn) (string, error)) Outcome {
	s = s.lockLive()
	t := s.newTurn(job)
	s.enqueue(t)
	defer context.AfterFunc(ctx, t.cancel)()
	return t.Wait()
}

// enqueue unlocks s.mu.
func (s *Session) enqueue(t *Turn) {
	ahead, over, queued := s.over, make(chan struct{}), len(s.turns) > 0
	s.turns, s.over = append(s.turns, t), over
	s.mu.Unlock()
	s.agent.spawn(func() {
		defer s.agent.tidy()
		defer close(over)
		if queued {
			select {
			case <-ahead:
			case <-t.ctx.Done():
			}
			if t.ctx.Err() != nil {
				t.abandon()
				<-ahead
				return
			}
		} else if ahead != nil {
			<-ahead // it is sending its last events
		}
		t.run()
	})
}

// dequeue takes out a turn that is over.
func (s *Session) dequeue(t *Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[0] == t {
		s.storeNotes()
	}
	s.turns = slices.DeleteFunc(s.turns, func(other *Turn) bool { return other == t })
}

// Cancel stops the running turn, those that wait, and its background commands. It
// returns at once, with a function that waits until they have ended.
func (s *Session) Cancel() (wait func()) {
	s.mu.Lock()
	turns := slices.Clone(s.turns)
	s.mu.Unlock()
	for _, t := range slices.Backward(turns) {
		t.cancel()
	}
	return func() {
		for _, t := range turns {
			<-t.done
		}
		s.agent.services.Shell.CancelJobs(s.ID)
	}
}

// Busy reports whether a turn is running.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.turns) > 0
}

func (s *Session) emit(e Event) {
	e.Session = s.ID
	s.agent.host.Emit(e)
}

// warnOnce shows a warning that would otherwise come with every turn.
func (s *Session) warnOnce(text string) {
	s.mu.Lock()
	known := slices.Contains(s.reported, text)
	if !known {
		s.reported = append(s.reported, text)
	}
	s.mu.Unlock()
	if !known {
		s.emit(Event{Type: NoticeEvent, Text: text, Failed: true})
	}
}

// record appends to the session's file. The conversation goes on without one.
func (s *Session) record(records ...store.Record) {
	if err := s.log.Append(records...); err != nil {
		s.mu.Lock()
		s.unstored = true
		s.mu.Unlock()
		s.warnOnce("This conversation cannot be stored: " + err.Error())
	}
}
