// Package access answers which files one command may see. The guards and the
// sandbox both go by it, so they hide the same files, except that tests and builds see what a .cursorignore lists.
package access

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/workspace"
)

// maxWalk is how many files are scanned for secrets.
const maxWalk = 1_000_000

// A Scope is one line in its workspace, with the rules that hold for it.
type Scope struct {
	Line    *need.Line
	Files   *workspace.View
	Rules   workspace.FileRules
	Folders *search.Index // caches what each folder holds
	Git     gitrepo.Git
}

// MayRead reports whether a file may be read without asking.
func (s *Scope) MayRead(at workspace.Location) bool { return s.Rules.MayRead(at.Need(need.Read)) }

// IsRestricted reports whether a deny or ask rule on reading covers a file.
func (s *Scope) IsRestricted(at workspace.Location) bool {
	return len(s.Rules.Unreadable) > 0 && workspace.AnyRestricts(s.Rules.Unreadable, at.Need(need.Read))
}

// IsUnwritable reports whether a deny or ask rule on editing covers a file.
func (s *Scope) IsUnwritable(at workspace.Location) bool {
	return len(s.Rules.Unwritable) > 0 && workspace.AnyRestricts(s.Rules.Unwritable, at.Need(need.Edit))
}

// NamesSecret reports whether the line itself names a secret file, as "cat .env"
// does. The line runs only if that was allowed, so the file is not hidden from it.
func (s *Scope) NamesSecret(path string) bool {
	return slices.ContainsFunc(s.Line.Accesses(), func(n *need.Need) bool { return n.Kind == need.Read && n.Secret && n.Path == path })
}

// isIgnored reports whether a .cursorignore keeps a file out of the line's output. It does not if the
// line names the file or its listed folder, as "grep -r x dist" does, since the user was asked about that.
func (s *Scope) isIgnored(path string) bool {
	return s.Rules.Ignored != nil && s.Rules.Ignored(path) && !slices.ContainsFunc(s.Line.Accesses(), func(n *need.Need) bool {
		_, below := workspace.Within(n.Path, path)
		return below && n.Kind == need.Read && !n.ContentUnseen && s.Rules.Ignored(n.Path)
	})
}

// HidesBelow returns a test for the files that a command must not show when it reads
// a whole folder. If reading that folder took consent, the consent covers the files
// in it, except those that are secret or restricted when the folder is not.
func (s *Scope) HidesBelow(folder string) func(at workspace.Location) bool {
	top := s.Files.Describe(folder)
	consented, restricted := !s.MayRead(top), s.IsRestricted(top)
	return func(at workspace.Location) bool {
		if s.isIgnored(at.Path) {
			return true
		}
		if _, below := workspace.Within(folder, at.Path); below && consented && (!at.Secret || top.Secret) && (restricted || !s.IsRestricted(at)) {
			return false
		}
		return !s.MayRead(at) && (!at.Secret || !s.NamesSecret(at.Path))
	}
}

// Walk visits all below dir, and enters a folder if visit returns true. It returns
// the folders that cannot be listed, though a file in them opens by its name.
func (s *Scope) Walk(ctx context.Context, dir string, visit func(path string, kind fs.FileMode) bool) (unlisted []string, err error) {
	seen := 0
	unlisted, err = s.Folders.Walk(ctx, dir, func(path string, kind fs.FileMode) bool {
		seen++
		return seen <= maxWalk && visit(path, kind)
	})
	if seen > maxWalk {
		return nil, fmt.Errorf("%s holds over %d files, too many to scan for secrets", dir, maxWalk)
	}
	return unlisted, err
}

// List names a few of the paths, as the user sees them.
func (s *Scope) List(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = s.Files.Describe(path).Name
	}
	return Summary(names)
}

// Summary joins the first few names, and counts the rest.
func Summary(names []string) string {
	const shown = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// IsLink reports whether a kind of file is a symlink, or a junction of Windows.
func IsLink(kind fs.FileMode) bool { return kind&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// Exists reports whether a path leads to a file or folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// LookPath finds a program in some folders, or at its absolute path.
func LookPath(name string, path []string) (string, bool) {
	if filepath.IsAbs(name) {
		path = []string{""}
	}
	for _, dir := range path {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, true
		}
	}
	return "", false
}
