package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

// maxMounts is how many files the sandbox hides or protects one by one.
const maxMounts = 1000

// A fence works out what one sandbox shows. Installed software, and the places that a
// command is likely to use much, are shown as they are once they have been looked through
// for secrets. It sees the rest through a window, which is slower and asks about each name.
type fence struct {
	*Command
	findings
	runner *Runner
	spec   *sandbox.Spec
	swept  map[string]depth // the places that are shown, and how far each was looked through
	own    []string         // what a closed workspace admits from outside

	lateHistories lateHistories
	secretLinks   secretLinks
}

func (f *fence) survey(ctx context.Context) error {
	s := f.spec
	f.swept = map[string]depth{}
	s.Hidden, s.Shown = canonical(slices.Concat(sandbox.Credentials(), f.Options.Private)), canonical(sandbox.System())
	for _, dir := range sandbox.Shelves() {
		f.enter(dir)
	}
	// A project is looked through even where it lies among installed software.
	if err := cmp.Or(f.show(ctx, topOnly, s.Toolchains()), f.lookThrough(ctx, whole, f.projects()...)); err != nil {
		return err
	}
	f.noteOwnPlaces()
	if err := cmp.Or(f.show(ctx, whole, f.namedPlaces()), f.show(ctx, evenLarge, f.walkedRepositories()), f.show(ctx, ifSmall, f.likelyPlaces())); err != nil {
		return err
	}
	f.hideRestricted()
	s.Hidden = slices.DeleteFunc(append(s.Hidden, f.settings...), f.named)
	s.Watched = slices.DeleteFunc(slices.Clone(f.withheld), func(path string) bool { return slices.Contains(s.Hidden, path) })
	s.ReadOnly, s.Pinned = f.protected, f.pinned()
	f.sortHistories(ctx)
	if count := len(s.Watched) + len(s.ReadOnly) + len(s.Pinned) + len(s.Unchecked); count > maxMounts {
		return fmt.Errorf("there are %d files to hide or protect, over the limit of %d", count, maxMounts)
	}
	return ctx.Err()
}

func canonical(paths []string) []string {
	for i, path := range paths {
		paths[i] = workspace.Canonical(path)
	}
	return paths
}

func distinct(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// show adds those of these places that are not yet in sight.
func (f *fence) show(ctx context.Context, how depth, names []string) error {
	for _, name := range distinct(names) {
		path := workspace.Canonical(name)
		there := exists(path)
		if path != name || !there { // the link, or that there is nothing, must be in sight
			f.enter(filepath.Dir(name))
		}
		switch {
		case !there, f.spec.Shows(path), sandbox.Replaces(path):
		case workspace.WithinAny(f.spec.Hidden, path) && !f.named(path):
			f.enter(filepath.Dir(path))
		default:
			if err := f.lookThrough(ctx, f.depthFor(path, how), path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fence) depthFor(path string, how depth) depth {
	if sandbox.IsInstallation(path) && !workspace.HoldsAny(path, f.spec.Roots) {
		return topOnly
	}
	return how
}

// enter puts a folder in sight, with each link on the way to it.
func (f *fence) enter(dir string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !slices.Contains(f.spec.Entered, dir) {
			f.spec.Entered = append(f.spec.Entered, workspace.Canonical(dir))
		}
	}
}

// lookThrough shows places without their secrets. One that is too large is left to the window.
func (f *fence) lookThrough(ctx context.Context, how depth, paths ...string) error {
	s := f.spec
	for _, path := range paths {
		found, err := findings{}, errTooLarge
		if _, large := f.runner.largePlaces.Load(path); how != ifSmall || !large {
			found, err = f.sweep(ctx, path, how)
		}
		switch f.add(found); {
		case errors.Is(err, errTooLarge):
			f.runner.largePlaces.Store(path, true)
			f.enter(path)
		case err != nil:
			return err
		case slices.Contains(found.withheld, path):
			f.enter(filepath.Dir(path))
		default:
			s.Shown, f.swept[path] = append(s.Shown, path), how
		}
	}
	return nil
}

// pinned returns the folders of the workspace that a file is withheld by the name of.
func (f *fence) pinned() (folders []string) {
	for _, path := range f.withheld {
		if workspace.IsSecret(filepath.Base(path)) {
			continue
		}
		for dir := filepath.Dir(path); workspace.WithinAny(f.spec.Roots, dir) && !slices.Contains(f.spec.Roots, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// sortHistories checks the history where the command runs, if that is quick, and those that commands have used.
func (f *fence) sortHistories(ctx context.Context) {
	for _, objects := range distinct(f.objects) {
		h, clean, checked := f.history(objects), false, false
		here := workspace.WithinAny(h.tops, f.dir)
		if wanted := f.runner.histories.knows(objects) || here && !sandbox.HasWindow; wanted || here {
			clean, checked = f.runner.histories.check(ctx, f, h, wanted)
		}
		if !checked {
			f.spec.Unchecked = append(f.spec.Unchecked, objects)
		} else if !clean {
			f.spec.Histories = append(f.spec.Histories, objects)
		}
	}
	f.spec.Unstamped = f.runner.histories.anyUnclean(f.stampSources())
}
