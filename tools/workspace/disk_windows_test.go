package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatIsBrieflyOpenIsReplacedUnlessItChanged(t *testing.T) {
	for written, want := range map[string]error{"": nil, "theirs": ErrStale} {
		w := New(t.TempDir())
		path := filepath.Join(w.Root(), "f")
		held, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		before, _ := w.Load(w.Describe(path))
		tries := 0
		err = ifUnchanged(before, func() error {
			tries++
			err := os.Remove(path)
			_, _ = held.WriteString(written)
			held.Close()
			return err
		})
		if !errors.Is(err, want) || want == nil && tries != 2 {
			t.Errorf("after %q and %d tries: %v, want %v", written, tries, err, want)
		}
	}
}
