package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxProbes bounds the line comparisons for the hunks of one file that are not
// where they say. Only a file of very many equal lines comes near it.
const maxProbes = 20_000_000

// A target is the text that hunks are placed in.
type target struct {
	text        string
	lines       []string         // each with an ending
	index       map[string][]int // lines by their loosest key; made on the first search
	taken       map[int]bool     // where the first changes of earlier hunks are
	previousEnd int
	probes      int
}

// locate returns the line at which a hunk starts.
func (t *target) locate(h *hunk, old, fresh []string) (int, fit, error) {
	from, sure, err := t.afterAnchors(h.anchors)
	if err != nil {
		return 0, fit{}, err
	}
	if len(old) == 0 {
		at, err := t.insertionPoint(h, from, sure)
		return at, fit{}, err
	}
	lead := slices.IndexFunc(h.lines, func(line patchLine) bool { return line.mark != ' ' })
	free := func(at int) bool { return at >= from && at+len(old) <= len(t.lines) && (lead < 0 || !t.taken[at+lead]) }

	places := []int{h.index}
	f, ok := fit{}, false
	if h.numbered && free(h.index) {
		f, ok = t.fitAt(h.index, old, fresh, LineEndings)
	}
	if !ok {
		if places, err = t.search(old, fresh, free); err != nil {
			return 0, f, err
		}
		if places = t.choose(h, places, old, sure); len(places) > 1 {
			for i := range places {
				places[i]++
			}
			return 0, f, fmt.Errorf("it fits at %s; add context lines that tell them apart", listLines(places))
		}
		for level := LineEndings; !ok; level++ {
			f, ok = t.fitAt(places[0], old, fresh, level)
		}
	}
	if lead >= 0 {
		t.taken[places[0]+lead] = true
	}
	return places[0], f, nil
}

// search returns the places where old fits at the strictest level that finds any.
func (t *target) search(old, fresh []string, free func(int) bool) ([]int, error) {
	offset, rarest := 0, t.like(old[0])
	for i, line := range old {
		if like := t.like(line); len(like) < len(rarest) {
			offset, rarest = i, like
		}
	}
	for level := LineEndings; level <= Indentation; level++ {
		var places []int
		for _, line := range rarest {
			if t.probes++; t.probes > maxProbes {
				return nil, errors.New("too many places resemble it; give its exact line number")
			}
			if at := line - offset; free(at) {
				if _, ok := t.fitAt(at, old, fresh, level); ok {
					places = append(places, at)
				}
			}
		}
		if len(places) > 0 {
			return places, nil
		}
	}
	return nil, explainMiss(t.text, strings.Join(old, ""), strings.Join(fresh, ""))
}

// choose narrows the places of a hunk by its hints.
func (t *target) choose(h *hunk, places []int, old []string, anchored bool) []int {
	last := len(places) - 1
	switch {
	case (h.atEnd || lastLacksEOL(old)) && places[last]+len(old) == len(t.lines):
		return places[last:]
	case h.numbered:
		distance := func(at int) int { return max(at-h.index, h.index-at) }
		least := distance(slices.MinFunc(places, func(a, b int) int { return distance(a) - distance(b) }))
		return slices.DeleteFunc(places, func(at int) bool { return distance(at) > least })
	}
	// Hunks are written in the order of the file.
	if i, _ := slices.BinarySearch(places, t.previousEnd); i <= last && !anchored {
		return places[i:]
	}
	if anchored {
		return places[:1]
	}
	return places
}

// fitAt reports whether old stands at a line. A fit byte for byte is Exact at any level.
func (t *target) fitAt(at int, old, fresh []string, level Looseness) (fit, bool) {
	f, actual := fit{}, t.lines[at:at+len(old)]
	for i, line := range old {
		t.probes++
		if line == actual[i] || at+i == len(t.lines)-1 && lacksFinalEOL(t.text) && line == chomp(actual[i]) {
			continue
		}
		if f.level = level; level.key(line) != level.key(actual[i]) {
			return f, false
		}
	}
	ok := true
	if f.level == Indentation {
		f.shift, ok = findShift(actual, old, fresh)
	}
	return f, ok
}

func (t *target) like(line string) []int {
	if t.index == nil {
		t.index = make(map[string][]int, len(t.lines))
		for i, line := range t.lines {
			key := Indentation.key(line)
			t.index[key] = append(t.index[key], i)
		}
	}
	return t.index[Indentation.key(line)]
}

// afterAnchors returns the line of a hunk's innermost anchor, and whether its
// outermost names one line only.
func (t *target) afterAnchors(anchors []string) (from int, sure bool, err error) {
	for i, anchor := range anchors {
		lines := t.like(anchor)
		if len(lines) == 0 {
			for at, line := range t.lines {
				if strings.Contains(line, anchor) {
					lines = append(lines, at)
				}
			}
			t.probes += len(t.lines)
		}
		next, _ := slices.BinarySearch(lines, from)
		if next == len(lines) || t.probes > maxProbes {
			return 0, false, fmt.Errorf("the line %.80q, after @@, is not in the file; copy a whole line that comes before the hunk", anchor)
		}
		from, sure = lines[next], sure || i == 0 && len(lines) == 1
	}
	return from, sure, nil
}

// insertionPoint places a hunk that has only new lines.
func (t *target) insertionPoint(h *hunk, anchor int, anchored bool) (int, error) {
	switch {
	case h.atEnd && !h.numbered, len(t.lines) == 0:
		return len(t.lines), nil
	case h.numbered && h.index <= len(t.lines):
		return h.index, nil
	case anchored:
		return anchor + 1, nil
	}
	return 0, fmt.Errorf("nothing says where among the file's %s it goes; add context lines", Plural(len(t.lines), "line"))
}
