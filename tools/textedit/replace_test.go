package textedit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestBytesOutsideAnEditNeverChange(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		// The model sends a plain spelling of a block, in which it changes one word.
		var text, old strings.Builder
		indent := rapid.SampledFrom([]string{"", "\t", "    "}).Draw(t, "indent")
		n := rapid.IntRange(2, 6).Draw(t, "lines")
		marked := rapid.IntRange(0, n-1).Draw(t, "marked")
		for i := range n {
			word := rapid.SampledFrom([]string{"a", "“q”", "it’s", "gr\xfcn", "é", "\xe4\xfc"}).Draw(t, "word")
			if i == marked {
				word += " OLD " + word
			}
			text.WriteString(indent + word + rapid.SampledFrom([]string{"\n", "\r\n", " \n", "\t\r\n"}).Draw(t, "end"))
			old.WriteString(strings.Map(straighten, word) + "\n")
		}
		before := anyText().Draw(t, "above") + "\n" + text.String() + anyText().Draw(t, "below")
		edits, _, err := Replace(before, old.String(), strings.Replace(old.String(), "OLD", "NEW", 1), 1)
		if got, want := Apply(before, edits), strings.Replace(before, "OLD", "NEW", 1); got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzReplace(f *testing.F) {
	f.Add("a\r\n\tb “c” \n\xfc", "a\n  b \"c\"\n", "\n x")
	f.Add("  a\n  b", "a", "a\nc")
	f.Add("a\r\nb", "\nb\n", "\r")
	f.Fuzz(func(t *testing.T, text, old, fresh string) {
		for count := 1; count <= 2; count++ {
			edits, _, _ := Replace(text, old, fresh, count)
			done := 0
			for _, e := range edits {
				if e.Start < done || e.End < e.Start || e.End > len(text) {
					t.Fatalf("%+v are not in order within the text", edits)
				}
				done = e.End
			}
		}
		if same, err := Overwrite(text, Readable(text)); same != text {
			t.Fatalf("writing back what was read gives %q, %v", same, err)
		}
	})
}
