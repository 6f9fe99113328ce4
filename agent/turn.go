package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"patchpal-lsp/agent/store"
)

// The reasons why a turn ends.
const (
	Done      = "done"
	Cancelled = "cancelled"
	Failed    = "error"
	Limited   = "limit"
)

// An Outcome is how a turn ended.
type Outcome struct {
	Session string `json:"session"`
	Text    string `json:"text"`
	Stop    string `json:"stop"`
	Error   string `json:"error,omitempty"`
	Usage   Usage  `json:"usage"`
	// Unconfigured marks an error that lies in the settings.
	Unconfigured bool `json:"-"`
}

// A settingsError is one that only a change of the settings can mend.
type settingsError struct{ error }

// A limit is the error of a turn that was stopped, and did not fail.
type limit string

func (l limit) Error() string { return string(l) }

// A Turn is the work on one prompt, with all that steered it and its subagents.
type Turn struct {
	agent      *Agent
	session    *Session
	job        func(*Turn) (string, error)
	prompt     string
	mode       string // "" follows the settings
	single     bool   // one call, with no model to wait for what runs in the background
	ctx        context.Context
	cancel     context.CancelFunc
	checkpoint *store.Checkpoint
	tasks      tasks
	done       chan struct{}
	outcome    Outcome
	steered    chan struct{} // holds a token while steering waits

	// Guarded by session.mu.
	steerable bool
	steering  []Prompt
	spent     store.Spent

	saving      sync.Mutex
	leftUnsaved map[string]string // by path: the text that the user chose not to save
	unattended  bool              // a wait for a save has run out
}

func (s *Session) newTurn(job func(*Turn) (string, error)) *Turn {
	t := &Turn{agent: s.agent, session: s, job: job, done: make(chan struct{}), steered: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancel(s.agent.life)
	t.checkpoint = s.agent.project().NewCheckpoint(s.ID)
	return t
}

// Cancel stops the turn. It does not wait.
func (t *Turn) Cancel() { t.cancel() }

// Wait returns once the turn has ended.
func (t *Turn) Wait() Outcome {
	<-t.done
	return t.outcome
}

func (t *Turn) run() {
	s := t.session
	text, err := t.work()
	stopped := t.ctx.Err() != nil
	t.cancel()
	t.tasks.running.Wait()
	if reports := t.tasks.takeReports(); reports != "" {
		s.Tell(reports)
	}

	t.outcome = Outcome{Session: s.ID, Text: text, Stop: Done, Usage: t.Usage()}
	switch _, limited := errors.AsType[limit](err); {
	case err == nil:
	case stopped:
		t.outcome.Stop = Cancelled
	case limited:
		t.outcome.Stop, t.outcome.Error = Limited, err.Error()
	default:
		t.outcome.Stop, t.outcome.Error = Failed, err.Error()
		_, t.outcome.Unconfigured = errors.AsType[settingsError](err)
	}
	t.finish(Event{Type: EndEvent, Stop: t.outcome.Stop, Error: t.outcome.Error, Usage: &t.outcome.Usage})
}

// abandon ends a turn that was cancelled while it waited. It never started, so it has no end event.
func (t *Turn) abandon() {
	t.outcome = Outcome{Session: t.session.ID, Stop: Cancelled, Usage: t.Usage()}
	var dropped []Event
	for _, p := range append([]Prompt{{Text: t.prompt}}, t.takeSteering(true)...) {
		if p.Text != "" {
			dropped = append(dropped, Event{Type: NoticeEvent, Text: "Cancelled before it was sent: " + abridge(p.Text, maxEventText)})
		}
	}
	t.finish(dropped...)
}

// finish frees the session before it says so, since a host may act on the news at once.
func (t *Turn) finish(news ...Event) {
	s := t.session
	t.checkpoint.Close()
	s.dequeue(t)
	for _, e := range news {
		s.emit(e)
	}
	s.EmitStatus()
	s.releaseIfLeft()
	close(t.done)
}

func (t *Turn) work() (text string, err error) {
	defer catch(&err)
	if err := t.agent.life.Err(); err != nil {
		return "", err
	}
	return t.job(t)
}

// catch turns a panic into an error, so that one fault costs one call or one turn.
func catch(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("internal error: %v", fault)
	}
}
