package semantic

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/textedit"
)

const (
	maxListed    = 20  // places under one heading of an audit
	maxAudited   = 500 // places that the server is asked about
	maxInFlight  = 8   // of those questions
	maxLineShown = 160 // bytes
)

// A verdict says what a place is that holds the name, and that the server's answer has left out.
type verdict int

const (
	missed     verdict = iota // the server itself links it to the symbol
	unresolved                // code whose meaning the server does not know
	unchecked                 // past a limit
	prose                     // a comment, a string, or a file in another language
	namesake                  // another symbol
)

// An audit holds the places that an answer has left out, by verdict.
type audit [namesake + 1][]Point

// audit judges each place that holds the name, except those that the answer covers.
func (q *inquiry) audit(ctx context.Context, covers func(Point) bool) (a audit, err error) {
	var judged [][]Point // by file
	for _, h := range q.holders {
		file, err := q.Files.Read(h.Path)
		if err != nil {
			continue // it has gone since the search
		}
		var left []Point
		for offset := range occurrences(file.Text, q.name) {
			if at := (Point{file.Path, file.Text, offset}); !covers(at) {
				left = append(left, at)
			}
		}
		switch {
		case len(left) == 0:
		case !h.Related:
			a[prose] = append(a[prose], left...)
		case !q.loaded[h.Path]:
			a[unchecked] = append(a[unchecked], left...)
		default:
			judged = append(judged, left)
		}
	}
	inProse := make([][]Point, len(judged))
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range judged {
		parsing.Go(func() error {
			judged[i], inProse[i] = splitProse(ctx, judged[i], q.name)
			return nil
		})
	}
	_ = parsing.Wait()
	code := slices.Concat(judged...)
	a[prose] = append(slices.Concat(inProse...), a[prose]...)
	if len(code) > maxAudited {
		code, a[unchecked] = code[:maxAudited], append(a[unchecked], code[maxAudited:]...)
	}
	verdicts := make([]verdict, len(code))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(maxInFlight)
	for i, at := range code {
		asking.Go(func() error {
			// An error here is usually "no package for this file", so only a server that has stopped answering ends the audit.
			switch definitions, err := q.Servers.Find(ctx, Definitions, at); {
			case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
				return err
			case len(definitions) == 0:
				verdicts[i] = unresolved
			case !q.isDefinedAt(definitions):
				verdicts[i] = namesake
			}
			return nil
		})
	}
	err = asking.Wait()
	for i, at := range code {
		a[verdicts[i]] = append(a[verdicts[i]], at)
	}
	return a, err
}

// describeAudit words what was left out. Namesakes are only counted.
func (q *inquiry) describeAudit(a audit) string {
	headings := [...]string{
		missed:     "they mean this symbol, yet the server left them out",
		unresolved: "the server cannot tell what they mean, so check them",
		unchecked:  "too many to ask the server about, so check them",
		prose:      "in comments, strings and other languages",
	}
	var lines []string
	for v, heading := range headings {
		if len(a[v]) > 0 {
			lines = append(lines, fmt.Sprintf("Left, %s with the name: %s:", textedit.Plural(len(a[v]), "place"), heading), q.list(a[v]))
		}
	}
	if n := len(a[namesake]); n > 0 {
		lines = append(lines, fmt.Sprintf("Left, %s where the name means another symbol.", textedit.Plural(n, "place")))
	}
	return strings.Join(lines, "\n")
}

func (q *inquiry) list(points []Point) string {
	var lines []string
	for _, at := range points[:min(len(points), maxListed)] {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", search.OneLine(q.Files.Describe(at.Path).Name), textedit.LineAt(at.Text, at.Offset), at.lineText()))
	}
	if lines = slices.Compact(lines); len(points) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(points)-maxListed))
	}
	return strings.Join(lines, "\n")
}

// lineText returns the point's line, or the part of a long line that is around the point.
func (p Point) lineText() string {
	start, end := textedit.LineStart(p.Text, p.Offset), textedit.LineEnd(p.Text, p.Offset)
	if end-start > maxLineShown {
		start = max(start, p.Offset-maxLineShown/2)
	}
	return strings.TrimSpace(textedit.HeadBytes(strings.ToValidUTF8(p.Text[start:min(end, start+2*maxLineShown)], ""), maxLineShown))
}
