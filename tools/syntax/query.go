package syntax

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"regexp"
	"strings"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
)

// docs/languages.md says what the captures in these files mean.
//
//go:embed queries
var queryFiles embed.FS

// A query finds declarations in a syntax tree.
type query struct {
	language   *Language
	compiled   *sitter.Query
	captures   []string
	conditions [][]condition // by pattern
}

// A condition is a #match? or #not-match? predicate. The binding's own
// evaluation would compile the regexp anew for every match.
type condition struct {
	capture uint32
	pattern *regexp.Regexp
	wanted  bool
}

func compileQuery(l *Language) (finder, error) {
	var source []byte
	for name := range strings.FieldsSeq(cmp.Or(l.queries, l.Name)) {
		part, err := queryFiles.ReadFile("queries/" + name + ".scm")
		if err != nil {
			return nil, err
		}
		source = append(source, part...)
	}
	compiled, err := sitter.NewQuery(source, l.grammar())
	if err != nil {
		return nil, fmt.Errorf("the outline query for %s: %w", l.Name, err)
	}
	q := &query{language: l, compiled: compiled, conditions: make([][]condition, compiled.PatternCount())}
	for id := range compiled.CaptureCount() {
		q.captures = append(q.captures, compiled.CaptureNameForId(id))
	}
	for i := range q.conditions {
		for _, steps := range compiled.PredicatesForPattern(uint32(i)) {
			operator := compiled.StringValueForId(steps[0].ValueId)
			if operator != "match?" && operator != "not-match?" {
				return nil, fmt.Errorf("the outline query for %s uses #%s; use #match?", l.Name, operator)
			}
			pattern, err := regexp.Compile(compiled.StringValueForId(steps[2].ValueId))
			if err != nil {
				return nil, fmt.Errorf("the outline query for %s: %w", l.Name, err)
			}
			q.conditions[i] = append(q.conditions[i], condition{steps[1].ValueId, pattern, operator == "match?"})
		}
	}
	return q, nil
}

func (q *query) find(ctx context.Context, text string) (findings, error) {
	return q.read(ctx, text, q.language.Simplified(asBytes(text)), !q.language.Data && !q.language.embeds)
}

// read parses code, which is text with or without some of it blanked.
func (q *query) read(ctx context.Context, text string, code []byte, salvaging bool) (findings, error) {
	tree, err := q.language.Parse(ctx, code)
	if err != nil {
		return findings{}, err
	}
	defer tree.Close()
	root := tree.RootNode()
	cursor := sitter.NewQueryCursor()
	defer cursor.Close()
	cursor.Exec(q.compiled, root)

	h := harvest{text: text, wrappers: map[span]span{}, taken: map[span]bool{}}
	limit := timeLimit(len(text))
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	inTime := runUntilDone(limited, cursor, func(match *sitter.QueryMatch) {
		if q.accepts(match, text) {
			h.add(match, q.captures)
		}
	})
	if !inTime {
		return findings{}, cmp.Or(ctx.Err(), fmt.Errorf("the text was not outlined within %v; search it with grep", limit.Round(time.Second)))
	}
	found := findings{h.declarations(), root.HasError() && !q.language.loose, h.inlays}
	for i := range found.declarations {
		whole := &found.declarations[i].whole
		whole.start = startWithAnnotations(whole.start, text, code)
	}
	if found.damaged && salvaging {
		q.salvage(ctx, &found, root, text)
	}
	return found, ctx.Err()
}

func (q *query) accepts(match *sitter.QueryMatch, text string) bool {
	for _, c := range q.conditions[match.PatternIndex] {
		for _, capture := range match.Captures {
			if capture.Index == c.capture && c.pattern.MatchString(spanOf(capture.Node).of(text)) != c.wanted {
				return false
			}
		}
	}
	return true
}

func spanOf(node *sitter.Node) span { return span{int(node.StartByte()), int(node.EndByte())} }
