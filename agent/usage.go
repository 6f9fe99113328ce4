package agent

import (
	"fmt"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
)

// Usage is what a turn or a conversation has cost, in tokens and dollars.
type Usage struct {
	Requests int      `json:"requests"`
	Input    int      `json:"input"`
	Cached   int      `json:"cached"`
	Output   int      `json:"output"`
	Cost     *float64 `json:"cost"` // nil when a price is unknown
	Context  int      `json:"context"`
	Window   int      `json:"window"`
}

func (u Usage) String() string {
	cost := "cost unknown"
	if u.Cost != nil {
		cost = fmt.Sprintf("$%.4f", *u.Cost)
	}
	return fmt.Sprintf("%s, %d tokens in (%d cached), %d out, %d%% of the context window, %s",
		textedit.Plural(u.Requests, "request"), u.Input, u.Cached, u.Output, 100*u.Context/max(u.Window, 1), cost)
}

// Status is what a status line shows.
type Status struct {
	Session string `json:"session"`
	Busy    bool   `json:"busy"`
	Model   string `json:"model"`
	Mode    string `json:"mode"`
	Usage   Usage  `json:"usage"`
}

// Status returns the state of the conversation.
func (s *Session) Status() Status {
	status := Status{Session: s.ID, Model: s.agent.modelName(), Mode: s.agent.setup.Load().Mode}
	s.mu.Lock()
	defer s.mu.Unlock()
	status.Busy, status.Usage = len(s.turns) > 0, s.usage(s.spent)
	return status
}

// EmitStatus tells the host the state of the conversation.
func (s *Session) EmitStatus() { s.emit(Event{Type: StatusEvent, Status: new(s.Status())}) }

// usage needs s.mu.
func (s *Session) usage(spent store.Spent) Usage {
	u := Usage{Requests: spent.Requests, Input: spent.Input, Cached: spent.Cached, Output: spent.Output, Context: s.spent.Context, Window: s.window}
	if !spent.Unpriced {
		u.Cost = new(spent.Dollars)
	}
	return u
}

// Usage returns what the turn has cost so far, its subagents included.
func (t *Turn) Usage() Usage {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	return t.session.usage(t.spent)
}

// charge counts one request, and returns its record for the log.
func (t *Turn) charge(model *connect.Model, used llm.Usage) store.Record {
	s := t.session
	dollars, priced := model.Cost(used)
	if used.Input == 0 { // the service has not counted, so only a free model's cost is known
		each, _ := model.Cost(llm.Usage{Input: 1, Output: 1})
		priced = priced && each == 0
	}
	cost := store.Spent{Requests: 1, Input: used.Input, Cached: used.Cached, Output: used.Output, Dollars: dollars, Unpriced: !priced}
	s.mu.Lock()
	defer s.mu.Unlock()
	cost.Context = s.spent.Context
	t.spent.Add(cost)
	s.spent.Add(cost)
	return store.Record{Cost: &cost}
}

// noteContext records how full the window is.
func (s *Session) noteContext(tokens, window int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spent.Context, s.window = tokens, window
}

// checkCost ends a turn that has spent its allowance.
func (t *Turn) checkCost() error {
	allowed := t.agent.setup.Load().MaxCost
	if allowed == 0 {
		return nil
	}
	switch cost := t.Usage().Cost; {
	case cost == nil:
		t.session.warnOnce("maxCost cannot be kept, since the cost is unknown: the model has no price under prices in the settings, or its service counts no tokens.")
	case *cost >= allowed:
		return limit(fmt.Sprintf("stopped at $%.4f, since maxCost is $%g a turn; send another prompt to go on", *cost, allowed))
	}
	return nil
}
