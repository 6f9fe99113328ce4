package textedit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestLinesThatComeBackFollowTheirReindentedBlock(t *testing.T) {
	for name, c := range map[string]struct{ base, mine, theirs, want string }{
		"wrapped in an if": {
			"f:\n  a\n  B\n  c\n  e\n  r\n", "f:\n  a\n  b\n  c\n  if d:\n    d\n  e\n  r\n",
			"f:\n  if x:\n    a\n    B\n    c\n    e\n  r\n", "f:\n  if x:\n    a\n    b\n    c\n    if d:\n      d\n    e\n  r\n",
		},
		"only that line wrapped":   {"f:\n  a\n  B\n  c\n", "f:\n  a\n  b\n  c\n", "f:\n  a\n  if x:\n    B\n  c\n", "f:\n  a\n  if x:\n    b\n  c\n"},
		"unwrapped":                {"if x:\n  a\n  B\n  c\n", "if x:\n  a\n  b\n  c\n", "a\nB\nc\n", "a\nb\nc\n"},
		"made a method":            {"a\nc\n", "a\nb\nc\n", "class K:\n  a\n  c\n", "class K:\n  a\n  b\n  c\n"},
		"tabs for spaces":          {"f:\n  a\n  B\n", "f:\n  a\n  if b:\n    b\n", "f:\n\ta\n\tB\n", "f:\n\ta\n\tif b:\n\t\tb\n"},
		"spaces for tabs, CRLF":    {"f:\r\n\ta\r\n\tB\r\n", "f:\r\n\ta\r\n\tif b:\r\n\t\tb\r\n", "f:\r\n  a\r\n  B\r\n", "f:\r\n  a\r\n  if b:\r\n    b\r\n"},
		"a wrong indent put right": {"f:\n    a\n  B\n    c\n", "f:\n    a\n    b\n    c\n", "f:\n    a\n    B\n    c\n", "f:\n    a\n    b\n    c\n"},
	} {
		if got, conflicts, err := MergeFavoring(c.base, c.mine, c.theirs); got != c.want || conflicts != nil || err != nil {
			t.Errorf("%s: got %q with conflicts %v and error %v, want %q", name, got, conflicts, err, c.want)
		}
	}
}

func TestFollowingIndentationChangesNoWord(t *testing.T) {
	indent := rapid.SampledFrom([]string{"", "  ", "    ", "\t", "\t\t", " \t"})
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "}", ""}), 0, 8)
	proptest.Check(t, func(t *rapid.T) {
		text := func(lines []string) string {
			var out strings.Builder
			for _, line := range lines {
				out.WriteString(indent.Draw(t, "indent") + line + "\n")
			}
			return out.String()
		}
		lines := words.Draw(t, "base")
		base, theirs, mine := text(lines), text(lines), text(words.Draw(t, "mine"))
		newBase, newMine := followIndentation(base, mine, theirs)
		if !OnlySpacingDiffers(newBase, base) || !OnlySpacingDiffers(newMine, mine) {
			t.Fatalf("%q became %q, and %q became %q", base, newBase, mine, newMine)
		}
	})
}
