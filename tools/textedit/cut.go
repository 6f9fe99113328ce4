package textedit

import (
	"strings"
	"unicode/utf8"
)

// Head returns the first whole lines of text that fit both limits, or else a part of the first line.
func Head(text string, maxLines, maxBytes int) string {
	end := 0
	for line := range strings.Lines(text) {
		if maxLines--; maxLines < 0 || end+len(line) > maxBytes {
			break
		}
		end += len(line)
	}
	if end == 0 {
		return HeadBytes(text, maxBytes)
	}
	return text[:end]
}

// Tail returns the last whole lines of text that fit both limits, or else a part of the last line.
func Tail(text string, maxLines, maxBytes int) string {
	start := len(text)
	for ; start > 0 && maxLines > 0; maxLines-- {
		previous := LineStart(text, start-1)
		if len(text)-previous > maxBytes {
			break
		}
		start = previous
	}
	if start == len(text) {
		return TailBytes(text, maxBytes)
	}
	return text[start:]
}

// HeadBytes returns the first whole characters of text that fit in size bytes.
func HeadBytes(text string, size int) string {
	end := min(size, len(text))
	for end > max(size-utf8.UTFMax, 0) && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// TailBytes returns the last whole characters of text that fit in size bytes.
func TailBytes(text string, size int) string {
	start := max(len(text)-size, 0)
	for limit := min(start+utf8.UTFMax, len(text)); start > 0 && start < limit && !utf8.RuneStart(text[start]); {
		start++
	}
	return text[start:]
}

// Abridge leaves out the middle of a text that is longer than size bytes.
func Abridge(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return HeadBytes(text, size/2) + " […] " + TailBytes(text, size/2)
}
