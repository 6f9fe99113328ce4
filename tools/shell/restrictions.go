package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// What the user's settings take away from the places that a sandbox would show.

// hideRestricted hides what a rule names where nothing else would: in installed software,
// which is not looked through, and behind a link, since the window judges a file by its real path.
func (f *fence) hideRestricted() {
	for _, match := range f.restrictedPaths() {
		if !f.withholdsOutside(f.Files.Describe(match)) {
			continue
		}
		denied := workspace.Canonical(match)
		unjudged := denied != match || !sandbox.HasWindow
		for _, path := range append(slices.Clone(f.spec.Shown), denied) {
			if workspace.WithinAny([]string{denied}, path) && (unjudged || f.spec.Shows(path)) && !workspace.HoldsAny(path, f.spec.Roots) && !workspace.WithinAny(f.withheld, path) {
				f.withheld = append(f.withheld, path)
			}
		}
	}
}

// restrictedPaths returns what the rules match, but for those that match at any depth: that would take a walk.
func (f *fence) restrictedPaths() (paths []string) {
	for _, glob := range f.Options.Restricted {
		if glob = strings.TrimSuffix(glob, "/**"); strings.Contains(glob, "**") {
			continue
		}
		bases := f.spec.Roots
		if rest, fromTop := strings.CutPrefix(glob, "/"); fromTop {
			bases, glob = []string{"/"}, rest
		}
		for _, base := range bases {
			matches, _ := doublestar.Glob(os.DirFS(base), glob) // the rule was checked when it was read
			for _, match := range matches {
				paths = append(paths, filepath.Join(base, match))
			}
		}
	}
	return paths
}

// noteOwnPlaces works out what a closed workspace admits.
func (f *fence) noteOwnPlaces() {
	if !f.Options.Closed {
		return
	}
	// Neither a program in ~/code/bin nor a repository of dotfiles opens all that lies beside it.
	programs := slices.DeleteFunc(canonical(absolute(f.programPlaces())), func(dir string) bool { return workspace.HoldsAny(dir, f.spec.Roots) })
	f.own = slices.DeleteFunc(slices.Concat(canonical(sandbox.Settings()), f.repositories(), f.gitFolders(), programs), holdsHome)
}

// bars reports whether a closed workspace keeps a command from a path.
func (f *fence) bars(path string) bool {
	return f.Options.Closed && !f.spec.Shows(path) && !workspace.WithinAny(f.own, path) && !f.amongSoftware(path)
}
