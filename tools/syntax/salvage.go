package syntax

import (
	"context"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"patchpal-lsp/tools/syntax/guess"
)

// The limits of salvage in one file.
const (
	maxSalvages    = 200
	maxSalvageSize = 1 << 20 // bytes that are parsed again, in all
)

// salvage adds what an error has hidden. One missing bracket can make the
// parser misread all that follows, so each line that looks like a declaration
// and gave none is parsed again, with the block that its indentation marks.
func (q *query) salvage(ctx context.Context, found *findings, root *sitter.Node, text string) {
	starts := lineStarts(text)
	declares := map[int]bool{} // by line, from 1
	note := func(declarations []declaration) {
		for _, d := range declarations {
			if !isValue(d.kind) {
				declares[lineAt(starts, d.name.start)] = true
			}
		}
	}
	note(found.declarations)
	tries, room := maxSalvages, min(maxSalvageSize, 2*len(text))
	for row, start := range starts {
		line := text[start:endOfLine(text, start)]
		if declares[row+1] || !guess.OpensDeclaration(line) || !isInCode(root, row, indentOf(line)) {
			continue
		}
		block := text[start:endOfBlock(text, start)]
		if len(block) >= largeText/2 { // a large parse would wait for the tree that is open here
			continue
		}
		if tries, room = tries-1, room-len(block); tries < 0 || room < 0 {
			break
		}
		known := len(found.declarations)
		found.add(q.declaredBy(ctx, block), start)
		note(found.declarations[known:])
	}
	endAtNextSibling(found.declarations, text, starts)
}

// isInCode reports whether a position lies outside strings and comments.
func isInCode(root *sitter.Node, row, column int) bool {
	point := sitter.Point{Row: uint32(row), Column: uint32(column)}
	node := root.NamedDescendantForPointRange(point, point)
	if node == nil {
		return false
	}
	shape := node.Type()
	return !strings.Contains(shape, "comment") && !strings.Contains(shape, "string") && !strings.Contains(shape, "heredoc")
}

// declaredBy returns the declarations of a block that stands alone, if its first line is one.
// Where the damage is in the block itself, that line is tried with an empty body.
func (q *query) declaredBy(ctx context.Context, block string) []declaration {
	head := strings.TrimRight(block[:endOfHead(block, 0, len(block))], " \t\r")
	for _, attempt := range []string{block, head + emptyBodyFor(head)} {
		attempt += "\n"
		part, err := q.read(ctx, attempt, asBytes(attempt), false)
		first := slices.IndexFunc(part.declarations, func(d declaration) bool { return d.name.end <= len(head) && !isValue(d.kind) })
		if err != nil || first < 0 {
			continue
		}
		part.declarations[first].whole.end = len(block)
		for i := range part.declarations {
			d := &part.declarations[i]
			d.whole.end, d.head.end = min(d.whole.end, len(block)), min(d.head.end, len(block))
		}
		return slices.DeleteFunc(part.declarations, func(d declaration) bool { return d.name.end > len(block) })
	}
	return nil
}

func emptyBodyFor(head string) string {
	switch {
	case strings.HasSuffix(head, "{"):
		return "}"
	case strings.HasSuffix(head, ":"):
		return " pass"
	}
	return "\nend"
}

// endAtNextSibling stops a function or class that lacks its closing bracket from holding those below it.
func endAtNextSibling(found []declaration, text string, starts []int) {
	slices.SortStableFunc(found, func(a, b declaration) int { return a.whole.start - b.whole.start })
	type block struct {
		*declaration
		indent int
	}
	var open []block
	for i := range found {
		d := &found[i]
		start := starts[lineAt(starts, d.whole.start)-1]
		indent := indentOf(text[start:])
		if isValue(d.kind) || start+indent != d.whole.start {
			continue
		}
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			if outer := open[len(open)-1]; outer.name.end < start {
				outer.whole.end = min(outer.whole.end, start)
			}
		}
		if isCallable(d.kind) || d.kind == "class" {
			open = append(open, block{d, indent})
		}
	}
}
