package fusefs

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

// A node is a file or folder that the command has looked up. It never changes.
type node struct {
	path       string
	id         identity
	visibility Visibility
	decoy      *decoy // for a file that is not plain
}

type decoy struct {
	attr fuse.Attr
	text []byte
}

// An identity tells a file from another that has taken its name.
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

func (f *fuseFS) stat(path string, attr *fuse.Attr) error {
	file, err := open(path, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	return f.statOpen(file, attr)
}

func (f *fuseFS) statOpen(file int, attr *fuse.Attr) error {
	var status syscall.Stat_t
	if err := syscall.Fstat(file, &status); err != nil {
		return err
	}
	attr.FromStat(&status)
	attr.Ino ^= (uint64(status.Dev) ^ f.device) << 32 //nolint:unconvert // All devices are one here. Dev is narrower on some processors.
	return nil
}

// use opens what a node stands for. No file is held between requests, so a command cannot use up our descriptors.
func (f *fuseFS) use(n *node, flags uint64, do func(file int, attr *fuse.Attr) error) fuse.Status {
	var attr fuse.Attr
	file, err := open(n.path, flags)
	if err == nil {
		defer unix.Close(file)
		if f.statOpen(file, &attr) == nil && identify(&attr) == n.id {
			return fuse.ToStatus(do(file, &attr))
		}
	} else if err != unix.ENOENT { //nolint:errorlint // It is a bare number.
		return fuse.ToStatus(err)
	}
	if n.id.kind == unix.S_IFREG { // without FUSE, the command would have gone on reading the old file
		f.mu.Lock()
		f.report.Replaced = n.path
		f.mu.Unlock()
	}
	return fuse.Status(unix.ESTALE)
}

// inside returns the visibility that the names in a folder inherit.
func (f *fuseFS) inside(folder *node) Visibility {
	switch {
	case folder.visibility != Unchecked:
		return folder.visibility
	case f.Filter.IsClean(folder.path):
		return Plain
	}
	return Empty
}

func (f *fuseFS) judge(path string, attr *fuse.Attr) Visibility {
	if strings.HasPrefix(filepath.Base(path), FolderPrefix) && attr.IsDir() {
		return Empty
	}
	var kind fs.FileMode
	if attr.IsDir() {
		kind = fs.ModeDir
	} else if attr.IsSymlink() {
		kind = fs.ModeSymlink
	}
	if visibility := f.Fixed[path]; visibility != Plain {
		return visibility
	}
	return f.Filter.Visibility(path, kind)
}

// find makes the node for a name in a folder.
func (f *fuseFS) find(folder *node, name string, attr *fuse.Attr) (*node, error) {
	n := &node{path: filepath.Join(folder.path, name), visibility: f.inside(folder)}
	if n.visibility == Empty {
		return nil, unix.ENOENT
	}
	if err := f.stat(n.path, attr); err != nil {
		return nil, err
	}
	inherits := n.visibility != Plain
	if !inherits {
		n.visibility = f.judge(n.path, attr)
	}
	if n.visibility != Plain && attr.IsSymlink() {
		// A hidden link is shown as its target, also hidden. A link to a folder above it stays a link,
		// or a walk would never end. So does one such as /var/run, whose target the sandbox replaces.
		if target := workspace.Canonical(n.path); !f.IsPrivate(target) && !workspace.HoldsAny(target, append(slices.Clone(f.Roots), n.path)) {
			if n.path = target; f.stat(target, attr) != nil || attr.IsSymlink() {
				return nil, unix.ENOENT
			}
		}
	}
	if n.id = identify(attr); n.visibility != Plain && !attr.IsDir() && !attr.IsSymlink() {
		text := f.decoyText(n.path, !inherits && n.visibility == Hidden)
		attr.Mode, attr.Size = attr.Mode&^unix.S_IFMT|unix.S_IFREG, uint64(len(text))
		n.decoy = &decoy{*attr, text}
	}
	return n, nil
}

// decoyText is what a hidden file seems to hold: nothing, in a form that its readers take.
// If only its passwords are secret, a file of git's settings keeps the rest.
func (f *fuseFS) decoyText(path string, onlyPasswords bool) []byte {
	if onlyPasswords {
		for _, name := range append(slices.Clone(f.GitSettings), path) { // a link may lead to a file of any name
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
