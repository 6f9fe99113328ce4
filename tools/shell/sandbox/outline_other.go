//go:build !linux

package sandbox

import "os"

// HasTripwires is whether Box.Touched can tell anything.
const HasTripwires = false

type system struct{}

func boxFolder() (string, error) { return os.TempDir(), nil }

// Touched returns nothing, as there are no tripwires here.
func (b *Box) Touched() []string { return nil }
