package output

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestCleaningDoesNotDependOnPieces(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SliceOf(rapid.SampledFrom([]byte("a\r\n\x1b[]m;\a\\\x00\xff😀é")))).Draw(t, "pieces")
		var piecewise, whole cleaner
		var got, all []byte
		for _, piece := range pieces {
			got, all = piecewise.append(got, piece), append(all, piece...)
		}
		if got, want := piecewise.finish(got), whole.finish(whole.append(nil, all)); string(got) != string(want) {
			t.Fatalf("%q, want %q", got, want)
		}
	})
}

func FuzzCleaner(f *testing.F) {
	f.Add([]byte("a\x1b[1mb\x1b]0;t\a\r\n\xf0\x9f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c cleaner
		if text := c.finish(c.append(nil, data)); !utf8.Valid(text) || strings.ContainsAny(string(text), "\x00\x1b\r\x7f") {
			t.Errorf("%q", text)
		}
	})
}
