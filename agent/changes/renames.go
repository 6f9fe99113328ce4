package changes

import (
	"context"
	"maps"
	"slices"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// renamesIn returns, for each file that an entry made by a rename, the old file as it last was.
// It leaves out a rename whose old name the entry has given to another file.
func renamesIn(entry *store.Entry, histories [][]pastChange) map[string]workspace.File {
	var ends []workspace.Change
	deleted := map[string]workspace.File{}
	for _, history := range histories {
		first, last := history[0], history[len(history)-1]
		if !first.Before.Exists {
			ends = append(ends, first.Change)
		} else if !last.After.Exists {
			ends, deleted[last.Before.Path] = append(ends, last.Change), last.Before
		}
	}
	renames := findRenames(ends)
	for _, move := range toolRenames(entry) { // these count however much of the text changed
		if from, gone := deleted[move.From]; gone {
			maps.DeleteFunc(renames, func(_ string, other workspace.File) bool { return other.Path == from.Path })
			renames[move.To] = from
		}
	}
	return renames
}

// toolRenames returns, in order, the renames that were recorded as such. That of a command is a deletion and a creation.
func toolRenames(entry *store.Entry) (moves []store.Move) {
	for _, step := range entry.Steps {
		for _, c := range step.Changes {
			if c.Renames() {
				moves = append(moves, store.Move{From: c.Before.Path, To: c.After.Path})
			}
		}
	}
	return moves
}

// carryEdits plans to remove a renamed file that has been edited since, and to make those
// edits in old, the file under its old name. It reports whether it did.
func (p *plan) carryEdits(old, renamed workspace.File) bool {
	present := p.file(renamed.Path)
	switch {
	case !old.Exists || !present.Exists || sameContent(present, renamed):
		return false
	case isText(present) && isText(renamed):
		if old.Text = p.merge(renamed.Text, old.Text, present); p.unreadable[renamed.Path] != nil {
			return true // neither name changes
		}
	case sameContent(old, renamed) && old.Mode.Type()|present.Mode.Type() == 0: // such as a database that only moved
		old.Text, old.Encoding = present.Text, present.Encoding
	default:
		return false
	}
	p.set(old.Path, old)
	p.set(renamed.Path, workspace.File{})
	return true
}

// joinRenames makes one rename of the two changes that move an open file, so that it keeps its tab and its unsaved text.
func (p *plan) joinRenames(files []workspace.Change) []workspace.Change {
	for _, move := range p.renames {
		if _, open := p.record.Files.Buffer(move.From); !open {
			continue
		}
		goes := slices.IndexFunc(files, func(c workspace.Change) bool { return c.Before.Path == move.From && !c.After.Exists })
		comes := slices.IndexFunc(files, func(c workspace.Change) bool { return c.Before.Path == move.To && !c.Before.Exists })
		if goes >= 0 && comes >= 0 {
			files[goes].After = files[comes].After
			files = slices.Delete(files, comes, comes+1)
		}
	}
	return files
}

// renameUnsaved makes, ahead of the other changes, the renames of unsaved files that joinRenames cannot: a name holds
// another file before or after, or is only passed through. Writing the text under its new name would save it.
func (p *plan) renameUnsaved(ctx context.Context, turn *Turn) (landed []workspace.Change, err error) {
	for _, move := range p.renames {
		from, to := p.changes[move.From], p.changes[move.To]
		switch {
		case from == nil || to == nil || from.Empty() || !from.Before.Unsaved || p.unreadable[move.To] != nil:
			continue
		case to.Before.Mode.Type() != 0 || !from.After.Exists && !to.Before.Exists && to.After.Exists:
			continue
		}
		rename := from.Before.MoveTo(to.Before.Location)
		for _, c := range []workspace.Change{to.Before.Remove(), rename} {
			made, err := turn.commit(ctx, p.record.Applier, []workspace.Change{c})
			if landed = append(landed, made...); err != nil {
				return landed, err
			}
		}
		from.Before, to.Before = workspace.File{Location: from.Before.Location}, rename.After
	}
	return landed, nil
}
