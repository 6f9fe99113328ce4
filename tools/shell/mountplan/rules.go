package mountplan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// hideRestricted hides the files under a rule that neither a scan nor FUSE would catch: those in
// installed software, which is not scanned, and those behind a link, since FUSE judges a file by its real path.
// It also protects the packages in the workspace that a rule on editing names.
func (p *Plan) hideRestricted() {
	for _, path := range canonical(p.matches(p.Rules.Unwritable)) {
		if workspace.WithinAny(p.spec.Roots, path) && !workspace.WithinAny(p.readOnly, path) {
			p.readOnly = append(p.readOnly, path)
		}
	}
	for _, match := range p.matches(p.Rules.Unreadable) {
		if !p.IsRestricted(p.Files.Describe(match)) {
			continue
		}
		denied := workspace.Canonical(match)
		unjudged := denied != match || !sandbox.HasFUSE
		for _, path := range append(slices.Clone(p.spec.Shown), denied) {
			if workspace.WithinAny([]string{denied}, path) && (unjudged || p.spec.Shows(path)) && !workspace.HoldsAny(path, p.spec.Roots) && !workspace.WithinAny(p.hidden, path) {
				p.hidden = append(p.hidden, path)
			}
		}
	}
}

// matches returns the paths that the rules match. It skips the rules with "**", which would take a walk.
func (p *Plan) matches(rules []workspace.Glob) (paths []string) {
	for _, rule := range rules {
		glob := strings.TrimSuffix(string(rule), "/**")
		if strings.Contains(glob, "**") {
			continue
		}
		bases := p.spec.Roots
		if rest, fromTop := strings.CutPrefix(glob, "/"); fromTop {
			bases, glob = []string{"/"}, rest
		}
		for _, base := range bases {
			matches, _ := doublestar.Glob(os.DirFS(base), glob) // the rule was checked when it was read
			if access.Exists(filepath.Join(base, glob)) {       // brackets may be a part of the name, as in app/[id]
				matches = append(matches, glob)
			}
			for _, match := range matches {
				paths = append(paths, filepath.Join(base, match))
			}
		}
	}
	return paths
}

// admittedPaths returns what a command needs outside the workspace even if outsideWorkspace is "deny".
func (p *Plan) admittedPaths() []string {
	if !p.Rules.Closed {
		return nil
	}
	// Neither a program in ~/code/bin nor a repository of dotfiles opens all that lies beside it.
	programs := slices.DeleteFunc(canonical(absolute(p.programPaths())), func(dir string) bool { return workspace.HoldsAny(dir, p.spec.Roots) })
	return slices.DeleteFunc(slices.Concat(canonical(sandbox.Settings()), p.repositories(), p.gitFolders(), programs), HoldsHome)
}

// IsShutOut reports whether a path is hidden because outsideWorkspace is "deny".
func (p *Plan) IsShutOut(path string) bool {
	return p.Rules.Closed && !p.spec.Shows(path) && !workspace.WithinAny(p.admitted, path) && !p.amongSoftware(path)
}
