package pattern

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/sparse"
)

// A goal is a node of a pattern: a hole, a token, or a kind with children.
type goal struct {
	kind     string
	named    bool
	text     string
	children []*goal
	hole     *hole
}

// A hole is a metavariable.
type hole struct {
	name       string // empty if what it matches is not remembered
	many       bool   // $$$
	anyNode    bool   // $$, which also matches punctuation
	start, end int    // in the pattern's source
}

func (g *goal) isEllipsis() bool    { return g.hole != nil && g.hole.many }
func (g *goal) isPunctuation() bool { return g.hole == nil && !g.named }

// findHoles returns the metavariables of a pattern: $A, $_, $$A, $$$ and $$$A.
func findHoles(source string) []*hole {
	var holes []*hole
	for i := 0; i < len(source); i++ {
		rest := strings.TrimLeft(source[i:], "$")
		dollars := len(source) - i - len(rest)
		if dollars == 0 {
			continue
		}
		name := rest[:len(rest)-len(strings.TrimLeft(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"))]
		h := &hole{name: name, many: dollars == 3, anyNode: dollars == 2, start: i, end: i + dollars + len(name)}
		if strings.HasPrefix(name, "_") {
			h.name = ""
		}
		if h.many || dollars < 3 && name != "" && name[0] > '9' {
			holes = append(holes, h)
		}
		i = h.end - 1
	}
	return holes
}

var errSeveralNodes = errors.New("it is several statements or declarations; search for one, or join them in a rule with precedes or follows")

// compileGoals parses a pattern in the first context that takes it, and in the
// next too if that reading is an unlikely one. With a selector, the pattern is
// the first node of that kind in it.
func compileGoals(l *syntax.Language, source, selector string) ([]*goal, error) {
	source = strings.TrimSpace(source)
	if source == "" {
		return nil, errors.New("the pattern is empty")
	}
	holes := findHoles(source)
	var goals []*goal
	var strained *goal
	var cause error
	// Few languages allow $ in a name. A letter of the same length keeps the offsets.
	for _, letter := range []byte(`zZ$"`) {
		for _, frame := range contexts(l.Name) {
			before, after, _ := strings.Cut(frame, "…")
			tree, err := sparse.Parse(context.Background(), l, []byte(before+disguise(source, holes, letter)+after))
			if err != nil {
				return nil, err
			}
			r := reading{source: source, holes: holes, shift: len(before)}
			g, err := r.goalOf(tree.Root, selector)
			tree.Close()
			switch {
			case errors.Is(err, errSeveralNodes), err != nil && cause == nil:
				cause = err
			case err != nil:
			case r.strained:
				strained = cmp.Or(strained, g)
			case g.kind == "labeled_statement" || g.kind == "local_function_statement": // likelier a key, or a method
				goals = []*goal{g}
			default:
				return append(goals, g), nil
			}
		}
		if goals != nil {
			return goals, nil
		}
	}
	if strained != nil {
		return []*goal{strained}, nil
	}
	return nil, fmt.Errorf("the pattern %.80q is not valid %s: %w", source, l.Name, cause)
}

// disguise with a quote makes the last hole a string, as in: import $A from $B.
func disguise(source string, holes []*hole, letter byte) string {
	if last := len(holes) - 1; letter == '"' && last >= 0 && holes[last].end-holes[last].start > 1 {
		h := holes[last]
		source = source[:h.start] + `"` + strings.Repeat("z", h.end-h.start-2) + `"` + source[h.end:]
		return disguise(source, holes[:last], 'z')
	}
	text := []byte(source)
	for _, h := range holes {
		for i := h.start; i < h.end && source[i] == '$'; i++ {
			text[i] = letter
		}
	}
	return string(text)
}

// A reading turns the tree of a pattern in one context into goals.
type reading struct {
	source string
	holes  []*hole
	shift  int // where the source starts in the tree's text
	fault  error
	// A hole for one node stands where the grammar allows no name.
	strained bool
}

func (r *reading) goalOf(root *sparse.Node, selector string) (*goal, error) {
	n := root
	for inner := root; inner != nil; inner = r.coveringChild(inner) {
		n = inner
	}
	g := r.convert(n)
	start, end := r.bounds(n)
	switch {
	case r.fault != nil:
		return nil, r.fault
	case start < 0 || end > len(r.source) && !r.onlyTerminated(n):
		return nil, r.syntaxError(0)
	case selector != "":
		return r.selected(n, selector)
	case g.hole == nil && isSequence(n):
		return nil, errSeveralNodes
	}
	return g, nil
}

func isSequence(n *sparse.Node) bool {
	return len(n.Children()) > 1 && (n.Parent == nil || n.Kind == "statement_list" || n.Kind == "statements")
}

// bounds returns the node's range in the source, without the space that some grammars include.
func (r *reading) bounds(n *sparse.Node) (start, end int) {
	start = n.End - len(bytes.TrimLeft(n.Text(), " \t\r\n")) - r.shift
	return start, start + len(bytes.TrimSpace(n.Text()))
}

func (r *reading) coveringChild(n *sparse.Node) *sparse.Node {
	for _, child := range n.Children() {
		if start, end := r.bounds(child); start <= 0 && end >= len(r.source) {
			return child
		}
	}
	return nil
}

// onlyTerminated reports whether the node took nothing but a semicolon or an empty body from its context.
func (r *reading) onlyTerminated(n *sparse.Node) bool {
	taken := string(bytes.TrimSpace(n.Text()[r.shift+len(r.source)-n.Start:]))
	return taken == ";" || taken == "{}" || taken == ": pass"
}

func (r *reading) selected(n *sparse.Node, selector string) (*goal, error) {
	for n.Parent != nil && n.Parent.Start == n.Start && n.Parent.End == n.End {
		n = n.Parent
	}
	var g *goal
	n.Walk(func(n *sparse.Node) bool {
		if g == nil && n.Named && n.Kind == selector {
			g = r.convert(n)
		}
		return g == nil
	})
	if g == nil {
		return nil, fmt.Errorf("it holds no %s for the selector to pick", selector)
	}
	return g, nil
}

func (r *reading) convert(n *sparse.Node) *goal {
	start, end := r.bounds(n)
	for _, h := range r.holes {
		if h.start != start || h.end != end {
			continue
		}
		if before := n.Sibling(-1); n.Kind == sparse.ErrorKind && !h.many { // $$$ may stand anywhere
			if r.strained = true; before != nil && before.Named {
				break
			}
		}
		return &goal{hole: h}
	}
	if n.Kind == sparse.ErrorKind && r.fault == nil {
		r.fault = r.syntaxError(start)
	}
	g := &goal{kind: n.Kind, named: n.Named, text: r.source[r.clamp(n.Start-r.shift):r.clamp(n.End-r.shift)]}
	for _, child := range n.Children() {
		switch {
		case child.Missing():
			if (child.Named || strings.Contains(")]}\"'", child.Kind)) && r.fault == nil {
				r.fault = fmt.Errorf("%q is missing after %q", child.Kind, r.source[:r.clamp(child.Start-r.shift)])
			}
		case child.Start-r.shift < len(r.source):
			g.children = append(g.children, r.convert(child))
		}
	}
	return g
}

func (r *reading) clamp(offset int) int { return min(max(offset, 0), len(r.source)) }

func (r *reading) syntaxError(at int) error {
	return fmt.Errorf("syntax error at %.40q; write one whole expression, statement or declaration, with $X for a node and $$$ for several", r.source[r.clamp(at):])
}

// contexts returns the code that a fragment (…) may need around it, the likeliest first.
func contexts(language string) []string {
	switch language {
	case "go": // at the top level, a.b(c) would read as a conversion
		return []string{"func _() {\n…\n}", "…\n", "func _() { switch {\n…\n} }", "var _ = T{…}", "type _ struct {\n…\n}", "type _ interface {\n…\n}", "var _ …\n"}
	case "c", "cpp": // at the top level, f(x) would read as a type
		return []string{"void f() {\n…;\n}", "…\n", "struct S {\n…;\n};"}
	case "java", "csharp":
		return []string{"class C { void f() {\n…;\n} }", "class C {\n…\n}", "…", "class C { Object o = …; }", "class C {\n…\nint i; }", "class C { void f() { try {} … } }", "class C { void f() { switch (o) {\n…\n} } }"}
	case "javascript", "typescript", "tsx":
		return []string{"…", "try {} …", "({…})", "class C {\n…\n}", "switch (o) {\n…\n}", "class C {\n…\nf() {} }", "let o: …", "<a … />", "… {}"}
	case "python":
		return []string{"…", "…\ndef f(): pass", "try: pass\n…", "if o: pass\n…", "{…}", "…: pass"}
	case "rust":
		return []string{"…", "fn f() {\n…;\n}", "fn f() { match o {\n…\n} }", "struct S {\n…\n}", "type T = …;"}
	case "php":
		return []string{"<?php …;", "<?php class C {\n…\n}", "<?php try {} …", "<?php […];"}
	case "ruby":
		return []string{"…", "begin\n…\nend", "case o\n…\nend", "f(…)"}
	case "css":
		return []string{"…", "a {\n…;\n}"}
	}
	return []string{"…", "…\n", "…;"}
}
