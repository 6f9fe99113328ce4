package ui

import (
	"fmt"
	"strings"
	"unicode"
)

// Visible spells out the characters with which a text could hide or reorder
// part of itself. Line breaks and tabs stay.
func Visible(text string) string {
	hides := func(r rune) bool {
		const zeroWidthJoiner, nonJoiner = '\u200d', '\u200c' // part of emoji and of several scripts
		if r < unicode.MaxASCII {
			return r < ' ' && r != '\n' && r != '\t'
		}
		return r != zeroWidthJoiner && r != nonJoiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
	}
	if !strings.ContainsFunc(text, hides) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if hides(r) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// OneLine is Visible on a single line of at most limit characters. It reports
// whether the text fitted as it was.
func OneLine(text string, limit int) (line string, whole bool) {
	line = strings.ReplaceAll(strings.ReplaceAll(Visible(text), "\n", " ⏎ "), "\t", " ")
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit-1]) + "…", false
	}
	return line, !strings.Contains(text, "\n")
}
