package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Apply returns text with all hunks applied, and the loosest match that one needed.
func (p FilePatch) Apply(text string) (string, Looseness, error) {
	if len(p.hunks) == 0 {
		return text, Exact, nil
	}
	eol := endingNear(text, len(text))
	t := &target{text: text, lines: SplitLines(withFinalEOL(text, eol)), taken: map[int]bool{}}
	open, loosest := lacksFinalEOL(text), Exact
	var splices []splice
	for i := range p.hunks {
		h := &p.hunks[i]
		old, fresh := h.without('+'), h.without('-')
		at, f, err := t.locate(h, old, fresh)
		if err == nil {
			splices, err = t.appendSplices(splices, h, at, f)
		}
		if err != nil {
			return "", Exact, fmt.Errorf("hunk %d: %w", i+1, err)
		}
		t.previousEnd, loosest = at+len(old), max(loosest, f.level)
		if t.previousEnd == len(t.lines) && (lastLacksEOL(old) || lastLacksEOL(fresh)) {
			open = lastLacksEOL(fresh)
		}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.first-b.first, a.end-b.end) })
	var out strings.Builder
	out.Grow(len(text) + len(eol))
	done := 0
	for _, s := range append(splices, splice{first: len(t.lines), end: len(t.lines)}) {
		if s.first < done {
			return "", Exact, errors.New("two hunks change the same lines; make them one")
		}
		for _, line := range t.lines[done:s.first] {
			out.WriteString(line)
		}
		out.WriteString(s.text)
		done = s.end
	}
	if open {
		return withoutFinalEOL(out.String()), loosest, nil
	}
	return out.String(), loosest, nil
}

// A splice replaces whole lines, from first up to end.
type splice struct {
	first, end int
	text       string
}

func lastLacksEOL(lines []string) bool { return len(lines) > 0 && ending(lines[len(lines)-1]) == "" }

// appendSplices adds one splice for each run of changed lines, so that context
// is never rewritten, and neighbouring hunks may share it.
func (t *target) appendSplices(splices []splice, h *hunk, at int, f fit) ([]splice, error) {
	for rest := h.lines; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(line patchLine) bool { return line.mark == ' ' })
		if n == 0 {
			rest, at = rest[1:], at+1
			continue
		}
		if n < 0 {
			n = len(rest)
		}
		run := hunk{lines: rest[:n]}
		old, fresh := run.without('+'), run.without('-')
		if f.eol = "\n"; len(t.lines) > 0 {
			f.eol = ending(t.lines[min(at, len(t.lines)-1)])
		}
		for i := range fresh {
			fresh[i] = withFinalEOL(cmp.Or(fresh[i], f.eol), f.eol)
		}
		// A hunk that fits byte for byte knows the file, and means its line endings.
		text := strings.Join(fresh, "")
		if f.level > Exact || len(h.lines) == len(fresh) && len(t.lines) > 0 && !strings.Contains(text, "\r") {
			var err error
			if text, err = f.respell(t.lines[at:at+len(old)], old, fresh); err != nil {
				return nil, err
			}
		}
		splices = append(splices, splice{at, at + len(old), text})
		rest, at = rest[n:], at+len(old)
	}
	return splices, nil
}
