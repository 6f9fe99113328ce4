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
		c.edits.BeforeEdit(ctx, c.Diagnostics, c.toolEnv().Semantic(), changes)
	}
	if c.landed, err = c.Changes.Commit(ctx, c.Applier, changes); err != nil {
		return c.explain(err)
	}
	differs := false
	for _, change := range planned {
		c.Env.Seen.Edited(change)
		differs = c.remarkOnMerge(change) || differs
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
		if c.Diagnostics != nil {
			c.edits.Edited(change)
		}
		// Without this, a model tells the user of a file that will be gone when they look for it.
		if !change.Before.Exists && c.Env.Scratch.Contains(change.After.Path) {
			c.remarks.add("That is in the scratch folder, which is deleted at exit. A file for the user belongs in the workspace.")
		}
		if change.Note != "" {
			c.remarks.add("%s", change.Note)
		}
	}
	return tools.Result{Text: describeEdit(c.landed, plan.Note), Footer: plan.Footer}, nil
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

// remarkOnMerge reports whether a file is not as the model meant to leave it, because
// of the user's typing or the editor's save hooks, and tells it how.
func (c *call) remarkOnMerge(planned workspace.Change) bool {
	present, err := c.Files.Load(planned.After.Location)
	if err != nil || present.Text == planned.After.Text {
		return false
	}
	asRead := func(file workspace.File) string {
		return workspace.NormalizeEOL(notebook.Shown(file.Name, file.WithLF().Text))
	}
	diff := textedit.Unified(present.Name, asRead(planned.After), asRead(present))
	if diff == "" {
		return false
	}
	c.remarks.add("%s has changed since you read it, by the user or a save hook, and those changes are kept. To overwrite them, read it again first. It differs from your text thus:\n%s",
		present.Name, boundedDiff(diff, maxShownDiff))
	return true
}

// explain words a failed commit, with the present text where that helps.
func (c *call) explain(err error) (tools.Result, error) {
	if len(c.landed) > 0 {
		c.remarks.add("This much was applied, or may yet be, and could not be taken back:")
		c.remarks.add("%s", boundedDiff(Diffs(c.landed), maxShownDiff))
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

// describeEdit answers in one line, since the model knows what it wrote. Only if the tool has
// something to note, such as a loose match, does the model see what became of its text.
func describeEdit(landed []workspace.Change, note string) string {
	var done []string
	for _, c := range landed {
		switch verb(c) {
		case "create":
			done = append(done, "Created "+c.After.Name+".")
		case "rename":
			done = append(done, "Renamed "+c.Before.Name+" to "+c.After.Name+".")
		case "delete":
			done = append(done, "Deleted "+c.Before.Name+".")
		default:
			done = append(done, "Edited "+c.After.Name+".")
		}
	}
	text := strings.Join(done, " ")
	if note == "" {
		return text
	}
	edited := slices.DeleteFunc(slices.Clone(landed), func(c workspace.Change) bool { return !c.Before.Exists || !c.After.Exists })
	return text + "\n" + note + "\n" + boundedDiff(Diffs(edited), maxShownDiff)
}

// boundedDiff cuts a diff to a number of bytes, and says if it did.
func boundedDiff(diff string, size int) string {
	head := textedit.Head(diff, tools.MaxResultLines, size)
	if len(head) < len(diff) {
		head = strings.TrimSuffix(head, "\n") + "\n[The rest of the diff is left out.]\n"
	}
	return textedit.Readable(head)
}
