//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// writeLock returns the lock on replacing files in a folder. Locking the folder itself leaves nothing in it.
func writeLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// inherit gives f the owner and attributes of the file that it will replace,
// which this user must be allowed to write. It returns that file's special mode
// bits, without those that would now run a program as somebody else.
func inherit(f *os.File, replaced string) (fs.FileMode, error) {
	info, err := os.Stat(replaced)
	if err != nil {
		return 0, ErrStale
	}
	if err := unix.Access(replaced, unix.W_OK); err != nil {
		return 0, err
	}
	copyAttributes(f, replaced)
	special := info.Mode() & (fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
	if old, ok := info.Sys().(*syscall.Stat_t); ok && f.Chown(int(old.Uid), int(old.Gid)) != nil {
		_ = f.Chown(-1, int(old.Gid)) // only root may give a file away
		special &= fs.ModeSticky
	}
	return special, nil
}

// WhenFree renames or removes a file, which here an open one does not hinder.
func WhenFree(act func() error) error { return act() }
