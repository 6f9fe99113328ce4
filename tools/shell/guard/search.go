package guard

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/shell/gitrepo"
	"patchpal-lsp/tools/workspace"
)

// exclusions are the names that a search must skip.
type exclusions struct {
	files, folders map[string]bool // names to exclude
	paths          []string        // what they stand for
}

// guardSearch adds options such as --exclude=.env to a grep, rg or diff of whole folders.
func (g *rewriter) guardSearch(ctx context.Context, guard classify.Guard) error {
	s := exclusions{files: map[string]bool{}, folders: map[string]bool{}}
	err := g.walkSearch(ctx, guard, func(path string, folder, hidden bool) {
		if !hidden {
			return
		}
		if s.paths = append(s.paths, path); folder {
			s.folders[filepath.Base(path)] = true
		} else {
			s.files[filepath.Base(path)] = true
		}
	})
	if err != nil || len(s.paths) == 0 {
		return err
	}
	if len(s.files)+len(s.folders) > maxExclusions {
		return fmt.Errorf("it would search %d files that need consent, such as %s", len(s.paths), g.List(s.paths[:1]))
	}
	// Programs exclude by name, so an innocent namesake would silently be missed.
	excluded := map[string]bool{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.files)), slices.Collect(maps.Keys(s.folders))) {
		excluded[strings.ToLower(name)] = true
	}
	var namesake string
	err = g.walkSearch(ctx, guard, func(path string, _, hidden bool) {
		if !hidden && excluded[strings.ToLower(filepath.Base(path))] {
			namesake = g.Files.Describe(path).Name
		}
	})
	if namesake != "" {
		return fmt.Errorf("a file that needs consent has the same name as %s, and cannot be left out alone", namesake)
	}
	g.leftOut = append(g.leftOut, s.paths...)
	g.insert(guard.Options, s.options(guard.Program)...)
	return err
}

// walkSearch visits all that a search would come upon.
func (g *rewriter) walkSearch(ctx context.Context, guard classify.Guard, visit func(path string, folder, hidden bool)) error {
	for _, root := range guard.Folders {
		hides := g.HidesBelow(root)
		walked := []string{root}
		for i := 0; i < len(walked); i++ {
			_, err := g.Walk(ctx, walked[i], func(path string, kind fs.FileMode) bool {
				if access.IsLink(kind) && !guard.FollowLinks {
					return false
				}
				at := g.Files.Describe(path)
				folder, hidden := kind.IsDir(), hides(at)
				if folder && filepath.Base(path) == ".git" { // its "config" has too many namesakes to be left out alone
					hidden = hidden || slices.ContainsFunc(gitrepo.SettingsWithCredentials(path), func(file string) bool { return hides(g.Files.Describe(file)) })
				}
				if access.IsLink(kind) {
					target := workspace.Canonical(path)
					folder, hidden = access.IsDir(target), hidden || hides(g.Files.Describe(target))
					if folder && !hidden && !workspace.WithinAny(walked, target) {
						walked = append(walked, target)
					}
				}
				visit(path, folder, hidden)
				return !hidden
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *exclusions) options(program string) (options []string) {
	forFile, forFolder := "--exclude=", "--exclude="
	switch program {
	case "grep":
		forFolder = "--exclude-dir="
	case "rg":
		forFile, forFolder = "--iglob=!", "--iglob=!" // these win over any --glob
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		options = append(options, forFile+escapeGlob(name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.folders)) {
		options = append(options, forFolder+escapeGlob(name))
	}
	return options
}

func escapeGlob(name string) string {
	var glob strings.Builder
	for _, c := range []byte(name) {
		if strings.IndexByte(`\*?[]{} `, c) >= 0 {
			glob.WriteByte('\\')
		}
		glob.WriteByte(c)
	}
	return glob.String()
}
