// Package pipeline takes each tool call through the same steps: plan, approve, commit
// or run, and report. It is given all that it uses, and knows no session, model or tool by name.
package pipeline

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/agent/hooks"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// maxParallelCalls bounds the read-only calls of one reply that run together.
const maxParallelCalls = 8

// A Pipeline runs the calls of one model, the main agent or a subagent, during one turn.
// Only one goroutine may use it.
type Pipeline struct {
	Files   *workspace.Workspace
	Applier workspace.Applier
	Changes *changes.Turn
	Hooks   *hooks.Runner
	User    *ui.Channel
	Choices *project.Choices
	// Mode returns the permission mode, which for a turn or a subagent may differ from the session's.
	Mode func() string
	// Tell gives the session's model news that comes after a call has ended. It is called from any goroutine.
	Tell func(note string)
	// SwitchMode changes the mode for the rest of the session, when a dialog is answered so.
	SwitchMode func(mode string) error
	// Env is what tools get. The pipeline fills in the fields that differ from call to call.
	Env tools.Env
	// Diagnostics are waited for after the last edit of a reply, unless they are nil.
	Diagnostics *diagnostics.Store
	// SavePrompts is shared by all pipelines of a turn.
	SavePrompts *SavePrompts
	// FolderInstructions returns the instructions for a file, by its folder or its name, that the model has not had yet.
	// It is called from many goroutines.
	FolderInstructions func(path string) []string
	// JobsChanged is called when a background command has started or ended.
	JobsChanged func()

	mentioned []*need.Need         // reads that the user agreed to by pointing at a file
	approved  map[string]shownEdit // by call: what the dialog of an earlier edit in the reply has allowed
	edits     diagnostics.Watch
	halt      atomic.Pointer[string] // why a hook wants the turn to end
}

// A Request is a call and the tool that it names. If there is no such tool, Err says why.
type Request struct {
	llm.Call
	Tool *tools.Tool
	Err  error
	// Consent is what the user has agreed to by asking for this call themselves.
	Consent []*need.Need
}

func (r Request) onlyLooks() bool {
	return r.Tool != nil && (r.Tool.Effect == tools.Reads || r.Tool.Effect == tools.Browses)
}

func (r Request) isEdit() bool { return r.Tool != nil && r.Tool.Effect == tools.Edits && !r.Cut }

// An Outcome is what came of one call.
type Outcome struct {
	Result *llm.Message
	Title  string
	Denied bool // by the user
	Edited bool // a change has landed
}

// RunAll gives each call of a reply exactly one outcome, whatever happens, and passes
// them to report in order. Neighbouring calls that only read run together.
func (p *Pipeline) RunAll(ctx context.Context, requests []Request, report func(Outcome)) {
	denied := false
	p.approved = map[string]shownEdit{}
	for len(requests) > 0 {
		n := 1
		for n < len(requests) && requests[0].onlyLooks() && requests[n].onlyLooks() {
			n++
		}
		batch, rest := requests[:n], requests[n:]
		outcomes := make([]Outcome, n)
		var running errgroup.Group
		running.SetLimit(maxParallelCalls)
		for i, request := range batch {
			c := p.newCall(request)
			c.afterDenial = denied
			if request.isEdit() {
				c.laterEdits = slices.DeleteFunc(slices.Clone(rest), func(r Request) bool { return !r.isEdit() })
			}
			running.Go(func() error { outcomes[i] = c.run(ctx); return nil })
		}
		_ = running.Wait()
		for _, outcome := range outcomes {
			denied = denied || outcome.Denied
			report(outcome)
		}
		requests = rest
	}
}

// Run makes one call.
func (p *Pipeline) Run(ctx context.Context, request Request) (outcome Outcome) {
	p.RunAll(ctx, []Request{request}, func(o Outcome) { outcome = o })
	return outcome
}

// Mention takes the user's own mention of a file as consent to read it. A secret file still asks,
// and so does one that .cursorignore lists.
func (p *Pipeline) Mention(at workspace.Location) {
	if rules := p.Choices.Policy(); !at.Secret && !rules.Ignores(at.Path) {
		p.mentioned = append(p.mentioned, at.Need(need.Read))
	}
}

// Approve returns nil if the tool may have a need, after asking the user if the rules say so.
// It is for text that reaches the model without a call, such as the user's selection.
func (p *Pipeline) Approve(ctx context.Context, tool *tools.Tool, n *need.Need) error {
	_, err := p.newCall(Request{Tool: tool}).consent.approve(ctx, tools.Plan{}, []*need.Need{n})
	return err
}
