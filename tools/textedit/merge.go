package textedit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// An Overlap says that both sides of a merge changed the same lines, or that
// repeated lines leave it open whether they did.
type Overlap struct {
	FirstLine, LastLine int // in the present text, counted from 1
}

func (o *Overlap) Error() string {
	if o.FirstLine == o.LastLine {
		return fmt.Sprintf("line %d has changed meanwhile", o.FirstLine)
	}
	return fmt.Sprintf("lines %d to %d have changed meanwhile", o.FirstLine, o.LastLine)
}

// Merge makes the change from base to mine in theirs, the present text.
// Changes to different lines merge, and a change that both made counts once.
// Otherwise the error is an *Overlap, or that of CheckEncoding.
func Merge(base, mine, theirs string) (string, error) {
	switch {
	case base == theirs:
		return mine, nil
	case base == mine || mine == theirs:
		return theirs, nil
	}
	if merged, applies, err := mergeWithLF(base, mine, theirs); applies {
		return merged, err
	}
	// Line endings and the final newline belong to the file, not to a line, so
	// they are merged apart from the lines.
	if eol := convertedEndings(base, theirs); eol != "" {
		base, mine = withEndings(base, eol), withEndings(mine, eol)
	} else if eol := convertedEndings(base, mine); eol != "" {
		base, theirs = withEndings(base, eol), withEndings(theirs, eol)
	}
	eol := cmp.Or(soleEnding(theirs), soleEnding(mine), endingNear(base, len(base)))
	m := SplitLines(withFinalEOL(mine, eol))
	lines, err := mergeLines(SplitLines(withFinalEOL(base, eol)), m, SplitLines(withFinalEOL(theirs, eol)))
	if err != nil || len(lines) == 0 {
		return "", err
	}
	open := lacksFinalEOL(theirs)
	if len(m) > 0 && lacksFinalEOL(mine) != lacksFinalEOL(base) && m[len(m)-1] == lines[len(lines)-1] {
		open = lacksFinalEOL(mine)
	}
	if last := &lines[len(lines)-1]; open && chomp(*last) != "" {
		*last = chomp(*last)
	}
	merged := strings.Join(lines, "")
	if err := checkMergedEncoding(base, mine, theirs, merged); err != nil {
		return "", err
	}
	return merged, nil
}

// checkMergedEncoding is for a change that was made to an editor's decoded buffer, which has since been saved in its own encoding.
func checkMergedEncoding(base, mine, theirs, merged string) error {
	if utf8.ValidString(base) && utf8.ValidString(mine) {
		return CheckEncoding(theirs, merged)
	}
	return nil
}

// MergeWithinLines merges by characters, and reports false where the changes
// overlap. Two changes to one line need not make sense together, so it is only
// for taking back what should never have been there.
func MergeWithinLines(base, mine, theirs string) (string, bool) {
	edits := append(Edits(base, mine), Edits(base, theirs)...)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	for i := 1; i < len(edits); i++ {
		if edits[i].Start < edits[i-1].End {
			return "", false
		}
	}
	return Apply(base, edits), true
}

// convertedEndings returns the line ending that side gave to lines of base, if
// it converted the whole text.
func convertedEndings(base, side string) string {
	eol := soleEnding(side)
	if eol == "" || eol == soleEnding(base) {
		return ""
	}
	_, asItIs := Stat(base, side)
	if _, converted := Stat(withEndings(base, eol), side); converted < asItIs {
		return eol
	}
	return ""
}

// A side is one of the two texts that were made from base. Repeated lines can
// be aligned with base in several ways; a side holds the two extremes.
type side struct {
	lines      []string
	alignments [2]changes
}

func align(base, lines []string) side {
	return side{lines, [2]changes{compare(base, lines), compareBackwards(base, lines)}}
}

// places returns where each line of base, and its end, is in the side: -1 if
// it has changed, or if the alignments disagree.
func (s side) places(baseLines int) []int {
	places := make([]int, baseLines+1)
	for pass, alignment := range s.alignments {
		shift := 0
		for i := range places {
			for len(alignment) > 0 && alignment[0].a1 <= i {
				shift, alignment = alignment[0].b1-alignment[0].a1, alignment[1:]
			}
			if len(alignment) > 0 && alignment[0].a0 <= i || pass > 0 && places[i] != i+shift {
				places[i] = -1
			} else {
				places[i] = i + shift
			}
		}
	}
	return places
}

// mergeLines cuts the texts at the lines that both sides surely kept, and
// merges each stretch between them.
func mergeLines(base, mine, theirs []string) ([]string, error) {
	m, t := align(base, mine), align(base, theirs)
	if containsChange(base, theirs, mine, nil) {
		return theirs, nil
	}
	inMine, inTheirs := m.places(len(base)), t.places(len(base))
	newInMine, newInTheirs := addedLines(mine, m.alignments[0]), addedLines(theirs, t.alignments[0])
	merged := make([]string, 0, max(len(mine), len(theirs)))
	b0, m0, t0 := 0, 0, 0
	for b1, m1 := range inMine {
		t1 := inTheirs[b1]
		if m1 < 0 || t1 < 0 {
			continue
		}
		stretch, ok := mergeStretch(base[b0:b1], mine[m0:m1], theirs[t0:t1], newInMine, newInTheirs)
		if !ok || mayLandTwice(stretch, theirs, t0, t1, newInTheirs) {
			first := max(min(t0+1, len(theirs)), 1)
			return nil, &Overlap{first, max(first, t1)}
		}
		merged = append(merged, stretch...)
		if b1 < len(base) {
			merged = append(merged, base[b1])
		}
		b0, m0, t0 = b1+1, m1+1, t1+1
	}
	return merged, nil
}

// mergeStretch merges the lines between two that both sides kept. It reports false for a conflict.
func mergeStretch(base, mine, theirs []string, newInMine, newInTheirs lineSet) ([]string, bool) {
	switch {
	case slices.Equal(base, theirs):
		return mine, true
	case slices.Equal(base, mine), slices.Equal(mine, theirs), containsChange(base, theirs, mine, newInTheirs):
		return theirs, true
	case containsChange(base, mine, theirs, newInMine) && !onlyAddsFiller(base, theirs):
		return mine, true
	}
	// Repeated lines can be aligned in several ways. The merge stands only if none gives another text.
	m, t := align(base, mine), align(base, theirs)
	agreed, result := applyBoth(base, mine, theirs, m.alignments[0], t.alignments[0])
	for _, ours := range m.alignments {
		for _, others := range t.alignments {
			text, outcome := applyBoth(base, mine, theirs, ours, others)
			if outcome == conflicting || outcome == applied && !slices.Equal(text, agreed) {
				return nil, false
			}
		}
	}
	return agreed, result == applied
}

type outcome int

const (
	applied   outcome = iota
	unordered         // both sides insert at one place, and nothing says which goes first
	conflicting
)

// applyBoth applies both sides' changes to base.
func applyBoth(base, mine, theirs []string, ours, others changes) ([]string, outcome) {
	var out []string
	result, last := applied, change{-1, -1, 0, 0}
	for len(ours)+len(others) > 0 {
		next, lines := &others, theirs
		if len(others) == 0 || len(ours) > 0 && cmp.Or(ours[0].a0-others[0].a0, ours[0].a1-others[0].a1) < 0 {
			next, lines = &ours, mine
		}
		c := (*next)[0]
		*next = (*next)[1:]
		switch {
		case c.a0 < last.a1:
			return nil, conflicting
		case c.a1 == last.a0:
			result = unordered
		}
		out = append(append(out, base[max(last.a1, 0):c.a0]...), lines[c.b0:c.b1]...)
		last = c
	}
	return append(out, base[max(last.a1, 0):]...), result
}
