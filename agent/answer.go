package agent

import (
	"context"
	"errors"
	"fmt"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// answer is the job of a turn that has a prompt.
func (t *Turn) answer(p Prompt) (string, error) {
	s := t.session
	s.mu.Lock()
	s.lastPrompt = p
	s.mu.Unlock()
	if p.Retry && len(t.state.history.Messages()) == 0 {
		return "", errors.New("there is nothing to retry")
	}
	if !p.Retry {
		t.state.record(store.Record{Began: t.began})
		t.state.turns++
		p.turn = t.state.turns
		s.showPrompt(p)
	}
	w := newMainWorker(t)
	defer w.keepSteering()
	err := t.begin()
	var model *connect.Model
	if err == nil {
		model, err = t.openModel()
	}
	if err != nil {
		if !p.Quick && !p.Retry {
			w.keepForLater(p)
		}
		return "", err
	}
	if p.Quick {
		w.makeQuick()
	} else {
		s.agent.Project.AskForInputs(t.ctx, s.Choices.Settings(), s.user)
		s.warnOfProblems() // an input that was skipped is one
		s.agent.MCP.Connect(t.ctx, s.Choices.Settings(), s.user)
	}
	t.state.record(store.Record{Turn: "start", Model: model.NameWithAddress, ModelPicked: s.Choices.ModelPicked(), Planning: t.mode() == policy.ModePlan})
	defer func() {
		// A turn that the editor's exit cut off stays open, and is offered again at the next start.
		if s.agent.work.ctx.Err() == nil {
			t.state.record(store.Record{Turn: "end"})
		}
	}()
	w.addNotes()
	if messages := w.history.Messages(); !p.Retry {
		err = w.composeAndAdd(t.ctx, p)
	} else if messages[len(messages)-1].Role == llm.Assistant {
		w.history.AppendText("Go on.") // services refuse a request that ends with the model's own message
	}
	if err != nil {
		return "", err
	}
	return w.loop(t.ctx)
}

// begin announces the turn, and brings the settings up to date.
func (t *Turn) begin() error {
	s, project := t.session, t.session.agent.Project
	s.user.Emit(Event{Type: ui.StartEvent})
	project.Reload()
	s.EmitStatus()
	if err := project.OfferTrust(t.ctx, s.Choices.Settings(), s.user); err != nil {
		return err
	}
	if t.state.damage != "" {
		s.user.WarnOnce("%s", t.state.damage)
	}
	s.warnOfProblems()
	if err := s.Choices.Settings().Check(); err != nil {
		return settingsError{err}
	}
	return nil
}

// warnOfProblems shows each mistake in the settings that does not stop the work, once.
func (s *Session) warnOfProblems() {
	for _, problem := range s.Choices.Settings().Problems {
		if !problem.Fatal {
			s.user.WarnOnce("%s", problem)
		}
	}
}

// model returns the session's model, which the user may change between two requests.
func (t *Turn) model(ctx context.Context) (*connect.Model, error) {
	s := t.session
	return s.agent.models.get(ctx, s.ID, s.Choices.Settings().ModelOptions, s.user)
}

// openModel gets the model ready for the turn's first request, and tells the user if a
// resumed session now goes to another one.
func (t *Turn) openModel() (*connect.Model, error) {
	s, stored := t.session, t.state.storedModel
	model, err := t.model(t.ctx)
	if err != nil {
		if stored != "" && stored == s.Choices.Settings().ModelOptions.Choice {
			err = fmt.Errorf("this conversation was held with %s: %w. Or name another model to go on with", stored, err)
		}
		return nil, settingsError{err}
	}
	if stored != "" && !model.Is(stored) {
		s.user.Inform("This conversation was held with %s, and goes on with %s.", stored, model.Name)
	}
	t.state.storedModel = ""
	s.meter.setWindow(model.Window)
	return model, nil
}

// keepSteering puts into the history what the user said to a turn that ended before its next
// request. When the editor exits, those prompts stay pending instead.
func (w *worker) keepSteering() {
	t := w.turn
	for prompts := t.steering.take(true); len(prompts) > 0 && t.session.agent.work.ctx.Err() == nil; prompts = t.steering.take(true) {
		for _, p := range prompts {
			t.session.showPrompt(p)
			w.keepForLater(p)
		}
	}
}

// keepForLater adds a prompt that no request will carry in this turn, with its selection and its
// files, for the next turn or a retry. The turn is over, so a file that needs consent is left out.
func (w *worker) keepForLater(p Prompt) {
	w.pipeline.User = w.user.WithoutDialogs()
	if err := w.composeAndAdd(w.turn.session.agent.work.ctx, p); err != nil {
		w.user.Warn("%v", err)
	}
}

// compact is the job of a turn that summarises the whole history.
func (t *Turn) compact() error {
	if len(t.state.history.Messages()) == 0 {
		return errors.New("the conversation is empty")
	}
	model, err := t.openModel()
	if err == nil {
		_, err = newMainWorker(t).compact(t.ctx, model, model.Window, true)
	}
	return err
}
