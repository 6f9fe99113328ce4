package textedit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestMergeFavoring(t *testing.T) {
	for _, c := range []struct {
		name, base, mine, theirs, want string
		conflicts                      []int
	}{
		{"no overlap", "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n", nil},
		{"a space", "x=1\ny=2\n", "x=0\ny=2\n", "x = 1\ny = 2\n", "x=0\ny = 2\n", nil},
		{"a space, beside real work", "x=1\ny=2\n", "x=0\ny=2\n", "x = 1\ny = 3\n", "x=0\ny = 3\n", nil},
		{"between real work", "a\nx=1\nb\n", "a\nx=0\nb\n", "A\nx = 1\nB\n", "A\nx=0\nB\n", nil},
		{"wrapped, with a comma", "a\nf(x, y)\nb\n", "a\nf(x)\nb\n", "a\nf(\n  x,\n  y,\n)\nb\n", "a\nf(x)\nb\n", nil},
		{"joined", "a\nf(x,\n  y)\nb\n", "a\nb\n", "a\nf(x, y)\nb\n", "a\nb\n", nil},
		{"a blank line inside", "a\n1\n2\nb\n", "a\nb\n", "a\n1\n\n2\nb\n", "a\nb\n", nil},
		{"CRLF and a space", "a\nx=1\n", "a\nx=0\n", "a\r\nx = 1\r\n", "a\r\nx=0\r\n", nil},
		{"real conflicts", "1\n2\n3\n4\n5\n", "a\n2\n3\n4\ne\n", "new\nI\n2\nIII\n4\nV\n", "a\n2\nIII\n4\ne\n", []int{1, 6}},
		{"one hunk taken back by hand", "1\n2\n3\n", "a\n2\nc\n", "a\n2\nIII\n", "a\n2\nc\n", []int{3}},
	} {
		if got, conflicts, err := MergeFavoring(c.base, c.mine, c.theirs); err != nil || got != c.want || !slices.Equal(conflicts, c.conflicts) {
			t.Errorf("%s: got %q with conflicts %v, want %q with %v", c.name, got, conflicts, c.want, c.conflicts)
		}
	}
}

func TestPiecesMakeTheTextAndSpacingOnesChangeNoWord(t *testing.T) {
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", " ", "\t", "\n", "\n", "\r\n", ",", ")"}), 0, 24),
		func(parts []string) string { return strings.Join(parts, "") })
	words := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", ",", "")
	proptest.Check(t, func(t *rapid.T) {
		before, after := texts.Draw(t, "before"), texts.Draw(t, "after")
		var edits []Edit
		for _, p := range Pieces(before, after) {
			if edits = append(edits, p.Edit); p.Spacing && words.Replace(p.Text) != words.Replace(before[p.Start:p.End]) {
				t.Fatalf("%+v is more than spacing", p)
			}
		}
		if got := Apply(before, edits); got != after {
			t.Fatalf("the pieces make %q", got)
		}
	})
}
