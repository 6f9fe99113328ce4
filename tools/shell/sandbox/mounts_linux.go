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

// A mountKind is how a path, and all below it, is mounted in the sandbox.
type mountKind int

const (
	throughFUSE mountKind = iota + 1
	readable
	writable
	replaced // by a folder of the sandbox's own
)

// mounts holds the kind of each path that needs a mount of its own.
type mounts map[string]mountKind

// planMounts leaves out each mount that the one around it makes needless.
func (b *Box) planMounts() {
	s, wanted := &b.spec, mounts{}
	want := func(kind mountKind, paths []string) {
		for _, path := range paths {
			wanted[path] = kind
		}
	}
	sources := slices.DeleteFunc(slices.Clone(sourceFolders), func(dir string) bool { return workspace.WithinAny(s.Roots, dir) || isEmpty(dir) })
	caches := s.caches()
	if s.Tmp != "" {
		caches = append(caches, s.Tmp)
	}
	b.cache = b.throwawayCache() // first, since it may make ~/.cache
	b.home = b.throwawayHome()
	private := slices.DeleteFunc(append([]string{b.home.path, b.cache.path}, private...), func(dir string) bool { return dir == "" })
	want(throughFUSE, slices.Concat(sources, b.tmpNeighbours(), b.home.projectFolders(), topsIn(private, slices.Concat(s.Reachable, s.Shown, s.Roots, caches, private))))
	want(readable, s.Shown)
	want(writable, caches)
	want(replaced, private)
	if want(writable, s.Roots); s.ReadOnlyRoots {
		want(readable, s.Roots)
	}
	b.mounts = mounts{"/": throughFUSE}
	for _, path := range slices.Sorted(maps.Keys(wanted)) { // a folder sorts before what is in it
		mayNarrow := slices.Contains(sources, path) || slices.Contains(s.Roots, path)
		if b.mounts.isDirect(path) && wanted[path] <= b.mounts.of(path) && !mayNarrow {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			b.mounts[path] = wanted[path]
		}
	}
}

// topsIn returns the folders at the top of private ones that hold these paths, such as /run/media.
func topsIn(private, paths []string) (tops []string) {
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

// of returns the mountKind that a path has, or takes from the nearest folder around it.
func (m mounts) of(path string) mountKind {
	for m[path] == 0 {
		path = filepath.Dir(path)
	}
	return m[path]
}

// isDirect reports whether a command reaches a path itself, and not through FUSE.
func (m mounts) isDirect(path string) bool {
	kind := m.of(path)
	return kind == readable || kind == writable
}

// mountArguments returns bubblewrap's arguments for the mounts.
func (b *Box) mountArguments() (args []string) {
	m, fuseRoot := b.mounts, b.mountPoint()
	for _, path := range slices.Sorted(maps.Keys(m)) {
		switch kind := m[path]; {
		case kind == throughFUSE: // a folder in /tmp may be gone by then
			args = append(args, "--ro-bind-try", fuseRoot+path, path)
		case kind == readable:
			args = append(args, "--ro-bind", path, path)
		case kind == writable:
			args = append(args, "--bind", path, path)
		case path == "/dev" || path == "/proc":
			args = append(args, "--"+path[1:], path)
		case path == "/tmp" && b.spec.Tmp != "":
			b.freeMountPoints()
			args = append(args, "--bind", b.spec.Tmp, path)
		case path == b.home.path:
			args = append(args, "--bind", b.home.store, path)
		default:
			args = append(args, "--tmpfs", path)
		}
	}
	return slices.Concat(args, b.links(&b.home, "/run/patchpal-home"), b.links(&b.cache, "/run/patchpal-cache"))
}

// freeMountPoints removes what an earlier command has left in /tmp in the way of a mount, such as a link.
func (b *Box) freeMountPoints() {
	for path := range b.mounts {
		if filepath.Dir(path) != "/tmp" {
			continue
		}
		point := filepath.Join(b.spec.Tmp, filepath.Base(path))
		source, _ := os.Stat(path)
		if info, err := os.Lstat(point); err == nil && source != nil && info.Mode().Type() != source.Mode().Type() {
			os.RemoveAll(point)
		}
	}
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) == 0 && !os.IsPermission(err)
}
