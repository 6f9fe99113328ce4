package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
)

// untitledPrefix starts the path of a buffer that has no file.
const untitledPrefix = "untitled:"

// maxPath is the longest path, in bytes. Linux takes no longer one.
const maxPath = 4096

// maxLinks bounds how many dangling symlinks are followed in a row.
const maxLinks = 40

// A Location is a resolved path and what the permission rules ask about it.
type Location struct {
	Path      string // absolute with symlinks resolved, or "untitled:NAME"
	Name      string // as shown: with slashes, relative to the root when inside it
	Outside   bool
	Secret    bool
	Protected bool
}

// Need returns the access of the given kind to this place.
func (l Location) Need(kind need.Kind) *need.Need {
	return &need.Need{Kind: kind, Path: l.Path, Name: l.Name, Outside: l.Outside, Secret: l.Secret, Protected: l.Protected}
}

// Untitled returns the path that stands for a buffer with no file.
func Untitled(name string) string { return untitledPrefix + strings.TrimPrefix(name, untitledPrefix) }

// IsUntitled reports whether path stands for a buffer with no file.
func IsUntitled(path string) bool { return strings.HasPrefix(path, untitledPrefix) }

// Resolve locates a path that a person or a model wrote: relative to the root, absolute, or starting
// with "~". The file need not exist, and is not opened. Where nothing has exactly that name, the
// path stands for the one that reads the same (see PlainName), and blanks around it are dropped.
func (w *Workspace) Resolve(name string) (Location, error) {
	at, err := w.ResolveExact(name)
	// Merely looking at a Windows share signs the user in to its host.
	isShare := at.Outside && len(filepath.VolumeName(at.Path)) > len("C:")
	if err != nil || isShare || IsUntitled(name) || !hasLookalikes(name) {
		return at, err
	}
	meant, err := w.respell(at.Path)
	switch trimmed := strings.TrimSpace(name); {
	case err != nil:
		return Location{}, err
	case trimmed != name && !w.exists(meant):
		return w.Resolve(trimmed)
	case meant != at.Path:
		return w.ResolveExact(meant)
	}
	return at, nil
}

// ResolveExact is Resolve for a path that a program will open byte for byte, such as a command's argument.
func (w *Workspace) ResolveExact(name string) (Location, error) {
	switch {
	case strings.ContainsRune(name, 0):
		return Location{}, errors.New("the path contains a NUL byte")
	case len(name) > maxPath:
		return Location{}, fmt.Errorf("the path is over %d bytes long", maxPath)
	case IsUntitled(name):
		return w.Describe(name), nil
	case name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return Location{}, err
		}
		name = home + name[1:]
	}
	name, path, err := w.locate(name)
	if err != nil {
		return Location{}, err
	}
	at := w.Describe(path)
	at.Secret = at.Secret || IsSecret(name)
	at.Protected = at.Protected || IsProtected(w.Describe(filepath.Clean(name)).Name) || w.configuresHome(path)
	return at, nil
}

// configuresHome reports whether the workspace holds the whole home folder, and a path lies in its "bin" or in one
// of its hidden files and folders. Too many programs run what they find there for a list to name them all.
func (w *Workspace) configuresHome(path string) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	home = Canonical(home)
	name, inHome := Within(home, path)
	top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	return inHome && (top == "bin" || top != "." && strings.HasPrefix(top, ".")) && WithinAny(w.Roots(), home)
}

// Describe is Resolve for a path that is canonical already. It follows no links.
func (w *Workspace) Describe(path string) Location {
	at, within := w.place(path)
	at.Protected = IsProtected(within) || w.IsScript(path)
	return at
}

// place is Describe without Protected, which only edits ask about. It also
// returns the path within its workspace folder.
func (w *Workspace) place(path string) (at Location, within string) {
	if IsUntitled(path) {
		return Location{Path: path, Name: path}, ""
	}
	at = Location{Path: path, Name: filepath.ToSlash(path), Outside: true, Secret: IsSecret(path) || HoldsGitCredential(path)}
	for i, root := range *w.roots.Load() {
		if rel, ok := Within(root, path); ok {
			if at.Outside = false; i == 0 {
				at.Name = filepath.ToSlash(rel)
			}
			return at, rel
		}
	}
	return at, path
}

// Within returns path relative to dir, if it is dir or lies below it. Both are
// clean and absolute.
func Within(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, dir)
	switch {
	case !ok || dir == "":
		return "", false
	case rest == "":
		return ".", true
	case os.IsPathSeparator(dir[len(dir)-1]):
		return rest, true
	}
	return rest[1:], os.IsPathSeparator(rest[0])
}

// WithinAny reports whether path is one of the folders, or lies in one.
func WithinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { _, inside := Within(dir, path); return inside })
}

// HoldsAny reports whether one of the paths is dir, or lies in it.
func HoldsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { _, inside := Within(dir, path); return inside })
}

// Canonical returns the one spelling of a path: absolute, with symlinks
// resolved as far as it exists. A dangling link resolves to where it points.
func Canonical(path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(path)
	}
	return resolveLinks(path, maxLinks)
}

func resolveLinks(path string, links int) string {
	if resolved, err := evalLinks(path); err == nil {
		return asStored(resolved)
	}
	dir, base := filepath.Split(strings.TrimRightFunc(path, func(r rune) bool { return r == '/' || r == filepath.Separator }))
	if dir == "" || base == "" {
		return filepath.Clean(path)
	}
	dir = resolveLinks(dir, links)
	path = filepath.Join(dir, base)
	target, err := os.Readlink(path)
	if err != nil || links == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target
	}
	return resolveLinks(target, links-1)
}
