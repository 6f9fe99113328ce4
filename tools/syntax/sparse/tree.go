// Package sparse looks at chosen places of a file without paying for the rest:
// it parses an excerpt where that is safe, and fetches nodes from the parser's
// tree only along the paths that are walked. It knows nothing of what is sought.
package sparse

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/skim"
)

// MaxDepth is how deep a tree is followed.
const MaxDepth = 5000

// ErrorKind is the kind of a node that the grammar could not make sense of.
const ErrorKind = "ERROR"

// A Tree is a parsed file or excerpt, for one goroutine.
type Tree struct {
	Root *Node
	// Excerpt is what was parsed. Offsets of nodes refer to its text; Offset and Line refer to the file.
	Excerpt

	language *syntax.Language
	kinds    []kind
	fields   []string // by id
	file     []byte
	breaks   []int // where the file's lines end, as far as Line has looked
	raw      *syntax.Tree
	cursor   cursor
	tooDeep  bool
}

// An Excerpt is parts of a file, joined.
type Excerpt struct {
	Text   []byte
	pieces []piece
}

// A piece says that the excerpt from one offset on is the file from another.
type piece struct{ excerpt, file int }

// Parse parses a whole text.
func Parse(ctx context.Context, l *syntax.Language, text []byte) (*Tree, error) {
	raw, err := l.Parse(ctx, text)
	if err != nil {
		return nil, err
	}
	t := &Tree{Excerpt: Excerpt{text, []piece{{}}}, language: l, kinds: kindsOf(l), file: text, raw: raw}
	var root nodeFacts
	t.cursor, root = newCursor(raw.RootNode())
	t.Root = &Node{}
	t.fill(t.Root, root)
	return t, nil
}

// Quote makes Line quote another text, of which the parsed one has blanked some.
func (t *Tree) Quote(file []byte) { t.file = file }

// ParseSpans parses the given parts of a text, which skim.Declarations
// chose. If they hold a syntax error it parses the whole, since the parser's
// recovery depends on what surrounds the error.
func ParseSpans(ctx context.Context, l *syntax.Language, text []byte, spans []skim.Span) (*Tree, error) {
	if len(spans) == 1 && spans[0] == (skim.Span{End: len(text)}) {
		return Parse(ctx, l, text)
	}
	var excerpt Excerpt
	for _, s := range spans {
		excerpt.pieces = append(excerpt.pieces, piece{len(excerpt.Text), s.Start})
		excerpt.Text = append(excerpt.Text, text[s.Start:s.End]...)
	}
	t, err := Parse(ctx, l, excerpt.Text)
	if err != nil {
		return nil, err
	}
	if t.raw.RootNode().HasError() {
		t.Close()
		return Parse(ctx, l, text)
	}
	t.file, t.Excerpt = text, excerpt
	return t, nil
}

// Close frees the tree.
func (t *Tree) Close() {
	t.cursor.close()
	t.raw.Close()
}

// Err reports whether a walk was stopped by MaxDepth.
func (t *Tree) Err() error {
	if t.tooDeep {
		return fmt.Errorf("nested over %d levels deep", MaxDepth)
	}
	return nil
}

// Offset turns an offset in Text into one in the file.
func (e Excerpt) Offset(at int) int {
	p := e.pieces[sort.Search(len(e.pieces), func(i int) bool { return e.pieces[i].excerpt > at })-1]
	return p.file + at - p.excerpt
}

// Line returns the number and the text of the file's line at an offset in Text.
func (t *Tree) Line(at int) (int, []byte) {
	at = t.Offset(at)
	if t.breaks == nil {
		t.breaks = []int{-1}
	}
	for last := t.breaks[len(t.breaks)-1]; last < at; {
		length := bytes.IndexByte(t.file[last+1:], '\n')
		if length < 0 {
			length = len(t.file) - last - 1
		}
		last += length + 1
		t.breaks = append(t.breaks, last)
	}
	line, _ := slices.BinarySearch(t.breaks, at)
	return line, t.file[t.breaks[line-1]+1 : t.breaks[line]]
}

type kind struct {
	name  string
	named bool
}

var kindTables sync.Map // *syntax.Language to []kind, by symbol

func kindsOf(l *syntax.Language) []kind {
	if table, ok := kindTables.Load(l); ok {
		return table.([]kind)
	}
	grammar := l.Grammar()
	table := make([]kind, grammar.SymbolCount())
	for i := range table {
		class := grammar.SymbolType(sitter.Symbol(i))
		table[i] = kind{grammar.SymbolName(sitter.Symbol(i)), class == sitter.SymbolTypeRegular}
	}
	kindTables.Store(l, table)
	return table
}

// Kinds returns the kinds of the language's named nodes, sorted.
func Kinds(l *syntax.Language) []string {
	names := []string{ErrorKind}
	if l.Name == "go" {
		names = append(names, goStatementList)
	}
	for _, k := range kindsOf(l) {
		if k.named {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fields returns the names under which the language's nodes hold children.
func Fields(l *syntax.Language) []string {
	var names []string
	for id := 1; l.Grammar().FieldName(id) != ""; id++ {
		names = append(names, l.Grammar().FieldName(id))
	}
	return names
}

// maxShownBytes bounds a line in a result, since minified code has one line.
const maxShownBytes = 200

// Clip returns a line cut to a length that suits a list of results.
func Clip(line []byte) string {
	if len(line) <= maxShownBytes {
		return string(line)
	}
	return string(bytes.ToValidUTF8(line[:maxShownBytes], nil)) + "…"
}
