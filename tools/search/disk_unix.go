//go:build unix

package search

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Nothing is opened through a symlink, and a FIFO that has taken a file's place does not block.
const openFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY

// A folder is an open directory. Looking up names in it is cheaper than whole paths.
type folder struct {
	path string
	fd   int
	file *os.File // owns fd
}

func openFolder(path string) (folder, error) {
	fd, err := retry(func() (int, error) { return unix.Open(path, openFlags&^unix.O_NONBLOCK|unix.O_DIRECTORY, 0) })
	if err != nil {
		return folder{}, err
	}
	return folder{path: path, fd: fd, file: os.NewFile(uintptr(fd), path)}, nil
}

func (d *folder) close() { d.file.Close() }

func (d *folder) entries() ([]fs.DirEntry, error) { return d.file.ReadDir(-1) }

func (d *folder) kindOf(entry fs.DirEntry) fs.FileMode { return entry.Type() }

func (d *folder) stamp() (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstat(d.fd, &st)
	return stampOf(&st), err
}

func (d *folder) stampOf(n *node) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(d.fd, n.name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return stampOf(&st), err
}

func hasStamp(path string, want stamp) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) == nil && stampOf(&st) == want
}

func stampOf(st *unix.Stat_t) stamp {
	//nolint:unconvert // the type of Dev differs between systems
	return stamp{device: uint64(st.Dev), inode: st.Ino, size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano(), perm: fs.FileMode(st.Mode).Perm()}
}

// A diskFile is an open regular file. It spares the five system calls that os.Open adds.
type diskFile int

func openFile(path string) (diskFile, stamp, error) {
	fd, err := retry(func() (int, error) { return unix.Open(path, openFlags, 0) })
	if err != nil {
		return 0, stamp{}, err
	}
	var st unix.Stat_t
	if err = unix.Fstat(fd, &st); err == nil && st.Mode&unix.S_IFMT != unix.S_IFREG {
		err = fs.ErrInvalid
	}
	if err != nil {
		unix.Close(fd)
	}
	return diskFile(fd), stampOf(&st), err
}

func (f diskFile) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(f), p) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (f diskFile) Close() error { return unix.Close(int(f)) }

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
