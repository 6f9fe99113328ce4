package pattern

import (
	"bytes"
	"slices"
	"strings"
)

// A trace is tokens that the text of a match holds, in this order.
type trace [][]byte

func (t trace) in(text []byte) bool {
	for _, token := range t {
		i := bytes.Index(text, token)
		if i < 0 {
			return false
		}
		text = text[i+len(token):]
	}
	return true
}

// anchor returns the longest token, as a guess at the rarest.
func (t trace) anchor() []byte {
	return slices.MaxFunc(t, func(a, b []byte) int { return len(a) - len(b) })
}

// traces returns alternatives, one of which every match of the rule holds, or
// nil if nothing is known of its text.
func (r *rule) traces(language string) []trace {
	var best []trace
	consider := func(options ...trace) {
		if selectivity(options) > selectivity(best) {
			best = options
		}
	}
	if r.goal != nil {
		consider(r.goal.appendTokens(nil, language))
	}
	if r.regex != nil {
		if prefix, _ := r.regex.LiteralPrefix(); prefix != "" {
			consider(trace{[]byte(prefix)})
		}
	}
	for _, part := range r.all {
		consider(part.traces(language)...)
	}
	for _, rel := range r.relations {
		if rel.direction == has {
			consider(rel.rule.traces(language)...)
		}
	}
	var either []trace
	for _, option := range r.any {
		traces := option.traces(language)
		if traces == nil {
			return best
		}
		either = append(either, traces...)
	}
	consider(either...)
	return best
}

// selectivity is the length of the shortest alternative.
func selectivity(options []trace) int {
	shortest := 0
	for i, t := range options {
		if length := len(bytes.Join(t, nil)); i == 0 || length < shortest {
			shortest = length
		}
	}
	return shortest
}

func (g *goal) appendTokens(t trace, language string) trace {
	if g.hole == nil && len(g.children) == 0 && g.text != "" && (g.named || hasOneSpelling(g, language)) {
		return append(t, []byte(g.text))
	}
	for rest := g.children; len(rest) > 0; {
		child := rest[0]
		t, rest = child.appendTokens(t, language), rest[1:]
		if child.isEllipsis() {
			rest = afterPunctuation(rest)
		}
	}
	return t
}

// hasOneSpelling reports whether a keyword or sign, which matches by its kind,
// always reads as in the pattern. It does not where letter case is free (PHP,
// SQL), where a grammar gives several tokens one kind (quotes in Ruby), or
// where a token may hold space (# if, not in).
func hasOneSpelling(token *goal, language string) bool {
	switch language {
	case "go", "python", "javascript", "typescript", "tsx", "rust", "java", "c", "cpp", "csharp":
		return token.text == token.kind && !strings.ContainsAny(token.text, "# \n\"'")
	}
	return false
}

// selfContained reports whether the rule looks only at a node and below it.
func (r *rule) selfContained() bool {
	if r == nil {
		return true
	}
	for _, rel := range r.relations {
		if rel.direction != has || !rel.rule.selfContained() || !rel.stopAt.selfContained() {
			return false
		}
	}
	return r.not.selfContained() && !slices.ContainsFunc(slices.Concat(r.all, r.any), func(part *rule) bool { return !part.selfContained() })
}

// withinDeclaration reports whether a match is sure to be no more than one
// top-level declaration: neither the whole file nor a stretch of broken code.
func (r *rule) withinDeclaration() bool {
	switch {
	case r.goal != nil && r.goal.hole == nil:
		return true
	case r.kind != "":
		return !slices.Contains([]string{"source_file", "module", "program", "ERROR"}, r.kind)
	}
	return slices.ContainsFunc(r.all, (*rule).withinDeclaration) ||
		r.any != nil && !slices.ContainsFunc(r.any, func(option *rule) bool { return !option.withinDeclaration() })
}
