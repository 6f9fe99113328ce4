package textedit

import (
	"errors"
	"fmt"
	"strings"
)

// maxNearMatches bounds the places that look like the old text, fail a closer
// look, and are passed over.
const maxNearMatches = 1000

// All is the count that has Replace change every occurrence.
const All = 0

// Replace returns the edits that turn old into fresh. It tries an exact match first, then each
// looser one, and stops at the first that finds old. It must find it exactly count times,
// unless count is All. A LineMark that was copied into old is dropped, and then also from fresh.
func Replace(text, old, fresh string, count int) ([]Edit, Looseness, error) {
	if copiedMarks(old, text) {
		old, fresh = lineMark.ReplaceAllString(old, ""), lineMark.ReplaceAllString(fresh, "")
	}
	switch {
	case old == "" && text == "":
		return []Edit{{Text: fresh}}, Exact, nil
	case old == "":
		return nil, Exact, fmt.Errorf("the old text is empty, but the file has %s; give the text to replace, or a line to insert beside", Plural(CountLines(text), "line"))
	case old == fresh:
		return nil, Exact, errors.New("the old and the new text are the same; give the text that you want instead")
	}
	r := replacement{text: text, old: old, fresh: fresh, overlapping: count == 1, most: min(count, len(text)) + maxListedLines}
	if count == All {
		r.most = len(text) + 1
	}
	var found []match
	// In a file with mixed line endings, "all" includes the places that differ only in those.
	for level := Exact; level <= Indentation && (len(found) < max(count, 1) || count == All && level == LineEndings); level++ {
		more, err := r.find(level)
		if err != nil {
			return nil, level, err
		}
		if len(more) > len(found) {
			found = more
		}
	}
	if len(found) == 0 {
		return nil, Exact, explainMiss(text, old, fresh)
	}
	if len(found) != count && count != All {
		return nil, Exact, r.wrongCount(found, count)
	}
	edits, loosest := make([]Edit, len(found)), Exact
	for i := range found {
		var err error
		if edits[i], err = r.edit(&found[i]); err != nil {
			return nil, Exact, err
		}
		loosest = max(loosest, found[i].level)
	}
	return edits, loosest, nil
}

type replacement struct {
	text, old, fresh string
	overlapping      bool // "aa" is in "aaa" twice
	most             int  // matches to find
}

// A match is a place where the old text stands. A loose one may end beyond the
// text, on the final newline that the text lacks.
type match struct {
	start, end int
	fit
}

func (r *replacement) find(level Looseness) ([]match, error) {
	text, haystack, needle := r.text, r.text, r.old
	if level > Exact {
		text = withFinalEOL(text, "\n")
		haystack, needle = level.fold(text), level.fold(needle)
		if strings.TrimSpace(needle) == "" && level > LineEndings {
			return nil, nil
		}
	}
	var found []match
	lines := twinLines{text: text, folded: haystack}
	for from, passed := 0, 0; len(found) < r.most; {
		i := strings.Index(haystack[from:], needle)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(needle)
		m, ok := match{start: start, end: end}, true
		if level > Exact {
			m, ok = r.unfold(level, &lines, start, end)
		}
		if from = start + 1; ok {
			found = append(found, m)
			if !r.overlapping {
				from = end
			}
		} else if passed++; passed > maxNearMatches {
			return nil, errors.New("the old text is not in the file as sent, and too many places resemble it; copy it exactly, with its indentation")
		}
	}
	return found, nil
}

// twinLines walks the lines of a text and of its normalized form (see Looseness.fold) together.
type twinLines struct {
	text, folded string
	at, foldedAt int
}

// seek returns the line that holds a folded offset, and its key up to there.
func (t *twinLines) seek(offset int) (line, keyStart string) {
	for range strings.Count(t.folded[t.foldedAt:offset], "\n") {
		t.at, t.foldedAt = LineEnd(t.text, t.at), LineEnd(t.folded, t.foldedAt)
	}
	return t.text[t.at:LineEnd(t.text, t.at)], t.folded[t.foldedAt:offset]
}

// unfold finds the text's own bytes for a match in its folded form.
func (r *replacement) unfold(level Looseness, lines *twinLines, start, end int) (match, bool) {
	m := match{fit: fit{level: level}}
	line, before := lines.seek(start)
	switch m.start = lines.at; {
	case startsWithEnding(r.old):
		m.start += len(chomp(line))
	case level == Indentation && before != "":
		return m, false
	case level < Indentation:
		m.start += level.offset(line, before)
	}
	last := *lines
	line, before = last.seek(end)
	switch m.end = last.at; {
	case !lacksFinalEOL(r.old):
	case level >= TrailingSpace && strings.TrimRight(r.old, blanks) != r.old:
		// The space was folded away, but "a " is no match for the start of "ab".
		if m.end += len(chomp(line)); before != level.key(line) {
			return m, false
		}
	default:
		m.end += level.offset(line, before)
	}
	if level < Indentation {
		return m, true
	}
	actual, old, fresh := pieces(lines.text[m.start:m.end]), pieces(r.old), pieces(r.fresh)
	var ok bool
	if m.shift, ok = findShift(actual, old, fresh); !ok && indentOf(r.old) == "" {
		// The first line may have been copied from its first word on.
		m.shift, ok = findShift(actual[1:], old[1:], fresh[1:])
		ok = ok && m.shift.tabWidth > 0 && m.shift.columns == 0
		m.start += len(indentOf(actual[0]))
	}
	return m, ok
}

// pieces cuts text after each line ending. The last piece has none, and may be empty.
func pieces(text string) []string { return strings.SplitAfter(text, "\n") }

func startsWithEnding(text string) bool {
	return strings.HasPrefix(text, "\n") || strings.HasPrefix(text, "\r\n")
}

func (r *replacement) edit(m *match) (Edit, error) {
	text, old, fresh := r.text, r.old, r.fresh
	if m.level == Exact {
		// Line endings change only if the edit is about nothing else.
		if withEndings(old, "\n") == withEndings(fresh, "\n") || old == "\r" {
			return Edit{m.start, m.end, fresh}, nil
		}
		if m.start > 0 && text[m.start-1] == '\r' && old[0] == '\n' {
			m.start--
		}
		if strings.HasSuffix(old, "\r") && strings.HasPrefix(text[m.end:], "\n") {
			m.end, old, fresh = m.end-1, old[:len(old)-1], strings.TrimSuffix(fresh, "\r")
		}
		if s, ok := r.forgottenIndent(m); ok {
			m.start, m.shift, m.level = LineStart(text, m.start), s, Indentation
		}
	}
	beyond := m.end > len(text)
	if beyond {
		text = withFinalEOL(text, "\n")
	}
	actual := pieces(text[m.start:m.end])
	if beyond {
		actual[len(actual)-2] = chomp(actual[len(actual)-2])
	}
	if strings.Contains(fresh, "\n") {
		m.eol = endingNear(r.text, m.start)
	}
	out, err := m.respell(actual, pieces(old), pieces(fresh))
	if beyond {
		out, m.end = chomp(out), len(r.text)
	}
	return Edit{m.start, m.end, out}, err
}

// forgottenIndent notices one line sent with too little indentation, which is
// still an exact match, where the lines that replace it would fall out of
// their block.
func (r *replacement) forgottenIndent(m *match) (shift, bool) {
	fresh := SplitLines(strings.TrimRight(r.fresh, "\r\n"))
	if len(fresh) < 2 || CountLines(r.old) > 1 {
		return shift{}, false
	}
	start, end := LineStart(r.text, m.start), LineEnd(r.text, m.end-1)
	last := fresh[len(fresh)-1]
	if start == m.start || !isBlank(r.text[start:m.start]) || !isBlank(r.text[m.end:end]) || isBlank(last) || indentOf(last) != indentOf(r.old) {
		return shift{}, false
	}
	if indentOf(r.old) == "" {
		// The last line may be meant for the margin: it ends the block, or opens another.
		next := strings.TrimLeft(r.text[end:], "\r\n")
		if !strings.HasPrefix(next, indentOf(r.text[start:])) || strings.ContainsAny(last[len(last)-1:], ":{([") || last[0] == '#' || last == "else" {
			return shift{}, false
		}
	}
	return findShift([]string{r.text[start:end]}, []string{r.old}, fresh)
}

func (r *replacement) wrongCount(found []match, count int) error {
	lines := make([]int, min(len(found), maxListedLines+1))
	for i := range lines {
		lines[i] = LineAt(r.text, found[i].start)
	}
	times := Plural(len(found), "time")
	if len(found) == r.most {
		times = "at least " + times
	}
	if count > 1 {
		return fmt.Errorf("the old text occurs %s, not %d, at %s; correct expected_replacements or the text", times, count, listLines(lines))
	}
	return fmt.Errorf("the old text occurs %s, at %s; add a neighbouring line to pick one, or set replace_all", times, listLines(lines))
}
