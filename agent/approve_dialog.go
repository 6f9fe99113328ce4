package agent

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// dialog words the question about some needs, and returns the grants that a
// remembered answer would make.
func (k *call) dialog(plan tools.Plan, needs []*need.Need) (Dialog, []policy.Rule) {
	d := Dialog{Kind: PermissionDialog, Flag: "--yolo", Choices: []string{Allow, AllowForSession, AlwaysAllow, Deny}}
	var grants []policy.Rule
	var covered, accesses []string
	yolo := k.policy
	yolo.Mode = policy.ModeYolo
	for _, n := range needs {
		rules, covers := policy.Grant(k.tool.Name, n)
		if yolo.Decide(k.tool.Name, n).Verdict != policy.Allow { // an ask rule beats grants and modes
			rules, covers, d.Flag = nil, "", ""
		}
		grants = append(grants, rules...)
		if covers != "" && !slices.Contains(covered, covers) {
			covered = append(covered, covers)
		}
		accesses = append(accesses, n.Describe())
	}
	d.Covers = strings.Join(covered, "; ")
	if len(grants) == 0 {
		d.Covers = "this call only"
	}

	switch first := needs[0]; {
	case len(plan.Changes) > 0:
		d.Kind, d.Changes, d.Detail = EditDialog, plan.Changes, diffs(plan.Changes)
		d.Message = editQuestion(plan.Changes)
		lenient := k.policy
		lenient.Mode = policy.ModeAutoEdit
		if !slices.ContainsFunc(needs, func(n *need.Need) bool { return lenient.Decide(k.tool.Name, n).Verdict != policy.Allow }) {
			d.Flag = "--mode auto-edit or --yolo"
		}
	case first.Kind == need.MCP, first.Kind == need.Memory, first.Kind == need.Web && plan.Title != "":
		d.Message = capitalise(strings.Join(accesses, " and ")) + "? " + plan.Title
	default:
		d.Message = capitalise(strings.Join(accesses, " and ")) + "?"
	}
	for _, n := range needs {
		if n.Kind == need.Command {
			d.Kind, d.Detail = CommandDialog, n.Line.Text
			if n.Line.Remark != "" {
				d.Message += " " + capitalise(strings.TrimSuffix(n.Line.Remark, ".")) + "."
			}
		}
	}
	return d, grants
}

func editQuestion(changes []workspace.Change) string {
	var parts []string
	for _, c := range changes {
		added, removed := textedit.Stat(c.Before.Text, c.After.Text)
		notes := fmt.Sprintf("+%d -%d", added, removed)
		switch at := c.Before.Location; {
		case at.Secret:
			notes += ", a secret file"
		case at.Outside:
			notes += ", outside the workspace"
		case at.Protected:
			notes += ", can make programs run"
		}
		parts = append(parts, fmt.Sprintf("%s %s (%s)", verb(c), c.Before.Name, notes))
	}
	return capitalise(strings.Join(parts, ", ")) + "?"
}

func verb(c workspace.Change) string {
	switch {
	case !c.Before.Exists:
		return "create"
	case !c.After.Exists:
		return "delete"
	}
	return "edit"
}

func diffs(changes []workspace.Change) string {
	var b strings.Builder
	for _, c := range changes {
		if c.After.Mode != 0 && c.After.Mode != c.Before.Mode {
			fmt.Fprintf(&b, "mode of %s: %04o\n", c.After.Name, c.After.Mode)
		}
		before, after := textedit.BothWithLF(c.Before.Text, c.After.Text)
		b.WriteString(textedit.Unified(c.Before.Name, before, after))
	}
	return b.String()
}
