package semantic

import (
	"context"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/skim"
	"patchpal-lsp/tools/textedit"
)

// filterByNode returns those of the sorted points of one file at which test accepts the smallest named node that holds the name.
// It parses only the top-level declarations that hold a point. With no grammar, or past the limits of a parse, it accepts none.
func filterByNode(ctx context.Context, points []Point, name string, test func(*sitter.Node) bool) (accepted, others []Point) {
	language, text := syntax.Detect(points[0].Path, "", points[0].Text), points[0].Text
	if language == nil || language.Grammar() == nil {
		return nil, points
	}
	source := []byte(text)
	for _, span := range skim.Declarations(language.Name, source) {
		count := slices.IndexFunc(points, func(at Point) bool { return at.Offset >= span.End })
		if count < 0 {
			count = len(points)
		}
		if count == 0 {
			continue
		}
		tree, err := language.Parse(ctx, source[span.Start:span.End])
		for _, at := range points[:count] {
			if err == nil && test(nodeAt(tree, text[span.Start:], at.Offset-span.Start, len(name))) {
				accepted = append(accepted, at)
			} else {
				others = append(others, at)
			}
		}
		if points = points[count:]; err == nil {
			tree.Close()
		}
	}
	return accepted, others
}

func nodeAt(tree *syntax.Tree, text string, offset, length int) *sitter.Node {
	start := sitter.Point{Row: uint32(textedit.LineAt(text, offset) - 1), Column: uint32(offset - textedit.LineStart(text, offset))}
	return tree.RootNode().NamedDescendantForPointRange(start, sitter.Point{Row: start.Row, Column: start.Column + uint32(length)})
}

// splitProse tells the sorted points of one file that are in code from those in comments and strings.
func splitProse(ctx context.Context, points []Point, name string) (inCode, inProse []Point) {
	inProse, inCode = filterByNode(ctx, points, name, func(node *sitter.Node) bool {
		kind := node.Type()
		return strings.Contains(kind, "comment") || strings.Contains(kind, "string") || strings.HasSuffix(kind, "text")
	})
	return inCode, inProse
}

// isLocal reports whether a definition is that of a variable in a function's body, which no other file can use.
func isLocal(ctx context.Context, definition Point, name string) bool {
	if strings.HasSuffix(definition.Text[:definition.Offset], ".") { // as in Python's self.total = 0
		return false
	}
	local, _ := filterByNode(ctx, []Point{definition}, name, func(node *sitter.Node) bool { return node.Type() == "identifier" && isInFunction(node) })
	return len(local) > 0
}

// isInFunction reports whether the nearest body around a node is a function's, and not a class's.
func isInFunction(node *sitter.Node) bool {
	for parent := node.Parent(); parent != nil; node, parent = parent, parent.Parent() {
		if body := parent.ChildByFieldName("body"); body != nil && body.Equal(node) {
			switch kind := parent.Type(); {
			case strings.Contains(kind, "class"):
				return false
			case strings.Contains(kind, "func"), strings.Contains(kind, "method"):
				return true
			}
		}
	}
	return false
}
