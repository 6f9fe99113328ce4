package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/guess"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// The limits of what ast_read_file adds to the lines.
const (
	usedMaxSymbols = 40
	usedMaxFiles   = 8       // other than the one that is read
	usedMaxBytes   = 6 << 10 // for the signatures in use, and again for the enclosing ones
	usedMaxPerName = 2       // in one file: more namesakes say nothing
)

type astReadArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"lines"`
}

func planASTRead(_ context.Context, env *Env, args astReadArgs) (Plan, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return Plan{}, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	file, err := env.Files.Read(args.Path)
	if err != nil {
		return Plan{}, err
	}
	if workspace.IsBinary(file.Text) {
		return Plan{}, fmt.Errorf("%s is a binary file, not source code; try read_file", file.Name)
	}
	return Plan{Title: "Read " + file.Name, Run: func(ctx context.Context, _ Approval) (Result, error) {
		return astRead(ctx, env, file, max(args.Offset, 1), cmp.Or(args.Limit, MaxResultLines))
	}}, nil
}

func astRead(ctx context.Context, env *Env, file workspace.File, first, limit int) (Result, error) {
	total := textedit.CountLines(file.Text)
	if first > max(total, 1) {
		return Result{}, fmt.Errorf("%s ends at line %d, before offset %d", file.Name, total, first)
	}
	// The lines leave room for what goes around them.
	numbered, code, count := numberedExcerpt(file.Text, first, min(limit, MaxResultLines-4*usedMaxSymbols), outlineBudget-2*usedMaxBytes)
	if count == 0 && total > 0 {
		return Result{}, fmt.Errorf("line %d of %s is too long to show with its context; use read_file", first, file.Name)
	}
	last := first + count - 1
	survey, err := surveyFile(ctx, env, file)
	notes := slices.Clone(survey.Caveats)
	if err != nil {
		notes = append(notes, fmt.Sprintf("No declarations are shown: %v.", err))
	}
	if last < total {
		notes = append(notes, fmt.Sprintf("More lines follow; read on from offset %d.", last+1))
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s, lines %d-%d of %d\n", file.Name, min(first, total), last, total)
	entries := outlineEntries(survey.Symbols)
	around := slices.DeleteFunc(slices.Clone(entries), func(e outlineEntry) bool { return e.Line >= first || e.EndLine < first })
	if len(around) > 0 {
		text.WriteString("Inside:\n" + printOutline(fitOutline(around, usedMaxSymbols, usedMaxBytes)) + "\n")
	}
	text.WriteString(numbered)
	if err == nil {
		elsewhere := func(s *syntax.Symbol) bool { return s.Line > last || s.EndLine < first }
		used, err := usedSignatures(ctx, env, file, survey.Symbols, code, elsewhere)
		if err != nil {
			return Result{}, err
		}
		if used != "" {
			text.WriteString("\nDeclared elsewhere (matched by name):\n" + used)
		}
	}
	env.Seen.Note(file, count == total)
	return Result{Text: text.String(), Footer: footerOf(notes...)}, nil
}

// numberedExcerpt returns the lines from first on that fit, with and without their numbers, and their count.
func numberedExcerpt(text string, first, lines, bytes int) (numbered, plain string, count int) {
	var with, without strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		}
		shown := fmt.Sprintf("%d\t%s\n", number, strings.TrimSuffix(line, "\n"))
		if bytes -= len(textedit.Readable(shown)); count == lines || bytes < 0 {
			break
		}
		with.WriteString(shown)
		without.WriteString(line)
		count++
	}
	return with.String(), without.String(), count
}

// usedSignatures lists the declarations of the names in code: from the file
// itself, and then from its neighbours and what it imports.
func usedSignatures(ctx context.Context, env *Env, file workspace.File, symbols []syntax.Symbol, code string, elsewhere func(*syntax.Symbol) bool) (string, error) {
	u := usedList{wanted: map[string]bool{}}
	for word := range guess.Words(code) {
		if _, judged := u.wanted[word]; !judged {
			// A plain word in lower case that is not called is mostly a local variable.
			u.wanted[word] = word != strings.ToLower(word) || strings.Contains(word[1:], "_") ||
				strings.Contains(code, word+"(") || strings.Contains(code, word+"{")
		}
	}
	u.take(file.Name, symbols, elsewhere)
	paths, err := likelyDeclarers(ctx, env, file, u.wanted)
	for _, path := range paths {
		if other, survey, err := surveyPath(ctx, env, path); err == nil {
			u.take(other.Name, survey.Symbols, func(s *syntax.Symbol) bool { return s.Kind != "field" && s.Kind != "property" })
		}
	}
	return u.text.String(), err
}

type usedList struct {
	wanted map[string]bool
	text   strings.Builder
	count  int
}

// take lists the symbols with wanted names. The first file that declares a name settles it.
func (u *usedList) take(name string, symbols []syntax.Symbol, show func(*syntax.Symbol) bool) {
	namesakes := map[string]int{}
	for s := range syntax.Walk(symbols) {
		own := syntax.OwnName(s.Name)
		if !u.wanted[own] {
			continue
		}
		line := name + ":" + outlineEntry{Symbol: s}.String()
		if namesakes[own]++; namesakes[own] <= usedMaxPerName && show(s) && u.count < usedMaxSymbols && u.text.Len()+len(line) <= usedMaxBytes {
			u.text.WriteString(line)
			u.count++
		}
	}
	for own := range namesakes {
		delete(u.wanted, own)
	}
}

// likelyDeclarers returns the files that seem to declare most of the wanted names.
func likelyDeclarers(ctx context.Context, env *Env, file workspace.File, wanted map[string]bool) ([]string, error) {
	if len(env.Files.Roots()) == 0 {
		return nil, nil
	}
	reader, language := guess.ProfileOf(file.Name, file.Text, mapBulkyFile), syntax.Detect(file.Path, file.Language, file.Text)
	related := func(path string) bool {
		name := env.Files.Describe(path).Name
		module := guess.ModuleAt(name)
		return path != file.Path && language.Mixes(syntax.Detect(path, "", "")) &&
			(reader.Adjoins(module) || reader.Imports(module)) && (guess.IsAncillary(file.Name) || !guess.IsAncillary(name))
	}
	var mu sync.Mutex
	scores := map[string]int{}
	_, err := env.Search.Scan(ctx, env.Files, search.Scope{Accept: related}, nil, func(e search.Entry, data []byte) {
		if len(data) > mapMaxFile {
			return
		}
		profile, score := guess.ProfileOf(e.Name, search.Lent(data), 0), 0
		for name, isWanted := range wanted {
			if isWanted && profile.Declares(guess.KeyOf(name)) {
				score += len(name) // a long name is less often a coincidence
			}
		}
		mu.Lock()
		defer mu.Unlock()
		if score > 0 {
			scores[e.Path] = score
		}
	})
	paths := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(scores[b]-scores[a], strings.Compare(a, b)) })
	return paths[:min(len(paths), usedMaxFiles)], err
}
