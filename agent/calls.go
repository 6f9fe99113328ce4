package agent

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools"
)

const (
	maxCalls         = 256 // in one reply; more is a model that has lost its way
	maxParallelCalls = 8   // read-only calls of one reply that run together
)

// results are the outcome of one reply's calls.
type results struct {
	messages []*llm.Message
	edited   bool // an edit landed, and none failed
	denied   bool
}

// callAll gives each call exactly one result, in order, whatever happens.
// Neighbours that only read run together.
func (c *conversation) callAll(ctx context.Context, requests []llm.Call) results {
	calls := make([]*call, len(requests))
	for i, request := range requests {
		calls[i] = c.newCall(request)
	}
	var all results
	failed := false
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[0].onlyLooks() && calls[n].onlyLooks() {
			n++
		}
		batch, rest := calls[:n], calls[n:]
		var running errgroup.Group
		running.SetLimit(maxParallelCalls)
		for _, k := range batch {
			k.afterDenial = all.denied
			k.lastEdit = !slices.ContainsFunc(rest, (*call).isEdit)
			if n == 1 {
				k.run(ctx)
				break
			}
			running.Go(func() error { k.run(ctx); return nil })
		}
		_ = running.Wait()
		for _, k := range batch {
			c.add(k.result)
			all.messages = append(all.messages, k.result)
			if k.denied {
				all.denied, c.denials = true, append(c.denials, k.title)
			}
			all.edited = all.edited || len(k.landed) > 0
			failed = failed || k.result.Failed
		}
		calls = rest
	}
	all.edited = all.edited && !failed
	return all
}

// callOne makes a call that no model asked for. It does not enter the history.
func (c *conversation) callOne(ctx context.Context, name, arguments string) *llm.Message {
	k := c.newCall(llm.Call{ID: "own_" + rand.Text()[:8], Name: name, Arguments: arguments})
	k.lastEdit = true
	k.run(ctx)
	return k.result
}

func (k *call) onlyLooks() bool {
	return k.tool != nil && (k.tool.Effect == tools.Reads || k.tool.Effect == tools.Browses)
}

func (k *call) isEdit() bool { return k.tool != nil && k.tool.Effect == tools.Edits }

// CallTool makes one call of any tool through the pipeline, and returns what a model would be told.
func (s *Session) CallTool(ctx context.Context, name, arguments string) (text string, failed bool) {
	outcome := s.do(ctx, func(t *Turn) (string, error) {
		if err := t.begin(); err != nil {
			return "", err
		}
		if tools.IsMCP(name) {
			t.agent.startServers(t.ctx, t.session.ID)
		}
		t.single = true
		c := t.mainConversation()
		setup := t.agent.setup.Load()
		names := ToolNames()
		if setup.CoreTools != nil {
			names = setup.offered
		}
		c.tools = setup.toolset(names, c.mode(), t.agent.servers.tools())
		result := c.callOne(t.ctx, name, arguments)
		failed = result.Failed
		return result.Text, t.ctx.Err()
	})
	if outcome.Stop != Done {
		return strings.TrimSpace(outcome.Text + "\n" + outcome.Error), true
	}
	return outcome.Text, failed
}
