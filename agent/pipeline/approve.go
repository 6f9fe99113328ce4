package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// A consent is what one call may do: what the policy allows, and what the user has agreed to during the call.
type consent struct {
	callID     string
	tool       *tools.Tool
	choices    *project.Choices
	mode       func() string
	switchMode func(mode string) error
	user       *ui.Channel
	scratch    *workspace.Scratch

	policy       policy.Policy
	given        []*need.Need
	hookAllows   []policy.Rule // for this call alone
	hookAsks     []policy.Rule
	denied       bool
	denialReason string
	userWords    string // what the user added to their answer
}

func newConsent(p *Pipeline, tool *tools.Tool, given []*need.Need) *consent {
	c := &consent{tool: tool, choices: p.Choices, mode: p.Mode, switchMode: p.SwitchMode, user: p.User, scratch: p.Env.Scratch, given: given}
	c.refreshPolicy()
	return c
}

func (c *consent) refreshPolicy() {
	c.policy = c.choices.Policy()
	c.policy.Mode = c.mode()
	c.policy.Allow, c.policy.Ask = append(slices.Clip(c.policy.Allow), c.hookAllows...), append(slices.Clip(c.policy.Ask), c.hookAsks...)
}

func (c *consent) decide(n *need.Need) policy.Decision {
	if n.Outside && c.scratch.IsWritable(n.Path) {
		inScratch := *n
		inScratch.Scratch, n = true, &inScratch
	}
	d := c.policy.Decide(c.tool.Name, n)
	if d.Verdict == policy.Ask && slices.ContainsFunc(c.given, func(given *need.Need) bool { return c.covers(given, n) }) {
		return policy.Decision{Verdict: policy.Allow, Consented: true}
	}
	return d
}

// covers reports whether consent to one need is also consent to another. Consent to
// read a folder covers the files in it, but not the secret ones, nor those that
// .cursorignore lists when it does not list the folder.
func (c *consent) covers(given, wanted *need.Need) bool {
	if given.Kind == need.Read && wanted.Kind == need.Read && !wanted.Secret {
		_, inside := workspace.Within(given.Path, wanted.Path)
		return inside && (!c.policy.Ignores(wanted.Path) || c.policy.Ignores(given.Path))
	}
	return given.Describe() == wanted.Describe()
}

func (c *consent) permits(n *need.Need) bool { return c.decide(n).Verdict == policy.Allow }

// verdict returns the strictest of the verdicts on some needs.
func (c *consent) verdict(needs ...*need.Need) (strictest policy.Verdict) {
	for _, n := range needs {
		strictest = max(strictest, c.decide(n).Verdict)
	}
	return strictest
}

// verdictIn returns the strictest verdict that the policy would give the needs in another mode.
func (c *consent) verdictIn(mode string, needs ...*need.Need) (strictest policy.Verdict) {
	other := c.policy
	other.Mode = mode
	for _, n := range needs {
		strictest = max(strictest, other.Decide(c.tool.Name, n).Verdict)
	}
	return strictest
}

// harmless reports whether a plan changes nothing outside the session.
func (c *consent) harmless(plan tools.Plan) bool {
	switch c.tool.Effect {
	case tools.Edits, tools.Acts, tools.Delegates:
		return false
	case tools.Runs:
		return c.policy.Mode == policy.ModePlan || !slices.ContainsFunc(plan.Needs, func(n *need.Need) bool { return n.Line == nil || !n.Line.OnlyInquires() })
	}
	return true
}

// approve judges a plan's needs, with one dialog for all that must be asked. It reports whether
// the user has agreed to the plan, now or by a rule or grant, as opposed to its being harmless.
func (c *consent) approve(ctx context.Context, plan tools.Plan, needs []*need.Need) (consented bool, err error) {
	consented = true
	var open []*need.Need
	for _, n := range needs {
		switch d := c.decide(n); d.Verdict {
		case policy.Deny:
			return false, fmt.Errorf("not permitted: %s", d.Reason)
		case policy.Ask:
			open = append(open, n)
		default:
			consented = consented && d.Consented
		}
	}
	if len(open) == 0 {
		return consented, nil
	}
	dialog, grants := c.dialog(plan, open)
	if err := c.ask(ctx, dialog, open, grants); err != nil {
		return false, err
	}
	c.given = append(c.given, open...)
	return true, nil
}

// approveMidway gets consent for a need that a tool met while it planned or ran.
func (c *consent) approveMidway(ctx context.Context, n *need.Need) error {
	if c.tool.Effect == tools.Edits && n.Kind == need.Read {
		// Do not ask to read a file whose edit would be refused anyway.
		edit := *n
		edit.Kind = need.Edit
		if d := c.decide(&edit); d.Verdict == policy.Deny {
			return errors.New(d.Reason)
		}
		// A file that is about to be created has nothing to read, so the edit's own dialog is enough.
		if _, err := os.Lstat(n.Path); errors.Is(err, os.ErrNotExist) && c.tool.WritesWholeFile && c.decide(n).Verdict == policy.Ask {
			c.given = append(c.given, n)
			return nil
		}
	}
	_, err := c.approve(ctx, tools.Plan{}, []*need.Need{n})
	return err
}

// approveTool applies an ask rule to a tool whose calls have no needs for the policy to judge.
func (c *consent) approveTool(ctx context.Context, arguments string) error {
	if c.tool.Effect != tools.Arranges && c.tool.Effect != tools.Delegates || !c.policy.AsksFor(c.tool.Name) {
		return nil
	}
	question := "Call " + c.tool.Name + " with " + arguments + "?"
	return c.ask(ctx, ui.Dialog{Kind: ui.PermissionDialog, Message: question, Choices: []string{ui.Allow, ui.Deny}}, nil, nil)
}

// ask shows a dialog about some needs, unless the answer to a dialog ahead of it has allowed
// them. It remembers the grants if the answer says so. A denial is its error.
func (c *consent) ask(ctx context.Context, d ui.Dialog, needs []*need.Need, grants []policy.Rule) error {
	var answer ui.Answer
	allowed := false
	c.user.Exclusively(ctx, func(ask func(ui.Dialog) ui.Answer) {
		c.refreshPolicy()
		if allowed = len(needs) > 0 && c.verdict(needs...) == policy.Allow; allowed {
			return
		}
		d.Call = c.callID
		answer = ask(d)
		if allowed = answer.Choice != ui.Deny && slices.Contains(d.Choices, answer.Choice); allowed {
			c.remember(answer.Choice, grants)
		}
	})
	if !allowed {
		return c.deny(answer, needs)
	}
	c.userWords = cmp.Or(answer.Reason, c.userWords)
	return nil
}

func (c *consent) remember(choice string, grants []policy.Rule) {
	switch choice {
	case ui.AllowAndAutoEdit:
		if err := c.switchMode(policy.ModeAutoEdit); err != nil {
			c.user.Warn("The mode could not be switched: %v", err)
		}
	case ui.AllowForSession:
		c.choices.Grant(grants)
	case ui.AlwaysAllow:
		if err := c.choices.GrantAlways(grants); err != nil {
			c.user.WarnOnce("The grant could not be stored, and lasts for this session only: %v", err)
		}
	}
	c.refreshPolicy()
}

// deny notes that the user has refused the call, and returns what the model is told.
func (c *consent) deny(answer ui.Answer, needs []*need.Need) error {
	c.denied, c.denialReason = true, answer.Reason
	reason := ""
	if answer.Reason != "" {
		reason = " Reason: " + strings.TrimSuffix(answer.Reason, ".") + "."
	}
	for _, n := range needs {
		// The remark may name a limit that the command has passed, which the model can avoid next time.
		if n.Line != nil && n.Line.Remark != "" {
			reason += " They were asked since " + strings.TrimSuffix(n.Line.Remark, ".") + "."
		}
	}
	return fmt.Errorf("denied by the user.%s Do not try to reach the same end another way; go on without it, or ask what they want", reason)
}
