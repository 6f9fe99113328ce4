package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// maxSameConsent bounds how often one call may come back for the same consent. Others are
// not counted: a refusal after the user has answered many dialogs would waste them all.
const maxSameConsent = 3

// maxTitle is the length, in characters, of a call's line in a chat.
const maxTitle = 200

// A call is one use of a tool on its way through the pipeline: plan, approve,
// commit or run, report.
type call struct {
	*conversation
	request     llm.Call
	tool        *tools.Tool // nil if it is not enabled
	afterDenial bool
	lastEdit    bool // no edit follows in this reply

	policy    policy.Policy
	consented []*need.Need
	title     string
	firstRead atomic.Pointer[string] // the path that the call is about

	landed  []workspace.Change
	remarks []string // follow the result, uncut
	typed   string   // the user's own words in the result
	denied  bool
	result  *llm.Message
}

func (c *conversation) newCall(request llm.Call) *call {
	return &call{conversation: c, request: request, tool: c.tools.find(request.Name), consented: slices.Clone(c.pointed)}
}

type callKey struct{}

// callOf gives the tools that act on the session their call.
func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// ByModel tells an applier whether a change is the agent's, and not an undo or a revert.
func ByModel(ctx context.Context) bool { return ctx.Value(callKey{}) != nil }

// run leaves the call with a result.
func (k *call) run(ctx context.Context) {
	result, err := k.perform(context.WithValue(ctx, callKey{}, k))
	if k.title == "" {
		k.announce(plainTitle(k.request))
	}
	if err != nil && ctx.Err() != nil && len(k.landed) == 0 {
		err = errors.New("cancelled by the user")
	}
	k.result = k.report(result, err)
	k.emit(resultEvent(k.result))
}

// perform attempts the call, and again after each consent that it finds it needs.
func (k *call) perform(ctx context.Context) (result tools.Result, err error) {
	defer catch(&err)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case k.request.Cut:
		return result, errors.New("the length limit cut this call off, so it was not run; do the work in smaller calls")
	case k.tool == nil:
		return result, k.unavailable(k.request.Name)
	}
	k.policy = k.currentPolicy()
	// Settings that broke during the turn may have lost their deny rules.
	if err := k.turn.agent.CheckSettings(); err != nil {
		return result, fmt.Errorf("not run, since the user's settings have an error: %w", err)
	}
	if err := k.approveTool(ctx); err != nil {
		return result, err
	}
	agent := k.turn.agent
	env := &tools.Env{
		Files: agent.files.View(k.permitsRead), Seen: &k.history.seen, Permits: k.permits,
		Session: k.turn.session.ID, Options: agent.setup.Load().options, Services: &agent.services,
	}
	for asked := map[string]int{}; ; {
		result, err = k.attempt(ctx, env)
		wanted, ok := errors.AsType[*need.Need](err)
		if !ok {
			return result, err
		}
		what := wanted.Describe()
		if asked[what]++; asked[what] > maxSameConsent {
			return result, fmt.Errorf("this call still lacks the permission to %s, after it was given %d times", what, maxSameConsent)
		}
		if err := k.approveMidway(ctx, wanted); err != nil {
			return result, err
		}
	}
}

// attempt plans the call. Its changes are then approved and committed, or its work approved and run.
func (k *call) attempt(ctx context.Context, env *tools.Env) (tools.Result, error) {
	plan, err := k.tool.Plan(ctx, env, json.RawMessage(k.request.Arguments))
	if err != nil {
		return tools.Result{}, err
	}
	k.announce(plan.Title)
	if k.afterDenial && !k.harmless(plan) {
		return tools.Result{}, errors.New("skipped, because the user denied an earlier call of this reply")
	}
	if plan.Run == nil {
		return k.edit(ctx, plan)
	}
	return k.runPlan(ctx, plan)
}

func (k *call) runPlan(ctx context.Context, plan tools.Plan) (tools.Result, error) {
	consented, err := k.approve(ctx, plan, plan.Needs)
	if err != nil {
		return tools.Result{}, err
	}
	approval := tools.Approval{Consented: consented, Progress: func(text string) {
		k.emit(Event{Type: OutputEvent, ID: k.request.ID, Text: text})
	}}
	if slices.ContainsFunc(plan.Needs, func(n *need.Need) bool { return n.Kind == need.Command }) {
		return k.runCommand(ctx, plan, approval)
	}
	result, err := plan.Run(ctx, approval)
	if path := k.firstRead.Load(); err == nil && path != nil && k.tool.Effect == tools.Reads {
		k.remarkOnGuides(*path)
	}
	return result, err
}

// harmless reports whether a plan changes nothing outside the session.
func (k *call) harmless(plan tools.Plan) bool {
	switch k.tool.Effect {
	case tools.Edits, tools.Acts:
		return false
	case tools.Runs:
		strict := k.policy
		strict.Mode = policy.ModePlan
		return len(plan.Needs) > 0 && !slices.ContainsFunc(plan.Needs, func(n *need.Need) bool {
			return strict.Decide(k.tool.Name, n).Verdict == policy.Deny
		})
	}
	return true
}

func (k *call) announce(title string) {
	title, _ = OneLine(title, maxTitle)
	if title != k.title {
		k.title = title
		k.emit(Event{Type: CallEvent, ID: k.request.ID, Name: k.request.Name, Title: title})
	}
}
