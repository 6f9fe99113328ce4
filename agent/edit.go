package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxProblems bounds the diagnostics that one result lists.
const maxProblems = 20

// edit takes a plan's changes through approval, commit and confirmation.
func (k *call) edit(ctx context.Context, plan tools.Plan) (tools.Result, error) {
	agent, planned := k.turn.agent, plan.Changes
	// The user is shown what will really happen, and is not asked about what cannot.
	changes, err := agent.files.RebaseAll(planned)
	if err != nil {
		return k.explain(err)
	}
	needs := slices.Clone(plan.Needs)
	for _, c := range changes {
		if c.Before.Mode == c.After.Mode || !c.After.Exists {
			if err := c.Before.Writable(); err != nil {
				return tools.Result{}, err
			}
		}
		needs = append(needs, c.Before.Need(need.Edit))
	}
	plan.Changes = changes
	if _, err := k.approve(ctx, plan, needs); err != nil {
		return tools.Result{}, err
	}

	k.edits.begin(&agent.diagnostics)
	checked := checkSyntaxMeanwhile(changes)
	defer checked()
	if k.landed, err = agent.files.Commit(ctx, agent.applier, changes, k.turn.checkpoint); err != nil {
		return k.explain(err)
	}
	differs := false
	for _, c := range planned {
		k.history.seen.Edited(c)
		// Other tools' results show the lines that their edits are about.
		if len(k.landed) == 0 || k.tool.Name == "write_file" {
			differs = k.remarkOnMerge(c) || differs
		}
	}
	switch {
	case len(k.landed) == 0 && differs:
		return tools.Result{Text: "No change was made."}, nil
	case len(k.landed) == 0:
		return tools.Result{Text: "No change: the text is already as requested."}, nil
	}
	for _, c := range k.landed {
		k.remarkOnSyntax(c, checked())
		k.remarkOnGuides(c.After.Path)
		k.edits.touched(c.After)
		if b, ok := agent.files.Buffer(c.After.Path); ok && b.Unreported {
			k.remark("The editor accepted the edit to %s but does not report that file's text, so it is not confirmed, and it is unsaved.", c.After.Name)
		}
	}
	if k.lastEdit && !k.quick {
		k.remarkOnDiagnostics(ctx)
	}
	return tools.Result{Text: describeEdit(k.landed, plan.Note)}, nil
}

// remarkOnMerge reports whether a file is not as the model meant to leave it, and tells it how.
func (k *call) remarkOnMerge(planned workspace.Change) bool {
	present, err := k.turn.agent.files.Load(planned.After.Location)
	meant, actual := workspace.NormalizeEOL(planned.After.WithLF().Text), workspace.NormalizeEOL(present.WithLF().Text)
	if err != nil || actual == meant {
		return false
	}
	k.remark("%s has changed since you read it, and those changes are kept. To overwrite them, read it again first. It differs from your text thus:\n%s",
		present.Name, head(textedit.Unified(present.Name, meant, actual), 4<<10))
	return true
}

// explain words a failed commit, with the present text where that helps.
func (k *call) explain(err error) (tools.Result, error) {
	if len(k.landed) > 0 {
		k.remark("This much was applied, or may yet be, and could not be taken back:")
		k.remark("%s", head(diffs(k.landed), 4<<10))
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
	b.WriteString(diffs(slices.DeleteFunc(slices.Clone(landed), func(c workspace.Change) bool {
		return !c.After.Exists || !c.Before.Exists && strings.Count(c.After.Text, "\n") > shownLines
	})))
	return b.String()
}
