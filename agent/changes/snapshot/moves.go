package snapshot

import (
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/search"
)

// A Move is the rename of a file or folder.
type Move struct{ From, To string }

// Topmost returns the move of the highest folder that explains this one: web to ui, for web/src/a.js to ui/src/a.js.
// It returns the move itself if the file's own name changed.
func (m Move) Topmost() Move {
	for filepath.Base(m.From) == filepath.Base(m.To) && m.From != filepath.Dir(m.From) {
		m = Move{filepath.Dir(m.From), filepath.Dir(m.To)}
	}
	return m
}

// takeMoves finds the moves among the changed entries, as when "mv web frontend" takes web/.env and web/node_modules
// along. It also notes the left-out folders that were removed. It returns the entries whose contents must still be compared.
func (d *Difference) takeMoves(changed []pair) (rest []pair) {
	moved := map[*node]bool{}
	for _, p := range findMoves(changed) {
		switch move := (Move{p.old.Path, p.fresh.Path}); {
		case moved[p.fresh]: // it is in a folder that has moved whole
		case p.old.leftOut || p.old.Kind.IsRegular() && !p.old.content.known():
			d.Moves, moved[p.old], moved[p.fresh] = append(d.Moves, move), true, true
			// Under its new name a folder may not be left out. Its files are not new, and undo must not delete them.
			eachNode(p.fresh.children, func(n *node) { moved[n] = true })
			if !p.old.leftOut && !sameTime(p) {
				d.Lost = append(d.Lost, move.To)
			}
		case !p.old.Kind.IsDir():
			d.Renames = append(d.Renames, move)
		}
	}
	for i, p := range changed {
		// Undo cannot bring back a "dist" or a ".git", and nobody misses a "__pycache__".
		if p.fresh == nil && p.old.leftOut && !moved[p.old] && !slices.Contains(toolFolders, p.old.Name) {
			d.Lost = append(d.Lost, p.old.Path)
		}
		for _, n := range []**node{&changed[i].old, &changed[i].fresh} {
			if *n != nil && (moved[*n] || (*n).leftOut) {
				*n = nil
			}
		}
	}
	return slices.DeleteFunc(changed, func(p pair) bool { return p.old == nil && p.fresh == nil })
}

// findMoves pairs each new entry with the entry that had its inode, and whose name is now free or another entry's.
func findMoves(changed []pair) (moves []pair) {
	gone := map[search.Identity]*node{}
	for _, p := range changed {
		if p.old == nil {
			continue
		}
		if id, known := p.old.Identity(); known && (p.fresh == nil || !sameInode(p)) {
			gone[id] = p.old
		}
	}
	movedFolders := map[Move]bool{}
	for _, p := range changed {
		if p.old != nil || p.adopted {
			continue
		}
		id, _ := p.fresh.Identity()
		if p.old = gone[id]; p.old == nil || p.old.Kind != p.fresh.Kind {
			continue
		}
		delete(gone, id)
		if moves = append(moves, p); sameTime(p) {
			movedFolders[Move{p.old.Path, p.fresh.Path}.Topmost()] = true
		}
	}
	// A new file may reuse a deleted one's inode. So a modified entry counts only if an unmodified one has moved the same way.
	return slices.DeleteFunc(moves, func(p pair) bool { return !movedFolders[Move{p.old.Path, p.fresh.Path}.Topmost()] })
}

func sameInode(p pair) bool {
	before, _ := p.old.Identity()
	after, _ := p.fresh.Identity()
	return before == after
}

// sameTime reports whether both entries were last modified at the same moment.
func sameTime(p pair) bool {
	before, _ := p.old.Times()
	after, _ := p.fresh.Times()
	return before == after
}
