package shell

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

const (
	// maxMounts is how many files the sandbox hides or protects one by one.
	maxMounts = 1000
	// maxEntered is how many names a large folder may have at its top, each to be reached by itself.
	maxEntered = 5_000
)

// A fence works out what one sandbox shows. The rule is that a command sees only
// installed software, and what has just been looked through for secrets. The
// rest of the machine is out of reach until a command touches it.
type fence struct {
	*Command
	findings
	runner  *Runner
	spec    *sandbox.Spec
	reached []string
}

func (f *fence) survey(ctx context.Context) error {
	s := f.spec
	for _, path := range slices.Concat(sandbox.Credentials(), f.Options.Private) {
		s.Hidden = append(s.Hidden, workspace.Canonical(path))
	}
	for _, dir := range sandbox.System() {
		s.Shown = append(s.Shown, workspace.Canonical(dir))
	}
	for _, dir := range sandbox.Shelves() {
		s.Entered = append(s.Entered, workspace.Canonical(dir))
	}
	steps := []struct {
		paths []string
		as    sweep
	}{
		{s.Roots, sweep{}},
		{s.Toolchains(), sweep{shallow: true}},
		{f.namedPlaces(), sweep{}},
		{f.likelyPlaces(), sweep{bounded: true}},
	}
	for _, step := range steps {
		for _, path := range slices.Compact(slices.Sorted(slices.Values(step.paths))) {
			if err := f.show(ctx, path, step.as); err != nil {
				return err
			}
		}
	}
	s.Hidden = slices.DeleteFunc(append(s.Hidden, f.settings...), f.named)
	s.Watched = slices.DeleteFunc(slices.Clone(f.withheld), func(path string) bool { return slices.Contains(s.Hidden, path) })
	s.ReadOnly, s.Pinned = f.protected, f.pinned()
	f.sortHistories(ctx)
	if count := len(s.Watched) + len(s.ReadOnly) + len(s.Pinned) + len(s.Unchecked); count > maxMounts {
		return fmt.Errorf("there are %d files to hide or protect, over the limit of %d", count, maxMounts)
	}
	return ctx.Err()
}

// namedPlaces returns those that are shown whatever their size.
func (f *fence) namedPlaces() []string {
	paths := []string{"/etc", f.dir}
	for _, n := range f.Line.Accesses() {
		if n.Kind == need.Read {
			paths = append(paths, n.Path)
		}
	}
	return paths
}

// likelyPlaces returns those that the command would probably touch.
func (f *fence) likelyPlaces() []string {
	env := f.spec.Env
	folders := filepath.SplitList(env["PATH"])
	paths := slices.Concat(sandbox.Settings(), folders, []string{env["VIRTUAL_ENV"]})
	for _, root := range f.spec.Roots {
		paths = append(paths, workspace.RepositoryOf(root))
	}
	for _, call := range f.Line.Calls {
		if program, ok := lookPath(call.Words[0], folders); ok {
			if dir := filepath.Dir(workspace.Canonical(program)); filepath.Base(dir) == "bin" {
				paths = append(paths, filepath.Dir(dir))
			}
		}
	}
	for _, path := range f.reached {
		paths = append(paths, strings.TrimSuffix(path, largeMark))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// show looks through a path and adds it. Of a folder that is too large, each part can be reached by itself.
func (f *fence) show(ctx context.Context, name string, how sweep) error {
	s, path := f.spec, workspace.Canonical(name)
	if path != name || !exists(path) { // the link, or that there is nothing, must be in sight
		s.Entered = append(s.Entered, workspace.Canonical(filepath.Dir(name)))
	}
	isRoot := slices.Contains(s.Roots, path) && !slices.Contains(s.Shown, path)
	if !isRoot && (s.Shows(path) || sandbox.Replaces(path) || withinAny(s.Hidden, path) && !f.named(path) || !exists(path)) {
		return nil
	}
	how.Command, how.listings, how.top, how.skipped = f.Command, &f.runner.listings, path, slices.Concat(s.Roots, s.Shown)
	how.shallow = how.shallow || !isRoot && !holdsAny(path, s.Roots) && sandbox.IsInstallation(path)
	found, err := findings{}, errTooLarge
	if !how.bounded || !slices.Contains(f.reached, path+largeMark) {
		if found, err = how.run(ctx); errors.Is(err, errTooLarge) {
			f.runner.reached.add(f.Command, path+largeMark)
		}
	}
	switch {
	case errors.Is(err, errTooLarge):
		if strings.Count(f.runner.listings.read(path), "\x00") <= maxEntered {
			s.Entered = append(s.Entered, path)
		}
		return nil
	case slices.Contains(found.withheld, path):
		s.Entered = append(s.Entered, filepath.Dir(path))
	default:
		s.Shown = append(s.Shown, path)
	}
	f.add(found)
	return err
}

// pinned returns the folders of the workspace that a file is withheld by the name of.
func (f *fence) pinned() (folders []string) {
	for _, path := range f.withheld {
		if workspace.IsSecret(filepath.Base(path)) {
			continue
		}
		for dir := filepath.Dir(path); withinAny(f.spec.Roots, dir) && !slices.Contains(f.spec.Roots, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// sortHistories checks the history where the command runs, if that is quick, and those that commands have used.
func (f *fence) sortHistories(ctx context.Context) {
	for _, objects := range slices.Compact(slices.Sorted(slices.Values(f.objects))) {
		h, clean, checked := f.history(objects), false, false
		here := withinAny(h.tops, f.dir)
		if wanted := slices.Contains(f.reached, objects) || here && !sandbox.HasTripwires; wanted || here {
			clean, checked = f.runner.histories.check(ctx, f, h, wanted)
		}
		if !checked {
			f.spec.Unchecked = append(f.spec.Unchecked, objects)
		} else if !clean {
			f.spec.Histories = append(f.spec.Histories, objects)
		}
	}
}

// widen takes note of what a run touched. It returns what the next run can reach, and what stays out of reach.
func (f *fence) widen(touched []string) (opened, closed []string) {
	for _, path := range touched {
		if len(touched) > maxReached/2 || slices.Contains(f.reached, path) || slices.Contains(f.reached, path+largeMark) {
			closed = append(closed, path)
		} else {
			opened = append(opened, path)
		}
	}
	if len(opened) > 0 {
		f.runner.reached.add(f.Command, opened...)
	}
	return opened, closed
}
