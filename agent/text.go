package agent

import (
	"strings"
	"unicode/utf8"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// head returns the first whole lines that fit, or else a part of the first line.
func head(text string, size int) string {
	end, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines++; lines > tools.MaxResultLines || end+len(line) > size {
			break
		}
		end += len(line)
	}
	if end == 0 {
		return headBytes(text, size)
	}
	return text[:end]
}

// tail returns the last whole lines that fit, or else a part of the last line.
func tail(text string) string {
	start := max(len(text)-tools.MaxResultBytes, 0)
	if start > 0 {
		if i := strings.IndexByte(text[start-1:len(text)-1], '\n'); i >= 0 {
			start += i
		}
		for start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
	}
	for extra := textedit.CountLines(text[start:]) - tools.MaxResultLines; extra > 0; extra-- {
		start += strings.IndexByte(text[start:], '\n') + 1
	}
	return text[start:]
}

// headBytes returns the first whole characters that fit.
func headBytes(text string, size int) string {
	end := min(size, len(text))
	for end > max(size-utf8.UTFMax, 0) && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// abridge leaves out the middle of a text that is over a size.
func abridge(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return headBytes(text, size/2) + " […] " + strings.ToValidUTF8(text[len(text)-size/2:], "")
}

// fence puts text into a Markdown block that nothing in it can close.
func fence(text string) string {
	mark := "```"
	for strings.Contains(text, mark) {
		mark += mark
	}
	return mark + "\n" + strings.TrimSuffix(text, "\n") + "\n" + mark
}

// prose returns a text without its fenced blocks.
func prose(text string) string {
	var b strings.Builder
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") && strings.Count(line, "```") == 1 {
			fenced = !fenced
		} else if !fenced {
			b.WriteString(line)
		}
	}
	return b.String()
}

func capitalise(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
