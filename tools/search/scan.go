package search

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/workspace"
)

// An Entry is a file that was found.
type Entry struct {
	Path string // canonical
	Name string // as shown
}

// Files returns the regular files in scope that may be read, sorted by path.
// Unsaved buffers that have no file yet are among them.
func (x *Index) Files(ctx context.Context, view *workspace.View, scope Scope) ([]Entry, Skipped, error) {
	w := x.newWalk(view)
	w.examine = func(it *item, _ *folder) { it.why = w.admit(it.node) }
	items, err := w.run(ctx, scope)
	entries := make([]Entry, 0, len(items))
	for _, it := range items {
		if it.why == included {
			entries = append(entries, w.entry(it.node))
		}
	}
	return entries, w.tally(items), err
}

// Scan calls visit, from many goroutines, for each text file of Files that
// contains all the literals. text is decoded, and is the unsaved buffer's if
// there is one. It must not be changed, nor used after the call.
func (x *Index) Scan(ctx context.Context, view *workspace.View, scope Scope, literals []string, visit func(e Entry, text []byte)) (Skipped, error) {
	return x.scan(ctx, view, scope, allOf(literals, false), visit)
}

// Lent returns the text that Scan gave to visit as a string, without copying it. The memory
// is used again for the next file, so clone any part that is kept after visit returns.
func Lent(text []byte) string { return asString(text) }

// ScanFold is Scan with ASCII letters in the literals matching in either case.
func (x *Index) ScanFold(ctx context.Context, view *workspace.View, scope Scope, literals []string, visit func(e Entry, text []byte)) (Skipped, error) {
	return x.scan(ctx, view, scope, allOf(literals, true), visit)
}

// ScanAny is Scan for the files that contain one of the literals at least.
func (x *Index) ScanAny(ctx context.Context, view *workspace.View, scope Scope, literals []string, visit func(e Entry, text []byte)) (Skipped, error) {
	return x.scan(ctx, view, scope, clauses{slices.Concat(allOf(literals, false)...)}, visit)
}

func allOf(literals []string, fold bool) clauses {
	var required clauses
	for _, literal := range literals {
		required = append(required, []*needle{newNeedle(literal, fold)})
	}
	return required
}

func (x *Index) scan(ctx context.Context, view *workspace.View, scope Scope, required clauses, visit func(Entry, []byte)) (Skipped, error) {
	w := x.newWalk(view)
	items, err := w.candidates(ctx, scope, required)
	if err != nil {
		return Skipped{}, err
	}
	inOrder(ctx, len(items), func() func(int) bool {
		var r reader
		return func(i int) bool {
			w.read(&r, &items[i], true, func(text []byte, _ bool) bool {
				if required.metBy(func(n *needle) bool { return n.index(text) >= 0 }) {
					visit(w.entry(items[i].node), text)
				}
				return true
			})
			return true
		}
	})
	x.wantFilters(items)
	return w.tally(items), ctx.Err()
}

// candidates walks the scope, and omits the files whose filters rule them out.
func (w *walk) candidates(ctx context.Context, scope Scope, required clauses) ([]item, error) {
	// Literals that are shorter than a gram pass every filter.
	selective := !required.metBy(func(n *needle) bool { return n.grams == nil })
	w.examine = func(it *item, dir *folder) {
		it.why = w.admit(it.node)
		if _, unsaved := w.unsaved[it.path]; it.why != included || unsaved || !selective || dir == nil {
			return
		}
		f := it.filter.Load()
		if f != nil {
			if current, err := dir.stampOf(it.node); err != nil || current != f.stamp {
				f = nil
			}
		}
		switch {
		case f == nil:
			it.unfiltered = true
		case f.binary:
			it.why = notText
		case !required.metBy(f.mayContain):
			it.why = irrelevant
		}
	}
	return w.run(ctx, scope)
}

// admit says whether a file's content may be looked at. No symlink is followed,
// so each path is canonical and is judged as what it really is.
func (w *walk) admit(n *node) omission {
	switch {
	case n.kind&fs.ModeSymlink != 0:
		return linked
	case !n.kind.IsRegular():
		return special
	case !w.view.MayRead(n.path):
		return denied
	}
	return included
}

// read is reader.read for an item that is still included, with its buffer before the disk.
func (w *walk) read(r *reader, it *item, whole bool, use func(text []byte, last bool) bool) {
	if it.why != included {
		return
	}
	if text, ok := w.unsaved[it.path]; ok {
		use(asBytes(notebook.Shown(it.path, text)), true)
		return
	}
	it.why = r.read(it.path, whole, use)
}

// entry names a file. For most it avoids View.Describe, whose check for secrets is slow.
func (w *walk) entry(n *node) Entry {
	if name, ok := workspace.Within(w.root, n.path); ok {
		return Entry{Path: n.path, Name: filepath.ToSlash(name)}
	}
	return Entry{Path: n.path, Name: w.view.Describe(n.path).Name}
}

func (w *walk) tally(items []item) Skipped {
	skipped := Skipped{UnreadRules: w.unreadRules}
	for _, it := range items {
		skipped.count(it.why)
	}
	return skipped
}
