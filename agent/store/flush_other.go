//go:build !linux

package store

import "os"

// flush waits for the disk, since this system cannot be asked just to start writing.
func flush(f *os.File) { _ = f.Sync() }
