package changes

import (
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// A folderMove is a turn's move of files from one folder to another, as by "mv web frontend".
type folderMove struct {
	turn     int64
	from, to string
}

// folderMoveOf returns the folders in which a renamed file's old and new paths differ. ok is false if its own name changed.
func folderMoveOf(c Choice) (move folderMove, ok bool) {
	if c.renamed == nil || !c.whole() {
		return move, false
	}
	move = folderMove{c.renamed.turn, c.From.Path, c.Path}
	for move.from != move.to && filepath.Base(move.from) == filepath.Base(move.to) && move.from != filepath.Dir(move.from) {
		move.from, move.to = filepath.Dir(move.from), filepath.Dir(move.to)
	}
	return move, move.to != c.Path
}

// oldPath returns where the move took a path from, or "" if the path is not in the new folder.
func (m folderMove) oldPath(path string) string {
	if name, inside := workspace.Within(m.to, path); inside {
		return filepath.Join(m.from, name)
	}
	return ""
}

// revertRestOfFolders completes the revert of each folder move whose last reviewed file is among the choices. The
// review does not list .env, node_modules or other git-ignored files, so they would otherwise stay in the new folder.
func (p *plan) revertRestOfFolders(choices []Choice) error {
	done := map[folderMove]bool{}
	for _, c := range choices {
		move, ok := folderMoveOf(c)
		if !ok || done[move] {
			continue
		}
		done[move] = true
		turns, err := p.record.all(p.record.Stores()[0], func(e found) bool { return e.Kind == store.Made && e.Turn == move.turn })
		if err != nil {
			return err
		}
		for _, turn := range turns {
			p.revertRestOfFolder(move, turn.Entry)
		}
	}
	return nil
}

func (p *plan) revertRestOfFolder(move folderMove, turn *store.Entry) {
	histories := historiesOf(nil, turn.Steps)
	deleted := map[string]bool{}
	for _, history := range histories {
		deleted[history[0].Before.Path] = history[0].Before.Exists && !history[len(history)-1].After.Exists
	}
	var rest []workspace.Change
	for _, history := range histories {
		made := history[len(history)-1]
		path, old := made.After.Path, move.oldPath(made.After.Path)
		switch {
		case !deleted[old] || history[0].Before.Exists || !made.After.Exists:
		case made.ignored || made.After.Mode.IsDir():
			rest = append(rest, made.Change)
		case p.stillExists(path):
			return // the user has kept this file in the new folder, or has yet to review it
		}
	}
	for _, c := range rest {
		// The file moves as it is now, with whatever was written to it since. It never replaces another.
		present, old := p.file(c.After.Path), p.file(move.oldPath(c.After.Path))
		if present.Exists && (!old.Exists || old.Mode.IsDir() && present.Mode.IsDir()) {
			p.set(old.Path, present)
			p.set(present.Path, workspace.File{})
			p.renames = append(p.renames, store.Move{From: present.Path, To: old.Path})
		}
	}
	var whole plan
	whole.planMovesBack(turn)
	p.uncopied = append(p.uncopied, slices.DeleteFunc(whole.uncopied, func(back store.Move) bool { return back.To != move.oldPath(back.From) })...)
}

// stillExists reports whether there will be a file at a path once the plan is carried out.
func (p *plan) stillExists(path string) bool {
	if planned := p.changes[path]; planned != nil {
		return planned.After.Exists
	}
	_, err := os.Lstat(path)
	return err == nil
}
