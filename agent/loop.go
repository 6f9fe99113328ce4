package agent

import (
	"context"
	"errors"
	"fmt"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// maxQuickSteps lets an inline edit that missed try again.
const maxQuickSteps = 3

// A conversation is one model at work during a turn: the user's own, or a subagent.
type conversation struct {
	turn     *Turn
	history  *history
	subagent *definition // nil for the user's own
	// callPrefix keeps the ids of a subagent's calls apart from all others, in events.
	callPrefix string
	// accepts narrows the tools; nil takes all.
	accepts func(*tools.Tool) bool
	tools   toolset
	quick   bool
	from    int          // the first message that requests carry
	pointed []*need.Need // reads that the user agreed to by pointing at a file
	denials []string     // the titles of the calls that the user denied
	guard   guard
	edits   editWatch
}

func (t *Turn) mainConversation() *conversation {
	return &conversation{turn: t, history: &t.session.history}
}

// loop asks the model and runs its calls until it has nothing more to do.
func (c *conversation) loop(ctx context.Context) (answer string, err error) {
	steps := c.turn.agent.setup.Load().MaxSteps
	if c.quick {
		steps = min(steps, maxQuickSteps)
	}
	for range steps {
		c.addNews(ctx, false)
		reply, err := c.request(ctx)
		if err != nil {
			return answer, err
		}
		answer = reply.Message.Text
		c.guard.replies++
		if len(reply.Message.Calls) == 0 {
			if more, err := c.goOn(ctx, reply); err != nil || !more {
				return answer, err
			}
			continue
		}
		results := c.callAll(ctx, reply.Message.Calls)
		if c.quick && (results.edited || results.denied) && ctx.Err() == nil {
			return answer, nil
		}
		if err := errors.Join(ctx.Err(), c.guard.checkRepeats(reply.Message.Calls, results.messages)); err != nil {
			return answer, err
		}
	}
	return answer, limit(fmt.Sprintf("stopped at the step limit of %d model requests (maxSteps); send another prompt to go on", steps))
}

// goOn decides, after a reply without calls, whether the model is asked again.
func (c *conversation) goOn(ctx context.Context, reply llm.Reply) (bool, error) {
	nudge, err := c.nudge(reply)
	if err != nil {
		return false, err
	}
	if nudge != "" {
		c.add(&llm.Message{Role: llm.User, Text: nudge})
		return true, nil
	}
	if c.subagent == nil {
		if err := c.turn.awaitTasks(); err != nil {
			return false, err
		}
		if reports := c.turn.tasks.takeReports(); reports != "" {
			c.add(&llm.Message{Role: llm.User, Text: reports})
			return true, nil
		}
	}
	return c.addNews(ctx, true), ctx.Err()
}

func (c *conversation) add(m *llm.Message) {
	c.history.append(m)
	c.record(store.Record{Message: m})
}

// record stores what belongs to the user's own conversation.
func (c *conversation) record(r store.Record) {
	if c.subagent == nil {
		c.turn.session.record(r)
	}
}

func (c *conversation) emit(e Event) {
	if e.Agent = c.speaker(); e.ID != "" {
		e.ID = c.callPrefix + e.ID
	}
	c.turn.session.emit(e)
}

func (c *conversation) speaker() string {
	if c.subagent == nil {
		return ""
	}
	return c.subagent.Name
}

// mode is the permission mode in force now.
func (c *conversation) mode() string {
	switch {
	case c.subagent != nil && c.subagent.ReadOnly:
		return policy.ModePlan
	case c.turn.mode != "":
		return c.turn.mode
	}
	return c.turn.agent.setup.Load().Mode
}
