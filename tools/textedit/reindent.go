package textedit

import (
	"slices"
	"strings"
)

// Reindents returns the part of some pieces that changes indentation: one edit for
// each piece of spacing, of the white space with which its first line starts.
func Reindents(before string, pieces []Piece) (edits []Edit) {
	for _, p := range pieces {
		old, fresh := before[p.Start:p.End], p.Text
		if p.Spacing && notBlank(old) && notBlank(fresh) && indentOf(old) != indentOf(fresh) {
			edits = append(edits, Edit{p.Start, p.Start + len(indentOf(old)), indentOf(fresh)})
		}
	}
	return edits
}

func notBlank(text string) bool { return strings.TrimSpace(text) != "" }

// An indentChange is the indentation of one line before and after.
type indentChange struct{ from, to string }

// Reindented returns a hunk of a text, with its new lines moved as reindents move the lines
// at that place. Lines that are put back into a block must follow it, as into a new "if".
func (e Edit) Reindented(before string, reindents []Edit) Edit {
	lines := SplitLines(e.Text)
	first := slices.IndexFunc(lines, notBlank)
	if first < 0 || len(reindents) == 0 {
		return e
	}
	// The replaced line is no guide unless it stood level with the new one: a formatter may only have put it right.
	guides := indentChangesAround(before, e, reindents)
	level := slices.IndexFunc(guides, func(g indentChange) bool { return g.from == indentOf(lines[first]) })
	if notBlank(before[e.Start:e.End]) && level != 0 {
		guides, level = guides[1:], level-1
	}
	unmoved := func(g indentChange) bool { return g.from == g.to }
	if len(guides) == 0 || level < 0 && slices.ContainsFunc(guides, unmoved) || level >= 0 && unmoved(guides[level]) {
		return e
	}
	main := guides[max(level, 0)]
	guides = slices.DeleteFunc(slices.Insert(guides, 0, main), unmoved)
	for i, line := range lines {
		if indent := indentOf(line); notBlank(line) {
			exact := slices.IndexFunc(guides, func(g indentChange) bool { return g.from == indent })
			lines[i] = guides[max(exact, 0)].apply(indent) + line[len(indent):]
		}
	}
	e.Text = strings.Join(lines, "")
	return e
}

// indentChangesAround returns what reindents do to the first line that is not blank in a
// hunk, to the last one before it and to the first one after it, where there are such.
func indentChangesAround(text string, hunk Edit, reindents []Edit) (changes []indentChange) {
	const space = " \t\r\n"
	add := func(word int) {
		start := LineStart(text, word)
		c := indentChange{indentOf(text[start:]), indentOf(text[start:])}
		if i, found := slices.BinarySearchFunc(reindents, start, func(e Edit, start int) int { return e.Start - start }); found {
			c.to = reindents[i].Text
		}
		changes = append(changes, c)
	}
	if inside := text[hunk.Start:hunk.End]; notBlank(inside) {
		add(hunk.End - len(strings.TrimLeft(inside, space)))
	}
	if above := strings.TrimRight(text[:hunk.Start], space); above != "" {
		add(len(above) - 1)
	}
	if below := strings.TrimLeft(text[hunk.End:], space); below != "" {
		add(len(text) - len(below))
	}
	return changes
}

// apply changes another indentation in the same way: from tabs to spaces or back, or else by as many columns.
func (c indentChange) apply(indent string) string {
	switch {
	case c.to == "" || c.from == "" || c.from[0] == c.to[0]:
	case len(c.to)%len(c.from) == 0 && c.from[0] == '\t':
		return strings.ReplaceAll(indent, "\t", c.to[:len(c.to)/len(c.from)])
	case len(c.from)%len(c.to) == 0 && c.to[0] == '\t':
		return strings.ReplaceAll(indent, c.from[:len(c.from)/len(c.to)], "\t")
	}
	if deeper, ok := strings.CutPrefix(indent, c.from); ok {
		return c.to + deeper
	}
	if less, ok := strings.CutPrefix(c.from, indent); ok {
		return c.to[:max(len(c.to)-len(less), 0)]
	}
	return indent // one has tabs where the other has spaces
}

// followIndentation gives base and mine the indentation that theirs has given to the lines of base.
func followIndentation(base, mine, theirs string) (newBase, newMine string) {
	reindents, ours := Reindents(base, Pieces(base, theirs)), Hunks(base, mine)
	if len(reindents) == 0 {
		return base, mine
	}
	var edits []Edit
	for _, hunk := range ours {
		edits = append(edits, hunk.Reindented(base, reindents))
	}
	for _, r := range reindents {
		if !AnyMeets(ours, r, func(hunk, r Edit) bool { return hunk.Start <= r.Start && r.Start < hunk.End }) {
			edits = append(edits, r)
		}
	}
	// Being stable, this puts new lines before the new indentation of the line that follows them.
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	return Apply(base, reindents), Apply(base, edits)
}
