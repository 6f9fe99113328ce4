package relations

import (
	"bytes"
	"fmt"
	"slices"

	"patchpal-lsp/tools/syntax/skim"
	"patchpal-lsp/tools/syntax/sparse"
)

// A symbol is a name with what is known of it.
type symbol struct{ name, owner, kind, family string }

func (s symbol) String() string {
	if s.owner == "" {
		return s.name
	}
	return s.owner + "." + s.name
}

type site struct {
	file         string
	line, offset int
	text         string
}

func (s site) with(format string, args ...any) string {
	return fmt.Sprintf("%s:%d: ", s.file, s.line) + fmt.Sprintf(format, args...)
}

// A mention is a name in code.
type mention struct {
	site
	symbol // with owner and kind if the mention defines it
	role   role
	within symbol    // the function, or else the definition, that it is in
	inner  []mention // for a definition, if asked for: its calls or its parent types
}

// A hunt says which mentions are wanted.
type hunt struct {
	symbols       []symbol // with no family, any will do
	keep          func(mention) bool
	inner         role // calls or extends, to fill mention.inner
	onlyFunctions bool // only definitions of functions are kept, so most mentions need no parse
	all           bool // however many there are, since the caller sifts them
	renames       int  // how many of the symbols are one file's names for the others
}

// mentions makes one pass over the project. The result is sorted by place.
func (a *analysis) mentions(h hunt) ([]mention, error) {
	var words []string
	for _, s := range h.symbols {
		words = append(words, s.name)
	}
	p := pass[mention]{words: words, read: h.mentionsIn, bounded: !h.all}
	p.choose = func(file File, g *grammar) []skim.Span {
		offsets := h.offsets(file.Text, g)
		if wider := h.andPossibleRenames(file.Text, offsets); wider.renames > 0 {
			offsets = wider.offsets(file.Text, g)
		}
		if len(offsets) == 0 {
			return nil
		}
		return slices.DeleteFunc(skim.Declarations(file.Language.Name, file.Text), func(s skim.Span) bool { return !s.Holds(offsets) })
	}
	return p.run(a)
}

func (h hunt) wants(name []byte, family string) bool {
	return slices.ContainsFunc(h.symbols, func(s symbol) bool { return s.name == string(name) && (s.family == "" || s.family == family) })
}

// offsets returns where the names stand as whole words, sorted.
func (h hunt) offsets(text []byte, g *grammar) []int {
	var offsets []int
	for _, s := range h.symbols {
		if s.family != "" && s.family != g.family {
			continue
		}
		for _, at := range skim.Occurrences(text, []byte(s.name)) {
			if end := at + len(s.name); at > 0 && isWordByte(text[at-1]) || end < len(text) && isWordByte(text[end]) && isWordByte(text[end-1]) {
				continue
			}
			if !h.onlyFunctions || g.mayDefineFunction(text, at, at+len(s.name)) {
				offsets = append(offsets, at)
			}
		}
	}
	slices.Sort(offsets)
	return offsets
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// markReach is how far from a function's name its keyword may stand.
const markReach = 200

// mayDefineFunction judges a name by the words around it: "def a", "def self.a",
// "func (r T) a(" or "a = lambda".
func (g *grammar) mayDefineFunction(text []byte, start, end int) bool {
	const space = " \t\r\n"
	before := bytes.TrimRightFunc(text[max(start-markReach, 0):start], func(c rune) bool { return c == '.' || isWordByte(byte(c)) })
	before = bytes.TrimRight(before, "&!"+space)
	after := bytes.TrimLeft(text[end:min(end+markReach, len(text))], space)
	line, _, _ := bytes.Cut(after, []byte("\n"))
	if len(g.functionMarks) == 0 || g.family == "go" && followsReceiver(text[:start]) && bytes.HasPrefix(after, []byte("(")) {
		return true
	}
	return slices.ContainsFunc(g.functionMarks, func(mark string) bool {
		return bytes.HasSuffix(before, []byte(mark)) || bytes.IndexAny(line, ":=") == 0 && bytes.Contains(line, []byte(mark))
	})
}

func followsReceiver(before []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(before, " \t"), []byte(")"))
}

func (h hunt) mentionsIn(s *source) []mention {
	var found []mention
	offsets, wider := h.offsets(s.tree.Text, s.grammar), h
	if h.andPossibleRenames(s.tree.Text, offsets).renames > 0 {
		wider = h.andRenames(s, offsets)
		offsets = wider.offsets(s.tree.Text, s.grammar)
	}
	s.tree.Root.Walk(func(n *sparse.Node) bool {
		if !n.Holds(offsets) {
			return false
		}
		if !isName(n) {
			return true
		}
		if wider.wants(n.Text(), s.family) && renameIn(n.Parent) != n {
			if m, d := s.mentionOf(n); h.keep(m) && (d == nil || h.wants(n.Text(), s.family)) {
				if d != nil && h.inner != uses {
					m.inner = s.mentionsWithin(d, h.inner)
				}
				found = append(found, m)
			}
		}
		return false
	})
	return found
}

func (s *source) mentionOf(name *sparse.Node) (mention, *definition) {
	m := mention{site: s.siteOf(name), symbol: symbol{name: string(name.Text()), family: s.family}}
	var d, within *definition
	switch m.role, d = s.roleOf(name); m.role {
	case defines:
		m.symbol = s.symbolOf(d)
		return m, d
	case extends:
		within = s.around(name, isType)
	default:
		if within = s.around(name, isFunction); within == nil {
			within = s.around(name, func(string) bool { return true })
		}
	}
	m.within = s.symbolOf(within)
	return m, nil
}

// mentionsWithin returns the calls in a definition, or the types that it extends.
func (s *source) mentionsWithin(d *definition, wanted role) []mention {
	var found []mention
	d.node.Walk(func(n *sparse.Node) bool {
		if !isName(n) {
			return wanted == calls || n == d.node || !slices.ContainsFunc(s.declaredBy(n), func(inner *definition) bool {
				return isType(inner.kind) || isFunction(inner.kind) || inner.kind == "field"
			})
		}
		if r, _ := s.roleOf(n); r == wanted {
			found = append(found, mention{site: s.siteOf(n), symbol: symbol{name: string(n.Text()), family: s.family}, role: r})
		}
		return false
	})
	return found
}
