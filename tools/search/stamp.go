package search

import (
	"io/fs"
	"time"
)

// How long after a change another one could still get the same timestamp, with
// a wide margin. Clocks tick every 10 ms at worst; old disk formats count seconds.
const (
	fineTick   = 200 * time.Millisecond
	coarseTick = 2 * time.Second
)

// A stamp tells one state of a file or folder from another. No program can
// set the time of change, so `touch -r` and `cp -p` do not hide a write.
type stamp struct {
	device, inode     uint64
	size              int64
	modified, changed int64 // in nanoseconds
	perm              fs.FileMode
}

// trusted reports whether the stamp is old enough that any later change must alter it. A file that
// changed within the last clock tick could change again and keep its stamp, so it is not cached.
func (s stamp) trusted(now time.Time) bool {
	tick := fineTick
	if s.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return s.changed < now.Add(-tick).UnixNano()
}
