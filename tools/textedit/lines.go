package textedit

import (
	"slices"
	"strings"
)

// CountLines returns how many lines text has. The last may lack its ending.
func CountLines(text string) int {
	n := strings.Count(text, "\n")
	if lacksFinalEOL(text) {
		n++
	}
	return n
}

// SplitLines returns the lines of text, each with its ending.
func SplitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, CountLines(text)), strings.Lines(text))
}

func size(lines []string) int {
	n := 0
	for _, line := range lines {
		n += len(line)
	}
	return n
}

// LineAt returns the number of the line that holds an offset.
func LineAt(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

// LineStart returns the offset at which the line that holds an offset starts.
func LineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// LineEnd returns the offset after the ending of the line that holds an offset.
func LineEnd(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// lacksFinalEOL reports whether the last line of text lacks an ending.
func lacksFinalEOL(text string) bool { return text != "" && text[len(text)-1] != '\n' }

// ending returns the line ending that text ends with, if any.
func ending(text string) string {
	switch {
	case strings.HasSuffix(text, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(text, "\n"):
		return "\n"
	}
	return ""
}

// chomp drops the line ending that text ends with.
func chomp(text string) string { return text[:len(text)-len(ending(text))] }

// endingNear returns the ending for a new line at an offset: that of the line
// there, else that of the line before.
func endingNear(text string, at int) string {
	if eol := ending(text[:LineEnd(text, at)]); eol != "" {
		return eol
	}
	if eol := ending(text[:LineStart(text, at)]); eol != "" {
		return eol
	}
	return "\n"
}

// soleEnding returns the ending of all lines, or "" if they have none or several.
func soleEnding(text string) string {
	switch all, crlf := strings.Count(text, "\n"), strings.Count(text, "\r\n"); {
	case all > 0 && crlf == 0:
		return "\n"
	case all > 0 && crlf == all:
		return "\r\n"
	}
	return ""
}

func withEndings(text, eol string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", eol)
}

// withFinalEOL gives the last line an ending if it lacks one.
func withFinalEOL(text, eol string) string {
	switch {
	case !lacksFinalEOL(text):
		return text
	case strings.HasSuffix(text, "\r"):
		return text + "\r\n"
	}
	return text + eol
}
