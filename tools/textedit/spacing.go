package textedit

import (
	"errors"
	"slices"
	"strings"
)

// A Piece is a hunk, or a part of one, that changes either spacing alone or more than that.
type Piece struct {
	Edit
	// Spacing marks a change of nothing but white space and line breaks, such as a formatter makes.
	Spacing bool
}

// Pieces is Hunks, with each hunk cut so that changes of spacing stand apart from
// all others. Those of spacing are as short as they can be, often one line.
func Pieces(before, after string) []Piece {
	var pieces []Piece
	for _, h := range Hunks(before, after) {
		old, fresh := SplitLines(before[h.Start:h.End]), SplitLines(h.Text)
		at := h.Start
		for _, part := range cutAtSpacing(squeeze(old), squeeze(fresh), true) {
			end, text := at+size(old[:part.removed]), strings.Join(fresh[:part.added], "")
			if before[at:end] != text {
				pieces = append(pieces, Piece{Edit{at, end, text}, part.spacing})
			}
			at, old, fresh = end, old[part.removed:], fresh[part.added:]
		}
	}
	return pieces
}

// OnlySpacingDiffers reports whether two texts are the same but for white space and line breaks.
func OnlySpacingDiffers(a, b string) bool {
	return strings.Join(squeeze(SplitLines(a)), "") == strings.Join(squeeze(SplitLines(b)), "")
}

// squeeze returns each line without its white space. The comma that a formatter adds when it
// puts a closing bracket on a line of its own counts as part of that line break.
func squeeze(lines []string) []string {
	squeezed := make([]string, len(lines))
	for i, line := range lines {
		squeezed[i] = strings.Join(strings.Fields(line), "")
		if i > 0 && strings.IndexAny(squeezed[i], ")]}") == 0 {
			squeezed[i-1] = strings.TrimSuffix(squeezed[i-1], ",")
		}
	}
	return squeezed
}

// A linePair counts the lines that a piece removes and adds.
type linePair struct {
	removed, added int
	spacing        bool
}

// cutAtSpacing cuts the change from the squeezed lines a to b into pieces. It takes those of spacing
// from both ends. With align, it then looks in what is left for lines that both sides have.
func cutAtSpacing(a, b []string, align bool) []linePair {
	parts, a, b := leadingSpacing(a, b, strings.CutPrefix)
	last, a, b := leadingSpacing(reversed(a), reversed(b), strings.CutSuffix)
	a, b = reversed(a), reversed(b)
	switch {
	case len(a)+len(b) == 0:
	case align:
		done := 0
		for _, c := range append(compare(a, b), change{len(a), len(a), len(b), len(b)}) {
			parts = append(parts, slices.Repeat([]linePair{{1, 1, true}}, c.a0-done)...)
			parts, done = append(parts, cutAtSpacing(a[c.a0:c.a1], b[c.b0:c.b1], false)...), c.a1
		}
	default:
		parts = append(parts, linePair{len(a), len(b), false})
	}
	return append(parts, reversed(last)...)
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// leadingSpacing takes runs of lines that spell the same off the start of a and b, and returns the rest.
func leadingSpacing(a, b []string, cut func(text, end string) (string, bool)) (parts []linePair, restA, restB []string) {
	for {
		i, j := sameRun(a, b, cut)
		if i+j == 0 {
			return parts, a, b
		}
		parts, a, b = append(parts, linePair{i, j, true}), a[i:], b[j:]
	}
}

// sameRun returns the fewest first lines of a and of b that spell the same, or two zeros.
func sameRun(a, b []string, cut func(text, end string) (string, bool)) (i, j int) {
	if len(a) > 0 && a[0] == "" {
		i = 1
	}
	if len(b) > 0 && b[0] == "" {
		j = 1
	}
	if i+j > 0 {
		return i, j
	}
	var x, y string // what one side has spelled and the other has not yet
	for {
		for ; x == "" && i < len(a); i++ {
			x = a[i]
		}
		for ; y == "" && j < len(b); j++ {
			y = b[j]
		}
		restX, xIsLonger := cut(x, y)
		restY, yIsLonger := cut(y, x)
		switch {
		case x == "" || y == "" || !xIsLonger && !yIsLonger:
			return 0, 0
		case x == y:
			return i, j
		case xIsLonger:
			x, y = restX, ""
		default:
			x, y = "", restY
		}
	}
}

// Overlaps reports whether two edits of one text change the same bytes, or one inserts inside the other.
func (e Edit) Overlaps(other Edit) bool {
	return e.Start < other.End && other.Start < e.End || e.Start == other.Start && e.End == other.End
}

// Touches is Overlaps, and is also true of an insertion at either end of the other edit.
func (e Edit) Touches(other Edit) bool {
	return e.Overlaps(other) || (e.Start == e.End || other.Start == other.End) && e.Start <= other.End && other.Start <= e.End
}

// AnyMeets reports whether one of the sorted edits meets e, as judged by Edit.Overlaps or Edit.Touches.
func AnyMeets(edits []Edit, e Edit, meets func(a, b Edit) bool) bool {
	i, _ := slices.BinarySearchFunc(edits, e.Start, func(other Edit, start int) int { return other.End - start })
	for ; i < len(edits) && edits[i].Start <= e.End; i++ {
		if meets(edits[i], e) {
			return true
		}
	}
	return false
}

// MergeFavoring is Merge for a change that must be made. Where theirs is in its way, mine wins. If more than
// spacing is lost by that, conflicts holds the lines of theirs, counted from 1, at which those places start.
// Its only error is that of CheckEncoding.
func MergeFavoring(base, mine, theirs string) (merged string, conflicts []int, err error) {
	merged, err = Merge(base, mine, theirs)
	if overlap, failed := errors.AsType[*Overlap](err); failed {
		merged, conflicts = overrule(base, mine, theirs, overlap)
		err = checkMergedEncoding(base, mine, theirs, merged)
	}
	return merged, conflicts, err
}

// overrule merges two texts that overlap, giving up as little of theirs as it can.
func overrule(base, mine, theirs string, overlap *Overlap) (merged string, conflicts []int) {
	if eol := convertedEndings(base, theirs); eol != "" {
		base, mine = withEndings(base, eol), withEndings(mine, eol)
	}
	base, mine = followIndentation(base, mine, theirs)
	if merged, err := Merge(base, mine, theirs); err == nil {
		return merged, nil
	}
	ours, pieces := Hunks(base, mine), Pieces(base, theirs)
	// Each try gives up more of theirs: first spacing alone, and what overlaps before what only touches.
	for _, spacingOnly := range []bool{true, false} {
		for _, meets := range []func(a, b Edit) bool{Edit.Overlaps, Edit.Touches} {
			kept, lost := giveWay(base, pieces, func(p Piece) bool {
				_, alreadyMade := slices.BinarySearchFunc(ours, p.Edit, compareEdits)
				return (p.Spacing || !spacingOnly) && !alreadyMade && AnyMeets(ours, p.Edit, meets)
			})
			if merged, err := Merge(base, mine, Apply(base, kept)); err == nil {
				return merged, lost
			}
		}
	}
	if OnlySpacingDiffers(base, theirs) {
		return mine, nil
	}
	return mine, []int{overlap.FirstLine}
}

func compareEdits(a, b Edit) int {
	if a.Start != b.Start {
		return a.Start - b.Start
	}
	if a.End != b.End {
		return a.End - b.End
	}
	return strings.Compare(a.Text, b.Text)
}

// giveWay drops the pieces that are in the way. It returns the others, and for each dropped
// one that is more than spacing, its line in the text that all the pieces make of base.
func giveWay(base string, pieces []Piece, inTheWay func(Piece) bool) (kept []Edit, lost []int) {
	line, done := 1, 0
	for _, p := range pieces {
		line += strings.Count(base[done:p.Start], "\n")
		switch {
		case !inTheWay(p):
			kept = append(kept, p.Edit)
		case !p.Spacing:
			lost = append(lost, line)
		}
		line, done = line+strings.Count(p.Text, "\n"), p.End
	}
	return kept, lost
}
