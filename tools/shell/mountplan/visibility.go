package mountplan

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/shell/sandbox/fusefs"
	"patchpal-lsp/tools/workspace"
)

// Visibility judges a name that the running command uses through FUSE.
func (p *Plan) Visibility(path string, kind fs.FileMode) fusefs.Visibility {
	visibility := p.visibilityByName(path, kind)
	if visibility == fusefs.Plain && !workspace.HoldsAny(path, p.spec.Shown) && p.isLinkedSecret(path) {
		return fusefs.Watched
	}
	return visibility
}

// isLinkedSecret reports whether a link with a secret's name, such as .env, leads to
// a path. Only the folders that the command has used so far are searched for links.
func (p *Plan) isLinkedSecret(path string) bool {
	dir := filepath.Dir(path)
	scan, _ := p.linkScans.LoadOrStore(dir, sync.OnceFunc(func() {
		_, _ = p.Walk(context.Background(), dir, func(link string, kind fs.FileMode) bool { // it lists one folder
			if access.IsLink(kind) && p.visibilityByName(link, fs.ModeSymlink) == fusefs.Watched {
				if target := workspace.Canonical(link); !workspace.HoldsAny(target, []string{link}) && !p.NamesSecret(target) {
					p.linkTargets.Store(target, true)
				}
			}
			return false
		})
	}))
	scan.(func())()
	_, linked := p.linkTargets.Load(path)
	return linked
}

func (p *Plan) visibilityByName(path string, kind fs.FileMode) fusefs.Visibility {
	s, at := p.spec, p.Files.Describe(path)
	switch {
	case workspace.HoldsAny(path, s.Roots), p.NamesSecret(path):
		return fusefs.Plain
	case at.Secret && workspace.HoldsGitCredential(path):
		return fusefs.Hidden
	case at.Secret && !sandbox.IsVirtualenv(path) && !p.isPublished(path), p.IsRestricted(at):
		return fusefs.Watched
	case kind != fs.ModeSymlink && p.IsShutOut(path) && !p.leadsToAdmitted(path):
		return fusefs.Watched
	case kind.IsDir() && holdsObjects(path):
		return fusefs.Unchecked
	}
	return fusefs.Plain
}

// isPublished reports whether a file belongs to installed software. One at the top of an installation is the user's.
func (p *Plan) isPublished(path string) bool {
	dir := filepath.Dir(path)
	return p.amongSoftware(dir) && !sandbox.IsInstallation(dir)
}

func (p *Plan) amongSoftware(path string) bool {
	for ; !workspace.HoldsAny(path, p.spec.Roots) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if sandbox.HoldsPackages(path) || sandbox.IsInstallation(path) {
			return true
		}
	}
	return false
}

// leadsToAdmitted reports whether the command must pass through a folder to get to what it may see.
func (p *Plan) leadsToAdmitted(dir string) bool {
	return slices.Contains(p.spec.Reachable, dir) || workspace.HoldsAny(dir, p.spec.Shown) || workspace.HoldsAny(dir, p.admitted)
}
