package agent

import (
	"fmt"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
)

// begin announces the turn and brings the settings up to date.
func (t *Turn) begin() error {
	a, s := t.agent, t.session
	s.emit(Event{Type: StartEvent})
	a.Reload()
	s.EmitStatus()
	if err := a.offerTrust(t.ctx, s.ID); err != nil {
		return err
	}
	if s.damage != "" {
		s.warnOnce(s.damage)
	}
	for _, problem := range a.Settings().Problems {
		if !problem.Fatal {
			s.warnOnce(problem.String())
		}
	}
	if err := a.CheckSettings(); err != nil {
		return settingsError{err}
	}
	return nil
}

// converse is the job of a turn that has a prompt.
func (t *Turn) converse(p Prompt) (string, error) {
	s, c := t.session, t.mainConversation()
	s.emit(Event{Type: UserEvent, Text: p.Text})
	defer c.keepSteering()
	err := t.begin()
	if name, arguments := p.slashCommand(); name == permissionsCommand {
		if err != nil {
			return "", err
		}
		return s.permissionsCommand(arguments)
	}
	if err == nil {
		err = t.openModel()
	}
	if err != nil {
		if !p.Quick {
			c.add(p.message(p.Text)) // the user sees it in the chat, and may refer to it
		}
		return "", err
	}
	if p.Quick {
		c.quick, c.from = true, len(s.history.snapshot())
		c.accepts = func(tool *tools.Tool) bool { return tool.Name == "edit_file" || tool.Name == "apply_patch" }
		s.history.forgetGuides()
	} else {
		t.agent.startServers(t.ctx, s.ID)
	}
	s.record(store.Record{Turn: "start", Model: t.agent.modelName()})
	defer func() {
		// A turn that the editor's exit cut off is offered again at the next start.
		if t.agent.life.Err() == nil {
			s.record(store.Record{Turn: "end"})
		}
	}()
	c.add(c.compose(t.ctx, p))
	return c.loop(t.ctx)
}

// openModel gets the model ready. Unless the settings name one, a resumed
// conversation stays with its own, and goes to no other service unasked.
func (t *Turn) openModel() error {
	a, s := t.agent, t.session
	resumes := s.model != "" && a.Settings().Model == ""
	if resumes {
		a.setResumedModel(s.model)
	}
	model, err := a.model(t.ctx, s.ID)
	if err != nil && resumes {
		a.setResumedModel("")
		err = fmt.Errorf("this conversation was held with %s: %w. Or name another model to go on with", s.model, err)
	}
	if err != nil {
		return settingsError{err}
	}
	if s.model != "" && s.model != model.Name {
		s.emit(Event{Type: NoticeEvent, Text: "This conversation was held with " + s.model + ", and goes on with " + model.Name + "."})
	}
	s.model = ""
	s.mu.Lock()
	defer s.mu.Unlock()
	s.window = model.Window
	return nil
}
