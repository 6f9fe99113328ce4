package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxShownDiff bounds a diff that is added to a result as a remark.
const maxShownDiff = 4 << 10

// edit takes a plan's changes through approval, commit and confirmation.
func (c *call) edit(ctx context.Context, plan tools.Plan) (tools.Result, error) {
	planned := plan.Changes
	// The user is shown what will really happen, and is not asked about what cannot.
	changes, err := c.Files.RebaseAll(planned)
	if err != nil {
		return c.explain(err)
	}
	needs, err := editNeeds(plan, changes)
	if err != nil {
		return tools.Result{}, err
	}
	plan.Changes = changes
	if err := c.approveEdits(ctx, plan, planned, needs); err != nil {
		return tools.Result{}, err
	}

	if c.Diagnostics != nil {
		c.edits.BeforeEdit(c.Diagnostics)
	}
	if c.landed, err = c.Changes.Commit(ctx, c.Applier, changes); err != nil {
		return c.explain(err)
	}
	differs := false
	for _, change := range planned {
		for _, half := range change.Halves() {
			c.Env.Seen.Edited(half)
		}
		// Other tools' results show the lines that their edits are about.
		if len(c.landed) == 0 || c.request.Tool.WritesWholeFile {
			differs = c.remarkOnMerge(change) || differs
		}
	}
	switch {
	case len(c.landed) == 0 && differs:
		return tools.Result{Text: "No change was made."}, nil
	case len(c.landed) == 0:
		return tools.Result{Text: "No change: the text is already as requested."}, nil
	}
	for _, change := range c.landed {
		if problems := diagnostics.AddedSyntaxErrors(change); problems != "" {
			c.remarks.add("This edit added syntax errors:\n%s", problems)
		}
		c.addFolderInstructions(change.After.Path)
		c.edits.Edited(change.After)
		if change.Note != "" {
			c.remarks.add("%s", change.Note)
		}
	}
	if len(c.laterEdits) == 0 && c.Diagnostics != nil {
		mayShow := func(at workspace.Location) bool { return c.permits(at.Need(need.Read)) }
		if added := c.edits.Added(ctx, c.Diagnostics, mayShow); len(added) > 0 {
			c.remarks.add("New diagnostics:\n%s", strings.Join(added, "\n"))
		}
	}
	return tools.Result{Text: describeEdit(c.landed, plan.Note)}, nil
}

// editNeeds returns what a plan needs in order to make some changes, or why a file cannot be written.
func editNeeds(plan tools.Plan, changes []workspace.Change) ([]*need.Need, error) {
	needs := slices.Clone(plan.Needs)
	for _, change := range changes {
		if change.Before.Mode == change.After.Mode || !change.After.Exists {
			if err := change.Before.Writable(); err != nil {
				return nil, err
			}
		}
		needs = append(needs, change.Needs()...)
	}
	return needs, nil
}

// remarkOnMerge reports whether a file is not as the model meant to leave it, and tells it how.
func (c *call) remarkOnMerge(planned workspace.Change) bool {
	present, err := c.Files.Load(planned.After.Location)
	meant, actual := workspace.NormalizeEOL(planned.After.WithLF().Text), workspace.NormalizeEOL(present.WithLF().Text)
	if err != nil || actual == meant {
		return false
	}
	c.remarks.add("%s has changed since you read it, and those changes are kept. To overwrite them, read it again first. It differs from your text thus:\n%s",
		present.Name, textedit.Head(textedit.Unified(present.Name, notebook.Shown(present.Name, meant), notebook.Shown(present.Name, actual)), tools.MaxResultLines, maxShownDiff))
	return true
}

// explain words a failed commit, with the present text where that helps.
func (c *call) explain(err error) (tools.Result, error) {
	if len(c.landed) > 0 {
		c.remarks.add("This much was applied, or may yet be, and could not be taken back:")
		c.remarks.add("%s", textedit.Head(Diffs(c.landed), tools.MaxResultLines, maxShownDiff))
		return tools.Result{}, err
	}
	conflict, ok := errors.AsType[*workspace.Conflict](err)
	if !ok {
		return tools.Result{}, fmt.Errorf("%w. Nothing was changed", err)
	}
	text := fmt.Sprintf("Error: not applied, since %s and your edit would overwrite that. Nothing was changed. "+
		"Keep what is there now, and make your edit again if it is still needed: with edit_file, or after reading the file again.", conflict)
	if conflict.Present.Exists {
		text += " The text there is now:\n" + conflict.Excerpt()
	}
	return tools.Result{Text: text, Failed: true}, nil
}

func describeEdit(landed []workspace.Change, note string) string {
	var b strings.Builder
	for _, c := range landed {
		switch verb(c) {
		case "create":
			fmt.Fprintf(&b, "Created %s.\n", c.After.Name)
		case "rename":
			fmt.Fprintf(&b, "Renamed %s to %s.\n", c.Before.Name, c.After.Name)
		case "delete":
			fmt.Fprintf(&b, "Deleted %s.\n", c.Before.Name)
		default:
			fmt.Fprintf(&b, "Edited %s.\n", c.After.Name)
		}
	}
	if note != "" {
		b.WriteString(note + "\n")
	}
	// The model has just written a new file's text, and does not need a deleted one's.
	const shownLines = 12
	b.WriteString(Diffs(slices.DeleteFunc(slices.Clone(landed), func(c workspace.Change) bool {
		return !c.After.Exists || !c.Before.Exists && strings.Count(c.After.Text, "\n") > shownLines
	})))
	return b.String()
}
