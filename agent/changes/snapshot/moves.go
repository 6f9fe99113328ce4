package snapshot

import (
	"slices"

	"patchpal-lsp/tools/search"
)

// A Move is the rename of something of which the snapshot has no copy: a secret or large file, or a folder that is left out.
type Move struct{ From, To string }

// takeMoves finds the moves among the changed entries, as when "mv web frontend" takes
// web/.env and web/node_modules along. It returns the other entries without the left-out folders.
func takeMoves(changed []pair) (moves []Move, rest []pair) {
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
	for i := range changed {
		for _, n := range []**node{&changed[i].old, &changed[i].fresh} {
			if *n != nil && (moved[*n] || (*n).leftOut) {
				*n = nil
			}
		}
	}
	return moves, slices.DeleteFunc(changed, func(p pair) bool { return p.old == nil && p.fresh == nil })
}
