//go:build !linux

package sandbox

import (
	"iter"
	"os"
	"time"
)

// HasWindow is whether Spec.Judge is asked about what is not shown.
const HasWindow = false

type system struct{}

func boxFolder([]string) string { return os.TempDir() }

// Refused returns nothing, as no read is noticed here.
func (b *Box) Refused() ([]string, time.Time) { return nil, time.Time{} }

// Requests returns none, as there is no window here.
func (b *Box) Requests() iter.Seq2[string, int] { return func(func(string, int) bool) {} }
