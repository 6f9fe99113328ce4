package fusefs

import (
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"patchpal-lsp/tools/workspace"
)

const (
	// maxReported is how many refused files, and how many sockets, a report names.
	maxReported = 100
	// cacheTime is how long the kernel may rely on what it has learnt of a file.
	cacheTime = time.Second
)

// A fuseFS answers the kernel's requests.
type fuseFS struct {
	fuse.RawFileSystem
	Options
	device uint64 // of Options.Dir

	mu     sync.Mutex
	nodes  []*node // by id
	ids    map[entry]uint64
	report Report
}

type entry struct {
	parent uint64
	name   string
}

func newFS(options Options) (*fuseFS, error) {
	f := &fuseFS{RawFileSystem: fuse.NewDefaultRawFileSystem(), Options: options, ids: map[entry]uint64{}}
	var here unix.Stat_t
	_ = unix.Stat(options.Dir, &here) // any device will do
	f.device = uint64(here.Dev)       //nolint:unconvert // Dev is narrower on some processors.
	var top fuse.Attr
	if err := f.stat("/", &top); err != nil {
		return nil, fmt.Errorf("it needs openat2, of Linux 5.6: %w", err)
	}
	f.nodes = []*node{fuse.FUSE_ROOT_ID: {path: "/", id: identify(&top)}}
	return f, nil
}

func (f *fuseFS) node(id uint64) *node {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nodes[id]
}

// record adds a path to one of the report's lists.
func (f *fuseFS) record(list *[]string, path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(*list) < maxReported && !slices.Contains(*list, path) {
		*list = append(*list, path)
	}
}

// refuse records that the command wanted to read what a node hides.
func (f *fuseFS) refuse(n *node) {
	if n.visibility == Watched {
		f.record(&f.report.Refused, n.path)
	}
}

func (f *fuseFS) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	out.SetEntryTimeout(cacheTime)
	out.SetAttrTimeout(cacheTime)
	n, err := f.find(f.node(in.NodeId), name, &out.Attr)
	if err == unix.ENOENT { //nolint:errorlint // It is a bare number.
		return fuse.OK // with no id, which the kernel remembers as an absence
	} else if err != nil {
		return fuse.ToStatus(err)
	}
	if out.IsSocket() {
		f.record(&f.report.Sockets, n.path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	key := entry{in.NodeId, name}
	if id := f.ids[key]; id == 0 || f.nodes[id].id != n.id || f.nodes[id].visibility != n.visibility {
		if len(f.nodes) > MaxFiles {
			f.report.Overfull = true
			return fuse.Status(unix.ENFILE)
		}
		f.ids[key], f.nodes = uint64(len(f.nodes)), append(f.nodes, n)
	}
	out.NodeId = f.ids[key]
	return fuse.OK
}

func (f *fuseFS) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	out.SetTimeout(cacheTime)
	n := f.node(in.NodeId)
	if n.decoy != nil {
		out.Attr = n.decoy.attr
		return fuse.OK
	}
	return f.use(n, unix.O_PATH, func(_ int, attr *fuse.Attr) error {
		out.Attr = *attr
		return nil
	})
}

// Statx adds the time of birth, by which uv tells that a folder is the one that it built. Linux asks for it from 6.6 on.
func (f *fuseFS) Statx(_ <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	out.SetTimeout(cacheTime)
	n := f.node(in.NodeId)
	return f.use(n, unix.O_PATH, func(file int, attr *fuse.Attr) error {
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

func (f *fuseFS) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if n := f.node(in.NodeId); n.visibility == Plain {
		return fuse.ToStatus(unix.Access(n.path, in.Mask))
	}
	return fuse.OK
}

func (f *fuseFS) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, status fuse.Status) {
	status = f.use(f.node(in.NodeId), unix.O_PATH, func(file int, _ *fuse.Attr) error {
		target = make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(file, "", target)
		target = target[:max(n, 0)]
		return err
	})
	return target, status
}

func (f *fuseFS) StatFs(_ <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var status syscall.Statfs_t
	err := syscall.Statfs(f.node(in.NodeId).path, &status)
	out.FromStatfsT(&status)
	return fuse.ToStatus(err)
}

// Flush is refused like Open and OpenDir, after which the kernel does without all three.
func (f *fuseFS) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

// read opens a node for its content. A mount of procfs would show our own environment.
func (f *fuseFS) read(n *node, do func(file int) error) fuse.Status {
	return f.use(n, unix.O_RDONLY|unix.O_NONBLOCK, func(file int, _ *fuse.Attr) error {
		var status unix.Statfs_t
		if unix.Fstatfs(file, &status) == nil && status.Type == unix.PROC_SUPER_MAGIC {
			return unix.EACCES
		}
		return do(file)
	})
}

func (f *fuseFS) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	n := f.node(in.NodeId)
	if n.decoy != nil {
		f.refuse(n)
		text := n.decoy.text[min(in.Offset, uint64(len(n.decoy.text))):]
		return fuse.ReadResultData(buffer[:copy(buffer, text)]), fuse.OK
	}
	count := 0
	status := f.read(n, func(file int) (err error) {
		count, err = unix.Pread(file, buffer, int64(in.Offset))
		return err
	})
	return fuse.ReadResultData(buffer[:max(count, 0)]), status
}

func (f *fuseFS) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	n := f.node(in.NodeId)
	// The names in the workspace are no secret: ls shows them unasked.
	if visibility := f.inside(n); visibility != Plain && (visibility != Watched || !workspace.WithinAny(f.Roots, n.path)) {
		f.refuse(n)
		return fuse.OK
	}
	return f.read(n, func(folder int) error {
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
