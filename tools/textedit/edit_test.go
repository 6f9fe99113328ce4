package textedit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func anyText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"a", "b", "\n", "\n", "\r\n", "\r", "é", "è", "😀", "😁", "ũ", " "})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 30), func(p []string) string { return strings.Join(p, "") })
}

func TestEditsGiveTheNewTextAndSplitNothing(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		before, after := anyText().Draw(t, "before"), anyText().Draw(t, "after")
		if got := Apply(before, Hunks(before, after)); got != after {
			t.Fatalf("hunks give %q", got)
		}
		edits := Edits(before, after)
		if got := Apply(before, edits); got != after {
			t.Fatalf("edits give %q", got)
		}
		splits := func(text string, at int) bool {
			return !utf8.ValidString(text[:at]) || strings.HasSuffix(text[:at], "\r") && strings.HasPrefix(text[at:], "\n")
		}
		shift := 0
		for _, e := range edits {
			if splits(before, e.Start) || splits(before, e.End) || splits(after, e.Start+shift) || splits(after, e.Start+shift+len(e.Text)) {
				t.Fatalf("%+v splits a character", e)
			}
			shift += len(e.Text) - (e.End - e.Start)
		}
	})
}

func TestEditsAreNarrow(t *testing.T) {
	got := Edits("port=3000\nhost=a\nend\n", "port=3080\nhost=b\nend\nmore\n")
	if want := []Edit{{7, 8, "8"}, {15, 16, "b"}, {21, 21, "more\n"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLargeDiffsStayCloseToTheChange(t *testing.T) {
	random := proptest.Rand(t)
	repeated := make([]string, 20000)
	for i := range repeated {
		repeated[i] = fmt.Sprintln(random.IntN(20))
	}
	for name, lines := range map[string][]string{"unique": numbered(20000), "repeated": repeated} {
		before := strings.Join(lines, "")
		for i := 5; i < len(lines); i += 10 {
			lines[i] = "changed\n"
		}
		after := strings.Join(lines, "") + "no newline"
		if Apply(before, Hunks(before, after)) != after {
			t.Errorf("%s: the hunks give another text", name)
		}
		if added, removed := Stat(before, after); added > 2100 || removed > 2100 {
			t.Errorf("%s: +%d -%d for 2000 changed lines", name, added, removed)
		}
	}
}

func TestUnified(t *testing.T) {
	for _, c := range [][3]string{
		{"a\n", "a\n", ""},
		{"", "a\n", "@@ -0,0 +1,1 @@\n+a\n"},
		{"a\n", "", "@@ -1,1 +0,0 @@\n-a\n"},
		{"a\nb", "a\nc", "@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+c\n\\ No newline at end of file\n"},
		{"1\n2\n3\n4\n5\n6\n7\n8\n9\n", "0\n1\n2\n3\n4\n5\n6\n7\n8\n", "@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -6,4 +7,3 @@\n 6\n 7\n 8\n-9\n"},
	} {
		if got := strings.TrimPrefix(Unified("f", c[0], c[1]), "--- a/f\n+++ b/f\n"); got != c[2] {
			t.Errorf("Unified(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
