// Package pattern finds code by its shape, with the patterns and rules of
// ast-grep. It knows nothing of files or of how matches are shown.
package pattern

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/skim"
	"patchpal-lsp/tools/syntax/sparse"
)

// The limits.
const (
	MaxSourceBytes = 16 << 10 // of a pattern, or of a rule as text
	MaxRules       = 500      // parts of one rule
	// A search of one file may make this many comparisons, and more for each byte.
	baseSteps    = 2_000_000
	stepsPerByte = 200
)

var errTooCostly = errors.New("the rule needs too many comparisons here; narrow it with kind or stopBy")

// A Spec is a rule as written, before it is tied to a language.
type Spec struct {
	Language string // if the text named one
	rule     any
}

// OfPattern returns the rule that holds just a pattern.
func OfPattern(source string) Spec { return Spec{rule: map[string]any{"pattern": source}} }

// OfRule reads a rule in JSON or YAML, bare or as a rule file with its id and language.
func OfRule(text string) (Spec, error) {
	if len(text) > MaxSourceBytes {
		return Spec{}, fmt.Errorf("the rule is over %d bytes long", MaxSourceBytes)
	}
	var keys map[string]any
	if json.Unmarshal([]byte(text), &keys) != nil {
		if err := yaml.Unmarshal([]byte(text), &keys); err != nil {
			return Spec{}, fmt.Errorf("the rule is no object in JSON or YAML: %w", err)
		}
	}
	inner, isFile := keys["rule"]
	if !isFile {
		return Spec{rule: keys}, nil
	}
	for _, key := range []string{"constraints", "utils", "files", "ignores"} {
		if keys[key] != nil {
			return Spec{}, fmt.Errorf("%q is not supported; put its conditions into the rule, or use globs", key)
		}
	}
	language, _ := keys["language"].(string)
	return Spec{Language: language, rule: inner}, nil
}

// And returns the rule that holds where both do.
func (s Spec) And(other Spec) Spec {
	return Spec{Language: other.Language, rule: map[string]any{"all": []any{s.rule, other.rule}}}
}

// A Matcher finds one rule in one language. It is safe for concurrent use.
type Matcher struct {
	language *syntax.Language
	rule     *rule
	traces   []trace
	local    bool // each top-level declaration can be searched alone
}

// A Match is a node that meets the rule.
type Match struct {
	Start, End int // in bytes
	Line       int
}

// Compile ties the rule to a language that has a grammar.
func (s Spec) Compile(l *syntax.Language) (*Matcher, error) {
	reader := ruleReader{language: l}
	r, err := reader.rule(s.rule)
	if err != nil {
		return nil, reader.locate(err)
	}
	return &Matcher{language: l, rule: r, traces: r.traces(l.Name), local: r.selfContained() && r.withinDeclaration()}, nil
}

// Literals returns words, one of which a text must hold to match, or nil.
func (m *Matcher) Literals() []string {
	var words []string
	for _, t := range m.traces {
		words = append(words, string(t.anchor()))
	}
	return words
}

func (m *Matcher) possibleIn(text []byte) bool {
	return m.traces == nil || slices.ContainsFunc(m.traces, func(t trace) bool { return t.in(text) })
}

// Find returns the matches in a text, in order, an outer one before those in it.
// With an error, they are the ones found so far.
func (m *Matcher) Find(ctx context.Context, text []byte) ([]Match, error) {
	var matches []Match
	err := m.each(ctx, text, func(tree *sparse.Tree, n *sparse.Node, _ *attempt) {
		line, _ := tree.Line(n.Start)
		start := tree.Offset(n.Start)
		matches = append(matches, Match{Start: start, End: start + n.End - n.Start, Line: line})
	})
	return matches, err
}

// each calls found for each match, with the attempt that holds what it bound.
func (m *Matcher) each(ctx context.Context, text []byte, found func(*sparse.Tree, *sparse.Node, *attempt)) error {
	spans := []skim.Span{{End: len(text)}}
	if !m.possibleIn(text) {
		return nil
	}
	if m.local && m.traces != nil {
		spans = slices.DeleteFunc(skim.Declarations(m.language.Name, text), func(s skim.Span) bool { return !m.possibleIn(text[s.Start:s.End]) })
		if len(spans) == 0 {
			return nil
		}
	}
	tree, err := sparse.ParseSpans(ctx, m.language, text, spans)
	if err != nil {
		return err
	}
	defer tree.Close()

	var anchors []int
	for _, t := range m.traces {
		anchors = append(anchors, skim.Occurrences(tree.Text, t.anchor())...)
	}
	slices.Sort(anchors)
	a := &attempt{ctx: ctx, steps: baseSteps + stepsPerByte*len(text)}
	tree.Root.Scan(func(n *sparse.Node) bool {
		// Nodes come in the order of their starts, so the anchors behind this one are done with.
		for len(anchors) > 0 && anchors[0] < n.Start {
			anchors = anchors[1:]
		}
		if m.traces != nil && (len(anchors) == 0 || anchors[0] >= n.End) {
			return false
		}
		// A rule with "not" would hold for want of steps.
		if a.bound = a.bound[:0]; a.holds(m.rule, n) && a.steps > 0 {
			found(tree, n, a)
		}
		return a.steps > 0
	})
	if a.steps <= 0 {
		return errTooCostly
	}
	return tree.Err()
}
