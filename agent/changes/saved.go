package changes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// reverseSaved plans to reverse what commands did to a file on disk while its buffer held unsaved text. The
// buffer never got those changes, so reversing them there does nothing. It reports whether it planned a change.
func (p *plan) reverseSaved(shown workspace.File, history []pastChange) bool {
	if !shown.Unsaved || shown.Mode != 0 && !p.record.Files.Diverged(shown.Path) {
		return false
	}
	change, planned := p.saved[shown.Path]
	if !planned {
		saved, err := workspace.LoadSaved(shown.Location)
		if err != nil {
			return false
		}
		change = workspace.Change{Before: saved, After: saved}
	}
	start := change.After
	for _, c := range slices.Backward(history) {
		if c.byCommand && c.Before.Exists && c.Before.Mode.IsRegular() && sameContent(change.After, c.After.Verbatim()) {
			change.After = c.Before.Verbatim()
			change.After.Location = shown.Location
		}
	}
	if sameFile(start, change.After) {
		return false
	}
	p.saved[shown.Path] = change
	return true
}

// savedChanges returns the changes that reverseSaved has planned, by path.
func (p *plan) savedChanges() (changes []workspace.Change) {
	for _, path := range slices.Sorted(maps.Keys(p.saved)) {
		changes = append(changes, p.saved[path])
	}
	return changes
}

// applySaved makes those changes on disk, as a step of a turn. It leaves the buffers alone.
func (p *plan) applySaved(ctx context.Context, turn *Turn) (landed []workspace.Change, err error) {
	for _, c := range p.savedChanges() {
		if _, err := (workspace.Disk{}).Apply(ctx, c); err != nil {
			return landed, fmt.Errorf("%s: %w", c.After.Name, err)
		}
		landed = append(landed, c)
		if err := turn.add(store.Step{Heads: headsOf(landed), Command: true, Changes: []workspace.Change{c}}); err != nil {
			return landed, err
		}
	}
	return landed, nil
}
