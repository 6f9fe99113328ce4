package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// MakesFolder reports whether a change in a journal stands for a folder that was made for new files.
func (c Change) MakesFolder() bool { return c.After.Mode.IsDir() }

// newFolders returns the folders that changes will make, each after its parent.
func newFolders(changes []Change) (folders []Change) {
	known := map[string]bool{}
	for _, c := range changes {
		if c.Before.Exists && !c.Renames() || IsUntitled(c.After.Path) {
			continue
		}
		first := len(folders)
		for dir := filepath.Dir(c.After.Path); !known[dir] && !isFolder(dir); dir = filepath.Dir(dir) {
			known[dir] = true
			at := Location{Path: dir}
			folders = append(folders, Change{Before: File{Location: at}, After: File{Location: at, Exists: true, Mode: fs.ModeDir}})
		}
		slices.Reverse(folders[first:])
	}
	return folders
}

// RemoveFolders removes the folders that changes made, where they are empty.
func RemoveFolders(changes []Change) {
	for _, c := range slices.Backward(changes) {
		if c.MakesFolder() && isFolder(c.After.Path) {
			_ = os.Remove(c.After.Path) // it fails for one that is in use
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// deletionsLast orders changes so that a kill in the middle of a rename leaves
// both files, not neither. A file that must make way for a folder goes first.
func deletionsLast(changes, folders []Change) []Change {
	inTheWay := map[string]bool{}
	for _, folder := range folders {
		inTheWay[folder.After.Path] = true
	}
	rank := func(c Change) int {
		switch {
		case inTheWay[c.Before.Path]:
			return 0
		case c.After.Exists:
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return rank(a) - rank(b) })
}
