// Package skim reads only the brackets, strings and comments of source code.
// Those hardly change between the versions of a language, and are far quicker to
// read than the rest. It knows nothing of grammars.
package skim

import (
	"bytes"
	"slices"
	"strings"
)

// A Span is a range of bytes.
type Span struct{ Start, End int }

// Holds reports whether one of the sorted offsets lies in the span.
func (s Span) Holds(offsets []int) bool {
	i, _ := slices.BinarySearch(offsets, s.Start)
	return i < len(offsets) && offsets[i] < s.End
}

// Occurrences returns each offset at which word starts in text.
func Occurrences(text, word []byte) []int {
	var offsets []int
	for at := 0; at < len(text); at++ {
		skip := bytes.Index(text[at:], word)
		if skip < 0 {
			break
		}
		at += skip
		offsets = append(offsets, at)
	}
	return offsets
}

// A Line is a line of code, with the lines that its brackets and strings run on into.
type Line struct {
	Start int  // the offset of its indentation
	Last  byte // its last byte that is neither space nor comment
}

// A Mismatch is a bracket, string or comment that lacks its other end.
type Mismatch struct {
	Offset  int
	Message string
}

// Declarations cuts a text into runs of top-level declarations, each of which
// parses alone as it does in the file. Where that cannot be told without a
// parser, there is one span.
func Declarations(language string, text []byte) []Span {
	spans := []Span{{End: len(text)}}
	var keywords []string
	var ends func(previous Line) bool
	switch language {
	case "go":
		keywords = []string{"func ", "type ", "var ", "const "}
		ends = func(previous Line) bool { return strings.IndexByte("=,.+-*/%&|^<>!:", previous.Last) < 0 }
	case "python":
		keywords = []string{"def ", "class ", "async def ", "@"}
		ends = func(previous Line) bool { return !hasPrefix(bytes.TrimLeft(text[previous.Start:], " \t"), "@") }
	case "javascript", "typescript", "tsx":
		keywords = []string{"function ", "async function ", "class ", "const ", "let ", "var ", "export ", "import ", "interface ", "declare ", "type "}
		ends = func(previous Line) bool { return previous.Last == ';' || previous.Last == '}' }
	default:
		return spans
	}
	lines, _ := Scan(language, text)
	for i, line := range lines {
		if i > 0 && ends(lines[i-1]) && slices.ContainsFunc(keywords, func(k string) bool { return hasPrefix(text[line.Start:], k) }) {
			spans[len(spans)-1].End = line.Start
			spans = append(spans, Span{line.Start, len(text)})
		}
	}
	return spans
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
