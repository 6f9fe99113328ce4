package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// Many tools fail unless they can make a cache in ~/.cache, or a folder such as ~/.tool. So the sandbox
// replaces ~/.cache and the top of the home folder for the time of one run. What the real folders hold
// stays readable through links, which cost far less than mounts.

// maxLinks is how many entries of one folder are shown, since bubblewrap takes at most 9,000 arguments.
const maxLinks = 500

// A throwaway stands in for a real folder. The zero value stands in for none.
type throwaway struct {
	path    string
	entries []fs.DirEntry // of the real folder
	linked  []string      // the names of those that are shown as links
	store   string        // holds what the command writes; with "", that is a tmpfs
}

// mayReplace is false of a folder that is mounted or hidden as a part of another.
func (s *Spec) mayReplace(dir string) bool {
	return filepath.IsAbs(dir) && s.Tmp != "" && !s.Shows(dir) && !Replaces(dir) && !workspace.WithinAny(slices.Concat(s.Roots, s.Hidden, s.Watched), dir)
}

func (b *Box) throwawayCache() throwaway {
	dir, err := os.UserCacheDir()
	if dir = workspace.Canonical(dir); err != nil || !b.spec.mayReplace(dir) {
		return throwaway{}
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !os.IsExist(err) {
		return throwaway{}
	}
	entries, _ := os.ReadDir(dir)
	return throwaway{path: dir, entries: entries[:min(len(entries), maxLinks)]}
}

// throwawayHome is kept on disk, so that we can tell afterwards what the command wrote there.
func (b *Box) throwawayHome() throwaway {
	dir, err := os.UserHomeDir()
	if dir = workspace.Canonical(dir); err != nil || b.spec.Closed || !b.spec.mayReplace(dir) {
		return throwaway{}
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > maxLinks {
		return throwaway{}
	}
	store, err := os.MkdirTemp(filepath.Dir(b.spec.Tmp), "home-")
	if err != nil {
		return throwaway{}
	}
	b.slowCleanup = append(b.slowCleanup, func() { os.RemoveAll(store) })
	return throwaway{path: dir, entries: entries, store: store}
}

// projectFolders are mounted and not linked, so that a project beside the workspace keeps its real path.
func (t *throwaway) projectFolders() (paths []string) {
	for _, entry := range t.entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(t.path, entry.Name()))
		}
	}
	return paths
}

// links returns bubblewrap's arguments that show the real folder at another place, and link to its entries.
func (b *Box) links(t *throwaway, place string) []string {
	if t.path == "" {
		return nil
	}
	args := []string{"--ro-bind", b.mountPoint() + t.path, place}
	for _, entry := range t.entries {
		path, target := filepath.Join(t.path, entry.Name()), filepath.Join(place, entry.Name())
		if entry.Type() == fs.ModeSymlink && !workspace.IsSecret(path) { // a relative link would lead astray from there
			target = workspace.Canonical(path)
		}
		if b.mounts[path] == 0 {
			args, t.linked = append(args, "--symlink", target, path), append(t.linked, entry.Name())
		}
	}
	return args
}

// isLinked reports whether a command reaches a path through such a link, and so through FUSE.
func (b *Box) isLinked(path string) bool {
	return b.mounts.of(path) == replaced && slices.ContainsFunc([]string{b.home.path, b.cache.path}, func(dir string) bool {
		return dir != "" && strings.HasPrefix(path, dir+"/")
	})
}

// homeWrites sorts what the finished command wrote at the top of the home folder. A new hidden name
// is a tool's own state. Anything else was meant to last, such as ~/report.txt or a change to ~/.bashrc.
func (b *Box) homeWrites() (state, meantToLast []string) {
	if b.home.path == "" {
		return nil, nil
	}
	for _, name := range b.home.linked {
		if _, err := os.Readlink(filepath.Join(b.home.store, name)); err != nil {
			meantToLast = append(meantToLast, "~/"+name)
		}
	}
	entries, _ := os.ReadDir(b.home.store)
	for _, entry := range entries {
		name := entry.Name()
		switch path := filepath.Join(b.home.path, name); {
		case b.mounts[path] != 0, slices.Contains(b.home.linked, name):
		case strings.HasPrefix(name, ".") && !workspace.IsSecret(path) && !workspace.IsProtected(path):
			state = append(state, "~/"+name)
		default:
			meantToLast = append(meantToLast, "~/"+name)
		}
	}
	return state, meantToLast
}

// ThrownAway names what the finished command made in the home folder, and that does not last.
func (b *Box) ThrownAway() []string {
	state, _ := b.homeWrites()
	return state
}
