package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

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
	names := Names{Skipped: w.tally(items)}
	items = slices.DeleteFunc(items, func(it item) bool { return it.why != included })
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(b.modified, a.modified), strings.Compare(a.path, b.path))
	})
	for _, it := range items {
		switch {
		case len(names.Shown) == limit:
			names.More++
		case w.mayName(it.node):
			names.Shown = append(names.Shown, OneLine(w.entry(it.node).Name))
		default:
			names.Skipped.Denied++
		}
	}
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
		return names, nil, pathError(view, at.Name, err)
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
		return names, nil, pathError(view, at.Name, v.err)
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
	names.Skipped.UnreadRules = rules.unreadRules()
	return names, ignored, nil
}

// mayName reports whether a file may be listed. Of a secret, only the content is secret.
func (w *walk) mayName(n *node) bool { return w.view.MayRead(n.path) || workspace.IsSecret(n.path) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
