package textedit

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/sourcegraph/go-diff/diff"
)

// contextLines is how many unchanged lines a diff shows around a change.
const contextLines = 3

// Unified returns a unified diff of one file, or "" if nothing changed.
func Unified(name, before, after string) string {
	hunks := Hunks(before, after)
	if len(hunks) == 0 {
		return ""
	}
	file := &diff.FileDiff{OrigName: headerName("a/" + name), NewName: headerName("b/" + name)}
	var done, line, growth int32 = 0, 1, 0
	for len(hunks) > 0 {
		n := 1
		for n < len(hunks) && CountLines(before[hunks[n-1].End:hunks[n].Start]) <= 2*contextLines {
			n++
		}
		start, end := hunks[0].Start, hunks[n-1].End
		for range contextLines {
			start, end = LineStart(before, max(start-1, 0)), LineEnd(before, end)
		}
		line += int32(strings.Count(before[done:start], "\n"))
		done = int32(start)

		shown := &diff.Hunk{OrigStartLine: line, NewStartLine: line + growth}
		for _, h := range hunks[:n] {
			showLines(shown, ' ', before[start:h.Start])
			showLines(shown, '-', before[h.Start:h.End])
			showLines(shown, '+', h.Text)
			start = h.End
		}
		showLines(shown, ' ', before[start:end])
		// An empty side is numbered by the line before it.
		if shown.OrigLines == 0 {
			shown.OrigStartLine--
		}
		if shown.NewLines == 0 {
			shown.NewStartLine--
		}
		growth += shown.NewLines - shown.OrigLines
		file.Hunks, hunks = append(file.Hunks, shown), hunks[n:]
	}
	var out strings.Builder
	_ = diff.WriteFileDiff(&out, file) // a Builder takes every write
	return out.String()
}

func showLines(h *diff.Hunk, mark byte, text string) {
	for line := range strings.Lines(text) {
		h.Body = append(append(h.Body, mark), line...)
		if mark != '+' {
			h.OrigLines++
		}
		if mark != '-' {
			h.NewLines++
		}
	}
	if mark == '-' && lacksFinalEOL(text) {
		h.Body = append(h.Body, '\n')
		h.OrigNoNewlineAt = int32(len(h.Body))
	}
}

func headerName(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
