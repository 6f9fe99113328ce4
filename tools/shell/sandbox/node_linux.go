package sandbox

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// A node is a file or folder that the command has looked up.
type node struct {
	path  string
	id    identity
	sight Sight
	decoy *decoy // for a file that is not plain
	uses  int    // requests about it or its names; under the window's lock, unlike the rest, which never changes
}

type decoy struct {
	attr fuse.Attr
	text []byte
}

// An identity changes when a name has come to stand for another file.
type identity struct {
	inode         uint64
	kind, changed uint32
}

func identify(attr *fuse.Attr) identity {
	id := identity{inode: attr.Ino, kind: attr.Mode & unix.S_IFMT}
	if attr.IsDir() { // some file systems renumber them, and the kernel would drop the mounts below
		id.inode = 0
	} else if attr.IsSymlink() { // the kernel keeps its target, and the next link may get its number
		id.changed = attr.Ctimensec
	}
	return id
}

// open follows no link, since a command can change the folders on the way in the workspace.
func open(path string, flags uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func (w *window) stat(path string, attr *fuse.Attr) error {
	file, err := open(path, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	return w.statOpen(file, attr)
}

func (w *window) statOpen(file int, attr *fuse.Attr) error {
	var status syscall.Stat_t
	if err := syscall.Fstat(file, &status); err != nil {
		return err
	}
	attr.FromStat(&status)
	attr.Ino ^= (uint64(status.Dev) ^ w.device) << 32 //nolint:unconvert // All devices are one here. Dev is narrower on some processors.
	return nil
}

// use opens what a node stands for. No file is held between requests, so a command cannot use up our descriptors.
func (w *window) use(n *node, flags uint64, do func(file int, attr *fuse.Attr) error) fuse.Status {
	var attr fuse.Attr
	file, err := open(n.path, flags)
	if err == nil {
		defer unix.Close(file)
		if w.statOpen(file, &attr) == nil && identify(&attr) == n.id {
			return fuse.ToStatus(do(file, &attr))
		}
	} else if err != unix.ENOENT { //nolint:errorlint // It is a bare number.
		return fuse.ToStatus(err)
	}
	if n.id.kind == unix.S_IFREG { // outside, the command would have read on in the old one
		w.lost.Store(n)
	}
	return fuse.Status(unix.ESTALE)
}

// inside returns the sight that the names in a folder take from it.
func (w *window) inside(folder *node) Sight {
	switch {
	case folder.sight != Unchecked:
		return folder.sight
	case w.spec.IsClean(folder.path):
		return Plain
	}
	return Empty
}

func (w *window) judge(path string, attr *fuse.Attr) Sight {
	if strings.HasPrefix(filepath.Base(path), boxPrefix) && attr.IsDir() { // it may hold a window
		return Empty
	}
	var kind fs.FileMode
	if attr.IsDir() {
		kind = fs.ModeDir
	} else if attr.IsSymlink() {
		kind = fs.ModeSymlink
	}
	if sight := w.fixed[path]; sight != Plain {
		return sight
	}
	return w.spec.Judge(path, kind)
}

// find makes the node for a name in a folder.
func (w *window) find(folder *node, name string, attr *fuse.Attr) (*node, error) {
	n := &node{path: filepath.Join(folder.path, name), sight: w.inside(folder)}
	if n.sight == Empty {
		return nil, unix.ENOENT
	}
	if err := w.stat(n.path, attr); err != nil {
		return nil, err
	}
	inherits := n.sight != Plain
	if !inherits {
		n.sight = w.judge(n.path, attr)
	}
	if n.sight != Plain && attr.IsSymlink() {
		// The decoy stands for what it leads to. A way up stays a link, or a walk would never end, and so does /var/run.
		if target := workspace.Canonical(n.path); !Replaces(target) && !workspace.HoldsAny(target, append(slices.Clone(w.spec.Roots), n.path)) {
			if n.path = target; w.stat(target, attr) != nil || attr.IsSymlink() {
				return nil, unix.ENOENT
			}
		}
	}
	if n.id = identify(attr); n.sight != Plain && !attr.IsDir() && !attr.IsSymlink() {
		text := decoyText(n.path, !inherits && n.sight == Hidden)
		attr.Mode, attr.Size = attr.Mode&^unix.S_IFMT|unix.S_IFREG, uint64(len(text))
		n.decoy = &decoy{*attr, text}
	}
	return n, nil
}

// decoyText is what a hidden file seems to hold: nothing, in a form that its readers take.
// If only its passwords are secret, a file of git's settings keeps the rest.
func decoyText(path string, onlyPasswords bool) []byte {
	if onlyPasswords {
		for _, name := range append(gitSettings(), path) { // a link may lead to a file of any name
			if harmless, ok := workspace.RedactedGitSettings(name); ok && workspace.Canonical(name) == path {
				return []byte(harmless)
			}
		}
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return []byte("{}\n")
	case ".xml":
		return []byte("<settings/>\n")
	}
	return []byte("# hidden by the sandbox\n")
}
