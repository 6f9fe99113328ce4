package search

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/textedit"
)

// Limits on a pattern: its bytes, and its steps once repeats are written out.
const (
	maxPatternLength = 32 << 10
	maxPatternSteps  = 64 << 10
)

// A pattern is a regexp that is matched against one line at a time, unless acrossLines is set.
type pattern struct {
	acrossLines bool
	program     *syntax.Prog
	namesCR     bool      // the pattern holds a CR, so the CR of a CRLF counts as part of its line
	required    clauses   // what a file must contain
	leads       []*needle // every matching line contains one of these; nil if the automaton alone is faster
}

func compilePattern(q Query) (*pattern, error) {
	if q.Pattern == "" {
		return nil, errors.New(`the pattern is empty; give text to look for, or "^" for every line`)
	}
	if len(q.Pattern) > maxPatternLength {
		return nil, fmt.Errorf("the pattern is over %d KB; search for a part of it", maxPatternLength>>10)
	}
	flags := syntax.Perl &^ syntax.OneLine
	if q.Multiline {
		flags |= syntax.DotNL
	}
	source := withUnicodeWords(q.Pattern)
	if q.Literal {
		flags, source = flags|syntax.Literal, q.Pattern
	}
	if q.IgnoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(source, flags)
	if err != nil {
		return nil, fmt.Errorf("%w; the syntax is RE2, with no lookaround or backreferences; for plain text set literal", err)
	}
	p := &pattern{}
	if p.program, err = syntax.Compile(loopsFirst(re).Simplify()); err != nil || len(p.program.Inst) > maxPatternSteps {
		return nil, errors.New("the pattern repeats too much; use smaller counts")
	}
	re = re.Simplify()
	names := func(r rune) bool {
		return anyLiteral(re, func(l *syntax.Regexp) bool { return slices.Contains(l.Rune, r) })
	}
	p.namesCR = names('\r')

	fold := anyLiteral(re, func(l *syntax.Regexp) bool { return l.Flags&syntax.FoldCase != 0 })
	needles := func(set []string) (all []*needle) {
		for _, text := range set {
			all = append(all, newNeedle(text, fold))
		}
		return all
	}
	required := literalsOf(re, fold).required
	if p.acrossLines = q.Multiline || names('\n'); p.acrossLines {
		p.requireAcrossLines(required, needles)
		return p, nil
	}
	for _, set := range required {
		if !slices.ContainsFunc(set, func(text string) bool { return len(text) < gramSize }) {
			p.required = append(p.required, needles(set))
		}
	}
	if best := cheapest(required); searchCost(best) < 1 {
		p.leads = needles(best)
		for i, plain := range []string{"k", "s"} {
			if fold && strings.Contains(strings.Join(best, ""), plain) {
				p.leads = append(p.leads, newNeedle(oddLetters[i], false))
			}
		}
	}
	return p, nil
}

// wordClass is what \w means in ripgrep and Python, where RE2 takes only ASCII.
const wordClass = `\pL\pM\pN_`

// patternParts matches the parts of a pattern in which \w can stand: a quotation, a class in brackets, or an escape.
var patternParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\.`)
})

// withUnicodeWords rewrites \w and \W, so that "def \w+\(" also finds "def größe(".
func withUnicodeWords(pattern string) string {
	inClass := strings.NewReplacer(`\\`, `\\`, `\w`, wordClass)
	return patternParts().ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == `\w`:
			return "[" + wordClass + "]"
		case part == `\W`:
			return "[^" + wordClass + "]"
		case part[0] == '[':
			return inClass.Replace(part)
		}
		return part
	})
}

// loopsFirst writes \w{40,} as \w*\w{40}. The run that began first then covers
// all later ones, so the automaton needs a state for each length of a run, and
// not for each set of places at which one could have begun.
func loopsFirst(re *syntax.Regexp) *syntax.Regexp {
	changed := *re
	changed.Sub = nil
	for _, sub := range re.Sub {
		changed.Sub = append(changed.Sub, loopsFirst(sub))
	}
	if re.Op != syntax.OpRepeat || re.Max >= 0 || re.Sub[0].Sub != nil {
		return &changed
	}
	changed.Max = re.Min
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpStar, Flags: re.Flags, Sub: changed.Sub}, &changed}}
}

func anyLiteral(re *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return re.Op == syntax.OpLiteral && test(re) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return anyLiteral(sub, test) })
}

// A lineFinder finds the matching lines of one text after another. It serves one goroutine.
type lineFinder interface {
	// reset starts on a text, and returns it in the form that the offsets of next refer to.
	reset(text []byte) []byte
	// next returns an offset in the first matching line, or -1. from starts a line, and does not go back between calls.
	next(from int) int
}

func (p *pattern) newFinder() lineFinder {
	if p.acrossLines {
		return p.newSpanMatcher()
	}
	return p.newMatcher()
}

// A matcher is the lineFinder for a pattern within one line.
type matcher struct {
	*pattern
	automaton *automaton
	text      []byte
	nextLead  []int // where each lead occurs next: len(text) if nowhere, -1 if not known yet
}

func (p *pattern) newMatcher() *matcher {
	return &matcher{pattern: p, automaton: newAutomaton(p), nextLead: make([]int, len(p.leads))}
}

func (m *matcher) reset(text []byte) []byte {
	m.text = text
	for i := range m.nextLead {
		m.nextLead[i] = -1
	}
	return text
}

// next returns the offset at which the first match ends, or -1.
func (m *matcher) next(from int) int {
	for from < len(m.text) {
		end := len(m.text)
		if m.leads != nil {
			at := m.firstLead(from)
			if at == len(m.text) {
				break
			}
			from, end = lineStart(m.text, at), lineEnd(m.text, at)
		}
		if at := m.automaton.find(m.text[from:end]); at >= 0 {
			return from + at
		}
		from = end
	}
	return -1
}

func (m *matcher) firstLead(from int) int {
	for i, lead := range m.leads {
		if m.nextLead[i] < from {
			m.nextLead[i] = len(m.text)
			if at := lead.index(m.text[from:]); at >= 0 {
				m.nextLead[i] = from + at
			}
		}
	}
	return slices.Min(m.nextLead)
}

func lineStart(text []byte, at int) int { return textedit.LineStart(asString(text), at) }

func lineEnd(text []byte, at int) int { return textedit.LineEnd(asString(text), at) }
