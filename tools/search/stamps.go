package search

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"patchpal-lsp/tools/workspace"
)

// A Stamped is an entry of a folder. Two that are equal, of which the earlier is Trusted, have the same content.
type Stamped struct {
	Path, Name string
	Kind       fs.FileMode // the type bits
	stamp      stamp
}

// Size returns the file's length in bytes.
func (s *Stamped) Size() int64 { return s.stamp.size }

// Perm returns the permission bits.
func (s *Stamped) Perm() fs.FileMode { return s.stamp.perm }

// Times returns, in nanoseconds, when the content was modified and when the inode changed. Windows has only the first.
func (s *Stamped) Times() (modified, changed int64) { return s.stamp.modified, s.stamp.changed }

// An Identity is what a rename leaves as it is. Once a file is deleted, a new one may be given its identity.
type Identity struct{ device, inode uint64 }

// Identity returns the entry's identity, which is not known on Windows.
func (s *Stamped) Identity() (id Identity, known bool) {
	return Identity{s.stamp.device, s.stamp.inode}, s.stamp.inode != 0
}

// Trusted reports whether every change after now must alter the stamp.
func (s *Stamped) Trusted(now time.Time) bool {
	latest := s.stamp
	if latest.changed == 0 {
		latest.changed = latest.modified
	}
	return latest.trusted(now)
}

// Stamps calls visit for each entry of a canonical folder, after telling count how many there
// are at most. Like Walk, it heeds no ignore rule. now is no later than the call.
func (x *Index) Stamps(dir string, now time.Time, count func(int), visit func(Stamped)) error {
	opened, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer opened.close()
	nodes, err := x.list(&opened, now)
	if err != nil {
		return err
	}
	count(len(nodes))
	for _, n := range nodes {
		current, err := opened.stampOf(n)
		switch {
		case err == nil:
			visit(Stamped{Path: n.path, Name: n.name, Kind: n.kind, stamp: current})
		case !os.IsNotExist(err):
			return err
		}
	}
	return nil
}

// IgnoreRules tells which paths git ignores. It reads each ignore file once, so it is for one
// moment's questions. It is not safe for concurrent use.
type IgnoreRules struct {
	Roots   []string // the workspace folders
	folders map[string]*ignores
}

// Ignores reports whether a rule hides the path, and git tracks nothing there. The path need not exist.
func (r *IgnoreRules) Ignores(path string, kind fs.FileMode) bool {
	dir := filepath.Dir(path)
	return r.within(dir).hides(newNode(dir, filepath.Base(path), kind))
}

// Tracks reports whether git tracks the file, or anything in the folder.
func (r *IgnoreRules) Tracks(path string, kind fs.FileMode) bool {
	dir := filepath.Dir(path)
	rules := r.within(dir)
	return rules != nil && rules.tracked.holds(newNode(dir, filepath.Base(path), kind))
}

// within returns the rules for the entries of dir.
func (r *IgnoreRules) within(dir string) *ignores {
	if rules, known := r.folders[dir]; known {
		return rules
	}
	var rules *ignores
	if parent := filepath.Dir(dir); slices.Contains(r.Roots, dir) || !workspace.WithinAny(r.Roots, dir) {
		rules = ignoresAbove(dir, r.Roots)
	} else {
		rules = r.within(parent).below(newNode(parent, filepath.Base(dir), fs.ModeDir))
	}
	var entries []*node
	for _, name := range []string{".git", ".gitignore"} {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			entries = append(entries, newNode(dir, name, info.Mode().Type()))
		}
	}
	if r.folders == nil {
		r.folders = map[string]*ignores{}
	}
	r.folders[dir] = rules.within(dir, entries)
	return r.folders[dir]
}
