package agent

import (
	"cmp"
	"context"
	"sync"

	"patchpal-lsp/agent/llm/connect"
)

// models keeps the connection to the model in force. A local one is a child process.
type models struct {
	opening slowLock // held while a model starts

	mu      sync.Mutex
	model   *connect.Model
	options string // what model was opened with
	retired []*connect.Model
}

func (a *Agent) modelOptions(s *setup) connect.Options {
	prices := map[string]connect.Price{}
	for name, price := range s.Prices {
		prices[name] = connect.Price(price)
	}
	return connect.Options{
		Model: s.model, BaseURL: s.BaseURL, OpenAIBaseURL: s.OpenAIBaseURL, API: s.API, Key: s.Key,
		KeyCommand: s.APIKeyCommand, ReasoningEffort: s.ReasoningEffort, ContextWindow: s.ContextWindow,
		Prices: prices, CacheDir: a.dirs.Cache,
	}
}

// model returns the model that the settings name, opening it if they have changed.
func (a *Agent) model(ctx context.Context, session string) (model *connect.Model, err error) {
	if model = a.models.opened(a.setup.Load().modelKey); model == nil {
		a.models.opening.hold(ctx, func() { model, err = a.connect(ctx, session) })
	}
	if model == nil {
		err = cmp.Or(err, ctx.Err())
	}
	return model, err
}

// connect needs models.opening.
func (a *Agent) connect(ctx context.Context, session string) (*connect.Model, error) {
	m, s := &a.models, a.setup.Load()
	if model := m.opened(s.modelKey); model != nil {
		return model, nil
	}
	options := a.modelOptions(s)
	options.Getenv = a.getenv
	options.Notice = func(text string) { a.host.Emit(Event{Type: NoticeEvent, Session: session, Text: text}) }
	options.Confirm = func(ctx context.Context, question string) bool {
		d := Dialog{Session: session, Kind: PermissionDialog, Message: question, Choices: []string{Allow, Deny}}
		return a.ask(ctx, d).Choice == Allow
	}
	model, err := connect.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.model != nil {
		m.retired = append(m.retired, m.model) // another conversation may be in the middle of a request
	}
	m.model, m.options = model, s.modelKey
	return model, nil
}

// modelName returns the model in force, or "" if none is named or found yet.
func (a *Agent) modelName() string {
	s := a.setup.Load()
	if model := a.models.opened(s.modelKey); model != nil {
		return model.Name
	}
	return s.model
}

// ModelChoices returns models that would work with the keys and servers at hand.
func (a *Agent) ModelChoices(ctx context.Context) []string {
	options := a.modelOptions(a.setup.Load())
	options.Getenv = a.getenv
	return connect.Suggestions(ctx, options)
}

func (m *models) opened(options string) *connect.Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.options != options {
		return nil
	}
	return m.model
}

// takeRetired hands over the models that have been replaced, to be closed.
func (m *models) takeRetired() []*connect.Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	retired := m.retired
	m.retired = nil
	return retired
}

func (m *models) close() {
	for _, model := range append(m.takeRetired(), m.model) {
		if model != nil {
			model.Close()
		}
	}
}
