package agent

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/policy"
)

// Modes lists the permission modes.
func Modes() []string {
	return []string{policy.ModeAsk, policy.ModeAutoEdit, policy.ModePlan, policy.ModeYolo}
}

// Reload reads the settings again, as each turn does.
func (a *Agent) Reload() { _ = a.reconfigure(func(*config.Flags) {}) }

// SetEditorSettings replaces the settings that the editor sent.
func (a *Agent) SetEditorSettings(settings json.RawMessage) {
	a.configuring.Lock()
	a.editor = settings
	a.configuring.Unlock()
	a.Reload()
}

// SetMode changes the permission mode, from the next call on.
func (a *Agent) SetMode(mode string) error {
	return a.reconfigure(func(f *config.Flags) { f.Mode, f.Yolo = mode, false })
}

// SetModel changes the model, from the next request on.
func (a *Agent) SetModel(model string) error {
	return a.reconfigure(func(f *config.Flags) { f.Model = model })
}

// setResumedModel sets the model for as long as no setting names one.
func (a *Agent) setResumedModel(model string) {
	_ = a.reconfigure(func(*config.Flags) { a.resumedModel = model })
}

// SetTools changes the tools, from the next request on.
func (a *Agent) SetTools(names []string) error {
	return a.reconfigure(func(f *config.Flags) { setToolFlags(f, names) })
}

func setToolFlags(f *config.Flags, names []string) {
	f.Tools, f.NoTools = nil, len(names) == 0
	if len(names) > 0 {
		f.Tools = new(strings.Join(names, ","))
	}
}

// Settings returns the settings in force, with their origins and problems.
func (a *Agent) Settings() config.Loaded { return a.setup.Load().Loaded }

// CheckSettings returns the problems that keep the agent from working.
func (a *Agent) CheckSettings() error { return a.setup.Load().check() }

// reconfigure loads the settings with changed flags, unless the change is bad.
func (a *Agent) reconfigure(change func(*config.Flags)) error {
	a.configuring.Lock()
	defer a.configuring.Unlock()
	flags := a.flags
	change(&flags)
	next := a.load(flags)
	for _, p := range next.Problems {
		if flags != a.flags && p.Fatal && !slices.Contains(a.setup.Load().Problems, p) {
			if strings.HasPrefix(p.Source, "--") { // the user typed no flag
				return errors.New(p.Message)
			}
			return errors.New(p.String())
		}
	}
	a.flags = flags
	a.setup.Store(next)
	return nil
}
