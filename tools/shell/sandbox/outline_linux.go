package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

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
	want(outlined, slices.Concat(s.Entered, sourceFolders))
	want(readable, s.Shown)
	want(writable, s.caches())
	want(replaced, private)
	if want(writable, s.Roots); s.Frozen {
		want(readable, s.Roots)
	}
	o.views, o.wires = map[string]view{"/": outlined}, map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(wanted)) { // a folder sorts before what is in it
		as, around := wanted[path], o.viewOf(path)
		if around == writable && as != writable && as != replaced && !slices.Contains(s.Roots, path) ||
			around == readable && (as == readable || as == outlined && !slices.Contains(sourceFolders, path)) {
			continue
		}
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink != 0 {
			continue
		}
		o.views[path] = as
		for dir := filepath.Dir(path); o.views[dir] == 0 && (around == outlined || around == replaced); dir = filepath.Dir(dir) {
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
		case as == replaced:
			args = append(args, replacement(path)...)
		}
	}
	return append(args, "--bind", o.top, wireLoop)
}

// draw fills the stand-ins. For a hidden file it calls decoy.
func (o *outline) draw(hidden []string, decoy func(file, path string) error) error {
	for path, as := range o.views {
		place := o.top + path
		err := os.MkdirAll(filepath.Dir(place), 0o755)
		if info, _ := os.Stat(path); info != nil && !info.IsDir() {
			err = errors.Join(err, os.WriteFile(place, nil, 0o444))
		} else {
			err = errors.Join(err, os.MkdirAll(place, 0o755))
		}
		if err == nil && as == outlined {
			err = o.drawEntries(path, hidden, decoy)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *outline) drawEntries(dir string, hidden []string, decoy func(file, path string) error) (err error) {
	entries, _ := os.ReadDir(dir) // what we cannot list is missing inside
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case o.views[path] != 0:
		case entry.IsDir() && slices.Contains(hidden, path):
			err = os.Mkdir(o.top+path, 0o755)
		case !entry.IsDir() && slices.Contains(hidden, path), workspace.IsSecret(path) && isFile(path):
			err = decoy(o.top+path, path)
		case entry.Type()&fs.ModeSymlink != 0:
			if target, _ := os.Readlink(path); target != "" {
				err = os.Symlink(target, o.top+path)
			}
		default:
			err = o.layWire(path, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *outline) layWire(place, path string) error {
	o.wires[place] = path
	never := unix.Timespec{}
	return errors.Join(os.Symlink(wireLoop+place, o.top+place),
		unix.UtimesNanoAt(unix.AT_FDCWD, o.top+place, []unix.Timespec{never, never}, unix.AT_SYMLINK_NOFOLLOW))
}

// wireObjects returns a stand-in for a folder of git's objects. Whatever reads one looks for packs first.
func (o *outline) wireObjects(folder string) (string, error) {
	place := "/proc/" + strconv.Itoa(len(o.wires)) // a mount hides this from the command
	if err := os.Mkdir(o.top+place, 0o755); err != nil {
		return "", err
	}
	return o.top + place, o.layWire(place+"/pack", folder)
}

// Touched returns the paths out of reach that the finished command tried to use.
func (b *Box) Touched() (paths []string) {
	for place, path := range b.wires {
		var status unix.Stat_t
		if unix.Lstat(b.top+place, &status) != nil || status.Atim.Sec != 0 {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
