package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// A command sees an outline of the machine: stand-ins for the folders on the way
// to what is shown, in which every other name is a tripwire. That is a symbolic
// link which leads nowhere, and whose access time tells that it was followed.

// HasTripwires is whether Box.Touched can tell anything.
const HasTripwires = true

// wireLoop is a second, writable mount of the outline, since a read-only one
// keeps no access times. Each tripwire points to itself there.
const wireLoop = "/dev/out-of-reach"

// A view is how a command sees a path, and what lies below it.
type view int

const (
	outlined view = iota + 1
	readable
	writable
	replaced // by a folder of the sandbox's own
	shared   // that too, but with tripwires for the folders beside a workspace in it
)

type outline struct {
	top   string // the stand-in for "/"
	views map[string]view
	wires map[string]string // by their place below top, the paths that they stand for
}

// boxFolder returns a place for a run's files, on a file system that keeps access times.
func boxFolder() (string, error) {
	for _, dir := range []string{"/dev/shm", os.Getenv("XDG_RUNTIME_DIR"), os.TempDir()} {
		var status unix.Statfs_t
		if unix.Statfs(dir, &status) == nil && status.Flags&unix.ST_NOATIME == 0 && unix.Access(dir, unix.W_OK) == nil {
			return dir, nil
		}
	}
	return "", errors.New("/dev/shm and the temporary folder are read-only, or mounted with noatime")
}

// plan decides the view of each path that needs a mount or a stand-in.
func (o *outline) plan(s *Spec) {
	wanted := map[string]view{}
	want := func(as view, paths []string) {
		for _, path := range paths {
			wanted[path] = as
		}
	}
	sources := slices.DeleteFunc(slices.Clone(sourceFolders), func(dir string) bool { return workspace.WithinAny(s.Roots, dir) || isEmpty(dir) })
	want(outlined, slices.Concat(s.Entered, sources))
	want(readable, s.Shown)
	want(writable, s.caches())
	want(replaced, private)
	if slices.ContainsFunc(s.Roots, func(root string) bool { return filepath.Dir(root) == "/tmp" }) && exists("/var/tmp") {
		wanted["/tmp"] = shared
	}
	if want(writable, s.Roots); s.Frozen {
		want(readable, s.Roots)
	}
	o.views, o.wires = map[string]view{"/": outlined}, map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(wanted)) { // a folder sorts before what is in it
		as, inSight := wanted[path], o.shows(path)
		mayNarrow := slices.Contains(sources, path) || slices.Contains(s.Roots, path)
		if inSight && as <= o.viewOf(path) && !mayNarrow {
			continue
		}
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink != 0 || as == outlined && !info.IsDir() {
			continue
		}
		o.views[path] = as
		for dir := filepath.Dir(path); !inSight && o.views[dir] == 0; dir = filepath.Dir(dir) {
			o.views[dir] = outlined
		}
	}
}

// viewOf returns the view that a path has, or takes from the nearest folder around it.
func (o *outline) viewOf(path string) view {
	for o.views[path] == 0 {
		path = filepath.Dir(path)
	}
	return o.views[path]
}

func (o *outline) shows(path string) bool {
	as := o.viewOf(path)
	return as == readable || as == writable
}

// mounts returns the arguments that lay the views over each other.
func (o *outline) mounts() (args []string) {
	for _, path := range slices.Sorted(maps.Keys(o.views)) {
		switch as := o.views[path]; {
		case as == outlined && (path == "/" || o.viewOf(filepath.Dir(path)) != outlined):
			args = append(args, "--ro-bind", o.top+path, path)
		case as == readable:
			args = append(args, "--ro-bind", path, path)
		case as == writable:
			args = append(args, "--bind", path, path)
		case as == shared:
			args = append(args, "--bind", o.top+path, path)
		case as == replaced:
			args = append(args, replacement(path)...)
		}
	}
	return append(args, "--bind", o.top, wireLoop)
}

// draw fills the stand-ins.
func (b *Box) draw() error {
	for path, as := range b.views {
		place := b.top + path
		err := os.MkdirAll(filepath.Dir(place), 0o755)
		if isFile(path) {
			err = errors.Join(err, os.WriteFile(place, nil, 0o444))
		} else {
			err = errors.Join(err, os.MkdirAll(place, 0o755))
		}
		if err == nil && (as == outlined || as == shared) {
			err = b.drawEntries(path, as)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Box) drawEntries(dir string, as view) error {
	entries, err := os.ReadDir(dir)
	if err != nil && exists(dir+"/.") {
		b.Unlisted = append(b.Unlisted, dir)
	}
	standIn, err := os.Open(b.top + dir)
	if err != nil {
		return err
	}
	defer standIn.Close()
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		hidden := slices.Contains(b.spec.Watched, path) || slices.Contains(b.spec.Hidden, path)
		switch {
		case b.views[path] != 0, as == shared && (!entry.IsDir() || entry.Name()[0] == '.'):
		case entry.IsDir() && hidden:
			err = os.Mkdir(b.top+path, 0o755)
		case hidden, !entry.IsDir() && workspace.IsSecret(path) && isFile(path):
			err = b.makeDecoy(b.top+path, path)
		case entry.Type()&fs.ModeSymlink != 0:
			if target, _ := os.Readlink(path); target != "" {
				err = os.Symlink(target, b.top+path)
			}
		default:
			err = b.layWire(int(standIn.Fd()), entry.Name(), path, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// layWire makes the tripwire for a path, at a place below top that has this name in the open folder.
func (o *outline) layWire(folder int, name, place, path string) error {
	o.wires[place] = path
	return errors.Join(unix.Symlinkat(wireLoop+place, folder, name),
		unix.UtimesNanoAt(folder, name, make([]unix.Timespec, 2), unix.AT_SYMLINK_NOFOLLOW))
}

// wireObjects returns a stand-in for a folder of git's objects. Whatever reads one looks for packs first.
func (o *outline) wireObjects(folder string) (string, error) {
	place := "/proc/" + strconv.Itoa(len(o.wires)) // a mount hides this from the command
	if err := os.Mkdir(o.top+place, 0o755); err != nil {
		return "", err
	}
	return o.top + place, o.layWire(unix.AT_FDCWD, o.top+place+"/pack", place+"/pack", folder)
}

// Touched returns the paths out of reach that the finished command tried to use, and when it first did.
func (b *Box) Touched() (paths []string, first time.Time) {
	first = time.Now()
	for place, path := range b.wires {
		var status unix.Stat_t
		if unix.Lstat(b.top+place, &status) != nil {
			paths = append(paths, path)
		} else if at := time.Unix(status.Atim.Unix()); at.Unix() != 0 {
			if paths = append(paths, path); at.Before(first) {
				first = at
			}
		}
	}
	slices.Sort(paths)
	return paths, first
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return len(entries) == 0 && !errors.Is(err, fs.ErrPermission)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
