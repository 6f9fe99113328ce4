package shell

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// The answers to a sandbox's window, which asks while the command runs.

// sightOf judges a name in a folder that is plain.
func (f *fence) sightOf(path string, kind fs.FileMode) sandbox.Sight {
	sight := f.sightByName(path, kind)
	if sight == sandbox.Plain && !workspace.HoldsAny(path, f.spec.Shown) && f.isLinkedSecret(path) {
		return sandbox.Watched
	}
	return sight
}

// secretLinks are the links with a secret's name, such as .env, in the folders that a command has used.
type secretLinks struct {
	folders sync.Map // by folder, a function that looks for them once
	targets sync.Map
}

func (f *fence) isLinkedSecret(path string) bool {
	dir := filepath.Dir(path)
	look, _ := f.secretLinks.folders.LoadOrStore(dir, sync.OnceFunc(func() {
		_ = f.runner.listings.walk(context.Background(), dir, func(link string, kind byte) bool { // it lists one folder
			if kind == isLink && f.sightByName(link, fs.ModeSymlink) == sandbox.Watched {
				if target := workspace.Canonical(link); !workspace.HoldsAny(target, []string{link}) && !f.named(target) {
					f.secretLinks.targets.Store(target, true)
				}
			}
			return false
		})
	}))
	look.(func())()
	_, linked := f.secretLinks.targets.Load(path)
	return linked
}

func (f *fence) sightByName(path string, kind fs.FileMode) sandbox.Sight {
	s, at := f.spec, f.Files.Describe(path)
	secret := at.Secret
	at.Secret = false // what is left is for the rules to decide
	switch {
	case workspace.HoldsAny(path, s.Roots), f.named(path):
		return sandbox.Plain
	case secret && workspace.HoldsGitCredential(path):
		return sandbox.Hidden
	case secret && !sandbox.IsVirtualenv(path) && !f.isPublished(path), f.withholdsOutside(at):
		return sandbox.Watched
	case kind != fs.ModeSymlink && f.bars(path) && !f.leadsToOwn(path):
		return sandbox.Watched
	case kind.IsDir() && holdsObjects(path):
		return sandbox.Unchecked
	}
	return sandbox.Plain
}

// isPublished reports whether a file belongs to installed software. One at the top of an installation is the user's.
func (f *fence) isPublished(path string) bool {
	dir := filepath.Dir(path)
	return f.amongSoftware(dir) && !sandbox.IsInstallation(dir)
}

func (f *fence) amongSoftware(path string) bool {
	for ; !workspace.HoldsAny(path, f.spec.Roots) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if sandbox.HoldsPackages(path) || sandbox.IsInstallation(path) {
			return true
		}
	}
	return false
}

func (f *fence) leadsToOwn(dir string) bool {
	return slices.Contains(f.spec.Entered, dir) || workspace.HoldsAny(dir, f.spec.Shown) || workspace.HoldsAny(dir, f.own)
}

// lateHistories are those that were checked only when the command used them.
type lateHistories struct {
	clean  sync.Map // by the folder of objects, a function that checks it once
	hidden atomic.Bool
}

// isClean checks a history that the command has begun to read. The command waits.
func (f *fence) isClean(ctx context.Context, objects string) bool {
	check, _ := f.lateHistories.clean.LoadOrStore(objects, sync.OnceValue(func() bool {
		found, err := f.findingsAround(ctx, objects)
		clean := false
		if err == nil {
			clean, _ = f.runner.histories.check(ctx, f, found.history(objects), true)
		}
		if !clean {
			f.lateHistories.hidden.Store(true)
		}
		return clean
	}))
	return check.(func() bool)()
}

// findingsAround returns what is known so far, with the secrets of the checkout that holds these objects.
func (f *fence) findingsAround(ctx context.Context, objects string) (findings, error) {
	var all findings
	all.add(f.findings)
	top, _, inCheckout := strings.Cut(objects, "/.git/")
	if !inCheckout || slices.Contains(f.objects, objects) {
		return all, nil
	}
	how := whole
	if holdsHome(top) { // its credentials are known
		how = topOnly
	}
	found, err := f.sweep(ctx, top, how)
	all.add(found)
	all.noteCheckout(top, gitData(top))
	return all, err
}

func (f *fence) hidesHistory() bool {
	return len(f.spec.Histories) > 0 || f.lateHistories.hidden.Load()
}
