package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestMerge(t *testing.T) {
	// A space stands for "\n", and "~" for "\r\n".
	text := strings.NewReplacer(" ", "\n", "~", "\r\n").Replace
	for _, c := range []struct{ name, base, mine, theirs, want string }{
		{"distant lines", "a b c ", "A b c ", "a b C ", "A b C "},
		{"neighbouring lines", "a b ", "A b ", "a B ", "A B "},
		{"the same line", "a b c ", "a B c ", "t a bb c ", "!3-3"},
		{"a removed line was typed in", "a b c ", "a c ", "a bb c ", "!2-2"},
		{"a changed line was removed", "a b c ", "a B c ", "a c ", "!2-2"},
		{"a removed line was joined", "one two c ", "one c ", "onetwo c ", "!1-1"},
		{"a removed line was moved", "a b c d e f ", "a c d e f ", "c d e f a b ", "!1-1"},
		{"typing within removed lines", "a b c d ", "a d ", "a b t c d ", "!2-4"},
		{"the same change", "a b c d ", "A b c D ", "A b C d ", "A b C D "},
		{"held, with typing beside it", "a b ", "A b ", "A B ", "A B "},
		{"held, with a new line after it", "a b ", "a m b ", "a m t b ", "a m t b "},
		{"held insertion, with typing below", "a b ", "a m b ", "a m B ", "a m B "},
		{"held removal, with typing below", "a gone two ", "a two ", "a two2 ", "a two2 "},
		{"mine goes further", "a b ", "A B ", "A b ", "A B "},
		{"a shared insertion never lands twice", "a b ", "A m b ", "a m B ", "!1-3"},
		{"nor does one that aligns in another way", "} x y ", "} m }  n y ", "}t t m }  n y ", "!5-6"},
		{"nor one beyond a matching blank line", "a  x y ", "a  m  n y ", "t m  n y ", "!4-4"},
		{"insertions at one place", "a b ", "a m b ", "a t b ", "!2-2"},
		{"a typed blank line is not taken for mine", "a b ", "a m  b ", "a  b ", "!2-2"},
		{"insertion beside a changed line", "a b ", "a m b ", "A B ", "!1-2"},
		{"insertion above a changed line", "a b ", "a m b ", "a B ", "a m B "},
		{"a new paragraph and a line above it", "a  b ", "a  m  b ", "a t  b ", "a t  m  b "},
		{"a line and a paragraph at one place", "a  b ", "a  m b ", "a  t  b ", "!2-4"},
		{"one of equal lines", "x x x ", "x y x ", "x x z ", "x y z "},
		{"which equal line was removed?", "x x ", "x ", "x y ", "!1-2"},
		{"which equal lines were kept?", "x x x x ", "y x x z ", "x t x x ", "!1-4"},
		{"appending without a final newline", "p q", "p q r", "p Q", "p Q r"},
		{"they add the final newline", "p q", "p Q", "p q ", "p Q "},
		{"I add the final newline", "p q", "p q ", "P q", "P q "},
		{"their last line keeps its newline", "a b ", "a b", "a b c ", "a b c "},
		{"they convert endings", "a b ", "a B m ", "a~b~", "a~B~m~"},
		{"I convert endings", "a~b~", "a b ", "a~B~t~", "a B t "},
		{"an editor evens out endings", "a~b c~", "a~b C~", "A b c ", "A b C "},
		{"mixed endings stay", "a~b c~d ", "A~b c~d ", "a~b c~D ", "A~b c~D "},
		{"an empty base", "", "m ", "t ", "!1-1"},
		{"an emptied file", "a ", "A ", "", "!1-1"},
	} {
		got, err := Merge(text(c.base), text(c.mine), text(c.theirs))
		if overlap, ok := errors.AsType[*Overlap](err); ok {
			got = fmt.Sprintf("!%d-%d", overlap.FirstLine, overlap.LastLine)
		}
		if got != text(c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, text(c.want))
		}
	}
}

// retype changes, removes and adds lines, marking each new one with tag. It
// returns what stands in for each line of base, and for its end.
func retype(t *rapid.T, base []string, tag string, may func(line int) bool) []string {
	out := append(slices.Clone(base), "")
	for i := range out {
		if !may(i) {
			continue
		}
		fresh := fmt.Sprintf("%s%d.\n", tag, i)
		switch rapid.IntRange(0, 7).Draw(t, "action") {
		case 5:
			out[i] = fresh
		case 6:
			out[i] = fresh + out[i]
		case 7:
			out[i] = ""
		}
	}
	return out
}

func numbered(n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d of the text, as long as most\n", i)
	}
	return lines
}

func TestChangesToDifferentLinesMergeAndComeApartAgain(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		lines := numbered(rapid.IntRange(1, 30).Draw(t, "lines"))
		m := retype(t, lines, "mine", func(i int) bool { return i%6 < 2 })
		h := retype(t, lines, "typed", func(i int) bool { return i%6 == 3 || i%6 == 4 })
		both := slices.Clone(m)
		for i := 3; i < len(both); i++ {
			if i%6 >= 3 {
				both[i] = h[i]
			}
		}
		base, mine, theirs, want := strings.Join(lines, ""), strings.Join(m, ""), strings.Join(h, ""), strings.Join(both, "")
		for name, c := range map[string][4]string{
			"merge": {base, mine, theirs, want}, "again": {base, mine, want, want}, "undo": {mine, base, want, theirs},
		} {
			if got, err := Merge(c[0], c[1], c[2]); got != c[3] {
				t.Fatalf("%s: got %q, %v; want %q", name, got, err, c[3])
			}
		}
	})
}

func TestNothingTypedIsLostAmongRepeatedLines(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"x\n", "}\n", "\n", "y\r\n"}), 0, 12).Draw(t, "base")
		anywhere := func(int) bool { return true }
		base := strings.Join(lines, "")
		mine, theirs := strings.Join(retype(t, lines, "mine", anywhere), ""), strings.Join(retype(t, lines, "typed", anywhere), "")
		got, err := Merge(base, mine, theirs)
		if overlap, ok := errors.AsType[*Overlap](err); ok {
			if overlap.FirstLine < 1 || overlap.LastLine < overlap.FirstLine || overlap.LastLine > max(CountLines(theirs), 1) {
				t.Fatalf("%v is not in %q", overlap, theirs)
			}
			return
		}
		tagged := func(text, tag string) []string {
			return slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !strings.HasPrefix(word, tag) })
		}
		if !slices.Equal(tagged(got, "typed"), tagged(theirs, "typed")) || !slices.Equal(tagged(got, "mine"), tagged(mine, "mine")) {
			t.Fatalf("Merge(%q, %q, %q) = %q", base, mine, theirs, got)
		}
	})
}

func TestNoTypedCharacterIsLostBetweenEdits(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text, typed := strings.Join(numbered(8), ""), 0
		for round := range 5 {
			base := text
			mine := strings.Join(retype(t, SplitLines(base), fmt.Sprint("mine", round), func(i int) bool {
				return i < CountLines(base) && !strings.Contains(SplitLines(base)[i], "#")
			}), "")
			for range rapid.IntRange(0, 3).Draw(t, "keys") {
				at := rapid.IntRange(0, len(text)).Draw(t, "at")
				text = text[:at] + rapid.SampledFrom([]string{"#", "#\n", "\n#"}).Draw(t, "key") + text[at:]
				typed++
			}
			if merged, err := Merge(base, mine, text); err == nil {
				text = merged
			}
			if got := strings.Count(text, "#"); got != typed {
				t.Fatalf("%d of %d typed characters are in %q", got, typed, text)
			}
		}
	})
}
