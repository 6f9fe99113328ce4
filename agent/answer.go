package agent

import (
	"context"
	"errors"
	"fmt"

	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// answer is the job of a turn that has a prompt.
func (t *Turn) answer(p Prompt) (string, error) {
	s, history := t.session, t.state.history
	command, arguments := findCommand(p)
	if command == nil {
		t.state.record(store.Record{Began: t.began})
		t.state.turns++
		p.turn = t.state.turns
	}
	s.user.Emit(Event{Type: ui.UserEvent, Text: p.Text, Turn: p.turn})
	defer t.keepSteering()
	err := t.begin()
	if command != nil {
		if err != nil {
			return "", err
		}
		return t.runCommand(command, arguments)
	}
	var model *connect.Model
	if err == nil {
		model, err = t.openModel()
	}
	if err != nil {
		if !p.Quick {
			history.Append(p.message(p.Text)) // the user sees it in the chat, and may refer to it
		}
		return "", err
	}
	w := newMainWorker(t)
	if p.Quick {
		w.makeQuick()
	} else {
		s.agent.MCP.Connect(t.ctx, s.Choices.Settings(), s.user)
	}
	t.state.record(store.Record{Turn: "start", Model: model.NameWithAddress, ModelPicked: s.Choices.ModelPicked()})
	defer func() {
		// A turn that the editor's exit cut off stays open, and is offered again at the next start.
		if s.agent.work.ctx.Err() == nil {
			t.state.record(store.Record{Turn: "end"})
		}
	}()
	w.addNotes()
	message, err := compose(t.ctx, w, p)
	if err != nil {
		return "", err
	}
	w.addPrompt(message)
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
	settings := s.Choices.Settings()
	for _, problem := range settings.Problems {
		if !problem.Fatal {
			s.user.WarnOnce("%s", problem)
		}
	}
	if err := settings.Check(); err != nil {
		return settingsError{err}
	}
	return nil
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

// keepSteering puts into the history what the user said to a turn that ended before its next request.
func (t *Turn) keepSteering() {
	for prompts := t.steering.take(true); len(prompts) > 0; prompts = t.steering.take(true) {
		for _, p := range prompts {
			t.state.history.Append(p.message(p.Text))
		}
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
