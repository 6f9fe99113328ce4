package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"patchpal-lsp/tools/workspace"
)

// namesAtOnce is how many names a core judges before it asks for more.
const namesAtOnce = 256

// Names are the first files of a listing, as shown.
type Names struct {
	Shown   []string
	More    int // how many did not fit
	Skipped Skipped
}

// Newest lists the files in scope, symlinks and special ones too, the latest
// changed first. An unsaved buffer is later than any file.
func (x *Index) Newest(ctx context.Context, view *workspace.View, scope Scope, limit int) (Names, error) {
	w := x.newWalk(view)
	w.examine = func(it *item, dir *folder) {
		if _, unsaved := w.unsaved[it.path]; unsaved || dir == nil {
			it.modified = math.MaxInt64
		} else if current, err := dir.stampOf(it.node); err != nil {
			it.why = omissionOf(err)
		} else {
			it.modified = current.modified
		}
	}
	items, err := w.run(ctx, scope)
	type dated struct {
		modified int64
		item     int
	}
	order := make([]dated, 0, len(items))
	for i, it := range items {
		if it.why == included {
			order = append(order, dated{it.modified, i})
		}
	}
	slices.SortFunc(order, func(a, b dated) int { return cmp.Or(cmp.Compare(b.modified, a.modified), a.item-b.item) })
	names := Names{Skipped: w.tally(items)}
	for err == nil && len(order) > 0 && len(names.Shown) < limit {
		shown := make([]string, min(limit-len(names.Shown), len(order)))
		err = Each(ctx, (len(shown)+namesAtOnce-1)/namesAtOnce, func(part int) {
			for i := part * namesAtOnce; i < min((part+1)*namesAtOnce, len(shown)); i++ {
				if n := items[order[i].item].node; w.mayName(n) {
					shown[i] = OneLine(w.entry(n).Name)
				}
			}
		})
		order = order[len(shown):]
		allowed := slices.DeleteFunc(shown, func(name string) bool { return name == "" })
		names.Shown, names.Skipped.Denied = append(names.Shown, allowed...), names.Skipped.Denied+len(shown)-len(allowed)
	}
	names.More = len(order)
	return names, err
}

// List names the entries of one folder, sorted, and apart from them those that
// git ignores. A folder's name, or a symlink's to a folder, ends in "/".
func (x *Index) List(view *workspace.View, path string, limit int) (names Names, ignored []string, err error) {
	at, err := view.Locate(path)
	if err != nil {
		return names, nil, err
	}
	w := x.newWalk(view)
	start, err := w.startNode(at.Path)
	if err != nil {
		return names, nil, pathError(at.Name, err)
	}
	if !start.kind.IsDir() {
		return names, nil, fmt.Errorf("%s is not a directory; read_file shows a file", at.Name)
	}
	v := w.firstVisit(at.Path)
	dir, nodes, rules := w.enter(v)
	if dir != nil {
		dir.close()
	}
	if v.err != nil && nodes == nil {
		return names, nil, pathError(at.Name, v.err)
	}
	for _, n := range nodes {
		name := OneLine(n.name)
		if n.kind.IsDir() || n.kind&fs.ModeSymlink != 0 && isFolder(n.path) {
			name += "/"
		}
		switch {
		case !w.mayName(n):
			names.Skipped.Denied++
		case n.name == ".git" || rules.hides(n):
			ignored = append(ignored, name)
		case len(names.Shown) == limit:
			names.More++
		default:
			names.Shown = append(names.Shown, name)
		}
	}
	names.Skipped.Unheeded = rules.unheeded()
	return names, ignored, nil
}

// mayName reports whether a file may be listed. Of a secret, only the content is secret.
func (w *walk) mayName(n *node) bool { return w.view.MayRead(n.path) || workspace.IsSecret(n.path) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
