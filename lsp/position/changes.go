package position

import (
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// A Change is one entry of a didChange. Without a range it replaces the whole text.
type Change struct {
	Range *Range
	Text  string
}

// Apply returns the text after the changes of one notification. Between two
// changes it calls between, with a function that builds the text so far.
func (r Rules) Apply(text string, changes []Change, between func(text func() string)) string {
	if len(changes) == 1 && changes[0].Range == nil {
		return changes[0].Text
	}
	if len(changes) == 1 {
		start, end := r.Mapper(text).Offsets(*changes[0].Range)
		return text[:start] + changes[0].Text + text[end:]
	}
	g := gapText{tail: []string{text}, at: *r.Mapper("")}
	for i, change := range changes {
		if i > 0 {
			between(g.String)
		}
		if change.Range == nil {
			g = gapText{tail: []string{change.Text}, at: *r.Mapper("")}
		} else {
			g.replace(*change.Range, change.Text)
		}
	}
	return g.String()
}

// A gapText is cut in two at its last change, so that a change on every line
// of a file costs one pass, and not a copy of the file each.
type gapText struct {
	head []byte
	tail []string // the rest, last piece first
	at   Mapper   // stands at the start of a line of the head
}

func (g *gapText) replace(s Range, text string) {
	var m Mapper
	var start, end int
	// A position is sure once a whole character follows it.
	for more := 16; ; more *= 2 {
		m = g.at
		m.text = unsafe.String(unsafe.SliceData(g.head), len(g.head))
		if start, end = m.Offsets(s); len(g.head)-end >= utf8.UTFMax || len(g.tail) == 0 {
			break
		}
		g.extend(more)
	}
	// Stand where the change cannot reach, not even by joining a CR and an LF.
	for m.line > 0 && m.lineStart >= start {
		m.lineUp()
	}
	g.tail = append(g.tail, string(g.head[end:]))
	g.at, g.head = m, append(g.head[:start], text...)
}

// extend moves bytes from the tail to the head.
func (g *gapText) extend(bytes int) {
	for bytes > 0 && len(g.tail) > 0 {
		next := &g.tail[len(g.tail)-1]
		n := min(bytes, len(*next))
		g.head, *next, bytes = append(g.head, (*next)[:n]...), (*next)[n:], bytes-n
		if *next == "" {
			g.tail = g.tail[:len(g.tail)-1]
		}
	}
}

func (g *gapText) String() string {
	pieces := append(slices.Clone(g.tail), string(g.head))
	slices.Reverse(pieces)
	return strings.Join(pieces, "")
}
