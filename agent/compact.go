package agent

import (
	"context"
	"strings"
	"sync"

	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
)

// compact shortens the history to fit a window, or summarises everything, and tells the
// user. It reports whether anything changed.
func (w *worker) compact(ctx context.Context, model *connect.Model, window int, everything bool) (bool, error) {
	s, before := w.turn.session, w.history.Tokens()
	if overhead := w.history.Overhead(); overhead > model.Window/2 {
		s.user.WarnOnce("The instructions and tools alone take about %d of the model's %d tokens. "+
			"Use the profile minimal, fewer MCP servers or a larger contextWindow.", overhead, model.Window)
	}
	if w.subagent == nil {
		if err := w.runCompactHooks(ctx, everything); err != nil && everything {
			return false, err
		} else if err != nil {
			s.user.WarnOnce("The conversation goes on as it is, since %v", err)
			return false, nil
		}
	}
	announce := sync.OnceFunc(func() { w.user.Inform("Summarising the conversation to make room.") })
	compaction := history.Compaction{ModelWindow: model.Window, Window: window, Everything: everything}
	compaction.Ask = func(request llm.Request) (string, error) {
		announce()
		return w.askForSummary(ctx, model, request)
	}
	if w.subagent == nil {
		compaction.Todos = w.builtin.Todos.String()
	}
	changed, err := w.history.Compact(compaction)
	if changed {
		if w.subagent == nil {
			if note := w.runStartHooks(ctx, "compact"); note != "" {
				w.history.AppendText(note)
			}
			s.meter.setContext(w.history.Tokens(), model.Window)
		}
		w.user.Inform("Compacted the conversation from about %d tokens to %d.", before, w.history.Tokens())
	}
	return changed, err
}

func (w *worker) askForSummary(ctx context.Context, model *connect.Model, request llm.Request) (string, error) {
	if err := w.turn.checkCost(); err != nil {
		return "", err
	}
	reply, err := w.send(ctx, model, request, func(llm.Delta) {})
	if err != nil {
		return "", err
	}
	w.turn.charge(model, reply.Usage)
	summary := strings.TrimSpace(reply.Message.Text)
	if summary == "" {
		w.turn.session.user.WarnOnce("The model wrote no summary, so only the start and the end of the earlier conversation are kept, with your requests.")
	}
	return summary, nil
}
