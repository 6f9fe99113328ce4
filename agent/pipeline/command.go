package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
)

// runCommand runs an approved command. A command sees the disk and not the editor's buffers,
// so unsaved files are saved first if the user wants, and clean buffers are reloaded afterwards.
func (c *call) runCommand(ctx context.Context, plan tools.Plan, approval tools.Approval) (tools.Result, error) {
	onlyReads := c.consent.harmless(plan)
	line := plan.Needs[slices.IndexFunc(plan.Needs, func(n *need.Need) bool { return n.Kind == need.Command })].Line
	var named []string
	for _, n := range line.Accesses() {
		if n.Path != "" && !n.Outside {
			named = append(named, n.Path)
		}
	}
	c.Files.Pull(named)
	command := pendingCommand{title: plan.Title, arguments: c.request.Arguments, onlyReads: onlyReads, consent: c.consent, scratch: c.Env.Scratch}
	if err := cmp.Or(c.SavePrompts.before(ctx, command, c.Files, c.Applier), ctx.Err()); err != nil {
		return tools.Result{}, err
	}
	if unsaved := unsavedFiles(c.Files, c.Env.Scratch); len(unsaved) > 0 {
		warning := "These files have unsaved changes in the editor, which the command does not see: " + strings.Join(unsaved.names(), ", ") + "."
		c.remarks.add("%s Its output says nothing of those changes.", warning)
		c.User.Warn("%s", warning)
	}
	if onlyReads {
		return plan.Run(ctx, approval)
	}
	return c.runRecorded(ctx, plan, line, approval)
}
