package changes

import (
	"io/fs"
	"os"
	"slices"
)

// outsideFiles holds, by path, the last known state of files outside the workspace; nil for one that is missing.
// No copy of them is kept. They are watched only so that the user can be told what undo does not cover.
type outsideFiles map[string]fs.FileInfo

func watchOutside(paths []string) outsideFiles {
	files := outsideFiles{}
	for _, path := range paths {
		// Devices, and shared folders such as /tmp, are changed by other programs all the time.
		if info, err := os.Lstat(path); err != nil || info.Mode()&(fs.ModeDevice|fs.ModeNamedPipe|fs.ModeSticky) == 0 {
			files[path] = info
		}
	}
	return files
}

// takeChanged returns the paths that have changed, and stops watching them.
func (files outsideFiles) takeChanged() (paths []string) {
	for path, before := range files {
		after, _ := os.Lstat(path)
		if !sameState(before, after) {
			paths = append(paths, path)
			delete(files, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func sameState(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
