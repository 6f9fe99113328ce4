package search

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// maxSpans bounds the matches of a pattern across lines that are looked for in one file.
const maxSpans = 1 << 20

// A spanMatcher finds the lines that the matches of a pattern across lines touch. It takes a
// whole file, and uses package regexp, since the automaton starts afresh on each line.
type spanMatcher struct {
	*pattern
	size  int
	end   int // the last offset that is on a line: none starts after a final line break
	spans [][]int
}

// compileSpans makes p a pattern across lines. Its literals are cut to one line, so that they are also found in a file with CRLF.
func (p *pattern) compileSpans(expression string, required [][]string, needles func([]string) []*needle) (err error) {
	for _, set := range required {
		var pieces []string
		for _, literal := range set {
			pieces = append(pieces, slices.MaxFunc(strings.Split(literal, "\n"), func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		}
		if !slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) < gramSize }) {
			p.required = append(p.required, needles(pieces))
		}
	}
	p.acrossLines, err = regexp.Compile(expression)
	return err
}

func (m *spanMatcher) reset(text []byte) []byte {
	m.spans = nil
	hasOddLetter := func(letter string) bool { return bytes.Contains(text, []byte(letter)) }
	if !m.required.metBy(func(n *needle) bool { return n.index(text) >= 0 }) && !slices.ContainsFunc(oddLetters[:], hasOddLetter) {
		return text
	}
	if !m.namesCR && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	m.size, m.end = len(text), len(bytes.TrimSuffix(text, []byte("\n")))
	m.spans = m.acrossLines.FindAllIndex(text, maxSpans)
	return text
}

func (m *spanMatcher) next(from int) int {
	for ; len(m.spans) > 0; m.spans = m.spans[1:] {
		if start, end := m.spans[0][0], m.spans[0][1]; from < m.size && start <= m.end && (end > from || start >= from) {
			return max(start, from)
		}
	}
	return -1
}
