package workspace

import (
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unsafe"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

// The file may differ from the texts in memory at any byte, and may have grown or shrunk since its size was taken.
func TestReadTextGivesWhatWasReadAndSharesAnEqualText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		size := minShared*rapid.IntRange(1, 3).Draw(t, "chunks") + rapid.IntRange(0, 1).Draw(t, "rest")
		variant := rapid.Custom(func(t *rapid.T) string {
			text := []byte(strings.Repeat("a", size))
			text[rapid.SampledFrom([]int{0, minShared - 1, size / 2, size - 1}).Draw(t, "at")] = 'b'
			return string(text)
		})
		held := rapid.SliceOfN(variant, 0, 3).Draw(t, "held")
		for i := range held {
			held[i] = Intern("/a", held[i])
		}
		file := (variant.Draw(t, "file") + "grown")[:size+rapid.SampledFrom([]int{0, 0, -1, -minShared, 5}).Draw(t, "growth")]

		got, err := ReadText("/a", size, iotest.HalfReader(strings.NewReader(file)))
		if err != nil || got != file {
			t.Fatalf("read %d bytes that differ from the file's %d, with error %v", len(got), len(file), err)
		}
		for _, text := range held {
			if text == file && unsafe.StringData(text) != unsafe.StringData(got) {
				t.Fatal("an equal text in memory was copied")
			}
		}
		runtime.KeepAlive(held)
	})
}
