package snapshot

import (
	"slices"

	"patchpal-lsp/tools/search"
)

// A Move is the rename of something of which the snapshot has no copy: a secret or large file, or a folder that is left out.
type Move struct{ From, To string }

// takeMoves finds the moves among the changed entries, as when "mv web frontend" takes
// web/.env and web/node_modules along. It also returns the left-out folders that were removed, and the other entries.
func takeMoves(changed []pair) (moves []Move, removed []string, rest []pair) {
	gone := map[search.Identity]*node{}
	for _, p := range changed {
		if p.fresh == nil && (p.old.leftOut || p.old.Kind.IsRegular() && !p.old.content.known()) {
			if id, known := p.old.Identity(); known {
				gone[id] = p.old
			}
		}
	}
	moved := map[*node]bool{}
	for _, p := range changed {
		if p.old == nil && !p.adopted && len(gone) > 0 {
			if id, _ := p.fresh.Identity(); gone[id] != nil && gone[id].leftOut == p.fresh.leftOut {
				moves, moved[gone[id]], moved[p.fresh] = append(moves, Move{gone[id].Path, p.fresh.Path}), true, true
				delete(gone, id)
			}
		}
	}
	for i, p := range changed {
		// Undo cannot bring back a "dist" or a ".git", and nobody misses a "__pycache__".
		if p.fresh == nil && p.old.leftOut && !moved[p.old] && !slices.Contains(toolFolders, p.old.Name) {
			removed = append(removed, p.old.Path)
		}
		for _, n := range []**node{&changed[i].old, &changed[i].fresh} {
			if *n != nil && (moved[*n] || (*n).leftOut) {
				*n = nil
			}
		}
	}
	return moves, removed, slices.DeleteFunc(changed, func(p pair) bool { return p.old == nil && p.fresh == nil })
}
