// Package skim tells from brackets, strings and comments which parts of a text
// a parser can do without. It knows nothing of grammars or of what is sought.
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

// Declarations cuts a text into runs of top-level declarations, each of which
// parses alone as it does in the file. Where that cannot be told without a
// parser, there is one span.
func Declarations(language string, text []byte) []Span {
	return survey(language, text).declarations(len(text))
}

// A layout is what a look at brackets, strings and comments tells of a text.
type layout struct {
	starts []int // of top-level declarations
}

func (l layout) declarations(size int) []Span {
	spans := make([]Span, 0, len(l.starts)+1)
	from := 0
	for _, start := range l.starts {
		spans = append(spans, Span{from, start})
		from = start
	}
	return append(spans, Span{from, size})
}

func survey(language string, text []byte) layout {
	var found layout
	var balanced bool
	switch language {
	case "go":
		found, balanced = surveyGo(text)
	case "python":
		found.starts, balanced = surveyPython(text)
	case "javascript", "typescript", "tsx":
		found.starts, balanced = surveyScript(text)
	}
	if !balanced {
		return layout{}
	}
	return found
}

func surveyGo(text []byte) (found layout, balanced bool) {
	var open []int
	var last byte // the last one that is neither space nor comment
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case ' ', '\t', '\r':
			continue
		case '\n':
			if len(open) == 0 && endsGoStatement(last) && startsWith(text[i+1:], "func ", "type ", "var ", "const ") {
				found.starts = append(found.starts, i+1)
			}
			continue
		case '(', '[', '{':
			open = append(open, i)
		case ')', ']', '}':
			if len(open) == 0 {
				return found, false
			}
			open = open[:len(open)-1]
		case '/', '"', '\'', '`':
			end := endOfGoText(text, i)
			if end < 0 {
				return found, false
			}
			isComment := c == '/' && end > i+1
			if i = end - 1; isComment {
				continue
			}
		}
		last = c
	}
	return found, len(open) == 0
}

func endsGoStatement(last byte) bool { return strings.IndexByte("=,.+-*/%&|^<>!:", last) < 0 }

// endOfGoText returns where the comment, string or lone slash at i ends, or -1.
func endOfGoText(text []byte, i int) int {
	switch {
	case text[i] == '`':
		return after(text, i+1, "`")
	case text[i] != '/':
		return endOfString(text, i, 1)
	case startsWith(text[i:], "//"):
		return endOfLine(text, i)
	case startsWith(text[i:], "/*"):
		return after(text, i+2, "*/")
	}
	return i + 1
}

func surveyPython(text []byte) (starts []int, balanced bool) {
	depth, decorated := 0, startsWith(bytes.TrimLeft(text, " \t"), "@")
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '\n':
			// The grammar lets a decorator be indented unlike what it decorates.
			if line := bytes.TrimLeft(text[i+1:], " \t"); depth == 0 && startsWith(line, "def ", "class ", "async def ", "@") {
				if !decorated && line[0] == text[i+1] {
					starts = append(starts, i+1)
				}
				decorated = line[0] == '@'
			}
		case '\\':
			i = endOfLine(text, i)
		case '#':
			i = endOfLine(text, i) - 1
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 {
				return nil, false
			}
		case '"', '\'':
			quotes := 1
			if startsWith(text[i:], `"""`, "'''") {
				quotes = 3
			}
			if i = endOfString(text, i, quotes) - 1; i < 0 {
				return nil, false
			}
		}
	}
	return starts, depth == 0
}

// endOfString returns where the string that opens at start with so many quotes
// ends, or -1. Only a string with several quotes may span lines.
func endOfString(text []byte, start, quotes int) int {
	for i := start + quotes; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i++; startsWith(text[i:], "\r\n") {
				i++
			}
		case c == text[start] && bytes.HasPrefix(text[i:], text[start:start+quotes]):
			return i + quotes
		case c == '\n' && quotes == 1:
			return -1
		}
	}
	return -1
}

func endOfLine(text []byte, from int) int {
	if length := bytes.IndexByte(text[from:], '\n'); length >= 0 {
		return from + length
	}
	return len(text)
}

func after(text []byte, from int, mark string) int {
	if i := bytes.Index(text[from:], []byte(mark)); i >= 0 {
		return from + i + len(mark)
	}
	return -1
}

func startsWith(text []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(text) >= len(p) && string(text[:len(p)]) == p {
			return true
		}
	}
	return false
}
