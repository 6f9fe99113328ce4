package agent

import (
	"context"
	"errors"
	"strings"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/hooks"
	"patchpal-lsp/agent/policy"
)

// maxStopBlocks is how often in one turn Stop hooks may send the model back to work.
const maxStopBlocks = 8

// claudeModes has the name that hooks know for each mode.
var claudeModes = map[string]string{
	policy.ModeAsk: "default", policy.ModeAutoEdit: "acceptEdits", policy.ModePlan: "plan", policy.ModeYolo: "bypassPermissions",
}

func newHookRunner(w *worker) *hooks.Runner {
	s := w.turn.session
	return &hooks.Runner{
		User: s.user, Tell: s.Tell,
		Background: func(work func(context.Context)) { s.agent.work.run(func() { work(s.agent.work.ctx) }) },
		Common: func() (hooks.Fields, []string) {
			fields := hooks.Fields{"session_id": s.ID, "transcript_path": w.turn.state.log.Path(), "permission_mode": claudeModes[w.mode()]}
			if w.subagent != nil {
				fields["agent_type"] = w.subagent.Name
			}
			environ := w.settings().Environ()
			for name, value := range w.settings().Env {
				environ = append(environ, name+"="+value)
			}
			return fields, environ
		},
	}
}

// hookNote words, for the model, what the hooks of an event have printed and changed. It may be "".
func hookNote(event string, verdict hooks.Verdict, changed string) string {
	if verdict.Context == "" {
		return changed
	}
	return strings.TrimSpace("From the user's " + event + " hook:\n" + verdict.Context + "\n" + changed)
}

// runStartHooks returns what the SessionStart hooks add. They cannot block.
func (w *worker) runStartHooks(ctx context.Context, source string) string {
	verdict, changed := w.pipeline.RunHooks(ctx, config.SessionStart, hooks.Fields{"source": source}, source)
	if verdict.Decision == hooks.Block {
		w.user.Warn("A SessionStart hook says: %s", verdict.Reason)
	}
	return hookNote(config.SessionStart, verdict, changed)
}

// runPromptHooks returns what hooks add to a prompt, or why it must not be sent. A session starts
// with its first prompt, since the user may only then have been asked for their trust.
func (w *worker) runPromptHooks(ctx context.Context, p Prompt) (note string, err error) {
	state := w.turn.state
	if !state.started && !w.quick {
		source := "startup"
		if state.resumed {
			source = "resume"
		}
		state.startNote, state.started = w.runStartHooks(ctx, source), ctx.Err() == nil
	}
	verdict, changed := w.pipeline.RunHooks(ctx, config.UserPromptSubmit, hooks.Fields{"prompt": p.Text})
	switch {
	case w.pipeline.Halted() != "":
		return "", limitError(w.pipeline.Halted())
	case verdict.Decision == hooks.Block:
		return "", errors.New("a hook blocked the prompt, so it was not sent: " + verdict.Reason)
	case ctx.Err() != nil && len(hooks.Matching(w.settings().Hooks, config.UserPromptSubmit)) > 0:
		return "", ctx.Err() // an unchecked prompt must not reach the model with the next one
	}
	note = hookNote(config.UserPromptSubmit, verdict, changed)
	if !w.quick {
		note, state.startNote = strings.TrimSpace(state.startNote+"\n\n"+note), ""
	}
	return note, nil
}

// runStopHooks returns what sends the model back to work, or "" if the turn may end.
func (w *worker) runStopHooks(ctx context.Context, answer string) string {
	fields := hooks.Fields{"stop_hook_active": w.stopBlocks > 0, "last_assistant_message": answer}
	verdict, changed := w.pipeline.RunHooks(ctx, config.Stop, fields)
	note := hookNote(config.Stop, verdict, changed)
	switch {
	case w.pipeline.Halted() != "":
		w.user.Inform("A Stop hook says: %s", verdict.Halt)
	case verdict.Decision != hooks.Block:
	case w.stopBlocks == maxStopBlocks:
		w.user.Warn("The turn ends although a Stop hook objects, as it has %d times: %s", maxStopBlocks, verdict.Reason)
	default:
		w.stopBlocks++
		w.user.Inform("A Stop hook sends the model back to work: %s", verdict.Reason)
		return strings.TrimSpace("The user's Stop hook says that you are not done: " + verdict.Reason + "\n" + note)
	}
	if note != "" {
		w.turn.session.Tell(note)
	}
	return ""
}

// runCompactHooks returns why the history must not be compacted now, or nil.
func (w *worker) runCompactHooks(ctx context.Context, manual bool) error {
	trigger := "auto"
	if manual {
		trigger = "manual"
	}
	verdict, changed := w.pipeline.RunHooks(ctx, config.PreCompact, hooks.Fields{"trigger": trigger, "custom_instructions": ""}, trigger)
	if changed != "" {
		w.turn.session.Tell(changed)
	}
	if verdict.Decision == hooks.Block {
		return errors.New("a hook blocked the compaction: " + verdict.Reason)
	}
	return nil
}
