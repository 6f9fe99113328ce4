package search

import (
	"context"
	"strings"
	"sync/atomic"

	"patchpal-lsp/tools/workspace"
)

// maxGrepBytes bounds the text of one result, whatever the limit on matches.
const maxGrepBytes = 64 << 20

// A Query says which lines to find.
type Query struct {
	Pattern    string // RE2
	Literal    bool
	IgnoreCase bool
	// Multiline lets "." match a line break. A pattern that holds a line break matches across lines anyway.
	Multiline bool
	Output    Output
	Context   int // lines before and after each match
	Limit     int // matching lines, or files for an Output other than Lines
}

// An Output says what a search shows of a file with matches.
type Output int

// The outputs.
const (
	Lines Output = iota
	FileNames
	Counts // "path:count", of the matching lines
)

// Matches are the first matching lines of a scope, by path and line.
type Matches struct {
	// Text has "path:line:text" for a match and "path-line-text" for its context.
	Text    string
	Count   int
	More    bool // there are further matches
	Files   int  // in the scope
	Skipped Skipped
}

// Grep finds lines in the files that Scan would read, and in larger ones.
func (x *Index) Grep(ctx context.Context, view *workspace.View, scope Scope, q Query) (Matches, error) {
	p, err := compilePattern(q)
	if err != nil {
		return Matches{}, err
	}
	if q.Output != Lines {
		q.Context = 0
	}
	w := x.newWalk(view)
	items, err := w.candidates(ctx, scope, p.required)
	if err != nil {
		return Matches{}, err
	}
	// Files are taken in order and finished once taken. So when enough has been
	// found, all that comes before the cut is known, however the work was shared.
	excerpts := make([]*excerpt, len(items))
	var count, size atomic.Int64
	inOrder(ctx, len(items), func() func(int) bool {
		var r reader
		lines := &excerpter{lineFinder: p.newFinder(), walk: w, query: q}
		use := func(text []byte, last bool) bool { return ctx.Err() == nil && lines.add(text, last) }
		return func(i int) bool {
			lines.begin(items[i].node)
			w.read(&r, &items[i], p.acrossLines, use)
			if excerpts[i] = lines.found; lines.found != nil {
				count.Add(int64(len(lines.found.starts)))
				size.Add(int64(len(lines.found.text)))
			}
			return count.Load() <= int64(q.Limit) && size.Load() <= 2*maxGrepBytes
		}
	})
	x.wantFilters(items)
	return w.joinExcerpts(items, excerpts, q), ctx.Err()
}

func (w *walk) joinExcerpts(items []item, excerpts []*excerpt, q Query) Matches {
	result := Matches{Files: len(items), Skipped: Skipped{UnreadRules: w.unreadRules}}
	var text strings.Builder
	for i, e := range excerpts {
		result.Skipped.count(items[i].why)
		if e == nil {
			continue
		}
		shown := e.text
		for _, start := range e.starts {
			if result.Count == q.Limit || text.Len()+start > maxGrepBytes {
				shown, result.More = shown[:start], true
				break
			}
			result.Count++
		}
		if q.Context > 0 && text.Len() > 0 && len(shown) > 0 {
			text.WriteString(gapMark)
		}
		text.Write(shown)
		if result.More {
			break
		}
	}
	result.Text = text.String()
	return result
}
