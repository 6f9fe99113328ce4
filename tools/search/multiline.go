package search

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A spanMatcher finds the lines that the matches of a pattern across lines touch. It takes a
// whole file. It cannot use the automaton, which starts afresh on each line and does not know where a match began.
type spanMatcher struct {
	*pattern
	stepper    stepper
	prefix     []byte // every match starts with it
	now, after spanThreads

	text []byte // nil once it has no more matches
	end  int    // the last offset that is on a line: none starts after a final line break
	span [2]int // the start and end of the current match
}

// spanThreads are the places that the program has reached, preferred ones first, and the offset at which each began.
type spanThreads struct {
	at     []uint32
	starts []int
}

func (p *pattern) newSpanMatcher() *spanMatcher {
	prefix, _ := p.program.Prefix()
	return &spanMatcher{pattern: p, stepper: newStepper(p.program), prefix: []byte(prefix)}
}

// requireAcrossLines sets what a file must contain to match a pattern across lines. The literals are cut to one line, so that they are also found in a file with CRLF.
func (p *pattern) requireAcrossLines(required [][]string, needles func([]string) []*needle) {
	for _, set := range required {
		var pieces []string
		for _, literal := range set {
			pieces = append(pieces, slices.MaxFunc(strings.Split(literal, "\n"), func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		}
		if !slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) < gramSize }) {
			p.required = append(p.required, needles(pieces))
		}
	}
}

func (m *spanMatcher) reset(text []byte) []byte {
	m.text = nil
	hasOddLetter := func(letter string) bool { return bytes.Contains(text, []byte(letter)) }
	if !m.required.metBy(func(n *needle) bool { return n.index(text) >= 0 }) && !slices.ContainsFunc(oddLetters[:], hasOddLetter) {
		return text
	}
	if !m.namesCR && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	m.text, m.end, m.span = text, len(bytes.TrimSuffix(text, []byte("\n"))), [2]int{-1, -1}
	m.seekSpan(0)
	return text
}

func (m *spanMatcher) next(from int) int {
	for m.text != nil && from < len(m.text) {
		start, end := m.span[0], m.span[1]
		if start <= m.end && (end > from || start >= from) {
			return max(start, from)
		}
		m.seekSpan(end)
	}
	return -1
}

// seekSpan moves on to the next match that starts at or after an offset. An empty match right after the last one does not count.
func (m *spanMatcher) seekSpan(from int) {
	span, found := m.firstSpan(from)
	if found && span[1] == m.span[1] {
		_, size := utf8.DecodeRune(m.text[from:])
		if found = size > 0; found {
			span, found = m.firstSpan(from + size)
		}
	}
	if m.span = span; !found {
		m.text = nil
	}
}

// firstSpan finds the leftmost match from an offset on, and of those the one that the pattern prefers.
func (m *spanMatcher) firstSpan(at int) (span [2]int, found bool) {
	m.now.at, m.now.starts = m.now.at[:0], m.now.starts[:0]
	for {
		if len(m.now.at) == 0 {
			skip := bytes.Index(m.text[at:], m.prefix)
			if found || skip < 0 {
				return span, found
			}
			at += skip
		}
		if !found {
			m.now.at, m.now.starts = append(m.now.at, uint32(m.program.Start)), append(m.now.starts, at)
		}
		char, size := utf8.DecodeRune(m.text[at:])
		previous, previousSize := utf8.DecodeLastRune(m.text[:at])
		m.stepper.begin(orEdge(previous, previousSize), orEdge(char, size))
		m.after.at, m.after.starts = m.after.at[:0], m.after.starts[:0]
		for i, matches := 0, false; i < len(m.now.at) && !matches; i++ {
			if m.after.at, matches = m.stepper.follow(m.now.at[i], m.after.at); matches {
				span, found = [2]int{m.now.starts[i], at}, true
			}
			for len(m.after.starts) < len(m.after.at) {
				m.after.starts = append(m.after.starts, m.now.starts[i])
			}
		}
		if size == 0 {
			return span, found
		}
		m.now, m.after, at = m.after, m.now, at+size
	}
}

// orEdge returns a decoded character, or edge if there was none.
func orEdge(char rune, size int) rune {
	if size == 0 {
		return edge
	}
	return char
}
