package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// approveEdits gets consent for a call's changes. If the user has to be asked, the same dialog
// shows and covers the later edit calls of the reply, so that they can judge the change as a whole.
func (c *call) approveEdits(ctx context.Context, plan tools.Plan, planned []workspace.Change, needs []*need.Need) error {
	if shown, ok := c.approved[c.request.ID]; ok && shown.deletesNoMore(plan.Changes) {
		c.consent.given = append(c.consent.given, shown.needs...)
	}
	later := map[string]shownEdit{} // by the id of a call
	if len(c.laterEdits) > 0 && c.consent.verdict(needs...) == policy.Ask {
		p := preview{workspace: c.Files, seen: c.Env.Seen.Clone(), files: map[string]workspace.File{}}
		p.add(planned, plan.Changes)
		for _, request := range c.laterEdits {
			// A call that cannot be previewed is left out. It fails, or asks, when its turn comes.
			if request.Tool.NeedsLanguageServers {
				continue // they cannot see the previewed text
			}
			if shown, err := p.plan(ctx, c.newCall(request)); err == nil {
				later[request.ID], needs = shown, slices.Concat(needs, shown.needs)
			}
		}
		if combined := slices.DeleteFunc(p.combined, workspace.Change.Empty); len(combined) > 0 {
			plan.Changes = combined
		}
	}
	if _, err := c.consent.approve(ctx, plan, needs); err != nil {
		return err
	}
	maps.Copy(c.approved, later)
	return nil
}

// A shownEdit is a later call of the reply, as the dialog showed it.
type shownEdit struct {
	needs   []*need.Need
	changes []workspace.Change
}

// deletesNoMore is false if a file to be deleted has changed since the dialog, by the user's typing
// or by a command. An edit is merged with such changes, but a deletion would take them along unseen.
func (e shownEdit) deletesNoMore(changes []workspace.Change) bool {
	for _, now := range changes {
		sameText := func(shown workspace.Change) bool {
			return shown.Before.Path == now.Before.Path && shown.Before.Text == now.Before.Text
		}
		if !now.After.Exists && !slices.ContainsFunc(e.changes, sameText) {
			return false
		}
	}
	return true
}

// A preview works out what a series of edit calls would do, and writes nothing.
type preview struct {
	workspace *workspace.Workspace
	seen      *workspace.Seen
	files     map[string]workspace.File // by path: as the calls so far would leave them
	combined  []workspace.Change        // one for each file
}

// plan adds a call to the preview.
func (p *preview) plan(ctx context.Context, c *call) (shown shownEdit, err error) {
	defer Recover(&err)
	env := c.toolEnv()
	env.Files, env.Seen = env.Files.With(p.files), p.seen
	plan, err := c.request.Tool.Plan(ctx, env, json.RawMessage(c.request.Arguments))
	if err != nil {
		return shown, err
	}
	var merged []workspace.Change
	for _, change := range plan.Changes {
		if present, edited := p.files[change.Before.Path]; edited {
			change, err = change.Over(present)
		} else {
			change, err = p.workspace.Rebase(change)
		}
		if err != nil {
			return shown, err
		}
		merged = append(merged, change)
	}
	needs, err := editNeeds(plan, merged)
	if err != nil {
		return shown, err
	}
	if c.consent.verdict(needs...) == policy.Deny {
		return shown, errors.New("a rule forbids the edit")
	}
	p.add(plan.Changes, merged)
	return shownEdit{needs, merged}, nil
}

// add takes in a call's changes, both as it planned them and as merged over the files so far.
func (p *preview) add(planned, merged []workspace.Change) {
	for _, change := range planned {
		p.seen.Edited(change)
	}
	for _, change := range merged {
		for _, half := range change.Halves() {
			p.files[half.After.Path] = half.After
		}
		if i := slices.IndexFunc(p.combined, func(earlier workspace.Change) bool { return earlier.After.Path == change.Before.Path }); i >= 0 {
			p.combined[i] = join(p.combined[i], change)
		} else {
			p.combined = append(p.combined, change)
		}
	}
}

// join returns the one change that two changes of a file come to.
func join(first, second workspace.Change) workspace.Change {
	joined := workspace.Change{Before: first.Before, After: second.After}
	// Only a file that exists both before and after is renamed.
	if !joined.Before.Exists {
		joined.Before.Location = joined.After.Location
	} else if !joined.After.Exists {
		joined.After.Location = joined.Before.Location
	}
	return joined
}
