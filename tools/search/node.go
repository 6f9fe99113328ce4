package search

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
)

const separator = string(os.PathSeparator)

// A node is an entry of a folder.
type node struct {
	path, name string
	filter     atomic.Pointer[filter]
	kind       fs.FileMode // the type bits
	indexed    bool        // part of a listing that the index holds; guarded by Index.mu
}

func newNode(dir, name string, kind fs.FileMode) *node {
	path := strings.TrimSuffix(dir, separator) + separator + name
	return &node{path: path, name: path[len(path)-len(name):], kind: kind}
}

// readNodes lists a folder, sorted by comparePaths.
func readNodes(dir *folder) ([]*node, error) {
	entries, err := dir.entries()
	nodes := make([]*node, len(entries))
	for i, entry := range entries {
		nodes[i] = newNode(dir.path, entry.Name(), dir.kindOf(entry))
	}
	slices.SortFunc(nodes, comparePaths)
	return nodes, err
}

// comparePaths orders a folder's entries so that a walk in depth meets paths
// in byte order: "a.go" comes before "a/b.go".
func comparePaths(a, b *node) int {
	common := min(len(a.name), len(b.name))
	if order := strings.Compare(a.name[:common], b.name[:common]); order != 0 {
		return order
	}
	next := func(n *node) int {
		switch {
		case len(n.name) > common:
			return int(n.name[common])
		case n.kind.IsDir():
			return os.PathSeparator
		}
		return 0
	}
	return next(a) - next(b)
}
