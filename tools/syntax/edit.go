package syntax

import (
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
)

// excerptMargin is how many neighbouring statements an excerpt keeps on each side of an edit.
const excerptMargin = 2

// An edit is two texts that share whole lines at their head and tail.
type edit struct {
	before, after string
	head, tail    int // lengths in bytes
}

func editBetween(before, after string) edit {
	head, tail := textedit.CommonLines(before, after)
	return edit{before, after, head, tail}
}

func (e edit) changed(text string) span { return span{e.head, len(text) - e.tail} }

// isSoundInExcerpt reports whether the changed lines parse both before and
// after the edit, amid their neighbours and enclosing blocks alone. What was
// cut away is the same in both texts, so it cannot tell them apart. False
// decides nothing: the cut goes by indentation, and may be wrong.
func (e edit) isSoundInExcerpt(l *Language) bool {
	old, now := e.changed(e.before).of(e.before), e.changed(e.after).of(e.after)
	// The lines may lie in a long string or comment whose start is cut away.
	for _, closer := range []string{`"""`, `'''`, "`", "*/", "]]", "-->", "*)", "-}", "?>", "</s"} {
		if strings.Count(old, closer) != strings.Count(now, closer) {
			return false
		}
	}
	// A bracket left open could be closed by anything that is cut away.
	for _, pair := range []string{"()", "[]", "{}"} {
		if strings.Count(old, pair[:1])-strings.Count(old, pair[1:]) != strings.Count(now, pair[:1])-strings.Count(now, pair[1:]) {
			return false
		}
	}
	level := min(leastIndent(old), leastIndent(now))
	above, below := excerptAbove(e.after[:e.head], level), excerptBelow(e.after[len(e.after)-e.tail:], level)
	if 2*(len(above)+len(below))+len(old)+len(now) >= len(e.after) {
		return false
	}
	for _, lines := range []string{now, old} {
		if found, err := l.treeFaults(above + lines + below); err != nil || len(found) > 0 {
			return false
		}
	}
	return true
}

func leastIndent(text string) int {
	least := MaxParseSize
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			least = min(least, indentOf(line))
		}
	}
	return least
}

// excerptAbove keeps the statements nearest to the end of text, and the heads of the blocks around them.
func excerptAbove(text string, level int) string {
	var kept []string
	wanted := excerptMargin // statement starts still to keep
	for end := len(text); end > 0 && (wanted > 0 || level > 0); {
		start := startOfLine(text, end-1)
		line := text[start:end]
		end = start
		indent, blank := indentOf(line), strings.TrimSpace(line) == ""
		if !blank && indent < level {
			level, wanted = indent, max(wanted, 1)
		}
		if wanted > 0 {
			kept = append(kept, line)
			if !blank && indent == level && startsStatement(line) {
				wanted--
			}
		}
	}
	if strings.HasPrefix(text, "<?php") && wanted == 0 {
		kept = append(kept, "<?php\n") // without it all the rest would be plain text
	}
	slices.Reverse(kept)
	return strings.Join(kept, "")
}

// excerptBelow keeps the first statements of text, and the ends of the blocks around them.
func excerptBelow(text string, level int) string {
	var kept strings.Builder
	wanted := excerptMargin
	for line := range strings.Lines(text) {
		if indent := indentOf(line); indent <= level && strings.TrimSpace(line) != "" {
			if indent < level {
				level, wanted = indent, max(wanted, 1)
			}
			if wanted > 0 && startsStatement(line) {
				wanted--
			}
		}
		if wanted > 0 {
			kept.WriteString(line)
		} else if level == 0 {
			break
		}
	}
	return kept.String()
}

// startsStatement guesses whether a line can stand without the one before it.
func startsStatement(line string) bool {
	line = strings.TrimLeft(line, " \t")
	switch firstWord(line) {
	case "":
		return strings.HasPrefix(line, "@") || strings.HasPrefix(line, "$") || strings.HasPrefix(line, "- ")
	case "else", "elif", "elsif", "elseif", "except", "catch", "finally", "rescue", "ensure", "when",
		"end", "fi", "done", "esac", "then", "do", "until", "where", "in", "and":
		return false
	}
	return true
}

// added returns those of the faults found now that the old ones do not account for.
func (e edit) added(old, now []fault) []fault {
	// Outside the changed lines a fault is known by its place, inside by its words.
	identity := func(f fault, text string) fault {
		switch changed := e.changed(text); {
		case f.offset < changed.start:
			return fault{offset: f.offset}
		case f.offset >= changed.end:
			return fault{offset: f.offset - len(text) - 1}
		}
		return fault{message: f.message}
	}
	unmatched := map[fault]int{}
	for _, f := range old {
		unmatched[identity(f, e.before)]++
	}
	fresh := slices.DeleteFunc(slices.Clone(now), func(f fault) bool {
		id := identity(f, e.after)
		unmatched[id]--
		return unmatched[id] >= 0
	})
	if len(now) > len(old) {
		return fresh
	}
	// With no more faults than before, an old one may only have been reworded,
	// or its repair may have uncovered another that was there all along.
	for id, count := range unmatched {
		if count > 0 && id.message != "" {
			return nil
		}
	}
	return slices.DeleteFunc(fresh, func(f fault) bool { return f.offset < e.head || f.offset > len(e.after)-e.tail })
}
