package changes

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// planMovesBack plans to reverse the renames of files and folders of which the record has no copy.
func (p *plan) planMovesBack(entry *store.Entry) {
	for _, step := range slices.Backward(entry.Steps) {
		for _, move := range step.Moves {
			p.uncopied = joinMove(p.uncopied, store.Move{From: move.To, To: move.From})
		}
	}
}

// joinMove adds a move to earlier ones. Two of the same file become one, or none if it ends where it was.
func joinMove(moves []store.Move, move store.Move) []store.Move {
	if i := slices.IndexFunc(moves, func(earlier store.Move) bool { return earlier.To == move.From }); i >= 0 {
		move.From = moves[i].From
		moves = slices.Delete(moves, i, i+1)
	}
	if move.From == move.To {
		return moves
	}
	return append(moves, move)
}

// canMove reports whether a rename has something to move, and would replace nothing.
func canMove(move store.Move) bool {
	_, fromErr := os.Lstat(move.From)
	_, toErr := os.Lstat(move.To)
	return fromErr == nil && os.IsNotExist(toErr)
}

// blockedMoves returns a reason for each planned rename whose old name has been taken, as by "mv build build.old && make".
func (p *plan) blockedMoves() (reasons []string) {
	for _, move := range p.uncopied {
		vacated := slices.ContainsFunc(p.uncopied, func(other store.Move) bool { return other.From == move.To })
		if p.willExist(move.From) && p.willExist(move.To) && !vacated {
			files := p.record.Files
			reasons = append(reasons, files.Describe(move.From).Name+" cannot be renamed back until you remove the new "+files.Describe(move.To).Name)
		}
	}
	return reasons
}

// isEmpty reports whether the plan would change nothing.
func (p *plan) isEmpty() bool {
	return len(p.sorted())+len(p.saved) == 0 && !slices.ContainsFunc(p.uncopied, canMove)
}

// applyMoves makes those of the planned renames that can be made, as a step of a turn.
func (p *plan) applyMoves(turn *Turn) (landed []workspace.Change, err error) {
	var moved []store.Move
	for _, move := range p.uncopied {
		if err != nil || !canMove(move) {
			continue
		}
		if err = os.MkdirAll(filepath.Dir(move.To), 0o777); err == nil {
			err = os.Rename(move.From, move.To)
		}
		if err == nil {
			moved = append(moved, move)
		}
	}
	if len(moved) > 0 {
		err = errors.Join(err, turn.add(store.Step{Moves: moved}))
	}
	return p.record.renamesOf(moved), err
}

// renamesOf returns moves as changes, for their names alone.
func (r *Record) renamesOf(moves []store.Move) (changes []workspace.Change) {
	for _, move := range moves {
		from, to := workspace.File{Location: r.Files.Describe(move.From), Exists: true}, workspace.File{Location: r.Files.Describe(move.To), Exists: true}
		changes = append(changes, workspace.Change{Before: from, After: to})
	}
	return changes
}
