//go:build !linux

package workspace

import "os"

// flush makes sure that a power cut cannot leave f empty once it has replaced a file.
func flush(f *os.File) error { return f.Sync() }
