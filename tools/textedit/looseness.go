package textedit

import (
	"strings"
	"unicode/utf8"
)

// Looseness says which differences a match ignored. Each level also ignores all that the ones before it do.
type Looseness int

// The levels, in the order in which they are tried.
const (
	Exact Looseness = iota
	LineEndings
	TrailingSpace
	Quotes
	Indentation
)

// String names what the level ignores.
func (r Looseness) String() string {
	return [...]string{"nothing", "line endings or bytes that are not UTF-8", "trailing space", "typographic quotes", "indentation"}[r]
}

const blanks = " \t"

// trim returns the part of a line that is compared at this level, and its offset.
func (r Looseness) trim(line string) (string, int) {
	line = chomp(line)
	if r >= TrailingSpace {
		line = strings.TrimRight(line, blanks)
	}
	lead := 0
	if r >= Indentation {
		lead = len(indentOf(line))
	}
	return line[lead:], lead
}

// key returns what a line is compared by. It has one character for each of trim's.
func (r Looseness) key(line string) string {
	line, _ = r.trim(line)
	if r >= Quotes {
		return strings.Map(straighten, line)
	}
	return Readable(line)
}

// fold replaces each line of text by its key.
func (r Looseness) fold(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		out.WriteString(r.key(line))
		if !lacksFinalEOL(line) {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// offset returns where in a line the given start of its key ends.
func (r Looseness) offset(line, keyStart string) int {
	_, at := r.trim(line)
	for range utf8.RuneCountInString(keyStart) {
		_, width := utf8.DecodeRuneInString(line[at:])
		at += width
	}
	return at
}

func straighten(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	}
	return r
}

// Readable returns text as JSON carries it: with U+FFFD for each invalid byte.
func Readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

func isBlank(line string) bool { return strings.TrimLeft(chomp(line), blanks) == "" }
