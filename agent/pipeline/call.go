package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// maxSameConsent bounds how often one call may come back for the same consent. Different
// consents are not counted: a refusal after the user has answered many dialogs would waste them all.
const maxSameConsent = 3

// A call is one use of a tool on its way through the pipeline.
type call struct {
	*Pipeline
	request     Request
	consent     *consent
	afterDenial bool      // the user denied an earlier call of this reply
	laterEdits  []Request // the edit calls that follow in this reply

	title     string
	firstRead atomic.Pointer[string] // the path that the call is about
	landed    []workspace.Change
	remarks   remarks

	hooksAsked bool         // the PreToolUse hooks have run
	calledAs   string       // the tool's name in Claude Code, if a hook has rewritten the arguments
	needs      []*need.Need // of the latest plan

	changed    string             // tells the model which files the last run of a command changed
	byCommand  []workspace.Change // the changes of that run
	blockedRun *changes.Command   // a run that asked for more rights
}

func (p *Pipeline) newCall(request Request) *call {
	c := &call{Pipeline: p, request: request, consent: newConsent(p, request.Tool, slices.Concat(p.mentioned, request.Consent))}
	c.consent.callID = request.ID
	return c
}

func (c *call) run(ctx context.Context) Outcome {
	result, err := c.perform(ctx)
	if c.title == "" {
		c.announce(tools.Plan{Title: PlainTitle(c.request.Call)})
	}
	if err != nil && ctx.Err() != nil && len(c.landed) == 0 {
		err = errors.New("cancelled by the user")
	}
	if words := c.consent.userWords; words != "" {
		result.UserWords = strings.TrimSpace(result.UserWords + "\n" + words)
		if !c.consent.denied {
			c.remarks.add("The user allowed this call, and said: %s", words)
		}
	}
	if c.changed != "" {
		c.remarks.add("%s", c.changed)
	}
	c.remarkOnDiagnostics(ctx)
	message := resultMessage(c.request.ID, result, err, c.remarks, c.Env.Scratch)
	message.Denied, message.Lasting, message.Snapshot = c.consent.denied, result.Lasting, result.Snapshot
	event := ResultEvent(message)
	event.Diff = boundedDiff(Diffs(c.landed), maxEventDiff)
	event.Denied, event.Reason = c.consent.denied && ctx.Err() == nil, c.consent.denialReason
	event.Job, event.Files = result.Job, changedFiles(c.landed)
	c.User.Emit(event)
	if result.Job != "" {
		c.JobsChanged()
	}
	return Outcome{Result: message, Title: c.title, Denied: c.consent.denied, Edited: len(c.landed) > 0}
}

// perform attempts the call, and attempts it again after each consent that it turns out to need.
func (c *call) perform(ctx context.Context) (result tools.Result, err error) {
	defer Recover(&err)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case c.request.Cut:
		return result, errors.New("the length limit cut this call off, so it was not run; do the work in smaller calls")
	case c.request.Err != nil:
		return result, c.request.Err
	case c.Halted() != "":
		return result, errors.New("not run, since " + c.Halted())
	}
	// Settings that broke during the turn may have lost their deny rules.
	if err := c.Choices.Settings().Check(); err != nil {
		return result, fmt.Errorf("not run, since the user's settings have an error: %w", err)
	}
	if !c.hooksNeedPlan() {
		if err := c.beforeCall(ctx, tools.Plan{}); err != nil {
			return result, err
		}
	}
	if err := c.consent.approveTool(ctx, c.request.Arguments); err != nil {
		return result, err
	}
	env := c.toolEnv()
	for asked := map[string]int{}; ; {
		env.FileRules = c.consent.policy.FileRules()
		result, err = c.attempt(ctx, env)
		if errors.Is(err, errPlanAgain) {
			env = c.toolEnv()
			continue
		}
		if err == nil && !result.Failed {
			c.afterCall(ctx, &result)
		}
		wanted, ok := errors.AsType[*need.Need](err)
		if !ok {
			return result, err
		}
		what := wanted.Describe()
		if asked[what]++; asked[what] > maxSameConsent {
			return result, fmt.Errorf("this call still lacks the permission to %s, after it was given %d times", what, maxSameConsent)
		}
		if err := c.consent.approveMidway(ctx, wanted); err != nil {
			return result, err
		}
	}
}

func (c *call) toolEnv() *tools.Env {
	env := c.Env
	env.CallID, env.CalledAs, env.Options = c.request.ID, cmp.Or(c.calledAs, c.request.Name), c.Choices.Settings().ToolOptions
	env.FileRules = c.consent.policy.FileRules()
	env.Files, env.Permits = c.Files.View(c.permitsRead).WithScratch(env.Scratch, env.FileRules.SandboxesAll), c.permits
	return &env
}

// attempt plans the call. Then its changes are approved and committed, or its work is approved and run.
func (c *call) attempt(ctx context.Context, env *tools.Env) (tools.Result, error) {
	plan, err := c.request.Tool.Plan(ctx, env, json.RawMessage(c.request.Arguments))
	if err != nil {
		return tools.Result{}, err
	}
	c.announce(plan)
	if c.afterDenial && !c.consent.harmless(plan) {
		return tools.Result{}, errors.New("skipped, because the user denied an earlier call of this reply")
	}
	c.needs = plan.Needs
	if err := c.beforeCall(ctx, plan); err != nil {
		return tools.Result{}, err
	}
	if plan.Run == nil {
		return c.edit(ctx, plan)
	}
	consented, err := c.consent.approve(ctx, plan, plan.Needs)
	if err != nil {
		return tools.Result{}, err
	}
	approval := tools.Approval{Consented: consented, JobEnded: c.JobsChanged, Progress: func(text string) {
		c.User.Emit(ui.Event{Type: ui.OutputEvent, ID: c.request.ID, Text: text})
	}}
	if slices.ContainsFunc(plan.Needs, func(n *need.Need) bool { return n.Kind == need.Command }) {
		return c.runCommand(ctx, plan, approval)
	}
	result, err := plan.Run(ctx, approval)
	if path := c.firstRead.Load(); err == nil && path != nil && c.request.Tool.Effect == tools.Reads {
		c.addFolderInstructions(*path)
	}
	return result, err
}

// permits also lets the model read the output that we saved for it, which lies outside the workspace.
func (c *call) permits(n *need.Need) bool {
	return c.consent.permits(n) || n.Kind == need.Read && n.Outside && c.Env.Scratch.Contains(n.Path)
}

func (c *call) permitsRead(n *need.Need) bool {
	if c.firstRead.Load() == nil {
		c.firstRead.CompareAndSwap(nil, new(n.Path))
	}
	return c.permits(n)
}

func (c *call) addFolderInstructions(path string) {
	for _, text := range c.FolderInstructions(path) {
		c.remarks.add("%s", text)
	}
}

var callKinds = map[tools.Effect]string{tools.Reads: ui.ReadCall, tools.Edits: ui.EditCall, tools.Runs: ui.CommandCall, tools.Browses: ui.WebCall}

// announce shows the call in the chat, unless it stands there with this title already.
func (c *call) announce(plan tools.Plan) {
	title, _ := ui.OneLine(plan.Title, ui.MaxTitle)
	if title == c.title {
		return
	}
	c.title = title
	event := ui.Event{Type: ui.CallEvent, ID: c.request.ID, Name: c.request.Name, Title: title}
	if c.request.Tool != nil {
		event.Kind = callKinds[c.request.Tool.Effect]
	}
	for _, change := range plan.Changes[:min(len(plan.Changes), maxEventFiles)] {
		event.Paths = append(event.Paths, change.After.Path)
	}
	if path := c.firstRead.Load(); path != nil && event.Kind == ui.ReadCall {
		event.Paths = []string{*path}
	}
	c.User.Emit(event)
}

// PlainTitle names a call that has no plan to give it a title.
func PlainTitle(call llm.Call) string {
	var args struct{ Path, Command, Pattern, Query, URL string }
	_ = json.Unmarshal([]byte(call.Arguments), &args) // bad arguments only make the title shorter
	words := strings.Fields(strings.Join([]string{call.Name, args.Command, args.Pattern, args.Query, args.URL, args.Path}, " "))
	title, _ := ui.OneLine(strings.Join(words, " "), ui.MaxTitle)
	return title
}

// Recover turns a panic into an error, so that a bug costs one call or one turn and not the process. It must be deferred.
func Recover(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("internal error: %v", fault)
	}
}
