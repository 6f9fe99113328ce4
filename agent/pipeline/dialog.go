package pipeline

import (
	"fmt"
	"path/filepath"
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
	var covered, accesses, brief []string
	for _, n := range needs {
		rules, covers := policy.Grant(c.tool.Name, n)
		if c.verdictIn(policy.ModeYolo, n) != policy.Allow { // an ask rule beats grants and modes
			rules, covers, d.Flag = nil, "", ""
		}
		grants = append(grants, rules...)
		if covers != "" && !slices.Contains(covered, covers) {
			covered = append(covered, covers)
		}
		accesses, brief = append(accesses, n.Describe()), append(brief, describeWithoutCommand(n))
	}
	d.Covers = strings.Join(covered, "; ")
	if len(grants) == 0 {
		d.Covers = "this call only"
	}

	switch first := needs[0]; {
	case len(plan.Changes) > 0:
		for _, change := range plan.Changes {
			d.Changes = append(d.Changes, propose(change))
		}
		d.Kind, d.Message, d.Detail = ui.EditDialog, editQuestion(d.Changes), Diffs(plan.Changes)
		d.Heading = "Change " + textedit.Plural(len(d.Changes), "file") + "?"
		if c.verdictIn(policy.ModeAutoEdit, needs...) == policy.Allow {
			d.Flag = "--mode auto-edit or --yolo"
		}
	case first.Kind == need.MCP, first.Kind == need.Memory, first.Kind == need.Web && plan.Title != "":
		d.Message = capitalise(strings.Join(accesses, " and ")) + "? " + strings.TrimPrefix(plan.Title, first.Tool+" ")
	default:
		d.Message = capitalise(strings.Join(accesses, " and ")) + "?"
	}
	for _, n := range needs {
		if n.Kind == need.Command {
			d.Kind, d.Detail = ui.CommandDialog, n.Line.Text
			d.Heading = capitalise(strings.Join(brief, " and ")) + "?"
			if c.verdictIn(policy.ModeAutoEdit, needs...) == policy.Allow {
				d.Flag = "--mode auto-edit or --yolo"
				if c.switchMode != nil { // it comes last, so that the other choices keep their numbers
					d.Choices = append(d.Choices, ui.AllowAndAutoEdit)
				}
			}
			if n.Line.Remark != "" {
				remark := " " + capitalise(strings.TrimSuffix(n.Line.Remark, ".")) + "."
				d.Message, d.Heading = d.Message+remark, d.Heading+remark
			}
		}
	}
	for _, n := range needs {
		if remark := c.decide(n).Remark; remark != "" {
			d.Message += " " + remark
			if d.Heading != "" {
				d.Heading += " " + remark
			}
			break
		}
	}
	return d, grants
}

// describeWithoutCommand describes a need for a chat that shows the command itself just above.
func describeWithoutCommand(n *need.Need) string {
	if n.Kind != need.Command {
		return n.Describe()
	}
	text := "run this command"
	if n.Line.Dir != "" {
		text += " in " + n.Line.Dir
	}
	how := strings.TrimSuffix(n.Line.Describe(), n.Line.Source()) // such as "outside the sandbox: "
	return strings.TrimSpace(text + " " + strings.TrimSuffix(how, ": "))
}

func propose(c workspace.Change) ui.Proposal {
	p := ui.Proposal{Change: c, Kind: verb(c)}
	p.Added, p.Removed = textedit.Stat(c.Before.Text, c.After.Text)
	if c.Before.Unsaved && !c.After.Exists {
		p.Notes = append(p.Notes, "with your unsaved changes")
	}
	switch from, to := c.Before, c.After; {
	case from.Secret || to.Secret:
		p.Notes = append(p.Notes, "a secret file")
	case from.Outside || to.Outside:
		p.Notes = append(p.Notes, "outside the workspace")
	case strings.EqualFold(filepath.Base(from.Path), ".cursorignore"):
		p.Notes = append(p.Notes, "decides which files the agent may read")
	case from.Protected || to.Protected:
		p.Notes = append(p.Notes, "can make programs run")
	}
	return p
}

func editQuestion(proposals []ui.Proposal) string {
	var parts []string
	for _, p := range proposals {
		name := p.Before.Name
		if p.Renames() {
			name += " to " + p.After.Name
		}
		notes := append([]string{fmt.Sprintf("+%d -%d", p.Added, p.Removed)}, p.Notes...)
		parts = append(parts, fmt.Sprintf("%s %s (%s)", p.Kind, name, strings.Join(notes, ", ")))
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
