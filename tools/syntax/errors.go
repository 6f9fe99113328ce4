package syntax

import (
	"context"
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
func Errors(path, languageID, text string) []Problem { return AddedErrors(path, languageID, "", text) }

// AddedErrors returns the syntax errors that an edit brought in.
func AddedErrors(path, languageID, before, after string) []Problem {
	l := Detect(path, languageID, after)
	if l == nil || before == after {
		return nil
	}
	checks := l.checks
	if l.embeds {
		checks = []check{checkInlays}
	}
	old, now := source{l, path, languageID, before}, source{l, path, languageID, after}
	for _, c := range checks {
		if found := now.faults(c); len(found) > 0 {
			// With no more errors than before, a repair may only have uncovered one that was there all along.
			if known := old.faults(c); len(found) > len(known) {
				return problems(withoutKnown(found, known, before, after), after)
			}
		}
	}
	return nil
}

// A source is a text to check.
type source struct {
	language               *Language
	path, languageID, text string
}

func (s source) faults(c check) []fault {
	if len(s.text) > MaxParseSize || strings.TrimSpace(s.text) == "" {
		return nil
	}
	found := c(s)
	slices.SortStableFunc(found, func(a, b fault) int { return a.offset - b.offset })
	return slices.CompactFunc(found, func(a, b fault) bool { return a.offset == b.offset })
}

// withoutKnown drops the faults that lie in lines which the edit left alone, and were there before it.
func withoutKnown(found, known []fault, before, after string) []fault {
	head, tail := textedit.CommonLines(before, after)
	places := map[int]bool{}
	for _, f := range known {
		if f.offset < head {
			places[f.offset] = true
		} else if f.offset >= len(before)-tail {
			places[f.offset+len(after)-len(before)] = true
		}
	}
	return slices.DeleteFunc(found, func(f fault) bool { return places[f.offset] })
}

// grammarFaults returns the errors in a text's syntax tree. A text that cannot be parsed in time has none.
func grammarFaults(s source) []fault {
	l, text := s.language, terminated(s.text)
	tree, err := l.Parse(context.Background(), l.Simplified(asBytes(text)))
	if err != nil {
		return nil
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
	return found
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
			at.start = max(at.start, textedit.LineStart(text, int(child.StartByte())))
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
			Column:  utf8.RuneCountInString(head[textedit.LineStart(head, len(head)):]) + 1,
			Message: f.message,
		})
	}
	return found
}
