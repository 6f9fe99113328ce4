package pipeline

import (
	"context"
	"strings"

	"patchpal-lsp/agent/ui"
)

// A commandUser is the user as a sandboxed command sees them.
type commandUser struct {
	channel *ui.Channel
	title   string // of the command
}

func (u commandUser) Keeps(ctx context.Context, names string) bool {
	const keep = "Keep"
	question := "Keep " + names + "? It can make programs run, and appeared while this ran: " + strings.TrimPrefix(u.title, "Run ") +
		". Either you made it, or the command did."
	return u.channel.Ask(ctx, ui.Dialog{Kind: ui.PermissionDialog, Message: question, Choices: []string{keep, "Move to quarantine"}}).Choice == keep
}

func (u commandUser) Warn(text string) { u.channel.Warn("%s", text) }
