package search

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
	path     string
	ignores  *ignores
	named    bool // by the scope, rather than as a workspace folder
	items    []item
	unheeded string // as in Skipped
	err      error
}

// A walk lists the files of one scope.
type walk struct {
	index *Index
	view  *workspace.View
	// examine may add to an item or omit it. dir is nil for a file met outside a folder.
	examine func(it *item, dir *folder)

	selection
	root     string // the first workspace folder, from which names start
	began    time.Time
	unsaved  map[string]string
	unheeded string             // as in Skipped
	unborn   map[string][]*node // by folder: unsaved buffers with no file, and the folders they need
}

func (x *Index) newWalk(view *workspace.View) *walk {
	w := &walk{index: x, view: view, began: time.Now(), unsaved: view.Unsaved(), unborn: map[string][]*node{}}
	if roots := view.Roots(); len(roots) > 0 {
		w.root = roots[0]
	}
	for path := range w.unsaved {
		if !workspace.IsUntitled(path) {
			w.addUnborn(path, 0)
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
			return nil, pathError(w.view.Describe(path).Name, err)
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
	total := w.visitAll(ctx, folders)
	if err := ctx.Err(); err != nil {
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
	case w.unborn[path] != nil:
		n.kind, err = fs.ModeDir, nil
	}
	return n, err
}

func (w *walk) addUnborn(path string, kind fs.FileMode) {
	dir := filepath.Dir(path)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || dir == path {
		return
	}
	if w.unborn[dir] == nil {
		w.addUnborn(dir, fs.ModeDir)
	}
	w.unborn[dir] = append(w.unborn[dir], newNode(dir, filepath.Base(path), kind))
}

// visitAll visits folders and all below them. It returns the number of items.
func (w *walk) visitAll(ctx context.Context, waiting []*visit) (total int) {
	var mu sync.Mutex
	changed := sync.NewCond(&mu)
	busy := 0
	waiting = slices.Clone(waiting)
	finish := func(v *visit) {
		mu.Lock()
		defer mu.Unlock()
		for _, it := range v.items {
			if it.below != nil {
				waiting = append(waiting, it.below)
			}
		}
		w.unheeded = max(w.unheeded, v.unheeded) // the same one each time
		busy, total = busy-1, total+len(v.items)
		changed.Broadcast()
	}
	step := func() bool {
		mu.Lock()
		for len(waiting) == 0 && busy > 0 {
			changed.Wait()
		}
		if len(waiting) == 0 || ctx.Err() != nil {
			mu.Unlock()
			return false
		}
		v := waiting[len(waiting)-1]
		waiting, busy = waiting[:len(waiting)-1], busy+1
		mu.Unlock()
		defer finish(v)
		w.visit(v)
		return true
	}
	inParallel(func() {
		for step() {
		}
	})
	return total
}

// enter returns a folder's entries and the rules for them. dir is nil if it cannot be opened.
func (w *walk) enter(v *visit) (dir *folder, nodes []*node, rules *ignores) {
	opened, err := openFolder(v.path)
	if err == nil {
		dir = &opened
		nodes, err = w.index.list(dir, w.began)
	}
	if unborn := w.unborn[v.path]; unborn != nil {
		nodes = slices.Concat(nodes, unborn)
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
	v.unheeded = rules.unheeded()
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
