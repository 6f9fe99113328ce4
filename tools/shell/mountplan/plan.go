// Package mountplan works out what the sandbox of one command shows, hides and protects.
//
// Installed software is mounted directly. So are the workspace and the folders that
// the command will probably use, once they have been scanned for secrets. The command
// sees all else through FUSE, which is slower and asks the plan about each name.
package mountplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// MaxMounts is how many files the sandbox hides or protects one by one.
const MaxMounts = 1000

// A Plan is made for one run. It is that run's fusefs.Filter.
type Plan struct {
	*access.Scope
	findings
	spec      *sandbox.Spec
	histories *HistoryCache
	scanned   map[string]depth // the paths that are mounted directly, and how far each was scanned
	admitted  []string         // what the command sees outside even if outsideWorkspace is "deny"
	before    protectedFiles

	// These are used while the command runs.
	running       context.Context // ends the checks of histories, which the command waits for
	lateHistories sync.Map        // by folder of objects, a function that checks it once
	hidHistory    atomic.Bool
	linkScans     sync.Map // by folder, a function that fills linkTargets once
	linkTargets   sync.Map // the files that a link with a secret's name leads to

	ended     atomic.Bool
	lastScans sync.Map // by folder, the findings after the command's end
}

// New fills in the paths of a spec that has its Dir, Roots and Env, and our own folders
// in Hidden and Shown. ctx bounds the planning, and running lasts as long as the command.
func New(ctx, running context.Context, scope *access.Scope, spec *sandbox.Spec, histories *HistoryCache) (*Plan, error) {
	p := &Plan{Scope: scope, spec: spec, histories: histories, running: running, scanned: map[string]depth{}}
	spec.Filter, spec.Closed = p, scope.Rules.Closed
	spec.Hidden, spec.Shown = canonical(slices.Concat(sandbox.Credentials(), spec.Hidden)), append(canonical(sandbox.System()), spec.Shown...)
	for _, root := range spec.Roots {
		spec.ReadOnlyRoots = spec.ReadOnlyRoots || p.IsUnwritable(p.Files.Describe(root))
	}
	for _, dir := range sandbox.HomeFolders() {
		p.makeReachable(dir)
	}
	// A project is scanned even where it lies among installed software.
	if err := cmp.Or(p.show(ctx, topOnly, spec.Toolchains()), p.scanAndShow(ctx, whole, p.projects()...)); err != nil {
		return nil, err
	}
	p.admitted = p.admittedPaths()
	if err := cmp.Or(p.show(ctx, whole, p.namedPaths()), p.show(ctx, ifSmall, p.likelyPaths())); err != nil {
		return nil, err
	}
	p.hideRestricted()
	p.before = statProtected(spec.Roots, p.protected)
	spec.Hidden = slices.DeleteFunc(append(spec.Hidden, p.gitSettings...), p.NamesSecret)
	spec.Watched = slices.DeleteFunc(slices.Clone(p.hidden), func(path string) bool { return slices.Contains(spec.Hidden, path) })
	spec.ReadOnly = append(spec.ReadOnly, p.readOnly...)
	spec.Pinned = p.pinned()
	if spec.ReadOnlyRoots {
		spec.ReadOnly, spec.Pinned = nil, nil
	}
	p.sortHistories(ctx)
	if count := len(spec.Watched) + len(spec.ReadOnly) + len(spec.Pinned) + len(spec.Unchecked); count > MaxMounts {
		return nil, fmt.Errorf("there are %d files to hide or protect, over the limit of %d", count, MaxMounts)
	}
	return p, ctx.Err()
}

func canonical(paths []string) []string {
	for i, path := range paths {
		paths[i] = workspace.Canonical(path)
	}
	return paths
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// show mounts those of the paths that are not mounted yet.
func (p *Plan) show(ctx context.Context, how depth, names []string) error {
	for _, name := range distinct(names) {
		path := workspace.Canonical(name)
		exists := access.Exists(path)
		if path != name || !exists { // the command must be able to see the link, or that nothing is there
			p.makeReachable(filepath.Dir(name))
		}
		switch {
		case !exists, p.spec.Shows(path), sandbox.Replaces(path):
		case workspace.WithinAny(p.spec.Hidden, path) && !p.NamesSecret(path):
			p.makeReachable(filepath.Dir(path))
		default:
			how := how
			if sandbox.IsInstallation(path) && !workspace.HoldsAny(path, p.spec.Roots) {
				how = topOnly
			}
			if err := p.scanAndShow(ctx, how, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeReachable lets the command get to a folder through FUSE, by each link on the way to it.
func (p *Plan) makeReachable(dir string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !slices.Contains(p.spec.Reachable, dir) {
			p.spec.Reachable = append(p.spec.Reachable, workspace.Canonical(dir))
		}
	}
}

// scanAndShow mounts paths directly, with their secrets hidden. One that is too large to scan is left to FUSE.
func (p *Plan) scanAndShow(ctx context.Context, how depth, paths ...string) error {
	for _, path := range paths {
		found, err := p.scan(ctx, path, how)
		switch p.add(found); {
		case errors.Is(err, errTooLarge):
			p.makeReachable(path)
		case err != nil:
			return err
		case slices.Contains(found.hidden, path):
			p.makeReachable(filepath.Dir(path))
		default:
			p.spec.Shown, p.scanned[path] = append(p.spec.Shown, path), how
		}
	}
	return nil
}

// pinned returns the folders of the workspace that must not be renamed, because a file
// is hidden or read-only for its path and not for its name alone, as .docker/config.json is.
func (p *Plan) pinned() (folders []string) {
	byNameAlone := func(path string) bool { return !p.IsUnwritable(p.Files.Describe(path)) && !p.Files.IsScript(path) }
	for _, path := range slices.Concat(p.hidden, slices.DeleteFunc(slices.Clone(p.readOnly), byNameAlone)) {
		if workspace.IsSecret(filepath.Base(path)) {
			continue
		}
		for dir := filepath.Dir(path); workspace.WithinAny(p.spec.Roots, dir) && !slices.Contains(p.spec.Roots, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return distinct(folders)
}
