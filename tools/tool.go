// Package tools defines what the model can call. A tool only describes: it
// returns a Plan, and the agent's pipeline asks, writes and reports.
package tools

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/workspace"
)

// An Effect is the most that a tool can do. It decides which calls run side by
// side, and which tools plan mode and the web switch remove.
type Effect int

// The effects.
const (
	Reads     Effect = iota // looks at files or at the session
	Browses                 // reaches the web
	Edits                   // returns Changes
	Runs                    // runs a command; the policy judges each one
	Acts                    // changes something else outside the session
	Arranges                // changes only the session
	Delegates               // starts a subagent, whose own calls are judged
)

// A Tool is one job that the model can ask for.
type Tool struct {
	Name        string
	Description string
	Effect      Effect
	// WritesWholeFile marks an edit tool that is given a file's whole text, and not a change to it.
	WritesWholeFile bool
	// NeedsLanguageServers marks a tool that the model is shown only where Services has them.
	NeedsLanguageServers bool
	// Server names the MCP server that the tool belongs to, if any.
	Server string
	// Offered, if set, says whether the tool can work with these options.
	Offered func(Options) bool
	// Variant, if set, does the same job under another name. It may be called wherever this tool is offered.
	Variant *Tool
	// Schema returns the JSON Schema of the arguments.
	Schema func() json.RawMessage
	// Plan says what a call would do. It has no effects.
	Plan func(ctx context.Context, env *Env, args json.RawMessage) (Plan, error)
}

// A Plan is what a call would do: either Changes or Run.
type Plan struct {
	Title string // one short line, such as "Edit main.go"
	// Needs are judged before anything happens. The pipeline adds one for each change.
	Needs []*need.Need

	Changes []workspace.Change
	Note    string // told to the model with the diff, once the changes have landed
	Footer  string // told likewise, but brings no diff

	// Run does the work. It may return a *need.Need, and is then planned and run again.
	Run func(ctx context.Context, approval Approval) (Result, error)
}

// An Approval is what the pipeline hands to a plan that may run.
type Approval struct {
	// Consented is true if the user agreed to this call, by a dialog, grant or
	// rule, or through yolo mode. It is false if the call runs because it is harmless.
	Consented bool
	// Progress shows text to the user as it comes. It is never nil.
	Progress func(text string)
	// ReadOnlyPaths are canonical paths in the workspace that a sandboxed command must not change.
	ReadOnlyPaths []string
	// JobEnded, if set, is called once when the job that Result.Job names has ended. That may be before Run returns.
	JobEnded func()
	// User, if set, is asked about the protected files that appear while a sandboxed command runs.
	User shell.User
}

// A Result is what the model is told. The pipeline cuts it to size.
type Result struct {
	Text   string
	Images []Image
	Failed bool
	// Footer follows Text and is never cut: an exit code, or what was left out.
	Footer string
	// Job is the id of the background job that a command has left, or "".
	Job string
	// UserWords is the part of Text that the user wrote. Compaction keeps it word for word.
	UserWords string
	// Lasting marks a result that stays when old output is dropped, such as a skill or a subagent's report.
	Lasting bool
	// Snapshot marks a result that holds the whole todo list. It stays until the next such result.
	Snapshot bool
}

// An Image is a picture in a form that every model service takes.
type Image struct {
	MediaType string
	Data      []byte
}

// Define makes a tool whose arguments are the struct A. A field is required
// unless its json tag says omitempty; its jsonschema tag describes it. The tag enum
// lists its choices, with commas, and hidden:"true" keeps it out of the schema.
func Define[A any](name string, effect Effect, description string, plan func(context.Context, *Env, A) (Plan, error)) *Tool {
	return &Tool{
		Name:        name,
		Description: description,
		Effect:      effect,
		Schema:      sync.OnceValue(schemaOf[A]),
		Plan: func(ctx context.Context, env *Env, raw json.RawMessage) (Plan, error) {
			var args A
			if err := decodeArguments(raw, &args, name, env.CalledAs); err != nil {
				return Plan{}, err
			}
			return plan(ctx, env, args)
		},
	}
}

func writesWholeFile(tool *Tool) *Tool {
	tool.WritesWholeFile = true
	return tool
}

// Find returns the tool of a list that has this name, ours or another agent's, or nil.
func Find(list []*Tool, name string) *Tool {
	name = Canonical(name)
	if i := slices.IndexFunc(list, func(tool *Tool) bool { return tool.Name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

// Answer returns the plan of a call whose result is known already.
func Answer(title string, result Result) Plan {
	return Plan{Title: title, Run: func(context.Context, Approval) (Result, error) { return result, nil }}
}
