package sparse

import (
	"bytes"
	"slices"

	"patchpal-lsp/tools/syntax/skim"
)

// A Node is a copy of a syntax node in Go's memory. Each call into the parser
// crosses cgo, so it is made once, and only when the answer is needed.
type Node struct {
	Kind       string
	Named      bool
	Start, End int
	Parent     *Node
	Index      int // among the parent's children

	tree     *Tree
	raw      nodeFacts // zero for a node of our own making
	depth    int
	children []*Node
	expanded bool
	position int      // among the children of the parser's parent node
	fields   []uint16 // the ids of the children's, by position
}

func (t *Tree) fill(n *Node, raw nodeFacts) {
	n.tree, n.raw, n.Start, n.End = t, raw, int(raw.start), int(raw.end)
	if t.language.Name == "lua" { // its tokens begin with the space before them
		n.Start = n.End - len(bytes.TrimLeft(n.Text(), " \t\r\n"))
	}
	n.Kind, n.Named = ErrorKind, true
	if symbol := int(raw.symbol); symbol < len(t.kinds) {
		n.Kind, n.Named = t.kinds[symbol].name, t.kinds[symbol].named
	}
}

func (n *Node) isSynthetic() bool { return n.raw.node.id == 0 }

// Text returns the node's source.
func (n *Node) Text() []byte { return n.tree.Text[n.Start:n.End] }

// Missing reports whether the parser invented the node to get past an error.
func (n *Node) Missing() bool { return bool(n.raw.missing) }

// Children returns all children, punctuation and comments included.
func (n *Node) Children() []*Node {
	if n.expanded {
		return n.children
	}
	n.expanded = true
	t := n.tree
	if n.depth >= MaxDepth {
		t.tooDeep = true
		return nil
	}
	nodes := make([]Node, n.raw.children)
	if len(nodes) == 0 {
		return nil
	}
	children := make([]*Node, len(nodes))
	for i, raw := range t.cursor.children(&n.raw) {
		children[i] = &nodes[i]
		nodes[i].depth, nodes[i].position = n.depth+1, i
		t.fill(children[i], raw)
	}
	if t.language.Name == "go" {
		children = groupGoStatements(n, children)
	}
	n.adopt(children)
	return children
}

func (n *Node) adopt(children []*Node) {
	n.children, n.expanded = children, true
	for i, child := range children {
		child.Parent, child.Index = n, i
	}
}

// Field returns the name under which the parent holds the node, or "".
func (n *Node) Field() string {
	p := n.Parent
	if p == nil || p.isSynthetic() || n.isSynthetic() {
		return ""
	}
	if p.fields == nil {
		p.fields = n.tree.cursor.fields(&p.raw)
	}
	if n.tree.fields == nil {
		n.tree.fields = append([]string{""}, Fields(n.tree.language)...)
	}
	return n.tree.fields[p.fields[n.position]]
}

// Child returns the first child in a field, or nil.
func (n *Node) Child(field string) *Node {
	for _, child := range n.Children() {
		if child.Field() == field {
			return child
		}
	}
	return nil
}

// Sibling returns the node so many places after this one, or nil.
func (n *Node) Sibling(distance int) *Node {
	if i := n.Index + distance; n.Parent != nil && i >= 0 && i < len(n.Parent.children) {
		return n.Parent.children[i]
	}
	return nil
}

// Walk visits the node and then, if visit returns true, walks its children.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, child := range n.Children() {
			child.Walk(visit)
		}
	}
}

// Scan is Walk for a visitor that keeps no node. It lets go of each subtree that it has
// left, so that its memory goes by the tree's depth and not by its size.
func (n *Node) Scan(visit func(*Node) bool) {
	if visit(n) {
		for _, child := range n.Children() {
			child.Scan(visit)
		}
	}
	if !n.isSynthetic() {
		n.children, n.expanded = nil, false
	}
}

// Holds reports whether one of the sorted offsets lies in the node.
func (n *Node) Holds(offsets []int) bool { return skim.Span{Start: n.Start, End: n.End}.Holds(offsets) }

const goStatementList = "statement_list"

// groupGoStatements gives Go the shape of later releases of its grammar, which
// patterns in the wild assume: no node for a line break, and one for the
// statements of a block or case.
func groupGoStatements(parent *Node, children []*Node) []*Node {
	isBreak := func(n *Node) bool { return n.Kind == "\n" || n.Kind == "" }
	first, last := -1, len(children)-1
	switch parent.Kind {
	case "block":
		first, last = 1, last-1
	case "expression_case", "type_case", "communication_case", "default_case":
		first = slices.IndexFunc(children, func(n *Node) bool { return n.Kind == ":" }) + 1
	}
	for first > 0 && first <= last && children[first].Kind == "comment" {
		first++
	}
	if first > 0 && first <= last {
		for children[last].Kind == "comment" {
			last--
		}
		list := &Node{Kind: goStatementList, Named: true, Start: children[first].Start, End: children[last].End, tree: parent.tree}
		list.adopt(slices.DeleteFunc(slices.Clone(children[first:last+1]), isBreak))
		children = slices.Replace(children, first, last+1, list)
	}
	return slices.DeleteFunc(children, isBreak)
}
