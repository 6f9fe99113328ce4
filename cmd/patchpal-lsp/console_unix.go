//go:build !windows

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether this process may read the terminal. One in the background would be stopped for it.
func inForeground(console *os.File) bool {
	group, err := unix.IoctlGetInt(int(console.Fd()), unix.TIOCGPGRP)
	return err == nil && int(int32(group)) == unix.Getpgrp()
}
