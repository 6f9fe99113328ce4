// Package ui is what the agent and a front end say to each other: events go
// out, and dialogs get answers. It knows nothing of how either side works.
package ui

import (
	"context"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/workspace"
)

// A Host is the user's side of the agent: an editor, a terminal or a program.
type Host interface {
	// Ask puts a question to the user and waits. Each session asks one at a time,
	// but two sessions may ask at once. The zero Answer denies, and is the one to
	// return when ctx ends.
	Ask(ctx context.Context, dialog Dialog) Answer
	// Emit reports an event. It is called from many goroutines, and must not wait for the user.
	// Except for an end or a status, it must not call the session either, which may be locked.
	Emit(Event)
}

// A Browser is a Host that can show web pages.
type Browser interface {
	// OpenBrowser opens an http or https address, if it can. A dialog shows the address too.
	OpenBrowser(ctx context.Context, address string)
}

// The choices of a permission dialog.
const (
	Allow           = "Allow"
	AllowForSession = "Allow for session"
	AlwaysAllow     = "Always allow"
	Deny            = "Deny"
	// AllowAndAutoEdit is offered for a command that auto-edit would have run unasked.
	AllowAndAutoEdit = "Allow, and switch to auto-edit"
	// Trust lets a project's own settings run programs, from now on.
	Trust = "Trust"
)

// The kinds of dialog.
const (
	EditDialog       = "edit"
	CommandDialog    = "command"
	PermissionDialog = "permission"
	PlanDialog       = "plan"
	QuestionDialog   = "question"
)

// A Dialog is a question for the user. Its texts come from files and models
// unfiltered, so a host passes them through Visible or OneLine.
type Dialog struct {
	Session  string
	Agent    string // the subagent that asks, if any
	Call     string // the id of the tool call that asks, if any
	Kind     string
	Message  string
	Heading  string // Message without what Detail and Changes show, for a host that shows those too; "" if it is the same
	Detail   string // the whole diff or command
	Covers   string // what a remembered grant would cover
	Choices  []string
	FreeText bool // any answer will do
	Number   bool // a typed number is the answer itself, and never the place of a choice
	// ByModel marks a question of the model's own. No other may be answered with Later, since the
	// model would get the answer, which may be a password for an MCP server.
	ByModel bool
	// AwaitsSave marks a dialog that ends by itself once the user saves.
	AwaitsSave bool
	Changes    []Proposal
	Document   string // a file that the user should see, and may edit before they answer
	Flag       string // the command-line flag that allows this where nobody can be asked
}

// A Proposal is a change that a dialog asks about.
type Proposal struct {
	workspace.Change
	Kind           string // edit, create, delete or rename
	Added, Removed int
	Notes          []string // what makes it risky, such as "a secret file"
}

// An Answer ends a dialog.
type Answer struct {
	Choice string
	Reason string      // the user's own words, such as what to do instead
	Images []llm.Image // that came with a free answer
	Nobody bool        // there was nobody to ask
	Later  bool        // the host has no text box, so the answer will be the next prompt
}

// Nobody is the host of a program that gave none: it denies everything and shows nothing.
type Nobody struct{}

// Ask denies, and names the flag that would have allowed the call.
func (Nobody) Ask(_ context.Context, d Dialog) Answer {
	if d.Flag == "" {
		return Answer{Nobody: true, Reason: "there is no terminal to ask on"}
	}
	return Answer{Nobody: true, Reason: "there is no terminal to ask on; " + d.Flag + " would allow it"}
}

// Emit drops the event.
func (Nobody) Emit(Event) {}
