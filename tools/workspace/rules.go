package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"patchpal-lsp/tools/need"
)

// FileRules are the permissions on files as data. They are for a command,
// which touches many files and cannot ask about each. The zero value lets it
// read the workspace, except for secret files.
type FileRules struct {
	Unreadable      []Glob // from deny and ask rules on reading; these win over all below
	Unwritable      []Glob // from deny and ask rules on editing
	Readable        []Glob // from allow rules and grants
	ReadableSecrets []Glob // those of Readable that name a secret file

	// Ignored reports whether a .cursorignore lists a canonical path. It is nil if there is no such file.
	// MayRead does not consult it, since tests and builds may read those files.
	Ignored func(path string) bool

	ReadOutside bool // files outside the workspace may be read
	ReadSecrets bool // secret files may be read, as in yolo mode
	Closed      bool // the setting outsideWorkspace is "deny"

	// SandboxesAll is true in the modes where any command runs unasked in the sandbox: auto-edit and plan.
	SandboxesAll bool
	ReadOnly     bool // plan mode: no command may change the workspace
}

// MayRead reports whether a file may be read without asking.
func (r FileRules) MayRead(n *need.Need) bool {
	covers := func(g Glob) bool { return g.Covers(n) }
	switch {
	case AnyRestricts(r.Unreadable, n), n.Outside && r.Closed:
		return false
	case n.Secret:
		return r.ReadSecrets || slices.ContainsFunc(r.ReadableSecrets, covers)
	}
	return !n.Outside || r.ReadOutside || slices.ContainsFunc(r.Readable, covers)
}

// A Glob is the valid pattern of a rule on files, with slashes. It is absolute
// or relative to the root. One that matches a folder matches all in it.
type Glob string

// IsAbs reports whether the glob starts at the top of the file system.
func (g Glob) IsAbs() bool { return strings.HasPrefix(string(g), "/") || filepath.IsAbs(string(g)) }

// Restricts matches widely, as a deny or ask rule does: in any letter case, with
// either way to write an accent, and in every workspace folder.
func (g Glob) Restricts(n *need.Need) bool {
	glob, name := string(g), n.Name
	switch {
	case g.IsAbs():
		name = filepath.ToSlash(n.Path)
	case Glob(name).IsAbs() && !n.Outside: // it lies in a further workspace folder
		glob = "**/" + glob
	}
	return matchesPath(norm.NFC.String(strings.ToLower(glob)), norm.NFC.String(strings.ToLower(name)))
}

// AnyRestricts reports whether one of the globs restricts a file.
func AnyRestricts(globs []Glob, n *need.Need) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Restricts(n) })
}

// Covers matches narrowly, as an allow rule does.
func (g Glob) Covers(n *need.Need) bool {
	if g.IsAbs() {
		return matchesPath(string(g), filepath.ToSlash(n.Path))
	}
	return !n.Outside && matchesPath(string(g), n.Name)
}

// matchesPath reports whether the glob matches name or a folder above it.
func matchesPath(glob, name string) bool {
	if name == "." { // the root is no dot file
		return glob == "**"
	}
	for !MatchGlob(glob, name) {
		end := strings.LastIndexByte(name, '/')
		if end <= 0 {
			return end == 0 && glob == "/"
		}
		name = name[:end]
	}
	return true
}
