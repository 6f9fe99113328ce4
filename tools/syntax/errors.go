package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	sitter "github.com/smacker/go-tree-sitter"

	"patchpal-lsp/tools/textedit"
)

// The limits of one syntax check.
const (
	maxFaults   = 1000 // that are compared
	MaxProblems = 20   // that are reported
	maxQuoted   = 40   // bytes of source in a message
)

// A Problem is a syntax error. Line and Column count from 1, Column in characters.
type Problem struct {
	Line, Column int
	Message      string
}

// In words the problem as one of the named file.
func (p Problem) In(name string) string {
	return fmt.Sprintf("%s:%d:%d: %s", name, p.Line, p.Column, p.Message)
}

// A fault is a problem at a byte offset.
type fault struct {
	offset  int
	message string
}

// Errors returns the first syntax errors of a file. It returns none for a
// language that cannot be checked, or a text past the limits of a parse.
func Errors(path, languageID, text string) []Problem {
	l := Detect(path, languageID, text)
	if l == nil {
		return nil
	}
	return problems(l.faults(path, languageID, text), text)
}

// AddedErrors returns the syntax errors that an edit brought in. Those that
// were there before do not count, since a grammar can lag its language.
func AddedErrors(path, languageID, before, after string) []Problem {
	l := Detect(path, languageID, after)
	if l == nil || before == after {
		return nil
	}
	e := editBetween(before, after)
	now := l.faults(path, languageID, after)
	if len(now) == 0 {
		return nil
	}
	return problems(e.added(l.faults(path, languageID, before), now), after)
}

func (l *Language) faults(path, languageID, text string) []fault {
	switch {
	case len(text) > MaxParseSize || strings.TrimSpace(text) == "":
		return nil
	case l.check != nil:
		return l.check(path, languageID, text)
	}
	var found []fault
	if !l.loose {
		found, _ = l.treeFaults(text)
	}
	if l.layout != nil {
		found = append(l.layout(text), found...)
	}
	if l.embeds {
		page, _ := l.find(text)
		for _, part := range page.inlays {
			for _, f := range part.language.faults("", "", part.of(text)) {
				found = append(found, fault{part.start + f.offset, f.message})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b fault) int { return a.offset - b.offset })
	return slices.CompactFunc(found, func(a, b fault) bool { return a.offset == b.offset })
}

func (l *Language) treeFaults(text string) ([]fault, error) {
	text = terminated(text)
	tree, err := l.Parse(l.Undecorated(asBytes(text)))
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	var found []fault
	// An explicit stack, since a tree can be deeper than is good for recursion.
	for pending := []*sitter.Node{tree.RootNode()}; len(pending) > 0 && len(found) < maxFaults; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !node.HasError() && !node.IsError() {
			continue
		}
		inner := damagedChildren(node)
		switch at := spanOf(node); {
		case l.stalls && at.start == len(text)-1 && len(found) > 0: // the byte that Parse put there
			continue
		case node.IsMissing():
			found = append(found, fault{at.start, fmt.Sprintf("missing %q", node.Type())})
		case node.IsError():
			found = append(found, errorNodeFault(node, text))
		case len(inner) == 0:
			found = append(found, fault{at.end, "incomplete " + strings.ReplaceAll(node.Type(), "_", " ")})
		}
		slices.Reverse(inner)
		pending = append(pending, inner...)
	}
	return found, nil
}

func damagedChildren(node *sitter.Node) []*sitter.Node {
	var damaged []*sitter.Node
	for child := range children(node) {
		if child.HasError() {
			damaged = append(damaged, child)
		}
	}
	return damaged
}

// children yields a node's children in linear time, which Node.Child does not.
func children(node *sitter.Node) func(yield func(*sitter.Node) bool) {
	return func(yield func(*sitter.Node) bool) {
		cursor := sitter.NewTreeCursor(node)
		defer cursor.Close()
		for ok := cursor.GoToFirstChild(); ok && yield(cursor.CurrentNode()); {
			ok = cursor.GoToNextSibling()
		}
	}
}

// errorNodeFault points at the first loose token of an error node. The node
// itself often starts with a run of sound declarations, far from the cause.
func errorNodeFault(node *sitter.Node, text string) fault {
	at := spanOf(node)
	for child := range children(node) {
		if child.ChildCount() == 0 && !child.IsExtra() {
			at.start = max(at.start, startOfLine(text, int(child.StartByte())))
			break
		}
	}
	at = trimmed(at, text)
	near := text[at.start:endOfLine(text[:min(at.end, at.start+2*maxQuoted)], at.start)]
	return fault{at.start, "cannot parse `" + oneLine(near, maxQuoted) + "`"}
}

func problems(faults []fault, text string) []Problem {
	var found []Problem
	for _, f := range faults[:min(len(faults), MaxProblems)] {
		// An error at the very end belongs to the last line that exists.
		head := text[:min(f.offset, len(strings.TrimRight(text, "\r\n")))]
		found = append(found, Problem{
			Line:    strings.Count(head, "\n") + 1,
			Column:  utf8.RuneCountInString(head[startOfLine(head, len(head)):]) + 1,
			Message: f.message,
		})
	}
	return found
}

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
