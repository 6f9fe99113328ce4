//go:build !linux

package sandbox

import (
	"os"
	"time"
)

// HasTripwires is whether Box.Touched can tell anything.
const HasTripwires = false

type system struct{}

func boxFolder() (string, error) { return os.TempDir(), nil }

// Touched returns nothing, as there are no tripwires here.
func (b *Box) Touched() ([]string, time.Time) { return nil, time.Time{} }
