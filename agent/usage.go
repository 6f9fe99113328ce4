package agent

import (
	"fmt"
	"sync"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
)

// A meter adds up what a session or a turn has cost. The zero value is ready, and safe for concurrent use.
type meter struct {
	mu    sync.Mutex
	spent store.Spent
}

func (m *meter) restore(spent store.Spent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent = spent
}

func (m *meter) add(cost store.Spent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent.Add(cost)
}

func (m *meter) setWindow(window int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent.Window = window
}

// setContext records how full the context window is.
func (m *meter) setContext(tokens, window int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent.Context, m.spent.Window = tokens, window
}

func (m *meter) usage() ui.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	u := ui.Usage{Requests: m.spent.Requests, Input: m.spent.Input, Cached: m.spent.Cached, Output: m.spent.Output, Context: m.spent.Context, Window: m.spent.Window}
	if !m.spent.Unpriced {
		u.Cost = new(m.spent.Dollars)
	}
	return u
}

// usage returns what the turn has cost so far, its subagents included, and how full the session's window is.
func (t *Turn) usage() ui.Usage {
	u, session := t.meter.usage(), t.session.meter.usage()
	u.Context, u.Window = session.Context, session.Window
	return u
}

// charge counts one request for the turn and for its session, and stores it.
func (t *Turn) charge(model *connect.Model, used llm.Usage) {
	dollars, priced := model.Cost(used)
	if used.Input == 0 { // the service has not counted, so only a free model's cost is known
		each, _ := model.Cost(llm.Usage{Input: 1, Output: 1})
		priced = priced && each == 0
	}
	cost := store.Spent{Requests: 1, Input: used.Input, Cached: used.Cached, Output: used.Output, Dollars: dollars, Unpriced: !priced}
	t.meter.add(cost)
	t.session.meter.add(cost)
	now := t.session.meter.usage()
	cost.Context, cost.Window = now.Context, now.Window
	t.state.record(store.Record{Cost: &cost})
}

// checkCost ends a turn that has spent what maxCost allows.
func (t *Turn) checkCost() error {
	allowed := t.session.Choices.Settings().MaxCost
	switch cost := t.meter.usage().Cost; {
	case allowed == 0:
	case cost == nil:
		t.session.user.WarnOnce("maxCost cannot be kept, since the cost is unknown: the model has no price under prices in the settings, or its service counts no tokens.")
	case *cost >= allowed:
		return limitError(fmt.Sprintf("stopped at $%.4f, since maxCost is $%g a turn; send another prompt to go on", *cost, allowed))
	}
	return nil
}
