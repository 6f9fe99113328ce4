// Package symbols finds declarations by name across a workspace, parsing as
// little of it as it can. It knows nothing of tools or of how symbols are shown.
package symbols

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

// The bytes that one query parses in search of names that hold it as a part.
// A file that may declare the whole name is parsed whatever that costs.
const (
	likelyBudget   = 32 << 20 // where the query stands in what looks like a declaration
	unlikelyBudget = 2 << 20
)

// batchSize is how many files are parsed before the results are looked at again.
const batchSize = 16

// A Finder searches the files that its view may read.
type Finder struct {
	Files    *workspace.View
	Search   *search.Index
	Outlines *syntax.Cache
}

// A File is the matches in one file. Their offsets refer to Text.
type File struct {
	Path, Text string
	Symbols    []Found
}

// Found is a symbol, with the name of the one that it is nested in.
type Found struct {
	syntax.Symbol
	Container string
}

type match struct {
	Found
	file     *workspace.File
	standing standing
	recased  int // 1 if the letter case differs from the query's
}

// Find returns up to limit symbols whose names contain the query in any letter
// case. The file with the best match comes first.
func (f Finder) Find(ctx context.Context, query string, limit int) ([]File, error) {
	query = strings.TrimSpace(query)
	leads, err := f.leads(ctx, strings.ToLower(query))
	if err != nil || limit <= 0 {
		return nil, err
	}
	var best []match
	budgets := map[bool]int{true: likelyBudget, false: unlikelyBudget}
	for len(leads) > 0 {
		var batch []lead
		for ; len(leads) > 0 && len(batch) < batchSize; leads = leads[1:] {
			switch l := leads[0]; {
			case len(best) == limit && (query == "" || l.standing.compare(best[limit-1].standing) >= 0):
			case l.standing.fit == fitsWhole && len(query) > 1: // but nearly every file has an i or an x
				batch = append(batch, l)
			case l.size <= budgets[l.likely]:
				budgets[l.likely] -= l.size
				batch = append(batch, l)
			}
		}
		found := make([][]match, len(batch))
		if err := search.Each(ctx, len(batch), func(i int) { found[i] = f.matches(ctx, batch[i].path, query) }); err != nil {
			return nil, err
		}
		if best = append(best, slices.Concat(found...)...); query != "" {
			slices.SortStableFunc(best, func(a, b match) int {
				return cmp.Or(a.standing.compare(b.standing), a.recased-b.recased, len(a.Name)-len(b.Name))
			})
		}
		best = best[:min(len(best), limit)]
	}
	return byFile(best), nil
}

func byFile(matches []match) []File {
	var files []File
	places := map[*workspace.File]int{}
	for _, m := range matches {
		if _, placed := places[m.file]; !placed {
			places[m.file] = len(files)
			files = append(files, File{Path: m.file.Path, Text: m.file.Verbatim().Text})
		}
		file := &files[places[m.file]]
		file.Symbols = append(file.Symbols, m.Found)
	}
	return files
}

// matches finds nothing in a file that has gone or cannot be parsed.
func (f Finder) matches(ctx context.Context, path, query string) []match {
	file, err := f.Files.Read(path)
	language := syntax.Detect(file.Path, file.Language, file.Text)
	if err != nil || language == nil {
		return nil
	}
	lower, ancillary := strings.ToLower(query), isAncillary(file.Name, file.Text)
	outline, _ := f.Outlines.Outline(ctx, language, file.Text)
	var matches []match
	for symbol, parent := range syntax.Walk(outline) {
		fit := fitOf(strings.ToLower(symbol.Name), lower)
		if fit == fitsNot {
			continue
		}
		m := match{file: &file, standing: standingOf(fit, symbol.IsValue(), ancillary), Found: Found{Symbol: *symbol}}
		if parent != nil {
			m.Container = parent.Name
		}
		if !strings.Contains(symbol.Name, query) {
			m.recased = 1
		}
		matches = append(matches, m)
	}
	return matches
}
