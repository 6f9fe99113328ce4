package agent

import (
	"context"
	"errors"
	"fmt"

	"patchpal-lsp/agent/llm"
)

// maxQuickSteps lets an inline edit that missed try again.
const maxQuickSteps = 3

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
