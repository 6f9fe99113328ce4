package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// PlainName returns a file's name as someone would type it after reading it: accents composed (NFC),
// an ordinary space for any other kind, a straight apostrophe, and no blank or line break around it.
func PlainName(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case r == '’':
			return '\''
		}
		return r
	}, norm.NFC.String(name)))
}

// hasLookalikes reports whether a name has a character that can be spelled in several ways, or not be seen.
func hasLookalikes(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '\'' })
}

// respell returns the path that is meant by a canonical one: each name in it that does not
// exist is replaced by the existing one that has the same PlainName, if there is one.
func (w *Workspace) respell(path string) (string, error) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if !hasLookalikes(path) || dir == path || w.exists(path) {
		return path, nil
	}
	dir, err := w.respell(dir)
	if path = filepath.Join(dir, name); err != nil || !hasLookalikes(name) || w.exists(path) {
		return path, err
	}
	plain := PlainName(name)
	alike := slices.DeleteFunc(w.namesIn(dir), func(other string) bool { return PlainName(other) != plain })
	switch {
	case len(alike) > 1:
		return "", fmt.Errorf("there is no %+q, but several names look like it: %+q; give one of them exactly", name, alike)
	case len(alike) == 1:
		return filepath.Join(dir, alike[0]), nil
	}
	return path, nil
}

func (w *Workspace) exists(path string) bool {
	_, err := os.Lstat(path)
	_, open := w.Buffer(path)
	return open || !errors.Is(err, fs.ErrNotExist)
}

// namesIn returns the names in a folder, with those of buffers that have no file yet.
func (w *Workspace) namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed offers no other spelling
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, path := range w.OpenPaths() {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// bracketed matches what may be a part of a name although it looks like a glob's
// class of characters, such as "[id]" or "[[...slug]]" in a web framework's routes.
var bracketed = regexp.MustCompile(`\[+[^][/]*\]+`)

// MatchGlob reports whether a name, with slashes, matches a valid glob. Brackets
// also match themselves, so "app/[id]/*.[jt]s" finds the files in a folder called "[id]".
func MatchGlob(pattern, name string) bool {
	if doublestar.MatchUnvalidated(pattern, name) {
		return true
	}
	literal := pattern
	if strings.Contains(name, "[") {
		literal = bracketed.ReplaceAllStringFunc(pattern, func(group string) string {
			if !strings.Contains(name, group) {
				return group
			}
			return strings.NewReplacer("[", `\[`, "]", `\]`).Replace(group)
		})
	}
	if hasLookalikes(pattern) {
		return doublestar.MatchUnvalidated(PlainName(literal), PlainName(name))
	}
	return literal != pattern && doublestar.MatchUnvalidated(literal, name)
}
