package relations

import (
	"bytes"
	"cmp"
	"slices"

	"patchpal-lsp/tools/syntax/sparse"
)

// renameReach is how far from a name its "as other" may end.
const renameReach = 200

// andPossibleRenames widens a hunt to each word that follows one of its names and "as".
func (h hunt) andPossibleRenames(text []byte, offsets []int) hunt {
	h.symbols = slices.Clip(h.symbols)
	for _, at := range offsets {
		near := text[at:min(at+renameReach, len(text))]
		_, rest, _ := bytes.Cut(near, []byte(" "))
		if rest, renamed := bytes.CutPrefix(bytes.TrimSpace(rest), []byte("as ")); renamed {
			if words := bytes.FieldsFunc(rest, func(r rune) bool { return r < 0x80 && r != '$' && !isWordByte(byte(r)) }); len(words) > 0 {
				h.add(string(words[0]))
			}
		}
	}
	return h
}

// andRenames widens a hunt to the names under which a file imports what it seeks.
func (h hunt) andRenames(s *source, offsets []int) hunt {
	wider := h
	wider.symbols = slices.Clip(h.symbols)
	s.tree.Root.Walk(func(n *sparse.Node) bool {
		if !n.Holds(offsets) {
			return false
		}
		if alias := renameIn(n); alias != nil {
			original := cmp.Or(n.Child("name"), n.Child("path"), alias).Text()
			if h.wants(original[bytes.LastIndexAny(original, ".:")+1:], s.family) {
				wider.add(string(alias.Text()))
			}
		}
		return true
	})
	return wider
}

// renameIn returns the b of an import's "a as b", or nil.
func renameIn(n *sparse.Node) *sparse.Node {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case "import_specifier", "aliased_import", "use_as_clause":
		return n.Child("alias")
	}
	return nil
}

// add takes in another name, up to the number that one hop may seek.
func (h *hunt) add(name string) {
	if s := (symbol{name: name}); !slices.Contains(h.symbols, s) && h.renames < MaxFanOut {
		h.symbols, h.renames = append(h.symbols, s), h.renames+1
	}
}
