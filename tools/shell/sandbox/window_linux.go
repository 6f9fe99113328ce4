package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

// HasWindow is whether Spec.Judge is asked about what is not shown.
const HasWindow = true

const (
	// maxNodes is how many files one command may use through the window.
	maxNodes = 250_000
	// maxRefused is how many of the hidden files that it read are kept, to be named.
	maxRefused = 100
	// freshFor is how long the kernel may rely on what it has learnt of a file.
	freshFor = time.Second
)

// A window is the file system through which a command sees the rest of the machine: as it
// is, but read-only, and with decoys for secrets. Each name is judged when it is first used.
type window struct {
	fuse.RawFileSystem
	spec  *Spec
	fixed map[string]Sight

	mu      sync.Mutex
	nodes   []*node // by id
	ids     map[entry]uint64
	refused []string
	first   time.Time // of the refusals

	overfull atomic.Bool
	knocked  atomic.Bool // at the socket of a service
}

type entry struct {
	parent uint64
	name   string
}

// A node is a file or folder that the command has looked up.
type node struct {
	path  string
	inode uint64
	sight Sight
	decoy *decoy // for a file that is not plain
	uses  int    // requests about it or its names; under mu, unlike the rest, which never changes
}

type decoy struct {
	attr fuse.Attr
	text []byte
}

func newWindow(s *Spec) (*window, error) {
	w := &window{RawFileSystem: fuse.NewDefaultRawFileSystem(), spec: s, fixed: map[string]Sight{}, ids: map[entry]uint64{}}
	for sight, paths := range [...][]string{Watched: s.Watched, Hidden: s.Hidden, Empty: s.Histories, Unchecked: s.Unchecked} {
		for _, path := range paths {
			if !workspace.HoldsAny(path, s.Roots) {
				w.fixed[path] = cmp.Or(w.fixed[path], Sight(sight))
			}
		}
	}
	var top fuse.Attr
	if err := stat("/", &top); err != nil {
		return nil, fmt.Errorf("it needs openat2, of Linux 5.6: %w", err)
	}
	w.nodes = []*node{fuse.FUSE_ROOT_ID: {path: "/", inode: top.Ino}}
	return w, nil
}

// open follows no link, since a command can change the folders on the way in the workspace.
func open(path string, flags uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func stat(path string, attr *fuse.Attr) error {
	file, err := open(path, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	return statOpen(file, attr)
}

func statOpen(file int, attr *fuse.Attr) error {
	var status syscall.Stat_t
	if err := syscall.Fstat(file, &status); err != nil {
		return err
	}
	attr.FromStat(&status)
	attr.Ino ^= uint64(status.Dev) << 32 //nolint:unconvert // All devices are one here. Dev is narrower on some processors.
	return nil
}

func (w *window) node(id uint64) *node {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.nodes[id].uses++
	return w.nodes[id]
}

// use opens what a node stands for. No file is held between requests, so a command cannot use up our descriptors.
func (w *window) use(n *node, flags uint64, do func(file int) error) fuse.Status {
	file, err := open(n.path, flags)
	if err != nil {
		return fuse.ToStatus(err)
	}
	defer unix.Close(file)
	var attr fuse.Attr
	if statOpen(file, &attr) != nil || attr.Ino != n.inode {
		return fuse.Status(unix.ESTALE)
	}
	return fuse.ToStatus(do(file))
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
	if err := stat(n.path, attr); err != nil {
		return nil, err
	}
	if n.sight == Plain {
		if n.sight = w.judge(n.path, attr); n.sight != Plain && attr.IsSymlink() { // the decoy stands for what it leads to
			n.path = workspace.Canonical(n.path)
			if err := stat(n.path, attr); err != nil || attr.IsSymlink() {
				return nil, unix.ENOENT
			}
		}
	}
	if n.inode = attr.Ino; n.sight != Plain && !attr.IsDir() && !attr.IsSymlink() {
		text := decoyText(n.path)
		attr.Mode, attr.Size = attr.Mode&^unix.S_IFMT|unix.S_IFREG, uint64(len(text))
		n.decoy = &decoy{*attr, text}
	}
	return n, nil
}

func (w *window) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	out.SetEntryTimeout(freshFor)
	out.SetAttrTimeout(freshFor)
	n, err := w.find(w.node(in.NodeId), name, &out.Attr)
	if err == unix.ENOENT { //nolint:errorlint // It is a bare number.
		return fuse.OK // with no id, which the kernel remembers as an absence
	} else if err != nil {
		return fuse.ToStatus(err)
	}
	if out.IsSocket() && isService(name) {
		w.knocked.Store(true)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	key := entry{in.NodeId, name}
	if id := w.ids[key]; id == 0 || w.nodes[id].inode != n.inode || w.nodes[id].sight != n.sight {
		if len(w.nodes) > maxNodes {
			w.overfull.Store(true)
			return fuse.Status(unix.ENFILE)
		}
		w.ids[key], w.nodes = uint64(len(w.nodes)), append(w.nodes, n)
	}
	out.NodeId = w.ids[key]
	return fuse.OK
}

func (w *window) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	out.SetTimeout(freshFor)
	n := w.node(in.NodeId)
	if n.decoy != nil {
		out.Attr = n.decoy.attr
		return fuse.OK
	}
	return w.use(n, unix.O_PATH, func(file int) error { return statOpen(file, &out.Attr) })
}

func (w *window) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if n := w.node(in.NodeId); n.sight == Plain {
		return fuse.ToStatus(unix.Access(n.path, in.Mask))
	}
	return fuse.OK
}

func (w *window) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, status fuse.Status) {
	status = w.use(w.node(in.NodeId), unix.O_PATH, func(file int) error {
		target = make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(file, "", target)
		target = target[:max(n, 0)]
		return err
	})
	return target, status
}

func (w *window) StatFs(_ <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var status syscall.Statfs_t
	err := syscall.Statfs(w.node(in.NodeId).path, &status)
	out.FromStatfsT(&status)
	return fuse.ToStatus(err)
}

// Flush is refused like Open and OpenDir, after which the kernel does without all three.
func (w *window) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// read opens a node for its content. A mount of procfs would show our own environment.
func (w *window) read(n *node, do func(file int) error) fuse.Status {
	return w.use(n, unix.O_RDONLY|unix.O_NONBLOCK, func(file int) error {
		var status unix.Statfs_t
		if unix.Fstatfs(file, &status) == nil && status.Type == unix.PROC_SUPER_MAGIC {
			return unix.EACCES
		}
		return do(file)
	})
}

func (w *window) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	n := w.node(in.NodeId)
	if n.decoy != nil {
		w.refuse(n)
		text := n.decoy.text[min(in.Offset, uint64(len(n.decoy.text))):]
		return fuse.ReadResultData(buffer[:copy(buffer, text)]), fuse.OK
	}
	count := 0
	status := w.read(n, func(file int) (err error) {
		count, err = unix.Pread(file, buffer, int64(in.Offset))
		return err
	})
	return fuse.ReadResultData(buffer[:max(count, 0)]), status
}

func (w *window) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	n := w.node(in.NodeId)
	// The names in the workspace are no secret: ls shows them unasked.
	if sight := w.inside(n); sight != Plain && (sight != Watched || !workspace.WithinAny(w.spec.Roots, n.path)) {
		w.refuse(n)
		return fuse.OK
	}
	return w.read(n, func(folder int) error {
		if _, err := unix.Seek(folder, int64(in.Offset), 0); err != nil {
			return err
		}
		records := make([]byte, in.Size)
		size, err := unix.Getdents(folder, records)
		for at := 0; at < size; {
			var found fuse.DirEntry
			if at += found.Parse(records[at:]); !out.AddDirEntry(found) {
				break
			}
		}
		return err
	})
}
