package sandbox

import (
	"cmp"
	"fmt"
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
	spec   *Spec
	fixed  map[string]Sight
	device uint64 // the workspace's, whose files keep their inode numbers

	mu      sync.Mutex
	nodes   []*node // by id
	ids     map[entry]uint64
	refused []string
	first   time.Time // of the refusals

	overfull atomic.Bool
	knocked  atomic.Bool          // at the socket of a service
	lost     atomic.Pointer[node] // a file that went while the command used it
}

type entry struct {
	parent uint64
	name   string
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
	var here unix.Stat_t
	_ = unix.Stat(s.Dir, &here) // any device will do
	w.device = uint64(here.Dev) //nolint:unconvert // Dev is narrower on some processors.
	var top fuse.Attr
	if err := w.stat("/", &top); err != nil {
		return nil, fmt.Errorf("it needs openat2, of Linux 5.6: %w", err)
	}
	w.nodes = []*node{fuse.FUSE_ROOT_ID: {path: "/", id: identify(&top)}}
	return w, nil
}

func (w *window) node(id uint64) *node {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.nodes[id].uses++
	return w.nodes[id]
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
	if id := w.ids[key]; id == 0 || w.nodes[id].id != n.id || w.nodes[id].sight != n.sight {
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
	return w.use(n, unix.O_PATH, func(_ int, attr *fuse.Attr) error {
		out.Attr = *attr
		return nil
	})
}

// Statx adds the time of birth, by which uv tells that a folder is the one that it built. Linux asks for it from 6.6 on.
func (w *window) Statx(_ <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	out.SetTimeout(freshFor)
	n := w.node(in.NodeId)
	return w.use(n, unix.O_PATH, func(file int, attr *fuse.Attr) error {
		var status unix.Statx_t
		err := unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &status)
		if n.decoy != nil {
			attr = &n.decoy.attr
		}
		out.FromStatx(&status)
		out.Ino, out.Mode, out.Size = attr.Ino, uint16(attr.Mode), attr.Size
		return err
	})
}

func (w *window) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if n := w.node(in.NodeId); n.sight == Plain {
		return fuse.ToStatus(unix.Access(n.path, in.Mask))
	}
	return fuse.OK
}

func (w *window) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, status fuse.Status) {
	status = w.use(w.node(in.NodeId), unix.O_PATH, func(file int, _ *fuse.Attr) error {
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
	return w.use(n, unix.O_RDONLY|unix.O_NONBLOCK, func(file int, _ *fuse.Attr) error {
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
