package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchpal-lsp/tools/workspace"
)

// maxTmpNeighbours is how many folders are put in the private /tmp of a workspace that lies there. Each takes a mount.
const maxTmpNeighbours = 32

// A view is how a command sees a path, and what lies below it.
type view int

const (
	windowed view = iota + 1
	readable
	writable
	replaced // by a folder of the sandbox's own
)

// views holds that of each path which needs a mount.
type views map[string]view

// plan decides the views.
func (b *Box) plan() {
	s, wanted := &b.spec, views{}
	want := func(as view, paths []string) {
		for _, path := range paths {
			wanted[path] = as
		}
	}
	sources := slices.DeleteFunc(slices.Clone(sourceFolders), func(dir string) bool { return workspace.WithinAny(s.Roots, dir) || isEmpty(dir) })
	caches := s.caches()
	want(windowed, slices.Concat(sources, b.tmpNeighbours(), topsInPrivate(slices.Concat(s.Entered, s.Shown, s.Roots, caches))))
	want(readable, s.Shown)
	want(writable, caches)
	want(replaced, private)
	if want(writable, s.Roots); s.Frozen {
		want(readable, s.Roots)
	}
	b.views = views{"/": windowed}
	for _, path := range slices.Sorted(maps.Keys(wanted)) { // a folder sorts before what is in it
		mayNarrow := slices.Contains(sources, path) || slices.Contains(s.Roots, path)
		if b.views.shows(path) && wanted[path] <= b.views.of(path) && !mayNarrow {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			b.views[path] = wanted[path]
		}
	}
}

// topsInPrivate returns the folders at the top of private ones that hold these paths, such as /run/media.
func topsInPrivate(paths []string) (tops []string) {
	for _, path := range paths {
		for _, dir := range private {
			if rest, ok := strings.CutPrefix(path, dir+"/"); ok && !Replaces(path) {
				name, _, _ := strings.Cut(rest, "/")
				tops = append(tops, dir+"/"+name)
			}
		}
	}
	return tops
}

// tmpNeighbours returns the newest folders beside a workspace that lies in /tmp.
func (b *Box) tmpNeighbours() []string {
	if !slices.ContainsFunc(b.spec.Roots, func(root string) bool { return filepath.Dir(root) == "/tmp" }) {
		return nil
	}
	changed := map[string]time.Time{}
	entries, _ := os.ReadDir("/tmp")
	for _, entry := range entries {
		if path := "/tmp/" + entry.Name(); entry.IsDir() && entry.Name()[0] != '.' && !slices.Contains(b.spec.Roots, path) {
			if info, err := entry.Info(); err == nil {
				changed[path] = info.ModTime()
			}
		}
	}
	paths := slices.SortedFunc(maps.Keys(changed), func(x, y string) int { return changed[y].Compare(changed[x]) })
	b.Crowded = len(paths) > maxTmpNeighbours
	return paths[:min(len(paths), maxTmpNeighbours)]
}

// of returns the view that a path has, or takes from the nearest folder around it.
func (v views) of(path string) view {
	for v[path] == 0 {
		path = filepath.Dir(path)
	}
	return v[path]
}

// shows reports whether a command reaches a path itself, and not through the window.
func (v views) shows(path string) bool {
	as := v.of(path)
	return as == readable || as == writable
}

// mounts returns the arguments that lay the views over each other.
func (v views) mounts(window string) (args []string) {
	for _, path := range slices.Sorted(maps.Keys(v)) {
		switch as := v[path]; {
		case as == windowed: // a folder in /tmp may be gone by then
			args = append(args, "--ro-bind-try", window+path, path)
		case as == readable:
			args = append(args, "--ro-bind", path, path)
		case as == writable:
			args = append(args, "--bind", path, path)
		case path == "/dev" || path == "/proc":
			args = append(args, "--"+path[1:], path)
		default:
			args = append(args, "--tmpfs", path)
		}
	}
	return args
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) == 0 && !os.IsPermission(err)
}
