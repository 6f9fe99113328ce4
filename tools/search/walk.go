package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/workspace"
)

// An item is a file that a walk met, or a folder that it could not read.
type item struct {
	*node
	why        omission
	unfiltered bool  // the index has no current filter of it
	modified   int64 // in nanoseconds, for Newest
	below      *visit
}

// A visit is the walk of one folder.
type visit struct {
	path        string
	ignores     *ignores
	named       bool // the call named this folder, so it is searched even if git ignores it
	items       []item
	unreadRules string // as in Skipped
	err         error
}

// A walk lists the files of one scope.
type walk struct {
	index *Index
	view  *workspace.View
	// examine may add to an item or omit it. dir is nil for a file met outside a folder.
	examine func(it *item, dir *folder)

	selection
	root        string // the first workspace folder, from which names start
	began       time.Time
	unsaved     map[string]string
	unreadRules string             // as in Skipped
	bufferOnly  map[string][]*node // by folder: unsaved buffers with no file, and the folders they need
}

func (x *Index) newWalk(view *workspace.View) *walk {
	w := &walk{index: x, view: view, began: time.Now(), unsaved: view.Unsaved(), bufferOnly: map[string][]*node{}}
	if roots := view.Roots(); len(roots) > 0 {
		w.root = roots[0]
	}
	for path := range w.unsaved {
		if !workspace.IsUntitled(path) {
			w.addBufferOnly(path, 0)
		}
	}
	return w
}

// run returns the scope's items, sorted by path.
func (w *walk) run(ctx context.Context, scope Scope) ([]item, error) {
	var err error
	if w.selection, err = scope.resolve(w.view); err != nil {
		return nil, err
	}
	for path := range w.unsaved {
		if workspace.IsUntitled(path) && scope.Path == "" {
			w.starts = append(slices.Clip(w.starts), path)
		}
	}
	var top visit
	var folders []*visit
	for _, path := range w.starts {
		n, err := w.startNode(path)
		switch {
		case err != nil && len(w.starts) == 1:
			return nil, pathError(w.view, w.view.Describe(path).Name, err)
		case err != nil:
			top.items = append(top.items, item{node: n, why: unreadable})
		case w.excludesStart(w.view, path):
		case n.kind.IsDir():
			v := w.firstVisit(path)
			top.items, folders = append(top.items, item{node: n, below: v}), append(folders, v)
		case w.takes(n):
			top.items = append(top.items, item{node: n})
			w.examine(&top.items[len(top.items)-1], nil)
		}
	}
	total, err := w.visitAll(ctx, folders)
	if err != nil {
		return nil, err
	}
	items := top.flatten(make([]item, 0, total+len(top.items)))
	if len(w.starts) > 1 {
		slices.SortStableFunc(items, func(a, b item) int { return strings.Compare(a.path, b.path) })
		items = slices.CompactFunc(items, func(a, b item) bool { return a.path == b.path })
	}
	return items, nil
}

func (w *walk) firstVisit(path string) *visit {
	roots := w.view.Roots()
	return &visit{path: path, ignores: ignoresAbove(path, roots), named: !slices.Contains(roots, path)}
}

func (w *walk) startNode(path string) (*node, error) {
	n := &node{path: path, name: filepath.Base(path)}
	if _, ok := w.unsaved[path]; ok {
		return n, nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil:
		n.kind = info.Mode().Type()
	case w.bufferOnly[path] != nil:
		n.kind, err = fs.ModeDir, nil
	}
	return n, err
}

func (w *walk) addBufferOnly(path string, kind fs.FileMode) {
	dir := filepath.Dir(path)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || dir == path {
		return
	}
	if w.bufferOnly[dir] == nil {
		w.addBufferOnly(dir, fs.ModeDir)
	}
	w.bufferOnly[dir] = append(w.bufferOnly[dir], newNode(dir, filepath.Base(path), kind))
}

// visitAll visits folders and all below them, one level at a time. It returns the number of items.
func (w *walk) visitAll(ctx context.Context, level []*visit) (total int, err error) {
	for len(level) > 0 {
		if err := Each(ctx, len(level), func(i int) { w.visit(level[i]) }); err != nil {
			return 0, err
		}
		var next []*visit
		for _, v := range level {
			w.unreadRules, total = cmp.Or(w.unreadRules, v.unreadRules), total+len(v.items)
			for _, it := range v.items {
				if it.below != nil {
					next = append(next, it.below)
				}
			}
		}
		level = next
	}
	return total, ctx.Err()
}

// enter returns a folder's entries and the rules for them. dir is nil if it cannot be opened.
func (w *walk) enter(v *visit) (dir *folder, nodes []*node, rules *ignores) {
	opened, err := openFolder(v.path)
	if err == nil {
		dir = &opened
		nodes, err = w.index.list(dir, w.began)
	}
	if bufferOnly := w.bufferOnly[v.path]; bufferOnly != nil {
		nodes = slices.Concat(nodes, bufferOnly)
		slices.SortFunc(nodes, comparePaths)
		nodes = slices.CompactFunc(nodes, func(a, b *node) bool { return a.name == b.name }) // saved meanwhile
	}
	v.err = err
	rules = v.ignores.within(v.path, nodes)
	// A folder that is asked for by name is searched even if a rule such as "dist/*" empties it.
	if v.named && !slices.ContainsFunc(nodes, func(n *node) bool { return !strings.HasPrefix(n.name, ".git") && !rules.matches(n) }) {
		rules = nil
	}
	return dir, nodes, rules
}

func (w *walk) visit(v *visit) {
	dir, nodes, rules := w.enter(v)
	if dir != nil {
		defer dir.close()
	}
	v.items = make([]item, 0, len(nodes))
	for _, n := range nodes {
		if n.name == ".git" || rules.hides(n) || !w.takes(n) {
			continue
		}
		v.items = append(v.items, item{node: n})
		if it := &v.items[len(v.items)-1]; n.kind.IsDir() {
			it.below = &visit{path: n.path, ignores: rules.below(n)}
		} else {
			w.examine(it, dir)
		}
	}
	v.unreadRules = rules.unreadRules()
}

func (v *visit) flatten(items []item) []item {
	for _, it := range v.items {
		if it.below == nil {
			items = append(items, it)
			continue
		}
		if it.below.err != nil {
			items = append(items, item{node: it.node, why: omissionOf(it.below.err)})
		}
		items = it.below.flatten(items)
	}
	return items
}
