// Package snapshot tells what has changed in a workspace's folders on disk, and what was there before. It
// copies only the files that git could not give back byte for byte, and knows nothing of commands or turns.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

// Limits are the bounds of a snapshot.
type Limits struct {
	FileSize int64 // the largest file whose content is kept
	Copied   int64 // the bytes of all copies; past it, the largest files are not copied
	Entries  int   // the files and folders that are looked at
}

// DefaultLimits are the limits that the user's docs name.
var DefaultLimits = Limits{FileSize: 64 << 20, Copied: 512 << 20, Entries: 500_000}

// ErrTooMany is wrapped by the error for a workspace that is past Limits.Entries.
var ErrTooMany = errors.New("too many files")

// Options say what a snapshot covers.
type Options struct {
	Roots   []string // canonical folders
	Exclude []string // canonical folders below them that are left out
	Limits  Limits
	Index   *search.Index // lists the folders
	// NewFile returns an empty file for the copies, and a function that removes it.
	NewFile func() (*os.File, func(), error)
}

// A Snapshot is the state of some folders at its last Update. It is not safe for concurrent use.
type Snapshot struct {
	Options
	roots    []node // nil before the first Update
	copies   *spool
	copied   []catalogFile
	uncopied []string
}

// A Difference is what happened between two updates. Its files have no Location but their Path. A folder
// has fs.ModeDir in its Mode, and a symbolic link has fs.ModeSymlink and its target as Text.
type Difference struct {
	Changes []workspace.Change // sorted by path
	Lost    []string           // the paths of files that changed or went, and whose earlier content is not known
	Moves   []Move             // of what has no copy: a secret or large file, or a folder that is left out
	Renames []Move             // of other files; Changes has each as a deletion and a creation
}

// New returns a snapshot that has seen nothing yet.
func New(options Options) *Snapshot { return &Snapshot{Options: options} }

// Uncopied returns the files, other than secret ones, that could not be brought back if they changed now.
func (s *Snapshot) Uncopied() []string { return s.uncopied }

// CheckRoom returns an error if the disk of the copies is full.
func (s *Snapshot) CheckRoom() error { return s.copies.checkRoom() }

// Close removes the copies.
func (s *Snapshot) Close() {
	if s.copies != nil {
		s.copies.remove()
	}
	s.roots, s.copies = nil, nil
}

// Update brings the snapshot up to date, or after an error leaves it as it was.
func (s *Snapshot) Update(ctx context.Context) error {
	found, err := s.scan(ctx)
	if err == nil {
		err = s.copyContents(ctx, found)
	}
	if err == nil {
		s.adopt(found)
	}
	return err
}

// Compare is Update, and returns what has changed since the last one. It
// does so even if the disk is full, since that is when it matters most.
func (s *Snapshot) Compare(ctx context.Context) (Difference, error) {
	found, err := s.scan(ctx)
	if err != nil {
		return Difference{}, err
	}
	if err := s.copyContents(ctx, found); err != nil && ctx.Err() != nil {
		return Difference{}, err
	}
	difference := s.describe(found.changed)
	s.adopt(found)
	return difference, nil
}

// adopt makes the result of a scan the snapshot's state.
func (s *Snapshot) adopt(found *scan) {
	s.roots, s.copied, s.uncopied = found.roots, s.copied[:0], nil
	var live int64
	eachNode(s.roots, func(n *node) {
		switch {
		case n.content.copied():
			live += n.content.size
			s.copied = append(s.copied, catalogFile{n.Path, n.content.id, n.Perm(), n.content.offset, n.content.size})
		case n.Kind.IsRegular() && !n.content.known() && !workspace.IsSecret(n.Path):
			s.uncopied = append(s.uncopied, n.Path)
		}
	})
	if s.copies.size > 2*live+s.Limits.FileSize {
		if s.compact() {
			s.adopt(found) // the copies have moved
		}
	}
}

// describe reads the contents of the entries that have changed.
func (s *Snapshot) describe(changed []pair) (difference Difference) {
	var objects git.Objects
	defer objects.Close()
	room := 2 * s.Limits.Copied // for all the texts, which are in memory together
	read := func(n *node, path string) (workspace.File, bool) {
		file := workspace.File{Location: workspace.Location{Path: path}}
		switch {
		case n == nil:
			return file, true
		case n.Kind.IsDir():
			file.Exists, file.Mode = true, fs.ModeDir|n.Perm()
			return file, true
		case n.Kind == fs.ModeSymlink:
			file.Exists, file.Mode, file.Text = true, fs.ModeSymlink, n.content.id
			return file, n.content.known()
		}
		if room -= n.content.size; room < 0 {
			return file, false
		}
		data, ok := s.read(n, &objects)
		if ok {
			file.Exists, file.Mode = true, n.Perm()
			file.Text, file.Encoding = workspace.Decode(data)
		}
		return file, ok
	}
	slices.SortFunc(changed, func(a, b pair) int { return strings.Compare(a.path(), b.path()) })
	for _, p := range difference.takeMoves(changed) {
		if p.adopted || p.same() {
			continue
		}
		before, known := read(p.old, p.path())
		if !known {
			difference.Lost = append(difference.Lost, p.path())
			continue
		}
		// A file whose new content is unknown counts as removed, so that its old content is kept.
		after, known := read(p.fresh, p.path())
		if change := (workspace.Change{Before: before, After: after}); !change.Empty() {
			difference.Changes = append(difference.Changes, change)
		} else if !known {
			difference.Lost = append(difference.Lost, p.path())
		}
	}
	return difference
}

func (s *Snapshot) tooMany() error {
	return fmt.Errorf("%w: the workspace has over %d", ErrTooMany, s.Limits.Entries)
}
