package agent

import (
	"cmp"
	"context"
	"strings"

	"patchpal-lsp/tools"
)

// runCommand runs an approved command, which sees the disk and not the buffers.
func (k *call) runCommand(ctx context.Context, plan tools.Plan, approval tools.Approval) (tools.Result, error) {
	agent := k.turn.agent
	onlyReads := k.harmless(plan)
	if err := cmp.Or(k.getSaved(ctx, plan.Title, onlyReads), ctx.Err()); err != nil {
		return tools.Result{}, err
	}
	if stale := agent.unsavedFiles(); len(stale) > 0 {
		warning := "These files have unsaved changes in the editor, which the command does not see: " + strings.Join(stale.names(), ", ") + "."
		k.remark("%s Its output says nothing of those changes.", warning)
		k.emit(Event{Type: NoticeEvent, Text: warning, Failed: true})
	}
	if !onlyReads {
		k.turn.checkpoint.NoteCommand()
		defer agent.applier.Reload(ctx)
	}
	return plan.Run(ctx, approval)
}
