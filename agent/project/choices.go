package project

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/policy"
)

// Choices are one session's model, mode, tools and grants. Whatever the user has
// not chosen follows the settings. They are safe for concurrent use.
type Choices struct {
	project *Project

	mu          sync.Mutex
	flags       config.Flags // a choice takes the place of the flag for the same thing
	pickedModel string       // apart from flags.Model, since the settings' key may be only for that one's service
	storedModel string       // the model of a resumed session, for when no setting names one
	grants      []policy.Rule
	settings    *Settings
	version     int // of the project, when settings were loaded
}

// NewChoices returns the choices of a new session: those that the user made last.
func (p *Project) NewChoices() *Choices {
	d := p.Defaults
	d.mu.Lock()
	defer d.mu.Unlock()
	return &Choices{project: p, flags: d.flags, pickedModel: d.pickedModel}
}

// ResumedChoices returns the choices of a stored session that was held with a model.
// A model that was picked for another session never applies, since it could send this
// one's history to another service. One that was picked for this session beats the settings.
func (p *Project) ResumedChoices(model string, picked bool) *Choices {
	c := p.NewChoices()
	c.pickedModel, c.storedModel = "", model
	if picked && p.flags.Model == "" {
		c.pickedModel = model
	}
	return c
}

// Settings returns the settings in force for the session.
func (c *Choices) Settings() *Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current()
}

// current needs c.mu.
func (c *Choices) current() *Settings {
	if editor, version := c.project.sources(); c.settings == nil || c.version != version {
		c.settings, c.version = c.project.load(editor, c.flags, c.pickedModel, c.storedModel), version
	}
	return c.settings
}

// ModelPicked reports whether the user picked the session's model, as opposed to a setting or a flag naming it.
func (c *Choices) ModelPicked() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pickedModel != ""
}

// SetMode changes the permission mode, from the next tool call on.
func (c *Choices) SetMode(mode string) error {
	return c.choose(func(c *Choices) { c.flags.Mode, c.flags.Yolo = mode, false })
}

// SwitchMode is SetMode for an answer to a dialog, which is about this session alone and not those that start later.
func (c *Choices) SwitchMode(mode string) error {
	return c.try(func(c *Choices) { c.flags.Mode, c.flags.Yolo = mode, false })
}

// SetModel changes the model, from the next request on.
func (c *Choices) SetModel(model string) error {
	return c.choose(func(c *Choices) { c.pickedModel = strings.TrimSpace(model) })
}

// SetTools changes the tools, from the next request on.
func (c *Choices) SetTools(names []string) error {
	return c.choose(func(c *Choices) { c.flags = c.flags.WithTools(names) })
}

// choose makes a change for this session and for those that start later, unless the settings refuse it.
func (c *Choices) choose(change func(*Choices)) error {
	if err := c.try(change); err != nil {
		return err
	}
	d := c.project.Defaults
	d.mu.Lock()
	defer d.mu.Unlock()
	change(d)
	d.settings = nil
	return nil
}

func (c *Choices) try(change func(*Choices)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	trial := &Choices{project: c.project, flags: c.flags, pickedModel: c.pickedModel, storedModel: c.storedModel}
	change(trial)
	for _, p := range trial.Settings().Problems {
		switch {
		case !p.Fatal || slices.Contains(c.current().Problems, p):
		case strings.HasPrefix(p.Source, "--"): // the user typed no flag, so its name would mislead
			return errors.New(p.Message)
		default:
			return errors.New(p.String())
		}
	}
	change(c)
	c.settings, c.version = trial.settings, trial.version
	return nil
}
