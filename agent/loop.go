package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/tools"
)

// maxQuickSteps lets an inline edit whose old text did not match try again.
const maxQuickSteps = 3

// loop asks the model and runs its calls until it has nothing more to do.
func (w *worker) loop(ctx context.Context) (answer string, err error) {
	steps := w.settings().MaxSteps
	if w.quick {
		steps = min(steps, maxQuickSteps)
	}
	for range steps {
		w.addNotes()
		w.addSteering(ctx, false)
		reply, err := w.request(ctx)
		if err != nil {
			return answer, err
		}
		answer = reply.Message.Text
		w.guard.replies++
		var again bool
		if len(reply.Message.Calls) > 0 {
			again, err = w.runCalls(ctx, reply.Message.Calls)
		} else {
			again, err = w.afterAnswer(ctx, reply)
		}
		if err != nil || !again {
			return answer, err
		}
	}
	return answer, limitError(fmt.Sprintf("stopped at the step limit of %d model requests (maxSteps); send another prompt to go on", steps))
}

// runCalls adds the result of each call to the history, and reports whether the model is asked again.
func (w *worker) runCalls(ctx context.Context, calls []llm.Call) (again bool, err error) {
	requests := make([]pipeline.Request, len(calls))
	for i, call := range calls {
		requests[i] = w.resolve(w.tools, call)
	}
	var results []*llm.Message
	var edited, failed, denied bool
	w.pipeline.RunAll(ctx, requests, func(o pipeline.Outcome) {
		if request := requests[len(results)]; request.Tool != nil && request.Tool.Effect == tools.Reads && !w.quick {
			o.Result = w.history.WithoutRepeat(request.Call, o.Result)
		}
		w.history.Append(o.Result)
		results = append(results, o.Result)
		edited, failed, denied = edited || o.Edited, failed || o.Result.Failed, denied || o.Denied
		if o.Denied {
			w.denials = append(w.denials, o.Title)
		}
	})
	if reason := w.pipeline.Halted(); reason != "" {
		return false, limitError(reason)
	}
	if w.quick && (edited && !failed || denied) {
		return false, ctx.Err()
	}
	return true, errors.Join(ctx.Err(), w.guard.checkRepeats(calls, results))
}

// afterAnswer reports whether a model that made no call is asked again: because it has
// stopped too early, a background subagent has reported, or the user has said more.
func (w *worker) afterAnswer(ctx context.Context, reply llm.Reply) (again bool, err error) {
	todosOpen := w.tools.Find("todo_pause") != nil && !w.builtin.Paused && w.builtin.Todos.InProgress()
	text, err := w.guard.nudge(reply, w.tools, todosOpen)
	if err != nil {
		return false, err
	}
	if text == "" && w.subagent == nil {
		if w.turn.background.Await(w.turn.steering.arrived); ctx.Err() != nil {
			return false, ctx.Err()
		}
		text = w.turn.background.TakeReports()
	}
	if text == "" && w.talksToUser() {
		if w.addSteering(ctx, false) {
			return true, ctx.Err()
		}
		text = w.runStopHooks(ctx, reply.Message.Text)
	}
	if text != "" {
		w.history.AppendText(text)
		if w.subagent == nil && reply.Message.Text != "" {
			showDelta(w.user, llm.Delta{Text: "\n\n"}) // or the next answer would be glued to this one
			w.turn.session.transcript.EndReply()
		}
		return true, nil
	}
	return w.addSteering(ctx, true), ctx.Err()
}

// talksToUser is false for a subagent and for an inline edit, which hear of nothing but their own job.
func (w *worker) talksToUser() bool { return w.subagent == nil && !w.quick }

// addNotes tells the model what the user has done meanwhile, such as an undo.
func (w *worker) addNotes() {
	if !w.talksToUser() {
		return
	}
	// Before its first message a model has seen no file, so a note would only puzzle it.
	if notes := w.turn.session.takeNotes(); len(notes) > 0 && len(w.history.Messages()) > 0 {
		w.history.AppendText(strings.Join(notes, "\n"))
	}
}

// addSteering adds the prompts that the user has sent meanwhile, and reports whether there were any.
func (w *worker) addSteering(ctx context.Context, lastChance bool) bool {
	if !w.talksToUser() {
		return false
	}
	added := false
	for _, p := range w.turn.steering.take(lastChance) {
		w.turn.session.updatePending(false)
		w.turn.session.showPrompt(p)
		if err := w.composeAndAdd(ctx, p); err != nil {
			w.user.Warn("%v", err)
			continue
		}
		added = true
	}
	return added
}

func (w *worker) composeAndAdd(ctx context.Context, p Prompt) error {
	note, err := w.runPromptHooks(ctx, p)
	if err != nil {
		return err
	}
	message, err := compose(ctx, w, p)
	if err == nil {
		if note != "" {
			message.Text += "\n\n" + note
		}
		w.addPrompt(message)
	}
	return err
}
