package output

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// maxEscape is the length past which an escape sequence is taken to be damaged.
const maxEscape = 4096

const (
	escape = 0x1b
	// MarkPrefix starts a mark: a message from our own shell code, sent in the output as ESC ] MarkPrefix TEXT BEL.
	MarkPrefix = "patchpal;"
	maxMark    = 100
)

// A cleaner turns terminal output into plain UTF-8, a piece at a time. It drops
// escape sequences and control characters, and ends every line with "\n".
type cleaner struct {
	state   cleanState
	length  int    // of the escape sequence so far
	payload []byte // the start of the string sequence so far
	mark    string // the last one seen
	partial []byte // the start of a character that the next piece completes
}

type cleanState int

const (
	inText    cleanState = iota
	atReturn             // after "\r"
	inEscape             // after ESC
	inControl            // after ESC [
	inString             // after ESC ] and its like, until BEL or ESC \
)

// append adds the cleaned piece to text.
func (c *cleaner) append(text, piece []byte) []byte {
	if len(c.partial) > 0 {
		piece, c.partial = append(c.partial, piece...), nil
	}
	for len(piece) > 0 {
		if c.state != inText && c.swallows(piece[0]) {
			piece = piece[1:]
			continue
		}
		plain := 0
		for plain < len(piece) && (piece[plain]-' ' < 0x7f-' ' || piece[plain]-'\t' < 2) {
			plain++
		}
		if text, piece = append(text, piece[:plain]...), piece[plain:]; len(piece) == 0 {
			break
		}
		if !utf8.FullRune(piece) {
			c.partial = append(c.partial, piece...)
			break
		}
		r, size := utf8.DecodeRune(piece)
		piece = piece[size:]
		switch {
		case r == escape:
			c.state, c.length = inEscape, 0
		case r == '\r':
			c.state, text = atReturn, append(text, '\n')
		case r >= 0xa0:
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}

// finish adds what the end of the output leaves over.
func (c *cleaner) finish(text []byte) []byte {
	if len(c.partial) > 0 {
		text, c.partial = utf8.AppendRune(text, utf8.RuneError), nil
	}
	return text
}

// swallows reports whether b belongs to the sequence under way. A line break
// ends any sequence, so a stray ESC cannot hide the rest of the output.
func (c *cleaner) swallows(b byte) bool {
	c.length++
	switch was := c.state; {
	case was == atReturn:
		if b != '\r' {
			c.state = inText
		}
		return b == '\r' || b == '\n'
	case b == escape:
		c.state = inEscape
	case b == '\n', c.length > maxEscape, was != inString && (b < ' ' || b > '~'):
		c.state = inText
		return false
	case was == inEscape && b == '[':
		c.state = inControl
	case was == inEscape && (b == ']' || b == 'P' || b == '_' || b == '^'):
		c.state, c.payload = inString, c.payload[:0]
	case was == inString && b == '\a':
		if mark, ok := bytes.CutPrefix(c.payload, []byte(MarkPrefix)); ok {
			c.mark = strings.ToValidUTF8(string(mark), "")
		}
		c.state = inText
	case was == inString && len(c.payload) < maxMark:
		c.payload = append(c.payload, b)
	case was == inEscape && b >= '0', was == inControl && b >= '@':
		c.state = inText
	}
	return true
}
