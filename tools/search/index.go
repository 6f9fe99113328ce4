// Package search walks a project as git would, and finds files and text in it.
// It knows nothing of tools or languages, and reads only what a view permits.
package search

import (
	"context"
	"slices"
	"sync"
	"time"
)

// maxIndexBytes bounds the listings and filters that an Index holds. What does
// not fit is read from the disk at each search.
const maxIndexBytes = 256 << 20

// nodeBytes is what a node costs beside its path. A listing costs as much as two.
const nodeBytes = 80

// An Index keeps what makes later searches quick: each folder's listing and a
// Bloom filter of each file's text. Each is used only while the file's stamp on
// the disk is unchanged. The zero value is ready, and it is safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	folders  map[string]*listing
	held     int // bytes
	capacity int // replaces maxIndexBytes, if set

	unfiltered map[*node]struct{} // files that wait for a filter
	searched   chan struct{}      // tells the builder of each search; nil while none runs
	stop       context.CancelFunc
	closed     bool
	builder    sync.WaitGroup
}

// A listing is a folder's entries, in the order of their paths. It never changes.
type listing struct {
	nodes   []*node
	stamp   stamp
	trusted bool // see stamp.trusted
}

// Close stops the index's background work and releases its memory.
func (x *Index) Close() {
	x.mu.Lock()
	x.closed = true
	if x.stop != nil {
		x.stop()
	}
	x.folders, x.unfiltered = nil, nil
	x.mu.Unlock()
	x.builder.Wait()
}

// list returns a folder's entries as they are on the disk. now is no later than the call.
func (x *Index) list(dir *folder, now time.Time) ([]*node, error) {
	current, err := dir.stamp()
	if err != nil {
		return nil, err
	}
	x.mu.RLock()
	old := x.folders[dir.path]
	x.mu.RUnlock()
	if old != nil && old.trusted && old.stamp == current {
		return old.nodes, nil
	}
	nodes, err := readNodes(dir)
	if err != nil {
		return nil, err
	}
	if dir.stampsAreReliable() {
		x.store(dir.path, &listing{nodes: nodes, stamp: current, trusted: current.trusted(now)})
	}
	return nodes, nil
}

// store replaces a folder's listing. Entries that are still there keep their filters.
func (x *Index) store(path string, fresh *listing) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return
	}
	if old := x.folders[path]; old != nil {
		for _, n := range old.nodes {
			if i, ok := slices.BinarySearchFunc(fresh.nodes, n, comparePaths); ok && fresh.nodes[i].kind == n.kind {
				fresh.nodes[i].filter.Store(n.filter.Load())
				n.indexed = false
			} else {
				x.forget(n)
			}
		}
		x.held -= old.size()
		delete(x.folders, path)
	}
	if !x.fits(fresh.size()) {
		for _, n := range fresh.nodes {
			x.forget(n)
		}
		return
	}
	if x.folders == nil {
		x.folders = map[string]*listing{}
	}
	x.folders[path] = fresh
	x.held += fresh.size()
	for _, n := range fresh.nodes {
		n.indexed = true
	}
}

// forget drops what is held for a node and all below it. The caller holds x.mu.
func (x *Index) forget(n *node) {
	n.indexed = false
	x.held -= n.filter.Swap(nil).size()
	if below := x.folders[n.path]; below != nil {
		delete(x.folders, n.path)
		x.held -= below.size()
		for _, child := range below.nodes {
			x.forget(child)
		}
	}
}

// fits reports whether the index has room for more bytes. The caller holds x.mu.
func (x *Index) fits(more int) bool {
	if x.capacity > 0 {
		return x.held+more <= x.capacity
	}
	return x.held+more <= maxIndexBytes
}

func (l *listing) size() int {
	size := 2 * nodeBytes
	for _, n := range l.nodes {
		size += nodeBytes + len(n.path)
	}
	return size
}
