package textedit

import "fmt"

// InsertLines puts content, as whole lines, before a line of text. One past
// the last line appends.
func InsertLines(text string, line int, content string) (string, error) {
	total := CountLines(text)
	if line < 1 || line > total+1 {
		return "", fmt.Errorf("there is no line %d: the file has %s; give 1 to %d, which appends", line, Plural(total, "line"), total+1)
	}
	if content == "" {
		content = "\n"
	}
	if text == "" {
		return withFinalEOL(content, endingNear(content, 0)), nil
	}
	at := skipLines(text, 0, line-1)
	eol := endingNear(text, at)
	content = withEndings(withFinalEOL(content, "\n"), eol)
	if at == len(text) && lacksFinalEOL(text) {
		return withFinalEOL(text, eol) + withoutFinalEOL(content), nil
	}
	return text[:at] + content + text[at:], nil
}

// DeleteLines removes the lines from first to last.
func DeleteLines(text string, first, last int) (string, error) {
	if total := CountLines(text); first < 1 || last < first || last > total {
		return "", fmt.Errorf("lines %d to %d are no range of this file, which has %s; count from 1, and give the first line first", first, last, Plural(total, "line"))
	}
	start := skipLines(text, 0, first-1)
	end := skipLines(text, start, last-first+1)
	if end == len(text) && lacksFinalEOL(text) {
		return withoutFinalEOL(text[:start]), nil
	}
	return text[:start] + text[end:], nil
}

func skipLines(text string, at, n int) int {
	for range n {
		at = LineEnd(text, at)
	}
	return at
}

// withoutFinalEOL drops the final newline, unless it is all that the last line has.
func withoutFinalEOL(text string) string {
	if chomped := chomp(text); lacksFinalEOL(chomped) {
		return chomped
	}
	return text
}
