package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
)

// toolFolders have names that only tools use. They are left out unless git tracks something in them.
var toolFolders = []string{
	"node_modules", "bower_components", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
	".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".nyc_output", ".dart_tool", ".zig-cache", ".stack-work",
}

// outputFolders have names that people use too. They are left out only if git ignores them.
var outputFolders = []string{"build", "_build", ".build", "target", "dist", "obj", "coverage", "htmlcov", ".cache", "vendor", "Pods", "DerivedData"}

var versionControl = []string{".git", ".hg", ".jj", ".svn"}

// toolMarks are files by which a virtualenv or a cache says what it is, whatever its folder is called.
var toolMarks = []string{"pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"}

// isRebuilt reports whether a folder is one that tools make again. It is decided when
// the folder is first seen, so that a change of the rules never looks like a change of its files.
func (s *scan) isRebuilt(dir *node) bool {
	output := slices.Contains(outputFolders, dir.Name)
	byTool := slices.Contains(toolFolders, dir.Name)
	marked := !byTool && slices.ContainsFunc(toolMarks, func(mark string) bool {
		_, err := os.Lstat(filepath.Join(dir.Path, mark))
		return err == nil
	})
	if !output && !byTool && !marked {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A virtualenv ignores itself from the inside.
	return byTool && !s.rules.Tracks(dir.Path, fs.ModeDir) || s.rules.Ignores(dir.Path, fs.ModeDir) ||
		marked && (s.rules.Ignores(filepath.Join(dir.Path, toolMarks[0]), 0) || isVirtualenv(dir.Path)) && !s.rules.Tracks(dir.Path, fs.ModeDir)
}

// isVirtualenv reports whether a folder holds a virtualenv and nothing else, unlike a project in which "python -m venv ." was run.
func isVirtualenv(dir string) bool {
	parts := []string{"pyvenv.cfg", "bin", "lib", "lib64", "include", "share", "etc", "scripts", ".gitignore", ".lock", "cachedir.tag"}
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(parts, strings.ToLower(e.Name())) })
}

// covers leaves out special files, the file by which a worktree points to its repository, and what an editor writes while the user types.
func covers(entry search.Stamped) bool {
	if entry.Kind&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return false
	}
	switch name := entry.Name; name[0] {
	case '.':
		swap := strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".swo") || strings.HasPrefix(name, ".#")
		return !swap && (name != ".git" || entry.Kind.IsDir()) && name != ".DS_Store"
	case '#':
		return !strings.HasSuffix(name, "#")
	}
	return true
}
