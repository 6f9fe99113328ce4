package search

import (
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"patchpal-lsp/tools/workspace"
)

// An IgnoreFile is a list of paths in the syntax of .gitignore that git does not read, such as .cursorignore.
type IgnoreFile struct {
	dir   string
	rules *ignores
}

// ParseIgnoreFile reads patterns that are relative to dir, a canonical path. It returns nil if the text has none.
func ParseIgnoreFile(text, dir string) *IgnoreFile {
	rules := parseIgnore(norm.NFC.String(text))
	if rules == nil {
		return nil
	}
	return &IgnoreFile{dir: dir, rules: &ignores{rules: rules, inherited: inherited{fold: true}}}
}

// Lists reports whether the patterns match a canonical path or a folder above it, in any letter case.
func (f *IgnoreFile) Lists(path string) bool {
	relative, inside := workspace.Within(f.dir, path)
	if !inside || relative == "." {
		return false
	}
	relative = norm.NFC.String(relative)
	matches := func(part string, kind fs.FileMode) bool {
		return f.rules.matches(&node{path: part, name: filepath.Base(part), kind: kind})
	}
	for end := range len(relative) {
		if strings.HasPrefix(relative[end:], separator) && matches(relative[:end], fs.ModeDir) {
			return true
		}
	}
	// The disk is consulted only if a pattern for folders, such as "build/", decides.
	asFile, asFolder := matches(relative, 0), matches(relative, fs.ModeDir)
	if asFile != asFolder && isFolder(path) {
		return asFolder
	}
	return asFile
}
