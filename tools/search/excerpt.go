package search

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxShownLine is how many bytes of a line are shown. Of a longer one, those around the match.
const maxShownLine = 500

// gapMark stands between lines that are not neighbours, when context is shown.
const gapMark = "--\n"

// An excerpt is one file's matching lines and their context, as shown.
type excerpt struct {
	text   []byte
	starts []int // for each match, where it begins in text, with the context before it
}

// An excerpter makes the excerpt of one file after another, from pieces of whole lines.
type excerpter struct {
	lineFinder
	walk  *walk
	query Query
	progress
}

// progress is how far an excerpter is in one file.
type progress struct {
	file    *node
	name    string
	found   *excerpt
	line    int      // the number of the next line
	shown   int      // the number of the last line in the excerpt
	owed    int      // lines of context still to follow the last match
	count   int      // matching lines so far, for Counts
	passing []string // the lines just before the next one that were not shown, clipped
}

func (e *excerpter) begin(file *node) { e.progress = progress{file: file, line: 1} }

// add takes the file's next piece. It returns false once it has more than a result can hold.
func (e *excerpter) add(text []byte, last bool) bool {
	if text = e.reset(text); e.query.Output != Lines {
		return e.summarize(text)
	}
	for from := 0; ; {
		at := e.next(from)
		if at < 0 {
			if rest := e.follow(text[from:]); !last {
				e.pass(rest)
			}
			return true
		}
		start, end := lineStart(text, at), lineEnd(text, at)
		e.pass(e.follow(text[from:start]))
		e.showMatch(clip(text[start:end], at-start))
		if len(e.found.starts) > e.query.Limit || e.found.starts[len(e.found.starts)-1] > maxGrepBytes {
			return false
		}
		from = end
	}
}

// summarize is add for an Output that gives a file one line.
func (e *excerpter) summarize(text []byte) bool {
	for at := e.next(0); at >= 0; at = e.next(lineEnd(text, at)) {
		if e.count++; e.query.Output == FileNames || lineEnd(text, at) == len(text) {
			break
		}
	}
	if e.count == 0 {
		return true
	}
	line := OneLine(e.walk.entry(e.file).Name)
	if e.query.Output == Counts {
		line += ":" + strconv.Itoa(e.count)
	}
	e.found = &excerpt{text: []byte(line + "\n"), starts: []int{0}}
	return e.query.Output == Counts
}

// follow shows the context that is owed, and returns the other lines.
func (e *excerpter) follow(lines []byte) []byte {
	for ; e.owed > 0 && len(lines) > 0; e.owed-- {
		end := lineEnd(lines, 0)
		e.show(e.line, '-', clip(lines[:end], 0))
		e.line, lines = e.line+1, lines[end:]
	}
	return lines
}

// pass counts lines, and keeps the last ones in case a match follows.
func (e *excerpter) pass(lines []byte) {
	e.line += bytes.Count(lines, []byte{'\n'})
	start := len(lines)
	for i := 0; i < e.query.Context && start > 0; i++ {
		start = lineStart(lines, start-1)
	}
	for line := range bytes.Lines(lines[start:]) {
		e.passing = append(e.passing, string(clip(line, 0)))
	}
	e.passing = e.passing[max(0, len(e.passing)-e.query.Context):]
}

func (e *excerpter) showMatch(line []byte) {
	if e.found == nil {
		e.found, e.name = &excerpt{}, OneLine(e.walk.entry(e.file).Name)
	}
	e.found.starts = append(e.found.starts, len(e.found.text))
	first := e.line - len(e.passing)
	if e.query.Context > 0 && e.shown > 0 && first > e.shown+1 {
		e.found.text = append(e.found.text, gapMark...)
	}
	for i, before := range e.passing {
		e.show(first+i, '-', asBytes(before))
	}
	e.show(e.line, ':', line)
	e.line, e.owed, e.passing = e.line+1, e.query.Context, nil
}

func (e *excerpter) show(number int, mark byte, line []byte) {
	text := append(append(e.found.text, e.name...), mark)
	text = append(strconv.AppendInt(text, int64(number), 10), mark)
	e.found.text, e.shown = append(append(text, line...), '\n'), number
}

// clip removes a line's ending, and shortens a long line to the part around focus.
func clip(line []byte, focus int) []byte {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
	if len(line) <= maxShownLine {
		return line
	}
	boundary := func(at int) int {
		for i := 1; i < utf8.UTFMax && at > 0 && at < len(line) && !utf8.RuneStart(line[at]); i++ {
			at--
		}
		return at
	}
	start := min(max(focus-maxShownLine/2, 0), len(line)-maxShownLine)
	start, end := boundary(start), boundary(start+maxShownLine)
	var shown []byte
	if start > 0 {
		shown = fmt.Appendf(shown, "[%d bytes cut] ", start)
	}
	shown = append(shown, line[start:end]...)
	if end < len(line) {
		shown = fmt.Appendf(shown, " [%d bytes cut]", len(line)-end)
	}
	return shown
}

// OneLine quotes a file's name if it holds a line break or another control character.
func OneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
