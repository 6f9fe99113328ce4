package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush sends a file on its way to the disk, as the system does with one that an edit has replaced. Nobody waits for it.
func flush(f *os.File) { _ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) }
