// Package position converts between byte offsets and LSP positions, and applies
// the ranges of a didChange. All position arithmetic lives here.
package position

import (
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// The units that a position's character can count.
const (
	UTF8  = protocol.PositionEncodingKindUTF8
	UTF16 = protocol.PositionEncodingKindUTF16
	UTF32 = protocol.PositionEncodingKindUTF32
)

// A Position is as a client sent it: it may lie outside the text.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is half open.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Rules say how one client counts lines and characters.
type Rules struct {
	Encoding protocol.PositionEncodingKind
	// CREndsLine is what LSP specifies. Without it, a CR that no LF follows is a character.
	CREndsLine bool
}

// A Mapper converts between byte offsets and positions in one text. It
// remembers where it is, so a run of nearby conversions costs one pass.
type Mapper struct {
	Rules
	text      string
	line      int
	lineStart int
	// The last offset that was converted on this line, and its character.
	column, character int
}

// Mapper returns a mapper for a text.
func (r Rules) Mapper(text string) *Mapper { return &Mapper{Rules: r, text: text} }

// lineEnd returns where the current line's text ends, and where the next line
// starts: past the text, if there is none.
func (m *Mapper) lineEnd() (end, next int) {
	rest := m.text[m.lineStart:]
	i := strings.IndexByte(rest, '\n')
	if i < 0 {
		i = len(rest)
	}
	if m.CREndsLine {
		if cr := strings.IndexByte(rest[:i], '\r'); cr >= 0 && (cr < i-1 || i == len(rest)) {
			return m.lineStart + cr, m.lineStart + cr + 1
		}
	}
	if end = i; i > 0 && i < len(rest) && rest[i-1] == '\r' {
		end--
	}
	return m.lineStart + end, m.lineStart + i + 1
}

func (m *Mapper) moveTo(line, start int) {
	m.line, m.lineStart, m.column, m.character = line, start, start, 0
}

func (m *Mapper) lineUp() {
	before, breaks := strings.TrimSuffix(m.text[:m.lineStart], "\n"), "\n"
	if m.CREndsLine {
		before, breaks = strings.TrimSuffix(before, "\r"), "\r\n"
	}
	m.moveTo(m.line-1, strings.LastIndexAny(before, breaks)+1)
}

// skipTowards skips most of the way down to a far line, by counting line breaks in blocks.
func (m *Mapper) skipTowards(line int) {
	const far, blockSize = 64, 4 << 10
	for line-m.line > far && m.lineStart+blockSize < len(m.text) {
		block := m.text[m.lineStart : m.lineStart+blockSize]
		block = block[:strings.LastIndexByte(block, '\n')+1]
		lines := strings.Count(block, "\n")
		if m.CREndsLine && strings.IndexByte(block, '\r') >= 0 {
			lines += strings.Count(block, "\r") - strings.Count(block, "\r\n")
		}
		if lines == 0 || m.line+lines > line {
			return
		}
		m.moveTo(m.line+lines, m.lineStart+len(block))
	}
}

// Offset returns the byte offset of a position, clamped to the text, and to the start of a character.
func (m *Mapper) Offset(p Position) int {
	if p.Line < 0 {
		return 0
	}
	for m.line > p.Line {
		m.lineUp()
	}
	m.skipTowards(p.Line)
	end, next := m.lineEnd()
	for m.line < p.Line {
		if next > len(m.text) {
			return len(m.text)
		}
		m.moveTo(m.line+1, next)
		end, next = m.lineEnd()
	}
	at, left := m.lineStart, p.Character
	for at < end {
		r, size := utf8.DecodeRuneInString(m.text[at:])
		if left -= m.width(r, size); left < 0 {
			return at
		}
		at += size
	}
	// Where CR is a character, the place after it can be meant.
	if !m.CREndsLine && left == 1 && next == end+2 {
		at++
	}
	return at
}

// Offsets returns both ends of a range, the lower one first.
func (m *Mapper) Offsets(s Range) (start, end int) {
	start, end = m.Offset(s.Start), m.Offset(s.End)
	return min(start, end), max(start, end)
}

// Line returns the offsets of a line's text, without its line break.
func (m *Mapper) Line(line int) (start, end int) {
	start = m.Offset(Position{Line: line})
	end, _ = m.lineEnd()
	return start, max(start, end)
}

// Position returns the position of a byte offset.
func (m *Mapper) Position(offset int) protocol.Position {
	offset = min(max(offset, 0), len(m.text))
	for offset < m.lineStart {
		m.lineUp()
	}
	// On one very long line, looking for its end each time would be quadratic.
	if near := m.text[min(m.column, offset):offset]; strings.ContainsAny(near, "\r\n") {
		for _, next := m.lineEnd(); next <= offset; _, next = m.lineEnd() {
			m.moveTo(m.line+1, next)
		}
	}
	if offset < m.column {
		m.character -= m.count(m.text[offset:m.column])
	} else {
		m.character += m.count(m.text[m.column:offset])
	}
	m.column = offset
	return protocol.Position{Line: uint32(m.line), Character: uint32(m.character)}
}

// Range returns the range between two byte offsets.
func (m *Mapper) Range(start, end int) protocol.Range {
	return protocol.Range{Start: m.Position(start), End: m.Position(end)}
}

func (m *Mapper) count(text string) int {
	if m.Encoding == UTF8 {
		return len(text)
	}
	units := 0
	for _, r := range text {
		units += m.width(r, 0)
	}
	return units
}

func (m *Mapper) width(r rune, size int) int {
	switch {
	case m.Encoding == UTF8:
		return size
	case m.Encoding == UTF16 && r > 0xffff:
		return 2
	}
	return 1
}

// RangeOf converts a range of the protocol library.
func RangeOf(r protocol.Range) Range {
	return Range{Position{int(r.Start.Line), int(r.Start.Character)}, Position{int(r.End.Line), int(r.End.Character)}}
}
