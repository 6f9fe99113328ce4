package agent

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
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
	Session string   `json:"session"`
	Text    string   `json:"text"`
	Stop    string   `json:"stop"`
	Error   string   `json:"error,omitempty"`
	Usage   ui.Usage `json:"usage"`
	// Unconfigured marks an error that only a change of the settings can mend.
	Unconfigured bool `json:"-"`
}

// Err returns nil if the turn is done, and else why it is not.
func (o Outcome) Err() error {
	switch o.Stop {
	case Done:
		return nil
	case Cancelled:
		return context.Canceled
	}
	return errors.New(o.Error)
}

// A settingsError is one that only a change of the settings can mend.
type settingsError struct{ error }

// A limitError ends a turn that has reached a limit, such as maxSteps, and has not failed.
type limitError string

func (e limitError) Error() string { return string(e) }

// A Turn is the work on one prompt, including the prompts that steer it and its subagents.
type Turn struct {
	session *Session
	state   *sessionState // set when the turn starts to run
	prompt  Prompt
	job     func(*Turn) (string, error)

	ctx    context.Context
	cancel context.CancelFunc

	withdrawn    atomic.Bool // the user has removed its prompt from the queue
	modeSwitched atomic.Bool // the user has chosen a mode during the turn, in place of the prompt's
	began        int64       // in nanoseconds; it ties the turn in the session's file to its changes
	changes      *changes.Turn
	steering     steering
	background   builtin.Background
	savePrompts  pipeline.SavePrompts
	meter        meter

	done    chan struct{}
	outcome Outcome // set before done is closed
}

func newTurn(s *Session, p Prompt, job func(*Turn) (string, error)) *Turn {
	t := &Turn{session: s, prompt: p, job: job, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(s.agent.work.ctx)
	t.began = time.Now().UnixNano()
	t.changes = s.agent.Changes.Begin(s.ID, p.Text, t.began)
	t.steering.arrived, t.steering.closed = make(chan struct{}, 1), !p.canSteer()
	return t
}

// Cancel stops the turn. It does not wait.
func (t *Turn) Cancel() { t.cancel() }

// Wait returns once the turn has ended.
func (t *Turn) Wait() Outcome {
	<-t.done
	return t.outcome
}

// ownMode returns the mode that holds for this turn alone, or "" if it follows its session.
func (t *Turn) ownMode() string {
	if t.modeSwitched.Load() {
		return ""
	}
	return t.prompt.Mode
}

func (t *Turn) mode() string { return cmp.Or(t.ownMode(), t.session.Choices.Settings().Mode) }

func (t *Turn) switchMode(mode string) error {
	if err := t.session.Choices.SwitchMode(mode); err != nil {
		return err
	}
	t.modeSwitched.Store(true)
	t.session.EmitStatus()
	return nil
}

// steer passes a prompt to the turn, and reports whether the turn took it.
func (t *Turn) steer(p Prompt) bool {
	return !p.Queue && p.canSteer() && !p.Retry && p.Mode == t.ownMode() && t.ctx.Err() == nil && t.steering.offer(p)
}

func (t *Turn) run() {
	text, err := t.work()
	cancelled := t.ctx.Err() != nil
	t.cancel()
	t.background.Await(nil)
	if reports := t.background.TakeReports(); reports != "" {
		t.state.history.AppendText(reports)
	}
	t.outcome = Outcome{Session: t.session.ID, Text: text, Stop: Done, Usage: t.usage()}
	switch _, limited := errors.AsType[limitError](err); {
	case err == nil:
	case cancelled:
		t.outcome.Stop = Cancelled
	case limited:
		t.outcome.Stop, t.outcome.Error = Limited, err.Error()
	default:
		t.outcome.Stop, t.outcome.Error = Failed, err.Error()
		_, t.outcome.Unconfigured = errors.AsType[settingsError](err)
	}
	changed := t.changes.End()
	files := changedFiles(changed)
	t.finish(Event{Type: ui.EndEvent, Stop: t.outcome.Stop, Error: t.outcome.Error, Usage: &t.outcome.Usage, Files: files, More: len(changed) - len(files)})
}

// changedFiles lists the first of the files that a turn has changed.
func changedFiles(summaries []changes.Summary) (files []ui.ChangedFile) {
	const most = 100
	for _, s := range summaries[:min(len(summaries), most)] {
		file := ui.ChangedFile{Name: s.Name, Path: s.Path, Kind: string(s.Kind), From: s.From.Name}
		file.Added, file.Removed = s.Stat()
		files = append(files, file)
	}
	return files
}

func (t *Turn) work() (text string, err error) {
	defer pipeline.Recover(&err)
	if err := t.session.agent.work.ctx.Err(); err != nil {
		return "", err
	}
	if t.state, err = t.session.load(); err != nil {
		return "", err
	}
	t.session.updatePending(false)
	return t.job(t)
}

// abandon ends a turn that was cancelled while it waited. It never started, so it has no end event.
func (t *Turn) abandon() {
	const maxShown = 8 << 10
	t.outcome = Outcome{Session: t.session.ID, Stop: Cancelled, Usage: t.usage()}
	var notices []Event
	for prompts := []Prompt{t.prompt}; len(prompts) > 0; prompts = t.steering.take(true) {
		for _, p := range prompts {
			if p.Text != "" && !t.withdrawn.Load() && t.session.agent.work.ctx.Err() == nil {
				notices = append(notices, Event{Type: ui.NoticeEvent, Text: "Cancelled before it was sent: " + textedit.Abridge(p.Text, maxShown)})
			}
		}
	}
	t.finish(notices...)
}

// finish takes the turn out of the queue before it sends its last events, since a host may
// act on them at once, for example by asking for an undo, which a busy session refuses.
func (t *Turn) finish(events ...Event) {
	s := t.session
	if t.state != nil {
		s.agent.models.keepLatest(s.ID)
	}
	s.turns.remove(t)
	for _, e := range events {
		s.user.Emit(e)
	}
	s.updatePending(false)
	s.EmitStatus()
	s.unloadIfReleased()
	close(t.done)
}
