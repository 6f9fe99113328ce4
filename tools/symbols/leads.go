package symbols

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/guess"
	"patchpal-lsp/tools/workspace"
)

// The ways in which a name fits a query.
const (
	fitsWhole = iota
	fitsStart
	fitsWithin
	fitsNot
)

// fitOf takes a name and a query in lower case. "cart.add" is named "add" too.
func fitOf(name, query string) int {
	own := syntax.OwnName(name)
	switch {
	case name == query || own == query:
		return fitsWhole
	case strings.HasPrefix(name, query) || strings.HasPrefix(own, query):
		return fitsStart
	case strings.Contains(name, query):
		return fitsWithin
	}
	return fitsNot
}

// A standing orders matches: the lower, the better.
type standing struct{ fit, sideline int }

func (s standing) compare(t standing) int { return cmp.Or(s.fit-t.fit, s.sideline-t.sideline) }

// standingOf puts values after types and functions, and tests and the like after both.
func standingOf(fit int, isValue, ancillary bool) standing {
	return standing{fit, rank(isValue) + 2*rank(ancillary)}
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

func isAncillary(name, text string) bool { return guess.IsAncillary(name) || syntax.IsGenerated(text) }

// A lead is a file that may declare a matching name.
type lead struct {
	path     string
	size     int
	likely   bool
	standing standing // none of its symbols has a better one
}

// leads takes a query in lower case. The most promising lead comes first.
func (f Finder) leads(ctx context.Context, query string) ([]lead, error) {
	var mu sync.Mutex
	var leads []lead
	open := f.Files.OpenPaths()
	scope := search.Scope{Accept: func(path string) bool { return syntax.MayBeSource(path) || slices.Contains(open, path) }}
	// The search folds ASCII alone, and a name's spaces may be line breaks in the file.
	literals := strings.FieldsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf || r == ' ' })
	_, err := f.Search.ScanFold(ctx, f.Files, scope, literals, func(e search.Entry, data []byte) {
		text, editor := search.Lent(data), workspace.File{}
		if slices.Contains(open, e.Path) {
			editor, _ = f.Files.Read(e.Path)
		}
		language := syntax.Detect(e.Path, editor.Language, text)
		if language == nil || len(text) > syntax.MaxParseSize || syntax.IsMinified(text) {
			return
		}
		if s := sight(language, text, query); s.fit != fitsNot {
			l := lead{e.Path, len(text), s.likely && len(query) != 1, standingOf(s.fit, false, isAncillary(e.Name, text))}
			mu.Lock()
			defer mu.Unlock()
			leads = append(leads, l)
		}
	})
	// An empty query matches anything, so what the user has open is best.
	later := func(l lead) int { return rank(query == "" && !slices.Contains(open, l.path)) }
	slices.SortFunc(leads, func(a, b lead) int {
		return cmp.Or(later(a)-later(b), a.standing.compare(b.standing), rank(b.likely)-rank(a.likely), a.size-b.size, strings.Compare(a.path, b.path))
	})
	return leads, err
}

// A sighting is what a text shows of a query without a parse.
type sighting struct {
	fit    int  // no declared name fits better
	likely bool // one seems to fit
}

// sight takes a query in lower case.
func sight(language *syntax.Language, text, query string) sighting {
	if query == "" {
		return sighting{fit: fitsStart, likely: true}
	}
	s, lower := sighting{fit: fitsNot}, strings.ToLower(text)
	if strings.Contains(query, " ") {
		s.fit = fitsWithin
	}
	for line := range strings.Lines(lower) {
		for at, judged := 0, false; ; {
			skip := strings.Index(line[at:], query)
			if skip < 0 {
				break
			}
			from, to := guess.WordAround(line, at+skip, at+skip+len(query))
			if guess.MayDeclare(language.Name, line, from, to) {
				s.fit = min(s.fit, fitOf(line[from:to], query))
				s.likely = s.likely || !judged && strings.Contains(guess.Declared(line), query)
				judged = true
			}
			at = to
		}
	}
	return s
}
