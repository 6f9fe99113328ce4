//go:build unix

package mountplan

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime returns a time that, unlike that of modification, tar and rsync cannot set back.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // a file that is gone has not changed
	return time.Unix(stat.Ctim.Unix())
}
