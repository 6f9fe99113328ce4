package changes

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// A folderMove is a move of files from one folder to another, as by "mv web frontend".
type folderMove struct{ from, to string }

// oldPath returns where the move took a path from, or "" if the path is not in the new folder.
func (m folderMove) oldPath(path string) string {
	if name, inside := workspace.Within(m.to, path); inside {
		return filepath.Join(m.from, name)
	}
	return ""
}

// revertRestOfFolders completes the revert of each folder move whose last reviewed file is among the choices. The
// review does not list .env, node_modules or other git-ignored files, so they would otherwise stay in the new folder.
func (p *plan) revertRestOfFolders(choices []Choice) {
	var began []int64
	for _, c := range choices {
		if c.Kind != Edit {
			gone := cmp.Or(c.renamed, &c.state)
			began = append(began, cmp.Or(gone.deletedIn, gone.turn))
		}
	}
	if len(began) == 0 {
		return
	}
	// The folder may have been moved again in a later turn.
	first := slices.Min(began)
	turns, err := p.record.all(p.record.Stores()[0], func(e found) bool { return e.Kind == store.Made && e.Turn >= first })
	if err != nil {
		return // a damaged entry must not block the revert; undo reports it
	}
	since := &store.Entry{}
	for _, turn := range slices.Backward(turns) {
		since.Steps = append(since.Steps, turn.Steps...)
	}
	histories, moves := historiesOf(nil, since.Steps), map[folderMove]bool{}
	for to, from := range renamesIn(since, histories) {
		if top := (snapshot.Move{From: from.Path, To: to}).Topmost(); top.To != to {
			moves[folderMove{top.From, top.To}] = true
		}
	}
	for _, move := range slices.SortedFunc(maps.Keys(moves), func(a, b folderMove) int { return cmp.Compare(a.to, b.to) }) {
		p.revertRestOfFolder(move, since, histories)
	}
}

func (p *plan) revertRestOfFolder(move folderMove, since *store.Entry, histories [][]pastChange) {
	deleted := map[string]bool{}
	for _, history := range histories {
		deleted[history[0].Before.Path] = history[0].Before.Exists && !history[len(history)-1].After.Exists
	}
	for _, history := range histories {
		// A database that was written after the move no longer counts as renamed, so the review lists only the deletion of its old name.
		made := history[len(history)-1].After
		if old := p.changes[move.oldPath(made.Path)]; old != nil && !old.Before.Exists && made.Exists && made.Mode.IsRegular() && !isText(made) {
			p.carryEdits(old.After, made)
		}
	}
	var rest []string
	chosen := false
	for _, history := range histories {
		made := history[len(history)-1]
		path, old := made.After.Path, move.oldPath(made.After.Path)
		switch {
		case !deleted[old] || history[0].Before.Exists || !made.After.Exists:
		case made.ignored || made.After.Mode.IsDir():
			rest = append(rest, path)
		case p.willExist(path):
			return // the user has kept this file in the new folder, or has yet to review it
		case p.changes[path] != nil:
			chosen = true
		}
	}
	if !chosen {
		return
	}
	for _, path := range rest {
		// The file moves as it is now, with whatever was written to it since. It never replaces another.
		present, old := p.file(path), p.file(move.oldPath(path))
		if present.Exists && (!old.Exists || old.Mode.IsDir() && present.Mode.IsDir()) {
			p.set(old.Path, present)
			p.set(present.Path, workspace.File{})
			p.renames = append(p.renames, store.Move{From: present.Path, To: old.Path})
		}
	}
	var whole plan
	whole.planMovesBack(since)
	p.uncopied = append(p.uncopied, slices.DeleteFunc(whole.uncopied, func(back store.Move) bool {
		return back.To != move.oldPath(back.From) || !canMove(back)
	})...)
}

// willExist reports whether there will be a file at a path once the plan is carried out.
func (p *plan) willExist(path string) bool {
	if planned := p.changes[path]; planned != nil {
		return planned.After.Exists
	}
	_, err := os.Lstat(path)
	return err == nil
}
