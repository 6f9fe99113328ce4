package agent

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/ui"
)

// A modelPool keeps one connection for each model in use, so that sessions with the same
// model share it. A local model is a child process. The zero value is ready.
type modelPool struct {
	mu      sync.Mutex
	entries []*pooledModel
	users   map[string][]*pooledModel // by session: the models that it has used in this turn, the latest last
}

type pooledModel struct {
	options connect.Options // without its functions, so that it can be compared
	opening chan struct{}   // full while a session opens the model
	model   *connect.Model  // nil until it is open; guarded by the pool's lock
}

// find needs p.mu.
func (p *modelPool) find(options connect.Options) *pooledModel {
	options.Getenv = nil
	if i := slices.IndexFunc(p.entries, func(e *pooledModel) bool { return reflect.DeepEqual(e.options, options) }); i >= 0 {
		return p.entries[i]
	}
	return nil
}

// get returns the model that the options name, and opens it if no session has. The
// user may be asked before a download.
func (p *modelPool) get(ctx context.Context, session string, options connect.Options, user *ui.Channel) (*connect.Model, error) {
	entry := p.use(session, options)
	select {
	case entry.opening <- struct{}{}:
		defer func() { <-entry.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if model := p.opened(options); model != nil {
		return model, nil
	}
	options.Notice = func(text string) { user.Inform("%s", text) }
	options.Confirm = func(ctx context.Context, question string) bool {
		return user.Ask(ctx, Dialog{Kind: ui.PermissionDialog, Message: question, Choices: []string{ui.Allow, ui.Deny}}).Choice == ui.Allow
	}
	model, err := connect.Open(ctx, options)
	p.mu.Lock()
	defer p.mu.Unlock()
	entry.model = model
	return model, err
}

// use returns the entry for some options, and keeps it from being closed while the session may need it.
func (p *modelPool) use(session string, options connect.Options) *pooledModel {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry := p.find(options)
	if entry == nil {
		options.Getenv = nil
		entry = &pooledModel{options: options, opening: make(chan struct{}, 1)}
		p.entries = append(p.entries, entry)
	}
	if p.users == nil {
		p.users = map[string][]*pooledModel{}
	}
	p.users[session] = append(slices.DeleteFunc(p.users[session], func(e *pooledModel) bool { return e == entry }), entry)
	return entry
}

func (p *modelPool) opened(options connect.Options) *connect.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	if entry := p.find(options); entry != nil {
		return entry.model
	}
	return nil
}

// name returns the model that the options lead to, or "" if they name none and none has been found yet.
func (p *modelPool) name(options connect.Options) string {
	if model := p.opened(options); model != nil {
		return model.Name
	}
	return options.Name()
}

// keepLatest is called at the end of a turn, when no request can still be using the session's earlier models.
func (p *modelPool) keepLatest(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if used := p.users[session]; len(used) > 1 {
		p.users[session] = used[len(used)-1:]
	}
}

// release notes that a session needs no model for now.
func (p *modelPool) release(session string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.users, session)
}

// closeUnused closes the models that no session uses. It leaves them open while none is
// in use, since the next session will probably want one, and a local model is slow to start.
func (p *modelPool) closeUnused() {
	p.closeIf(func(e *pooledModel) bool {
		for _, used := range p.users {
			if slices.Contains(used, e) {
				return false
			}
		}
		return len(p.users) > 0
	})
}

func (p *modelPool) close() { p.closeIf(func(*pooledModel) bool { return true }) }

func (p *modelPool) closeIf(unused func(*pooledModel) bool) {
	var models []*connect.Model
	p.mu.Lock()
	p.entries = slices.DeleteFunc(p.entries, func(e *pooledModel) bool {
		remove := unused(e)
		if remove && e.model != nil {
			models = append(models, e.model)
		}
		return remove
	})
	p.mu.Unlock()
	for _, model := range models {
		model.Close()
	}
}

// ModelChoices returns models that would work with the keys and servers at hand.
func (s *Session) ModelChoices(ctx context.Context) []string {
	return connect.Suggestions(ctx, s.Choices.Settings().ModelOptions)
}
