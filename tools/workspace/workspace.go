// Package workspace holds the text of a project as the user sees it: open
// buffers first, then the disk. It knows nothing of editors or models.
package workspace

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// A Workspace is a set of folders and the buffers that an editor has open.
// It is safe for concurrent use, and the buffers' lock is never held across I/O.
type Workspace struct {
	roots atomic.Pointer[[]string]
	ask   func(onDisk File) (text string, known bool) // see PullBuffersFrom

	scripts sync.Map // the paths given to AddScript, in lower case

	mu      sync.Mutex
	buffers map[string]Buffer

	committing sync.Mutex // held across a commit; document sync never takes it
	deleted    sync.Map   // by path: whether the last commit to it deleted the file, as an undo may
}

// New returns a workspace on the given folders.
func New(roots ...string) *Workspace {
	w := &Workspace{buffers: map[string]Buffer{}}
	w.SetRoots(roots)
	return w
}

// SetRoots replaces the folders. The first is the root.
func (w *Workspace) SetRoots(roots []string) {
	resolved := make([]string, len(roots))
	for i, root := range roots {
		resolved[i] = Canonical(root)
	}
	w.roots.Store(&resolved)
}

// Roots returns the folders, with symlinks resolved. There may be none.
func (w *Workspace) Roots() []string { return slices.Clone(*w.roots.Load()) }

// Root returns the folder that relative paths start from. With no folders it
// is the working directory, which then counts as outside the workspace.
func (w *Workspace) Root() string {
	if roots := *w.roots.Load(); len(roots) > 0 {
		return roots[0]
	}
	dir, _ := os.Getwd()
	return Canonical(dir)
}
