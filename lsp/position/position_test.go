package position

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	unicode16 "unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/textedit"
)

var (
	anyText = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", " ", "é", "😀", "\n", "\n", "\r\n", "\r"})),
		func(parts []string) string { return strings.Join(parts, "") })
	anyRules = rapid.Custom(func(t *rapid.T) Rules {
		return Rules{rapid.SampledFrom([]protocol.PositionEncodingKind{UTF8, UTF16, UTF32}).Draw(t, "encoding"), rapid.Bool().Draw(t, "cr")}
	})
	lineBreak = map[bool]*regexp.Regexp{true: regexp.MustCompile("\r\n|\n|\r"), false: regexp.MustCompile("\n")}
)

// slowPosition is the specification, read aloud.
func slowPosition(rules Rules, text string, offset int) protocol.Position {
	lines := lineBreak[rules.CREndsLine].Split(text[:offset], -1)
	last := lines[len(lines)-1]
	units := map[protocol.PositionEncodingKind]int{UTF8: len(last), UTF16: len(unicode16.Encode([]rune(last))), UTF32: len([]rune(last))}
	return protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(units[rules.Encoding])}
}

func boundaries(text string) (offsets []int) {
	for i := range text + " " {
		if !strings.HasSuffix(text[:i], "\r") || !strings.HasPrefix(text[i:], "\n") {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

func TestPositionsInAnyOrderMatchTheSpecification(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rules, text := anyRules.Draw(t, "rules"), anyText.Draw(t, "text")
		m := rules.Mapper(text)
		for _, offset := range rapid.Permutation(boundaries(text)).Draw(t, "offsets") {
			want := slowPosition(rules, text, offset)
			if rapid.Bool().Draw(t, "forth") {
				if got := m.Position(offset); got != want {
					t.Fatalf("position(%d) = %v, want %v", offset, got, want)
				}
			} else if got := m.Offset(Position{int(want.Line), int(want.Character)}); got != offset {
				t.Fatalf("offset(%v) = %d, want %d", want, got, offset)
			}
		}
	})
}

func TestPositionsFarDownALongText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rules, text := anyRules.Draw(t, "rules"), strings.Repeat("x"+anyText.Draw(t, "text")+"y", 1500)
		offset := rapid.SampledFrom(boundaries(text)).Draw(t, "offset")
		p := slowPosition(rules, text, offset)
		if got := rules.Mapper(text).Offset(Position{int(p.Line), int(p.Character)}); got != offset {
			t.Fatalf("offset(%v) = %d, want %d", p, got, offset)
		}
	})
}

func TestTheRangesOfAnEditGiveThePlannedText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rules, before, after := anyRules.Draw(t, "rules"), anyText.Draw(t, "before"), anyText.Draw(t, "after")
		m, client := rules.Mapper(before), rules.Mapper(before)
		var edits []textedit.Edit
		for _, edit := range textedit.Edits(before, after) {
			start, end := client.Offsets(RangeOf(m.Range(edit.Start, edit.End)))
			edits = append(edits, textedit.Edit{Start: start, End: end, Text: edit.Text})
		}
		if got := textedit.Apply(before, edits); got != after {
			t.Fatalf("got %q, want %q", got, after)
		}
	})
}

func TestManyChangesInOneNotification(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		rules, before := anyRules.Draw(t, "rules"), anyText.Draw(t, "text")
		text := before
		var changes []Change
		for range rapid.IntRange(0, 6).Draw(t, "changes") {
			ends := rapid.SliceOfN(rapid.SampledFrom(boundaries(text)), 2, 2).Draw(t, "ends")
			slices.Sort(ends)
			typed := anyText.Draw(t, "typed")
			r := RangeOf(protocol.Range{Start: slowPosition(rules, text, ends[0]), End: slowPosition(rules, text, ends[1])})
			changes, text = append(changes, Change{&r, typed}), text[:ends[0]]+typed+text[ends[1]:]
		}
		if got := rules.Apply(before, changes, func(func() string) {}); got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	})
}

func FuzzAnyPositionIsClamped(f *testing.F) {
	f.Add("é😀z\r\nb\rc", 0, 2, 9, -1, true)
	f.Add("\xff\n", -3, 1, 1, 1<<40, false)
	f.Fuzz(func(t *testing.T, text string, l1, c1, l2, c2 int, cr bool) {
		for _, encoding := range []protocol.PositionEncodingKind{UTF8, UTF16, UTF32} {
			m := Rules{encoding, cr}.Mapper(text)
			start, end := m.Offsets(Range{Position{l1, c1}, Position{l2, c2}})
			if start < 0 || end > len(text) || start > end {
				t.Fatalf("%d..%d is no range of %q", start, end, text)
			}
			if again, _ := m.Offsets(RangeOf(m.Range(start, end))); again != start {
				t.Fatalf("%d came back as %d in %q", start, again, text)
			}
		}
	})
}
