package search

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"patchpal-lsp/tools/workspace"
)

// MaxGlobs is how many globs or paths one call may give.
const MaxGlobs = 1000

// A Scope says which files to look at.
type Scope struct {
	// Path is a file or folder as the model wrote it; "" is every workspace folder.
	Path string
	// A glob without a slash matches a name at any depth; one with a slash, the
	// path from Path or from a workspace folder. Exclude also matches folders,
	// and an Include that starts with "!" excludes.
	Include, Exclude []string
	// Accept, if set, chooses files by path before any is read. It is called from many goroutines.
	Accept func(path string) bool
}

// A selection is a scope with its path resolved and its globs checked.
type selection struct {
	starts           []string
	include, exclude []glob
	accept           func(string) bool
}

func (s Scope) resolve(view *workspace.View) (selection, error) {
	sel := selection{starts: view.Roots(), accept: s.Accept}
	s.Include, s.Exclude = splitLists(s.Include), splitLists(s.Exclude)
	bases, choices := view.Roots(), 0
	if s.Path != "" || len(sel.starts) == 0 {
		at, err := view.Locate(s.Path)
		if err != nil {
			return sel, err
		}
		sel.starts, bases = []string{at.Path}, append(bases, at.Path)
	}
	for i, pattern := range slices.Concat(s.Include, s.Exclude) {
		pattern, negated := strings.CutPrefix(filepath.ToSlash(pattern), "!")
		if pattern == "" {
			continue
		}
		list := &sel.include
		if negated || i >= len(s.Include) {
			list, pattern = &sel.exclude, strings.TrimSuffix(pattern, "/")
		} else if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		g, err := newGlob(pattern, bases)
		if err != nil {
			return sel, err
		}
		if choices += len(g.choices); choices > MaxGlobs {
			return sel, errTooManyGlobs()
		}
		*list = append(*list, g)
	}
	if len(sel.include) == 1 {
		return sel, sel.narrow(view)
	}
	return sel, nil
}

// splitLists reads "*.go,*.md" as two globs. Without a star in each part, a comma belongs to a name.
func splitLists(patterns []string) (all []string) {
	for _, pattern := range patterns {
		parts := strings.Split(strings.ReplaceAll(pattern, ", ", ","), ",")
		if strings.ContainsAny(pattern, `{[\`) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(part, "*") }) {
			parts = []string{pattern}
		}
		all = append(all, parts...)
	}
	return all
}

// narrow starts the walk at the folder that the only glob names, as "dist" in
// "dist/*.js". That folder may then be ignored, behind a symlink, or outside.
func (sel *selection) narrow(view *workspace.View) error {
	pattern := sel.include[0].pattern
	rooted := filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~/")
	if len(sel.starts) > 1 && !rooted {
		return nil
	}
	base := ""
	if !rooted {
		base = sel.starts[0] + separator
	}
	// Brackets in a folder's name, as in "app/[id]/*.ts", are no pattern if there is such a folder.
	dir, _ := path.Split(pattern[:strings.IndexAny(pattern+"*", "*?")])
	rest := pattern[len(dir):]
	if at, _ := view.Resolve(base + dir); dir == "" || !isFolder(at.Path) {
		if dir, rest = doublestar.SplitPattern(pattern); dir == "." {
			return nil
		}
	}
	at, err := view.Locate(base + dir)
	if err == nil && isFolder(at.Path) {
		sel.starts = []string{at.Path}
		sel.include[0] = glob{pattern: rest, choices: expandBraces(rest), bases: sel.starts}
	}
	return err
}

func (sel *selection) takes(n *node) bool {
	if anyMatches(sel.exclude, n) {
		return false
	}
	return n.kind.IsDir() || (sel.include == nil || anyMatches(sel.include, n)) && (sel.accept == nil || sel.accept(n.path))
}

// excludesStart reports whether an exclusion matches a start, or a folder between it and a root.
func (sel *selection) excludesStart(view *workspace.View, path string) bool {
	for roots := view.Roots(); !slices.Contains(roots, path) && !workspace.IsUntitled(path) && !view.Describe(path).Outside; path = filepath.Dir(path) {
		if anyMatches(sel.exclude, &node{path: path, name: filepath.Base(path)}) {
			return true
		}
	}
	return false
}

// pathError words the failure to open what a scope names.
func pathError(view *workspace.View, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return view.Missing(name)
	}
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	return fmt.Errorf("%s: %w", name, err)
}
