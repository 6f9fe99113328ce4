package agent

import (
	"context"

	"patchpal-lsp/tools/workspace"
)

// A Host is the user's side of the agent: an editor, a terminal or a program.
type Host interface {
	// Ask puts a question to the user and waits. The agent asks one at a time.
	// The zero Answer, which a cancelled context must lead to, denies.
	Ask(ctx context.Context, dialog Dialog) Answer
	// Emit reports an event. It is called from many goroutines, and must not wait for the user.
	Emit(Event)
}

// The choices of a permission dialog.
const (
	Allow           = "Allow"
	AllowForSession = "Allow for session"
	AlwaysAllow     = "Always allow"
	Deny            = "Deny"
)

// The kinds of dialog.
const (
	EditDialog       = "edit"
	CommandDialog    = "command"
	PermissionDialog = "permission"
	QuestionDialog   = "question"
)

// A Dialog is a question for the user. Its texts are raw: see Visible.
type Dialog struct {
	Session  string
	Agent    string // the subagent that asks, if any
	Kind     string
	Message  string
	Detail   string // the whole diff or command
	Covers   string // what a remembered grant would cover
	Choices  []string
	FreeText bool // any answer will do
	// AwaitsSave marks a dialog that ends by itself once the user saves.
	AwaitsSave bool
	Changes    []workspace.Change
	Flag       string // how to allow this where nobody can be asked
}

// An Answer settles a dialog.
type Answer struct {
	Choice string
	Reason string
}

// unattended is the host of a program that gave none: it denies and says nothing.
type unattended struct{}

func (unattended) Ask(_ context.Context, d Dialog) Answer { return Unattended(d) }
func (unattended) Emit(Event)                             {}

// Unattended is the answer where there is nobody to ask.
func Unattended(d Dialog) Answer {
	if d.Flag == "" {
		return Answer{Reason: "there is no terminal to ask on"}
	}
	return Answer{Reason: "there is no terminal to ask on; " + d.Flag + " would allow it"}
}
