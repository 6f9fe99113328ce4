package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
)

// maxCalls bounds the calls of one reply. A model that makes more is stuck in a loop.
const maxCalls = 256

// request sends the history, compacted if need be, and appends the reply.
func (w *worker) request(ctx context.Context) (llm.Reply, error) {
	if err := errors.Join(ctx.Err(), w.turn.checkCost(), w.settings().Check()); err != nil {
		return llm.Reply{}, err
	}
	model, err := w.turn.model(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	if w.chooseTools(); w.quick && (len(w.tools) == 0 || w.mode() == policy.ModePlan) {
		return llm.Reply{}, errors.New("a quick edit needs edit_file, which this mode or tool list leaves out")
	}
	if w.settings().BlockImages {
		w.history.BlockImages()
	}
	request := emptyRequest(w)
	var reply llm.Reply
	if w.quick {
		reply, err = w.stream(ctx, model, request)
	} else {
		reply, err = w.streamWithinWindow(ctx, model, request)
	}
	if leaveOutRefusedTool(w, request, err) {
		return w.request(ctx)
	}
	if err != nil {
		return reply, err
	}
	mendCalls(reply.Message, w.turn.session.agent.Project.Files.Root())
	if n := len(reply.Message.Calls); n > maxCalls {
		reply.Message.Calls, reply.Message.Opaque = nil, nil
		err = limitError(fmt.Sprintf("the model made %d calls in one reply, over the limit of %d, so none was run; ask for the work in smaller steps", n, maxCalls))
	}
	if m := reply.Message; len(m.Calls) > 0 || strings.TrimSpace(m.Text) != "" {
		w.history.Append(m)
	}
	if w.talksToUser() {
		w.history.Measured(reply.Usage)
		w.turn.session.meter.setContext(w.history.Tokens(), model.Window)
	}
	w.turn.charge(model, reply.Usage)
	w.turn.session.EmitStatus()
	return reply, err
}

// streamWithinWindow compacts the history when it is nearly full, and once more if the service says that it is too long.
func (w *worker) streamWithinWindow(ctx context.Context, model *connect.Model, request llm.Request) (llm.Reply, error) {
	w.history.SetOverhead(request)
	if w.settings().DropOldOutput {
		w.history.DropOldSteps()
	}
	if w.history.Full(model.Window) {
		if _, err := w.compact(ctx, model, model.Window, false); err != nil {
			return llm.Reply{}, err
		}
	}
	reply, err := w.stream(ctx, model, request)
	if !errors.Is(err, llm.ErrOverflow) {
		return reply, err
	}
	switch shortened, failure := w.compact(ctx, model, min(model.Window, w.history.Tokens()), false); {
	case failure != nil:
		return reply, failure
	case !shortened:
		return reply, err
	}
	return w.stream(ctx, model, request)
}

// stream sends the history, and shows the reply as it comes.
func (w *worker) stream(ctx context.Context, model *connect.Model, request llm.Request) (llm.Reply, error) {
	w.addEnvironmentNews()
	request.Messages = w.history.ForRequest()[w.firstMessage:]
	var partial strings.Builder
	reply, err := w.send(ctx, model, request, func(d llm.Delta) {
		if d.Restart {
			partial.Reset()
		}
		partial.WriteString(d.Text)
		if w.subagent == nil { // a subagent's answer comes as the result of its task
			showDelta(w.user, d)
		}
	})
	if w.subagent == nil {
		w.turn.session.transcript.EndReply()
	}
	if reply.OpaqueRefused {
		w.history.DropOpaque()
	}
	// What the user has read of a cancelled reply stays in the history, so that they can refer to it.
	if err != nil && ctx.Err() != nil && strings.TrimSpace(partial.String()) != "" {
		w.history.Append(&llm.Message{Role: llm.Assistant, Text: partial.String()})
	}
	return reply, err
}

func showDelta(user *ui.Channel, d llm.Delta) {
	if d.Restart {
		user.Emit(Event{Type: ui.RestartEvent})
	}
	if d.Reasoning != "" {
		user.Emit(Event{Type: ui.ReasoningEvent, Text: d.Reasoning})
	}
	if d.Text != "" {
		user.Emit(Event{Type: ui.TextEvent, Text: d.Text})
	}
}

// send makes one request. A service bills a reply that is cancelled or breaks off, but
// reports no usage for it, so such a reply is charged here, by estimate.
func (w *worker) send(ctx context.Context, model *connect.Model, request llm.Request, show func(llm.Delta)) (llm.Reply, error) {
	streamed, underWay := 0, ctx.Err() == nil
	noticeID := "request-" + rand.Text()[:8] // each retry's notice replaces the last
	chargeUnfinished := func() {
		used := llm.Usage{Input: history.Estimate(request), Output: (streamed + history.BytesPerToken - 1) / history.BytesPerToken}
		if request.Session != "" { // a request for a summary shares nothing with the cached ones
			used.Cached = min(w.history.Cached(), used.Input)
		}
		w.turn.charge(model, used)
		streamed = 0
	}
	reply, err := model.Stream(ctx, request, func(d llm.Delta) {
		if d.Restart && d.SameRequest {
			streamed = 0
		} else if d.Restart {
			chargeUnfinished()
		}
		streamed += len(d.Text) + len(d.Reasoning)
		underWay = !d.Restart && d.Notice == "" // otherwise the request waits to be sent again
		show(d)
		if d.Notice != "" {
			w.user.Emit(Event{Type: ui.NoticeEvent, ID: noticeID, Text: d.Notice, Failed: true})
		}
	})
	if err != nil && (streamed > 0 || underWay && ctx.Err() != nil) {
		chargeUnfinished()
	}
	return reply, err
}
