package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush makes sure that a power cut cannot leave f empty once it has replaced
// a file. ext4 and Btrfs see to that themselves, without the wait.
func flush(f *os.File) error {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &fs) == nil {
		switch uint32(fs.Type) {
		case unix.EXT4_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
			return nil
		}
	}
	return f.Sync()
}
