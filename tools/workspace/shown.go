package workspace

import (
	"strings"
	"unicode/utf8"
)

// Show returns a file's text as this buffer would hold it. Some editors keep
// carriage returns or the final newline out of a buffer, and put them back when
// they save. It reports false for an editor that would add a final newline.
func (b Buffer) Show(text string) (string, bool) {
	if b.onDisk == "" || b.onDisk == b.saved {
		return text, true
	}
	if strings.Count(b.onDisk, "\r\n") == strings.Count(b.onDisk, "\n") && strings.Contains(b.saved, "\n") && !strings.Contains(b.saved, "\r") {
		text = WithoutCR(text)
	}
	switch inFile, inBuffer := strings.HasSuffix(b.onDisk, "\n"), strings.HasSuffix(b.saved, "\n"); {
	case inFile && !inBuffer:
		text, ends := strings.CutSuffix(text, "\n")
		return strings.TrimSuffix(text, "\r"), ends
	case inBuffer && !inFile:
		return text, strings.HasSuffix(text, "\n")
	}
	return text, true
}

// WithoutCR returns text with LF for each CRLF.
func WithoutCR(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// NormalizeEOL returns a text without the differences that editors make: with LF, and a final one.
func NormalizeEOL(text string) string { return strings.TrimSuffix(WithoutCR(text), "\n") + "\n" }

// showsAs reports whether an editor that loads a file with this text could
// present it as shown. Editors even out line endings, add or drop a final
// newline, and decode bytes that are not UTF-8 as they see fit.
func showsAs(text, shown string) bool {
	if text == shown {
		return true
	}
	if !utf8.ValidString(text) {
		ascii := func(r rune) rune {
			if r >= utf8.RuneSelf {
				return -1
			}
			return r
		}
		text, shown = strings.Map(ascii, text), strings.Map(ascii, shown)
	}
	endings := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	text, shown = endings.Replace(text), endings.Replace(shown)
	return strings.TrimSuffix(text, "\n") == strings.TrimSuffix(shown, "\n")
}
