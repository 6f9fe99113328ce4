package pattern

import (
	"bytes"
	"context"
	"slices"

	"patchpal-lsp/tools/syntax/sparse"
)

// An attempt is the state of a search in one file.
type attempt struct {
	ctx   context.Context
	steps int // that remain
	bound []binding
	end   int // of the last node that a token or metavariable of the pattern matched
}

type binding struct {
	name  string
	many  bool
	nodes []*sparse.Node
}

// step pays for one comparison, and reports whether the search may go on.
func (a *attempt) step() bool {
	if a.steps--; a.steps&0xffff == 0 && a.ctx.Err() != nil {
		a.steps = 0
	}
	return a.steps > 0
}

// fits reports whether a node matches a goal. If not, it binds nothing.
func (a *attempt) fits(g *goal, n *sparse.Node) bool {
	switch {
	case !a.step():
		return false
	case g.hole != nil:
		a.end = n.End
		return (n.Named || g.hole.anyNode || g.hole.many) && a.bind(g.hole, []*sparse.Node{n})
	case g.kind != n.Kind || g.named != n.Named:
		return false
	case len(g.children) == 0:
		a.end = n.End
		return !g.named || g.text == string(n.Text())
	}
	mark := len(a.bound)
	if a.fitsRow(g.children, n.Children()) {
		return true
	}
	a.bound = a.bound[:mark]
	return false
}

// fitsRow matches children as ast-grep does: punctuation that the pattern lacks
// is passed over, so is whatever follows its last goal, and $$$ stops at the
// first node that fits the next goal. Nothing is tried twice, so a row of
// ellipses cannot blow up.
func (a *attempt) fitsRow(goals []*goal, nodes []*sparse.Node) bool {
	for len(goals) > 0 {
		if len(nodes) == 0 {
			return false
		}
		g := goals[0]
		goals = goals[1:]
		if !g.isEllipsis() {
			for !a.fits(g, nodes[0]) {
				if g.hole != nil || len(g.children) > 0 || nodes[0].Named || len(nodes) == 1 {
					return false
				}
				nodes = nodes[1:]
			}
			nodes = nodes[1:]
			continue
		}
		punctuation := len(goals) - len(afterPunctuation(goals))
		goals = goals[punctuation:]
		switch {
		case len(goals) == 0:
			a.end = nodes[len(nodes)-1].End
			return a.bind(g.hole, withoutPunctuation(nodes, punctuation))
		case goals[0].isEllipsis():
			if !a.bind(g.hole, withoutPunctuation(nodes[:1], punctuation)) {
				return false
			}
			nodes = nodes[1:]
		default:
			stop := slices.IndexFunc(nodes, func(n *sparse.Node) bool { return a.fits(goals[0], n) })
			if stop < 0 || !a.bind(g.hole, withoutPunctuation(nodes[:stop], punctuation)) {
				return false
			}
			goals, nodes = goals[1:], nodes[stop+1:]
		}
	}
	return true
}

// afterPunctuation drops the tokens that an ellipsis before them swallows.
func afterPunctuation(goals []*goal) []*goal {
	for len(goals) > 0 && goals[0].isPunctuation() {
		goals = goals[1:]
	}
	return goals
}

// withoutPunctuation drops up to count tokens from the end of what an ellipsis took: in f($$$A), the ")" is no part of A.
func withoutPunctuation(nodes []*sparse.Node, count int) []*sparse.Node {
	for ; count > 0 && len(nodes) > 0 && !nodes[len(nodes)-1].Named; count-- {
		nodes = nodes[:len(nodes)-1]
	}
	return nodes
}

// bind remembers what a hole matched, or checks it against its earlier match.
func (a *attempt) bind(h *hole, nodes []*sparse.Node) bool {
	if h.name == "" {
		return true
	}
	for _, b := range a.bound {
		if b.name != h.name || b.many != h.many {
			continue
		}
		if h.many {
			return slices.EqualFunc(named(b.nodes), named(nodes), a.same)
		}
		return a.same(b.nodes[0], nodes[0])
	}
	a.bound = append(a.bound, binding{h.name, h.many, nodes})
	return true
}

// same reports whether two nodes are the same code, however it is spaced.
func (a *attempt) same(x, y *sparse.Node) bool {
	if !a.step() {
		return false
	}
	if !slices.ContainsFunc(x.Children(), isNamed) || !slices.ContainsFunc(y.Children(), isNamed) {
		return bytes.Equal(x.Text(), y.Text())
	}
	return x.Kind == y.Kind && slices.EqualFunc(x.Children(), y.Children(), a.same)
}

func isNamed(n *sparse.Node) bool { return n.Named }

func named(nodes []*sparse.Node) []*sparse.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *sparse.Node) bool { return !n.Named })
}

// holds reports whether a node meets a rule. If not, it binds nothing.
func (a *attempt) holds(r *rule, n *sparse.Node) bool {
	mark := len(a.bound)
	if a.step() && a.meetsEach(r, n) {
		return true
	}
	a.bound = a.bound[:mark]
	return false
}

func (a *attempt) meetsEach(r *rule, n *sparse.Node) bool {
	if r.kind != "" && (n.Kind != r.kind || !n.Named) || r.goal != nil && !a.fits(r.goal, n) {
		return false
	}
	if r.regex != nil {
		if a.steps -= (n.End - n.Start) / 4; !r.regex.Match(n.Text()) {
			return false
		}
	}
	for _, part := range r.all {
		if !a.holds(part, n) {
			return false
		}
	}
	if r.any != nil && !slices.ContainsFunc(r.any, func(option *rule) bool { return a.holds(option, n) }) {
		return false
	}
	if r.not != nil && a.holds(r.not, n) {
		return false
	}
	for _, rel := range r.relations {
		if !a.related(rel, n) {
			return false
		}
	}
	return true
}

func (a *attempt) related(rel *relation, n *sparse.Node) bool {
	if rel.direction == has {
		if rel.field == "" {
			return a.below(rel, n.Children())
		}
		child := n.Child(rel.field)
		return child != nil && a.below(rel, []*sparse.Node{child})
	}
	for a.steps > 0 {
		from := n
		switch rel.direction {
		case inside:
			n = n.Parent
		case precedes:
			n = n.Sibling(1)
		default:
			n = n.Sibling(-1)
		}
		if n == nil {
			break
		}
		if (rel.field == "" || n.Child(rel.field) == from) && a.holds(rel.rule, n) {
			return true
		}
		if a.stops(rel, n) {
			break
		}
	}
	return false
}

func (a *attempt) below(rel *relation, nodes []*sparse.Node) bool {
	for _, n := range nodes {
		if a.holds(rel.rule, n) || !a.stops(rel, n) && a.below(rel, n.Children()) {
			return true
		}
	}
	return false
}

// stops reports whether a relation looks no further than this node.
func (a *attempt) stops(rel *relation, n *sparse.Node) bool {
	if rel.stopAt == nil {
		return !rel.far || a.steps <= 0
	}
	mark := len(a.bound)
	stop := a.holds(rel.stopAt, n)
	a.bound = a.bound[:mark]
	return stop || a.steps <= 0
}
