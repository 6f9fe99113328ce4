package textedit

import (
	"slices"
	"strings"
	"unicode"
)

// maxLookalikes bounds the removed lines that are compared with a line typed beside them.
const maxLookalikes = 64

type lineSet map[string]bool

func addedLines(b []string, cs changes) lineSet {
	added := lineSet{}
	for _, c := range cs {
		for _, line := range b[c.b0:c.b1] {
			added[line] = true
		}
	}
	return added
}

// containsChange reports whether whole is what you get by changing base into part, and
// then changing other lines. moved has lines that whole gained somewhere else.
func containsChange(base, whole, part []string, moved lineSet) bool {
	first, then := compare(base, part), compare(part, whole)
	if first.distance()+then.distance() != compare(base, whole).distance() {
		return false
	}
	added := addedLines(whole, then)
	for _, c := range first {
		removed := base[c.a0:c.a1]
		if slices.ContainsFunc(removed, func(line string) bool { return added[line] || moved[line] && hasWords(line) }) {
			return false
		}
		for len(then) > 0 && then[0].a1 < c.b0 {
			then = then[1:]
		}
		for _, next := range then {
			if next.a0 > c.b1 {
				break
			}
			old, fresh := part[next.a0:next.a1], whole[next.b0:next.b1]
			if max(next.a0, c.b0) < min(next.a1, c.b1) || len(removed) > c.b1-c.b0 && mayRestore(removed, old, fresh) {
				return false
			}
		}
	}
	return true
}

// mayRestore reports whether fresh, which replaces old right beside some removed
// lines, could instead be those lines, changed.
func mayRestore(removed, old, fresh []string) bool {
	if len(fresh) == 0 {
		return false
	}
	if len(fresh) != len(old) || len(removed) > maxLookalikes {
		return true
	}
	likeness := func(a, b string) int {
		head, tail := commonCharacters(a, b)
		return head + tail
	}
	for i, line := range fresh {
		for _, gone := range removed {
			if likeness(gone, line) >= likeness(old[i], line) || hasWords(gone) && strings.Contains(line, strings.TrimSpace(gone)) {
				return true
			}
		}
	}
	return false
}

// onlyAddsFiller reports whether a change adds lines, and only such as any two
// changes may have in common by chance: blank ones, or a lone bracket.
func onlyAddsFiller(base, changed []string) bool {
	added := addedLines(changed, compare(base, changed))
	for line := range added {
		if hasWords(line) {
			return false
		}
	}
	return len(added) > 0
}

// mayLandTwice reports whether a merged stretch, in place of theirs[from:to],
// inserts a line that they have just gained close by. That is likely to be one
// insertion, which typing around it has made hard to align.
func mayLandTwice(merged, theirs []string, from, to int, newInTheirs lineSet) bool {
	if len(merged) <= to-from {
		return false
	}
	gained := addedLines(merged, compare(theirs[from:to], merged))
	reach := contextLines + len(gained)
	return slices.ContainsFunc(theirs[max(from-reach, 0):min(to+reach, len(theirs))], func(line string) bool {
		return gained[line] && newInTheirs[line] && hasWords(line)
	})
}

func hasWords(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
