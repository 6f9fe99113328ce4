package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// currentPolicy joins the settings, the mode and the session's grants.
func (c *conversation) currentPolicy() policy.Policy {
	p := c.turn.agent.setup.Load().policy
	p.Mode = c.mode()
	s := c.turn.session
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Grants = append(slices.Clip(p.Grants), s.grants...)
	return p
}

// decide is the policy's verdict, with what the user has agreed to in this call.
func (k *call) decide(n *need.Need) policy.Decision {
	d := k.policy.Decide(k.tool.Name, n)
	switch {
	case d.Verdict == policy.Allow:
	case n.Kind == need.Read && n.Outside && k.turn.agent.services.Scratch.Contains(n.Path):
		return policy.Decision{Verdict: policy.Allow}
	case d.Verdict == policy.Ask && slices.ContainsFunc(k.consented, func(given *need.Need) bool { return covers(given, n) }):
		return policy.Decision{Verdict: policy.Allow, Consented: true}
	}
	return d
}

// covers reports whether consent to one need settles another. Consent to read
// a folder reaches the files in it, but not the secret ones.
func covers(given, wanted *need.Need) bool {
	if given.Kind == need.Read && wanted.Kind == need.Read && !wanted.Secret {
		_, inside := workspace.Within(given.Path, wanted.Path)
		return inside
	}
	return given.Describe() == wanted.Describe()
}

func (k *call) permits(n *need.Need) bool { return k.decide(n).Verdict == policy.Allow }

func (k *call) lacks(n *need.Need) bool { return !k.permits(n) }

func (k *call) permitsRead(n *need.Need) bool {
	if k.firstRead.Load() == nil {
		k.firstRead.CompareAndSwap(nil, new(n.Path))
	}
	return k.permits(n)
}

// approveMidway gets consent for a need that a tool met while it planned or ran.
func (k *call) approveMidway(ctx context.Context, n *need.Need) error {
	if k.isEdit() && n.Kind == need.Read {
		edit := *n
		edit.Kind = need.Edit
		d := k.decide(&edit)
		if d.Verdict == policy.Deny {
			return errors.New(d.Reason)
		}
		// The edit's own dialog is enough for a file with nothing in it to read.
		_, err := os.Lstat(n.Path)
		if k.decide(n).Verdict == policy.Ask && k.tool.Name == "write_file" && errors.Is(err, os.ErrNotExist) {
			k.consented = append(k.consented, n)
			return nil
		}
	}
	_, err := k.approve(ctx, tools.Plan{}, []*need.Need{n})
	return err
}

// approve judges a plan's needs, with one dialog for all that must be asked. It
// reports whether the user has agreed to the plan, in advance or now.
func (k *call) approve(ctx context.Context, plan tools.Plan, needs []*need.Need) (consented bool, err error) {
	consented = true
	var open []*need.Need
	for _, n := range needs {
		switch d := k.decide(n); d.Verdict {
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
	dialog, grants := k.dialog(plan, open)
	if err := k.askPermission(ctx, dialog, open, grants); err != nil {
		return false, err
	}
	k.consented = append(k.consented, open...)
	return true, nil
}

// approveTool asks about a tool that has no needs to be judged by, where a rule says so.
func (k *call) approveTool(ctx context.Context) error {
	if k.tool.Effect != tools.Arranges && k.tool.Name != "task" || !k.policy.AsksFor(k.tool.Name) {
		return nil
	}
	return k.askPermission(ctx, Dialog{
		Kind: PermissionDialog, Message: "Call " + k.tool.Name + " with " + k.request.Arguments + "?",
		Choices: []string{Allow, Deny},
	}, nil, nil)
}

// askPermission shows a dialog about some needs, unless one that was ahead of it
// has settled them, and remembers the grants if the answer says so. A denial is its error.
func (k *call) askPermission(ctx context.Context, d Dialog, needs []*need.Need, grants []policy.Rule) error {
	var answer Answer
	allowed := false
	k.turn.agent.asking.hold(ctx, func() {
		k.policy = k.currentPolicy()
		if allowed = len(needs) > 0 && !slices.ContainsFunc(needs, k.lacks); allowed {
			return
		}
		answer = k.turn.agent.askNow(ctx, k.signed(d))
		if allowed = answer.Choice != Deny && slices.Contains(d.Choices, answer.Choice); allowed {
			k.turn.session.remember(answer.Choice, grants)
			k.policy = k.currentPolicy()
		}
	})
	if allowed {
		return nil
	}
	k.denied = true
	reason := ""
	if answer.Reason != "" {
		reason = " Reason: " + strings.TrimSuffix(answer.Reason, ".") + "."
	}
	for _, n := range needs {
		// Without this, a limit that the line has passed would be known only to a dialog.
		if n.Line != nil && n.Line.Remark != "" {
			reason += " They were asked since " + strings.TrimSuffix(n.Line.Remark, ".") + "."
		}
	}
	return fmt.Errorf("denied by the user.%s Do not try to reach the same end another way; go on without it, or ask what they want", reason)
}
