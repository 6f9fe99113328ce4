package syntax

import (
	"bytes"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// How many bytes of a name or a signature are kept.
const (
	maxName           = 240
	maxSignature      = 240
	maxValueSignature = 80
	maxAnnotations    = 8000 // before a name
)

// signature returns a declaration's head: from after its annotations to its
// body, or to the end of the line on which its parameters close.
func signature(d declaration, text string) string {
	limit := maxSignature
	if isValue(d.kind) {
		limit = maxValueSignature
	}
	if d.head.end > d.head.start {
		return oneLine(d.head.of(text), limit)
	}
	if d.body > d.whole.start && d.body < d.name.start { // as in "typedef struct {...} name"
		return oneLine(text[d.whole.start:d.body]+" "+d.name.of(text), limit)
	}
	start := d.name.start
	if start-d.whole.start < maxAnnotations {
		start = afterAnnotations(text, span{d.whole.start, d.name.start})
	}
	if d.name.start-start > limit {
		start = d.name.start
	}
	end := min(d.whole.end, d.name.end+4*limit)
	if d.body >= d.name.end {
		end = min(end, d.body)
	}
	if isValue(d.kind) {
		end = endOfLine(text[:end], d.name.end)
	} else {
		end = endOfHead(text, d.name.end, end)
	}
	tail := strings.TrimRight(text[d.name.end:end], " \t\r\n{([=:;,")
	if !isValue(d.kind) {
		tail = strings.TrimSuffix(strings.TrimSuffix(tail, " {}"), " =>")
	}
	return oneLine(text[start:d.name.end+len(tail)], limit)
}

// afterAnnotations skips the decorators, attributes and comments that have lines of their own.
func afterAnnotations(text string, s span) int {
	for {
		line, _, more := strings.Cut(s.of(text), "\n")
		if !more || !isAnnotation(strings.TrimSpace(line)) {
			return s.start
		}
		s.start = endOfHead(text, s.start, s.end)
		s.start = s.end - len(strings.TrimLeftFunc(s.of(text), unicode.IsSpace))
	}
}

func isAnnotation(line string) bool {
	return line == "" || strings.ContainsRune("@#[", rune(line[0])) || strings.HasPrefix(line, "//")
}

// endOfHead returns the first line break in text[from:to] that is outside brackets, or else to.
func endOfHead(text string, from, to int) int {
	depth := 0
	for i := from; i < to; i++ {
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case '\n':
			if depth <= 0 {
				return i
			}
		}
	}
	return to
}

// endOfLine returns the offset of the next line break, and not of what follows it.
func endOfLine(text string, from int) int {
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(text)
}

// oneLine returns a copy of text with each run of space made one, cut to about limit bytes.
func oneLine(text string, limit int) string {
	line := make([]byte, 0, maxSignature+2*utf8.UTFMax)
	gap, broken := false, false
	for _, r := range text {
		if unicode.IsSpace(r) {
			gap, broken = len(line) > 0, broken || r == '\n'
			continue
		}
		if len(line) >= limit {
			return string(line) + "…"
		}
		switch {
		case broken && r == ')':
			line = bytes.TrimSuffix(line, []byte(","))
		case gap && (!broken || line[len(line)-1] != '('):
			line = append(line, ' ')
		}
		line, gap, broken = utf8.AppendRune(line, r), false, false
	}
	return string(line)
}

func trimmed(s span, text string) span {
	s.end = s.start + len(strings.TrimRightFunc(s.of(text), unicode.IsSpace))
	s.start = s.end - len(strings.TrimLeftFunc(s.of(text), unicode.IsSpace))
	return s
}

func unquoted(s span, text string) span {
	name := s.of(text)
	if len(name) > 2 && strings.IndexByte("\"'`", name[0]) >= 0 && strings.IndexByte(name[1:], name[0]) == len(name)-2 {
		return trimmed(span{s.start + 1, s.end - 1}, text)
	}
	return s
}

// lineStarts returns the offset of each line.
func lineStarts(text string) []int {
	starts := make([]int, 1, strings.Count(text, "\n")+1)
	for at := endOfLine(text, 0); at < len(text); at = endOfLine(text, at+1) {
		starts = append(starts, at+1)
	}
	return starts
}

// lineAt returns the number, from 1, of the line that holds an offset.
func lineAt(starts []int, offset int) int { return sort.SearchInts(starts, offset+1) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// firstWord returns the letters, digits and underscores that a line starts with.
func firstWord(line string) string {
	end := strings.IndexFunc(line, func(r rune) bool {
		return r < utf8.RuneSelf && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if end < 0 {
		return line
	}
	return line[:end]
}
