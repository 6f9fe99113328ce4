package agent

import (
	"context"
	"strings"
	"sync"

	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/transcript"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/workspace"
)

// A Session is one conversation with the user. Its turns run one at a time, and beside
// those of other sessions. It is safe for concurrent use, and valid until its agent is closed.
type Session struct {
	ID string
	// Choices are the session's model, mode, tools and grants.
	Choices *project.Choices
	// Scratch is the session's private folder for long output.
	Scratch workspace.Scratch
	jobs    shell.Session

	agent      *Agent
	copyOf     string // the id of the original, if another process had that open
	user       *ui.Channel
	transcript *transcript.Transcript
	pending    pendingPrompts
	turns      turnQueue
	meter      meter

	mu         sync.Mutex
	state      *sessionState // nil while the session is unloaded
	released   bool
	lastPrompt Prompt
	notes      []string // for the model, where the store could not keep them
}

// Send takes a prompt and returns at once. In a busy session it steers the
// running turn, unless it is queued or needs a turn of its own.
func (s *Session) Send(p Prompt) (t *Turn, steered bool) {
	if p.Retry {
		p = s.promptToRetry()
	}
	p.ID = newPromptID()
	s.Scratch.NotePrompt(p.Text)
	defer s.updatePending(false)
	running := s.turns.running()
	if running != nil && running.steer(p) {
		return running, true
	}
	command, arguments := findCommand(p)
	t = newTurn(s, p, func(t *Turn) (string, error) {
		if command != nil {
			return t.runCommand(command, arguments)
		}
		return t.answer(p)
	})
	if running != nil && command != nil && command.atOnce != nil {
		s.agent.work.run(func() { t.runBeside(command, arguments) })
	} else {
		s.start(t)
	}
	return t, false
}

// promptToRetry returns the prompt that takes up the last turn again. The history has that turn's
// own prompt already, except for an inline edit, whose requests carry no history.
func (s *Session) promptToRetry() Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastPrompt.Quick {
		return s.lastPrompt
	}
	return Prompt{Retry: true, Text: s.lastPrompt.Text, Mode: s.lastPrompt.Mode}
}

// do runs a job as a turn of its own, so that it has the history to itself.
func (s *Session) do(ctx context.Context, job func(*Turn) (string, error)) Outcome {
	t := newTurn(s, Prompt{}, func(t *Turn) (string, error) {
		if err := t.begin(); err != nil {
			return "", err
		}
		return job(t)
	})
	t.steering.take(true)
	s.start(t)
	defer context.AfterFunc(ctx, t.Cancel)()
	return t.Wait()
}

func (s *Session) start(t *Turn) {
	work := s.turns.add(t)
	s.agent.sessions.register(s)
	s.agent.work.run(func() {
		work()
		s.agent.afterTurn()
	})
}

// CallTool makes one call of any tool through the pipeline, and returns what a model would be told.
func (s *Session) CallTool(ctx context.Context, name, arguments string) (text string, failed bool) {
	outcome := s.do(ctx, func(t *Turn) (string, error) {
		if tools.IsMCP(name) {
			s.agent.MCP.Connect(t.ctx, s.Choices.Settings(), s.user)
		}
		w := newMainWorker(t)
		w.builtin.Background = nil // no model would be there to hear a report
		w.tools = s.Choices.Settings().Callable(w.builtInTools, s.agent.MCP.Tools(s.user))
		result := w.callOwn(t.ctx, w.tools, name, arguments)
		failed = result.Failed
		return result.Text, t.ctx.Err()
	})
	if outcome.Stop != Done {
		return strings.TrimSpace(outcome.Text + "\n" + outcome.Error), true
	}
	return outcome.Text, failed
}

// Compact shortens the history now, after any running turn.
func (s *Session) Compact(ctx context.Context) error {
	return s.do(ctx, func(t *Turn) (string, error) { return "", t.compact() }).Err()
}

// Cancel stops the running turn, those that wait, and the session's background commands.
// It returns at once, with a function that waits until they have ended.
func (s *Session) Cancel() (wait func()) {
	turns := s.turns.cancelAll()
	return func() {
		for _, t := range turns {
			t.Wait()
		}
		s.jobs.CancelAll()
	}
}

// Busy reports whether a turn is running.
func (s *Session) Busy() bool { return s.turns.running() != nil }

// IsWaiting reports whether a dialog of the session waits for the user.
func (s *Session) IsWaiting() bool { return s.user.IsWaiting() }

// SetMode changes the session's mode, and shows the new status.
func (s *Session) SetMode(mode string) error {
	if err := s.Choices.SetMode(mode); err != nil {
		return err
	}
	s.EmitStatus()
	return nil
}

// SetModel changes the model, from the next request on.
func (s *Session) SetModel(model string) error {
	if err := s.Choices.SetModel(model); err != nil {
		return err
	}
	s.EmitStatus()
	return nil
}

// Status returns what a status line shows.
func (s *Session) Status() ui.Status {
	settings := s.Choices.Settings()
	return ui.Status{Session: s.ID, Busy: s.Busy(), Model: s.agent.models.name(settings.ModelOptions), Mode: settings.Mode, Usage: s.meter.usage()}
}

// EmitStatus sends the status to the host.
func (s *Session) EmitStatus() { s.user.Emit(Event{Type: ui.StatusEvent, Status: new(s.Status())}) }

// Tools returns the session's choice of tools, in the form that Choices.SetTools takes.
func (s *Session) Tools() []string {
	return s.Choices.Settings().ChosenTools(s.agent.MCP.Tools(s.user))
}

// Tell makes sure that the model hears of something with its next request, even if that is made by another process.
func (s *Session) Tell(note string) {
	if err := s.agent.Project.Store().LeaveNote(s.ID, note); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.notes = append(s.notes, note)
	}
}

// takeNotes returns what the model has yet to be told.
func (s *Session) takeNotes() []string {
	stored := s.agent.Project.Store().TakeNotes(s.ID)
	s.mu.Lock()
	defer s.mu.Unlock()
	notes := append(s.notes, stored...)
	s.notes = nil
	return notes
}
