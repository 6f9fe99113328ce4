package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"patchpal-lsp/tools/textedit"
)

// A readSpan is the lines of a text that a call asks for.
type readSpan struct {
	first    int  // from 1
	count    int  // 0 for all that follow
	skip     int  // bytes of the first line that were shown already
	ranged   bool // the call named a part
	numbered bool // each line is shown with its number
	marked   bool // the lines are the file's own, not a document's, so some get a textedit.LineMark
}

func (s readSpan) title() string {
	switch {
	case s.count > 0:
		return fmt.Sprintf(", %d lines from %d", s.count, s.first)
	case s.first > 1:
		return fmt.Sprintf(" from line %d", s.first)
	}
	return ""
}

// parameter is the calling tool's name for the first line.
func (s readSpan) parameter() string {
	if s.numbered {
		return "start_line"
	}
	return "offset"
}

// readOn says how to get the lines from next on. It gives both ends, since a small
// model that is told only the first keeps its last limit, and reads one line a step.
func (s readSpan) readOn(next, total int) string {
	const mostSuggested = 200
	rest, count := "More lines follow", mostSuggested
	if left := total - next + 1; left == 1 {
		rest, count = "1 more line follows", 1
	} else if left > 1 {
		rest, count = fmt.Sprintf("%d more lines follow", left), min(left, mostSuggested)
	}
	if s.numbered {
		return fmt.Sprintf("%s; read on with start_line %d and end_line %d.", rest, next, next+count-1)
	}
	return fmt.Sprintf("%s; read on with offset %d and limit %d.", rest, next, count)
}

func (s readSpan) ofText(ctx context.Context, name, text string) (Result, error) {
	return s.ofStream(ctx, name, bufio.NewReader(strings.NewReader(text)), textedit.CountLines(text))
}

// ofStream collects as much of the span as a result holds, and reads no further.
// total is the number of all lines, or 0 if that is not known.
func (s readSpan) ofStream(ctx context.Context, name string, text *bufio.Reader, total int) (Result, error) {
	var result Result
	passed, err := passLines(ctx, text, s.first-1)
	switch {
	case err != nil:
		return result, fmt.Errorf("%s: %w", name, err)
	case atTextEnd(text) && passed == 0:
		result.Footer = name + " is empty."
		return result, nil
	case atTextEnd(text):
		return result, fmt.Errorf("%s ends at line %d, before %s %d", name, passed, s.parameter(), s.first)
	}
	if _, more, _ := takeLine(text, 0, s.skip); s.skip > 0 && !more {
		return result, fmt.Errorf("line %d of %s ends before skip_bytes %d", s.first, name, s.skip)
	}

	var page strings.Builder
	for shown, size := 0, 0; !atTextEnd(text); shown++ {
		next := s.first + shown
		if s.count > 0 && shown == s.count {
			result.Footer = s.readOn(next, total)
			break
		}
		number := ""
		if s.numbered {
			number = strconv.Itoa(next) + "\t"
		} else if s.marked && (shown > 0 || s.skip == 0) {
			number = textedit.LineMark(next)
		}
		line, _, err := takeLine(text, MaxResultBytes+1, MaxResultBytes+1)
		if err != nil {
			return result, fmt.Errorf("%s: %w", name, err)
		}
		if size += len(number) + len(textedit.Readable(line)); size > MaxResultBytes || shown == MaxResultLines {
			if shown == 0 {
				return s.partOfLine(number, line), nil
			}
			ofTotal := ""
			if total > 0 {
				ofTotal = " of " + strconv.Itoa(total)
			}
			result.Footer = fmt.Sprintf("[Output truncated after line %d%s. Read on with %s %d.]", next-1, ofTotal, s.parameter(), next)
			break
		}
		page.WriteString(number)
		page.WriteString(line)
	}
	result.Text = page.String()
	return result, nil
}

// partOfLine shows the start of a line that no result can hold.
func (s readSpan) partOfLine(number, line string) Result {
	const margin = 64 // for the number, and for a line end that the pipeline may add
	end, room := 0, MaxResultBytes-margin
	for end < len(line) {
		r, width := utf8.DecodeRuneInString(line[end:])
		if room -= utf8.RuneLen(r); room < 0 {
			break
		}
		end += width
	}
	return Result{Text: number + line[:end], Footer: fmt.Sprintf(
		"Line %d goes on. Read on with %s %d and skip_bytes %d, or from the next line.", s.first, s.parameter(), s.first, s.skip+end)}
}

// passLines moves past n lines, or all that there are, and says how many.
func passLines(ctx context.Context, text *bufio.Reader, n int) (passed int, err error) {
	for begun := false; passed < n; {
		if passed%4096 == 0 && ctx.Err() != nil {
			return passed, ctx.Err()
		}
		piece, err := text.ReadSlice('\n')
		begun = begun || len(piece) > 0
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !errors.Is(err, io.EOF):
			return passed, err
		case !begun:
			return passed, nil
		default:
			passed, begun = passed+1, false
		}
	}
	return passed, nil
}

// takeLine consumes at most limit bytes of one line and returns the first keep
// of them. It reports whether the line goes on.
func takeLine(text *bufio.Reader, keep, limit int) (line string, more bool, err error) {
	var kept strings.Builder
	for limit > 0 {
		if _, err := text.Peek(1); errors.Is(err, io.EOF) {
			return kept.String(), false, nil
		} else if err != nil {
			return "", false, err
		}
		piece, _ := text.Peek(min(limit, text.Buffered()))
		end := bytes.IndexByte(piece, '\n')
		if end >= 0 {
			piece = piece[:end+1]
		}
		kept.Write(piece[:min(len(piece), keep-kept.Len())])
		n, _ := text.Discard(len(piece))
		if end >= 0 {
			return kept.String(), false, nil
		}
		limit -= n
	}
	return kept.String(), !atTextEnd(text), nil
}

func atTextEnd(text *bufio.Reader) bool {
	_, err := text.Peek(1)
	return errors.Is(err, io.EOF)
}
