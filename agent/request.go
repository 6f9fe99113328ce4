package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/store"
)

// request sends the history, shortened if need be, and appends the reply.
func (c *conversation) request(ctx context.Context) (llm.Reply, error) {
	if err := errors.Join(ctx.Err(), c.turn.checkCost(), c.turn.agent.CheckSettings()); err != nil {
		return llm.Reply{}, err
	}
	model, err := c.turn.agent.model(ctx, c.turn.session.ID)
	if err != nil {
		return llm.Reply{}, err
	}
	c.chooseTools()
	if c.quick && len(c.tools) == 0 {
		return llm.Reply{}, errors.New("a quick edit needs edit_file, which this mode or tool list leaves out")
	}
	if c.turn.agent.setup.Load().BlockImages {
		c.history.blockImages()
	}
	request := c.frame()
	if !c.quick && c.history.full(model.Window) {
		if _, err := c.compact(ctx, model, model.Window, false); err != nil {
			return llm.Reply{}, err
		}
	}
	reply, err := c.stream(ctx, model, request)
	if errors.Is(err, llm.ErrOverflow) && !c.quick {
		// The window is smaller than we were told.
		if shortened, failure := c.compact(ctx, model, min(model.Window, c.history.size()), false); failure != nil {
			err = failure
		} else if shortened {
			reply, err = c.stream(ctx, model, request)
		}
	}
	if err != nil {
		return reply, err
	}

	if n := len(reply.Message.Calls); n > maxCalls {
		reply.Message.Calls, reply.Message.Opaque = nil, nil
		err = limit(fmt.Sprintf("the model made %d calls in one reply, over the limit of %d, so none was run; ask for the work in smaller steps", n, maxCalls))
	}
	var records []store.Record
	if m := reply.Message; len(m.Calls) > 0 || strings.TrimSpace(m.Text) != "" {
		c.history.renameTakenCalls(m)
		c.history.append(m)
		records = append(records, store.Record{Message: m})
	}
	s := c.turn.session
	if c.subagent != nil {
		records = nil
	} else if !c.quick {
		c.history.measured(reply.Usage)
		s.noteContext(c.history.size(), model.Window)
	}
	s.record(append(records, c.turn.charge(model, reply.Usage))...)
	s.EmitStatus()
	return reply, err
}

// frame returns a request without its messages, and has the history count it in.
func (c *conversation) frame() llm.Request {
	request := llm.Request{Session: c.turn.session.ID, System: c.systemPrompt(), Tools: c.toolSpecs()}
	if !c.quick {
		c.history.countFrame(request)
	}
	return request
}

func (c *conversation) stream(ctx context.Context, model *connect.Model, request llm.Request) (llm.Reply, error) {
	if digests := c.history.seen.Advance(); len(digests) > 0 {
		c.record(store.Record{Seen: digests})
	}
	request.Messages = c.history.snapshot()[c.from:]
	var partial strings.Builder
	reply, err := c.send(ctx, model, request, func(d llm.Delta) {
		if d.Restart {
			partial.Reset()
		}
		partial.WriteString(d.Text)
		c.show(d)
	})
	// What the user has read stays in the history, so that they can refer to it.
	if err != nil && ctx.Err() != nil && strings.TrimSpace(partial.String()) != "" {
		c.add(&llm.Message{Role: llm.Assistant, Text: partial.String()})
	}
	return reply, err
}

// send makes one request. A service bills a reply that is cancelled or breaks
// off, but reports no usage for it, so that is charged here, by estimate.
func (c *conversation) send(ctx context.Context, model *connect.Model, request llm.Request, show func(llm.Delta)) (llm.Reply, error) {
	streamed, underWay := 0, ctx.Err() == nil
	chargeUnfinished := func() {
		used := llm.Usage{Input: estimateFrame(request) + estimate(request.Messages...), Output: (streamed + bytesPerToken - 1) / bytesPerToken}
		if request.Session != "" { // a summary shares nothing with the cached requests
			used.Cached = min(c.history.cached, used.Input)
		}
		c.turn.session.record(c.turn.charge(model, used))
		streamed = 0
	}
	reply, err := model.Stream(ctx, request, func(d llm.Delta) {
		if d.Restart {
			chargeUnfinished()
		}
		streamed += len(d.Text) + len(d.Reasoning)
		underWay = !d.Restart && d.Notice == "" // else it waits to be sent again
		show(d)
	})
	if err != nil && (streamed > 0 || underWay && ctx.Err() != nil) {
		chargeUnfinished()
	}
	return reply, err
}

func (c *conversation) show(d llm.Delta) {
	if d.Restart && c.subagent == nil {
		c.emit(Event{Type: RestartEvent})
	}
	if d.Notice != "" {
		c.emit(Event{Type: NoticeEvent, Text: d.Notice, Failed: true})
	}
	if c.subagent != nil {
		return // its answer comes as the result of its task
	}
	if d.Reasoning != "" {
		c.emit(Event{Type: ReasoningEvent, Text: d.Reasoning})
	}
	if d.Text != "" {
		c.emit(Event{Type: TextEvent, Text: d.Text})
	}
}
