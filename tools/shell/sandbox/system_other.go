//go:build !linux

package sandbox

import "os"

// HasFUSE is whether Spec.Filter is asked about the paths that are not in Spec.Shown.
const HasFUSE = false

type system struct{}

func boxFolder([]string) string { return os.TempDir() }

// Attempts returns nothing: only Linux counts them for us. Symptoms reads them from the output.
func (b *Box) Attempts() (attempts, refused []string) { return nil, nil }

// ThrownAway returns nothing: only Linux can replace the home folder.
func (b *Box) ThrownAway() []string { return nil }
