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
	spans := []skim.Span{{End: len(text)}}
	if !m.possibleIn(text) {
		return nil, nil
	}
	if m.local && m.traces != nil {
		spans = slices.DeleteFunc(skim.Declarations(m.language.Name, text), func(s skim.Span) bool { return !m.possibleIn(text[s.Start:s.End]) })
		if len(spans) == 0 {
			return nil, nil
		}
	}
	tree, err := sparse.ParseSpans(m.language, text, spans)
	if err != nil {
		return nil, err
	}
	defer tree.Close()

	var anchors []int
	for _, t := range m.traces {
		anchors = append(anchors, skim.Occurrences(tree.Text, t.anchor())...)
	}
	slices.Sort(anchors)
	a := &attempt{ctx: ctx, steps: baseSteps + stepsPerByte*len(text)}
	var matches []Match
	tree.Root.Walk(func(n *sparse.Node) bool {
		if m.traces != nil && !n.Holds(anchors) {
			return false
		}
		// A rule with "not" would hold for want of steps.
		if a.bound = a.bound[:0]; a.holds(m.rule, n) && a.steps > 0 {
			line, _ := tree.Line(n.Start)
			start := tree.Offset(n.Start)
			matches = append(matches, Match{Start: start, End: start + n.End - n.Start, Line: line})
		}
		return a.steps > 0
	})
	if a.steps <= 0 {
		return matches, errTooCostly
	}
	return matches, tree.Err()
}
