// Package proptest seeds the property tests. They try the same cases on each run and log
// their seed; set RAPID_SEED to another number to try other cases.
package proptest

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		panic("RAPID_SEED must be a whole number")
	}
}

// seed logs the seed and returns it.
func seed(t testing.TB) uint64 {
	t.Helper()
	value := flag.Lookup("rapid.seed").Value.(flag.Getter).Get().(uint64)
	t.Logf("RAPID_SEED=%d", value)
	return value
}

// Check is rapid.Check with the seed logged.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed(t)
	rapid.Check(t, property)
}

// MakeCheck is Check in the form that t.Run takes.
func MakeCheck(property func(*rapid.T)) func(*testing.T) {
	return func(t *testing.T) { Check(t, property) }
}

// Rand returns a seeded generator, for a test that makes up its own cases.
func Rand(t testing.TB) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(seed(t), 0))
}
