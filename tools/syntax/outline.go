package syntax

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
)

// The limits of one outline.
const (
	maxSymbols = 50_000
	maxDepth   = 32
)

// A Symbol is one declaration.
type Symbol struct {
	Name      string // never empty
	Kind      string // the lower-case name of an LSP SymbolKind
	Signature string // the declaration without its body, on one line
	// Byte offsets. The name lies within the whole.
	Start, End, NameStart, NameEnd int
	Line, EndLine                  int // from 1
	Children                       []Symbol
}

// A Survey is an outline, and the reasons why it may lack something.
type Survey struct {
	Symbols []Symbol
	Caveats []string
}

// IsValue reports whether the symbol names a value, and not a type, function or section.
func (s *Symbol) IsValue() bool { return isValue(s.Kind) }

// OwnName returns a symbol's name without its qualifier: "add" for "Cart::add".
func OwnName(name string) string { return name[strings.LastIndexAny(name, ".:")+1:] }

// Walk yields each symbol before its children, with its parent or nil.
func Walk(symbols []Symbol) iter.Seq2[*Symbol, *Symbol] {
	return func(yield func(symbol, parent *Symbol) bool) { walk(symbols, nil, yield) }
}

func walk(symbols []Symbol, parent *Symbol, yield func(symbol, parent *Symbol) bool) bool {
	for i := range symbols {
		if s := &symbols[i]; !yield(s, parent) || !walk(s.Children, s, yield) {
			return false
		}
	}
	return true
}

// A span is a range of byte offsets.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) holds(inner span) bool { return s.start <= inner.start && inner.end <= s.end }

// A declaration is a symbol as a finder reports it: flat, and in any order.
type declaration struct {
	kind        string
	whole, name span
	body        int  // where the signature ends at the latest
	head        span // the signature, where a finder knows it
	section     int  // if not 0, it lasts until the next section of this level or a lower one
	rank        int  // of several with one name span, the lowest counts
}

// A finder reads a text by a query or by line patterns.
type finder interface {
	find(ctx context.Context, text string) (findings, error)
}

type findings struct {
	declarations []declaration
	damaged      bool // there are syntax errors
	inlays       []inlay
}

// An inlay is a part of a text that is in another language.
type inlay struct {
	span
	language *Language
}

func (l *Language) find(ctx context.Context, text string) (findings, error) {
	l.compile.Do(func() {
		if l.grammar != nil {
			l.finder, l.broken = compileQuery(l)
		} else {
			l.finder, l.broken = compileLinePatterns(l.Name)
		}
	})
	if l.broken != nil {
		return findings{}, l.broken
	}
	return l.finder.find(ctx, text)
}

// findAll is find, with the declarations of the inlays.
func (l *Language) findAll(ctx context.Context, text string) (findings, error) {
	found, err := l.find(ctx, text)
	for _, part := range found.inlays {
		inner, err := part.language.find(ctx, part.of(text))
		found.damaged = found.damaged || inner.damaged || err != nil
		found.add(inner.declarations, part.start)
	}
	return found, cmp.Or(err, ctx.Err())
}

// add takes in the declarations of a part of the text that starts at offset.
func (f *findings) add(declarations []declaration, offset int) {
	for _, d := range declarations {
		for _, at := range []*int{&d.whole.start, &d.whole.end, &d.name.start, &d.name.end, &d.head.start, &d.head.end, &d.body} {
			*at += offset
		}
		f.declarations = append(f.declarations, d)
	}
}

func (l *Language) outline(ctx context.Context, text string) (Survey, error) {
	if len(text) > MaxParseSize {
		return Survey{}, errTooLarge()
	}
	text = terminated(text)
	found, err := l.findAll(ctx, text)
	if err != nil {
		return Survey{}, err
	}
	n := nester{text: text, lines: lineStarts(text), rest: inOrder(found.declarations, text)}
	survey := Survey{Symbols: n.within(nil, 0)}
	if found.damaged {
		survey.Caveats = append(survey.Caveats, "Parts of the file did not parse, so symbols may be missing.")
	}
	if n.tooDeep {
		survey.Caveats = append(survey.Caveats, fmt.Sprintf("Symbols nested over %d deep are left out.", maxDepth))
	}
	if n.count == maxSymbols {
		survey.Caveats = append(survey.Caveats, fmt.Sprintf("Only the first %d symbols were read.", maxSymbols))
	}
	return survey, nil
}

func isCallable(kind string) bool {
	return kind == "function" || kind == "method" || kind == "constructor" || kind == "operator"
}

func isValue(kind string) bool {
	switch kind {
	case "variable", "constant", "field", "property", "enummember", "key":
		return true
	}
	return false
}

func isKind(name string) bool {
	switch name {
	case "module", "namespace", "package", "class", "struct", "interface", "enum", "object", "event", "string", "typeparameter":
		return true
	}
	return isCallable(name) || isValue(name)
}
