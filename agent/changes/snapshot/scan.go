package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

// A node is a file, a symbolic link or a folder.
type node struct {
	search.Stamped
	content  content
	children []node

	trusted  bool // as long as the stamp stays the same, so does the content
	leftOut  bool // a folder that tools rebuild, or that holds the data of version control
	unlisted bool // a folder that could not be read
}

func eachNode(nodes []node, visit func(*node)) {
	for i := range nodes {
		visit(&nodes[i])
		eachNode(nodes[i].children, visit)
	}
}

// A pair is one path in two scans. old or fresh is nil where nothing was there.
type pair struct {
	old, fresh *node
	// adopted marks an entry that the earlier scan could not see. That it was not in the snapshot does not make it new.
	adopted bool
}

func (p pair) path() string { return cmp.Or(p.old, p.fresh).Path }

// same reports whether a path that was looked at again has turned out unchanged.
func (p pair) same() bool {
	if p.old == nil || p.fresh == nil || p.old.Kind != p.fresh.Kind {
		return false
	}
	return p.old.Stamped == p.fresh.Stamped && (!p.old.content.known() || !p.fresh.content.known()) ||
		p.old.content.known() && p.old.content.id == p.fresh.content.id && p.old.Perm() == p.fresh.Perm()
}

// A scan compares the stamps on disk with those of the snapshot, one level of folders at a time.
type scan struct {
	*Snapshot
	began time.Time
	roots []node

	mu      sync.Mutex // guards what follows
	rules   search.IgnoreRules
	entries int
	next    []pair // the folders of the next level
	changed []pair // the entries that may have changed
}

func (s *Snapshot) scan(ctx context.Context) (*scan, error) {
	found := &scan{Snapshot: s, began: time.Now(), rules: search.IgnoreRules{Roots: s.Roots}}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(s.Roots))) {
		if !slices.ContainsFunc(found.roots, func(outer node) bool { return workspace.WithinAny([]string{outer.Path}, root) }) {
			found.roots = append(found.roots, node{Stamped: search.Stamped{Path: root, Kind: fs.ModeDir}})
		}
	}
	for i := range found.roots {
		top := pair{fresh: &found.roots[i], adopted: s.roots == nil}
		if !top.adopted {
			top.old = &s.roots[i]
		}
		found.next = append(found.next, top)
	}
	for len(found.next) > 0 {
		level := found.next
		found.next = nil
		if err := search.Each(ctx, len(level), func(i int) { found.visit(level[i]) }); err != nil {
			return nil, err
		}
		if found.entries > s.Limits.Entries {
			return nil, s.tooMany()
		}
	}
	return found, nil
}

// visit lists one folder and matches its entries with those that it had.
func (s *scan) visit(folder pair) {
	dir := folder.fresh
	err := s.Index.Stamps(dir.Path, s.began, func(count int) { dir.children = make([]node, 0, count) }, func(entry search.Stamped) {
		if covers(entry) && (!entry.Kind.IsDir() || !slices.Contains(s.Exclude, entry.Path)) {
			dir.children = append(dir.children, node{Stamped: entry})
		}
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		dir.children, dir.unlisted = nil, true
		return
	}
	var earlier earlierEntries
	if folder.old != nil {
		earlier.rest, folder.adopted = folder.old.children, folder.old.unlisted
	}
	var folders, changed []pair
	for i := range dir.children {
		fresh := &dir.children[i]
		p := pair{old: earlier.take(fresh.Name), fresh: fresh, adopted: folder.adopted}
		switch wasFolder := p.old != nil && p.old.Kind.IsDir(); {
		case wasFolder && fresh.Kind.IsDir():
			if fresh.leftOut = p.old.leftOut; fresh.leftOut && !sameInode(p) {
				changed = append(changed, p) // the old folder may have been renamed, as by "mv build build.old && make"
			}
		case p.old != nil && p.old.trusted && p.old.Stamped == fresh.Stamped:
			fresh.content, fresh.trusted = p.old.content, true
		default:
			fresh.leftOut = fresh.Kind.IsDir() && (slices.Contains(versionControl, fresh.Name) || s.isRebuilt(fresh))
			fresh.trusted = fresh.Trusted(s.began)
			changed = appendChanged(changed, p)
		}
		if fresh.Kind.IsDir() && !fresh.leftOut {
			folders = append(folders, p)
		}
	}
	for _, old := range earlier.left() {
		changed = appendChanged(changed, pair{old: old})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries += len(dir.children)
	s.next, s.changed = append(s.next, folders...), append(s.changed, changed...)
}

// appendChanged adds a path that may have changed and, if it was a folder, all that was in it.
func appendChanged(changed []pair, p pair) []pair {
	if p.old != nil {
		for i := range p.old.children {
			changed = appendChanged(changed, pair{old: &p.old.children[i]})
		}
	}
	return append(changed, p)
}

// earlierEntries hands out a folder's earlier entries by name. They mostly come in the same order as before.
type earlierEntries struct {
	rest   []node
	byName map[string]*node // takes over from rest once the order differs
}

func (e *earlierEntries) take(name string) (n *node) {
	if len(e.rest) > 0 && e.rest[0].Name == name {
		n, e.rest = &e.rest[0], e.rest[1:]
		return n
	}
	n = e.left()[name]
	delete(e.byName, name)
	return n
}

// left returns the entries that have not been taken.
func (e *earlierEntries) left() map[string]*node {
	if len(e.rest) > 0 {
		e.byName = make(map[string]*node, len(e.rest))
		for i := range e.rest {
			e.byName[e.rest[i].Name] = &e.rest[i]
		}
		e.rest = nil
	}
	return e.byName
}
