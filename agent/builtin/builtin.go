// Package builtin defines the tools that act on a session, such as todo_write,
// ask_user and task, and lists them together with those of package tools. It
// knows nothing of permissions or of how a turn runs.
package builtin

import (
	"context"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/workspace"
)

// A Session is what the tools of one model act on during one turn.
type Session struct {
	User        *ui.Channel
	Files       *workspace.Workspace
	Editor      workspace.Applier
	Diagnostics *diagnostics.Store
	UserFolder  string // the user's settings folder
	Todos       *TodoList
	// Background holds the subagents that run beside the turn. Where it is nil, a subagent is always waited for.
	Background *Background

	// Skills reads the skills as they are now, and Subagents returns those that the model was offered.
	Skills, Subagents func() instructions.Definitions
	// NewSubagent prepares a subagent for a goal. callID is that of the call that asks for it.
	NewSubagent func(d *instructions.Definition, goal, callID string) Subagent
	// Mode returns the permission mode in force. SwitchMode changes it, for the rest of the session.
	Mode       func() string
	SwitchMode func(mode string) error
	// Commit applies a change as a part of the turn, with no dialog.
	Commit func(context.Context, workspace.Change) error
	// DescribeStaging says how to stage the changes of this session alone.
	DescribeStaging func() string

	// Paused is set once the model has said that something blocks its todo list.
	Paused bool
}

// Tools returns every built-in tool, with those of this package bound to the session.
func (s *Session) Tools() []*tools.Tool {
	return slices.Concat(tools.Builtin(), s.todoTools(), s.skillTools(), s.taskTools(), []*tools.Tool{
		tools.Define("diagnostics", tools.Reads, "Errors from the editor's language servers, and syntax errors, for a file or all open files.", s.planDiagnostics),
		tools.Define("ask_user", tools.Arranges, "Ask the user something that only they can decide.", s.planAskUser),
		tools.Define("submit_plan", tools.Arranges, "In plan mode, give the user your finished plan to approve.", s.planSubmitPlan),
		tools.Define("save_memory", tools.Acts, "Remember a lasting fact for later sessions, when the user asks.", s.planSaveMemory),
	})
}

// Catalog returns every built-in tool, for its name, description and schema. They are bound to no session.
func Catalog() []*tools.Tool { return catalog() }

var catalog = sync.OnceValue((&Session{}).Tools)

// Names returns our name for each built-in tool.
func Names() (names []string) {
	for _, tool := range Catalog() {
		names = append(names, tool.Name)
	}
	return names
}

// IsTool reports whether a name is a built-in tool's, or could be an MCP tool's.
func IsTool(name string) bool { return tools.Find(Catalog(), name) != nil || tools.IsMCP(name) }

// OwnName returns our name for a tool as a rule or a subagent's definition spells it,
// such as "Bash" or "WebFetch". It returns "" if there is no such tool.
func OwnName(name string) string {
	if tools.IsMCP(name) {
		return name
	}
	fold := func(name string) string { return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name)) }
	for _, tool := range Catalog() {
		if tool.Name == tools.Canonical(name) {
			return tool.Name
		}
	}
	if i := slices.IndexFunc(Catalog(), func(tool *tools.Tool) bool { return fold(tool.Name) == fold(name) }); i >= 0 {
		return Catalog()[i].Name
	}
	return ""
}

// SubagentMayUse reports whether a subagent gets a tool. None gets subagents of its own, or the user's todo list and plan.
func SubagentMayUse(d *instructions.Definition, tool *tools.Tool) bool {
	if tool.Effect == tools.Delegates || tool.Name == "list_subagents" || tool.Name == "submit_plan" || strings.HasPrefix(tool.Name, "todo_") {
		return false
	}
	if d.ReadOnly && (tool.Effect == tools.Edits || tool.Effect == tools.Acts) {
		return false
	}
	// A ban on edit_file would mean nothing if apply_patch and its other siblings escaped it.
	if tool.Effect == tools.Edits && !tool.WritesWholeFile && slices.Contains(d.DisallowedTools, "edit_file") {
		return false
	}
	names := func(name string) bool { return name == tool.Name || strings.HasPrefix(tool.Name, name+"__") }
	return !slices.ContainsFunc(d.DisallowedTools, names) && (d.Tools == nil || slices.ContainsFunc(d.Tools, names))
}
