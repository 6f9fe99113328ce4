package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// dialog words the question about some needs, and returns the grants that a
// remembered answer would make.
func (c *consent) dialog(plan tools.Plan, needs []*need.Need) (ui.Dialog, []policy.Rule) {
	d := ui.Dialog{Kind: ui.PermissionDialog, Flag: "--yolo", Choices: []string{ui.Allow, ui.AllowForSession, ui.AlwaysAllow, ui.Deny}}
	var grants []policy.Rule
	var covered, accesses []string
	for _, n := range needs {
		rules, covers := policy.Grant(c.tool.Name, n)
		if c.verdictIn(policy.ModeYolo, n) != policy.Allow { // an ask rule beats grants and modes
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
		d.Kind, d.Changes, d.Detail = ui.EditDialog, plan.Changes, Diffs(plan.Changes)
		d.Message = editQuestion(plan.Changes)
		if c.verdictIn(policy.ModeAutoEdit, needs...) == policy.Allow {
			d.Flag = "--mode auto-edit or --yolo"
		}
	case first.Kind == need.MCP, first.Kind == need.Memory, first.Kind == need.Web && plan.Title != "":
		d.Message = capitalise(strings.Join(accesses, " and ")) + "? " + plan.Title
	default:
		d.Message = capitalise(strings.Join(accesses, " and ")) + "?"
	}
	for _, n := range needs {
		if n.Kind == need.Command {
			d.Kind, d.Detail = ui.CommandDialog, n.Line.Text
			if c.verdictIn(policy.ModeAutoEdit, needs...) == policy.Allow {
				d.Flag = "--mode auto-edit or --yolo"
				if c.switchMode != nil { // it comes last, so that the other choices keep their numbers
					d.Choices = append(d.Choices, ui.AllowAndAutoEdit)
				}
			}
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
		if c.Before.Unsaved && !c.After.Exists {
			notes += ", with your unsaved changes"
		}
		switch from, to := c.Before, c.After; {
		case from.Secret || to.Secret:
			notes += ", a secret file"
		case from.Outside || to.Outside:
			notes += ", outside the workspace"
		case from.Protected || to.Protected:
			notes += ", can make programs run"
		}
		name := c.Before.Name
		if c.Renames() {
			name += " to " + c.After.Name
		}
		parts = append(parts, fmt.Sprintf("%s %s (%s)", verb(c), name, notes))
	}
	return capitalise(strings.Join(parts, ", ")) + "?"
}

func verb(c workspace.Change) string {
	switch {
	case c.Renames():
		return "rename"
	case !c.Before.Exists:
		return "create"
	case !c.After.Exists:
		return "delete"
	}
	return "edit"
}

// Diffs returns the changes as a unified diff.
func Diffs(changes []workspace.Change) string {
	var b strings.Builder
	for _, c := range changes {
		if c.Renames() {
			fmt.Fprintf(&b, "rename from %s\nrename to %s\n", c.Before.Name, c.After.Name)
		}
		if c.After.Mode != 0 && c.After.Mode != c.Before.Mode {
			fmt.Fprintf(&b, "mode of %s: %04o\n", c.After.Name, c.After.Mode)
		}
		before, after := textedit.BothWithLF(notebook.ForDiff(c.After.Name, c.Before.Text, c.After.Text))
		b.WriteString(textedit.Unified(c.After.Name, before, after))
	}
	return b.String()
}

func capitalise(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
