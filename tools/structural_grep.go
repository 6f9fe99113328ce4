package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/pattern"
	"patchpal-lsp/tools/syntax/sparse"
)

const (
	defaultAstGrepLimit = 100
	maxMatchLines       = 6  // shown of one match
	maxMatchLead        = 80 // bytes shown before a match on its first line
)

type astGrepArgs struct {
	Pattern  string   `json:"pattern,omitempty"`
	Rule     ruleText `json:"rule,omitempty" jsonschema:"YAML: pattern, kind, regex, has, inside, stopBy, all, any, not"`
	Language string   `json:"language,omitempty"`
	Path     string   `json:"path,omitempty"`
	Globs    []string `json:"globs,omitempty"`
	Limit    int      `json:"limit,omitempty"`
}

// ruleText is offered as a string, since strict services refuse an object
// without fixed keys, and also takes an object.
type ruleText string

func (r *ruleText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(r)) != nil {
		*r = ruleText(data)
	}
	return nil
}

func (args astGrepArgs) spec() (pattern.Spec, error) {
	if args.Rule == "" || args.Rule == "{}" {
		if args.Pattern == "" {
			return pattern.Spec{}, errors.New("give a pattern, such as foo($$$), or a rule")
		}
		return pattern.OfPattern(args.Pattern), nil
	}
	spec, err := pattern.OfRule(string(args.Rule))
	if args.Pattern != "" {
		spec = pattern.OfPattern(args.Pattern).And(spec)
	}
	return spec, err
}

func planAstGrep(_ context.Context, env *Env, args astGrepArgs) (Plan, error) {
	limit, err := searchLimit(args.Limit, defaultAstGrepLimit)
	if err != nil {
		return Plan{}, err
	}
	spec, err := args.spec()
	if err != nil {
		return Plan{}, err
	}
	language, err := structuralLanguage(cmp.Or(args.Language, spec.Language))
	if err != nil {
		return Plan{}, err
	}
	run := func(ctx context.Context, _ Approval) (Result, error) {
		return astGrep(newSourceFiles(ctx, env, search.Scope{Path: args.Path, Include: args.Globs}, language), spec, limit)
	}
	return Plan{Title: searchTitle("Search syntax for", cmp.Or(args.Pattern, string(args.Rule)), args.Path), Run: run}, nil
}

func astGrep(files *sourceFiles, spec pattern.Spec, limit int) (Result, error) {
	found := firstMatches{limit: limit}
	searched, err := files.search(spec, func(e search.Entry, text []byte, m *pattern.Matcher) {
		matches, err := m.Find(files.ctx, text)
		if err != nil {
			files.Failed(e.Name, err)
		}
		found.add(e.Name, text, matches)
	})
	if err != nil {
		return Result{}, err
	}
	result, more := Result{Text: found.String()}, ""
	if found.total == 0 {
		result.Text = searched.noMatches() + "\n"
	} else if found.total > limit {
		more = fmt.Sprintf("These are the first %d of %d matches; narrow the search or raise limit.", limit, found.total)
	}
	result.Footer = footerOf(more, searched.footer())
	return result, nil
}

// A syntaxSearch says what a finished search covered.
type syntaxSearch struct {
	files        *sourceFiles
	valid, unfit []string // the languages in which the pattern is valid, and the others
}

func (s syntaxSearch) noMatches() string {
	if !s.files.any.Load() {
		return "No file to search: none with a grammar matches the path, globs and language. " + searchIgnoredHint
	}
	return "No matches in " + strings.Join(s.valid, ", ") + ". " + searchIgnoredHint
}

func (s syntaxSearch) footer() string {
	return footerOf(searchNameList("Not valid in, so not searched (give language for the cause)", s.unfit), s.files.omissions())
}

// search visits, from several goroutines, each file that may match, with the matcher for its language.
func (f *sourceFiles) search(spec pattern.Spec, visit func(search.Entry, []byte, *pattern.Matcher)) (syntaxSearch, error) {
	s := syntaxSearch{files: f}
	languages, err := f.languages()
	if err != nil {
		return s, err
	}
	matchers := map[*syntax.Language]*pattern.Matcher{}
	var words []string
	var firstFault error
	unfiltered := false
	for _, l := range languages {
		m, err := spec.Compile(l)
		if err != nil {
			s.unfit, firstFault = append(s.unfit, l.Name), cmp.Or(firstFault, err)
			continue
		}
		matchers[l], s.valid = m, append(s.valid, l.Name)
		words, unfiltered = append(words, m.Literals()...), unfiltered || m.Literals() == nil
	}
	if len(matchers) == 0 && firstFault != nil {
		return s, firstFault
	}
	if unfiltered {
		words = nil
	}
	scope := f.scope
	scope.Accept = func(path string) bool {
		return f.mayBe(path, func(l *syntax.Language) bool { return matchers[l] != nil })
	}
	return s, f.scan(scope, words, func(e search.Entry, text []byte) {
		if m := matchers[f.languageOf(e.Path, text)]; m != nil {
			visit(e, text, m)
		}
	})
}

// languages returns those to search, the commonest first. Where there is code,
// markup and configuration are searched only if they are asked for.
func (f *sourceFiles) languages() ([]*syntax.Language, error) {
	if f.asked != nil && f.asked.Name != "typescript" { // which brings in tsx
		return []*syntax.Language{f.asked}, nil
	}
	counts := map[*syntax.Language]int{}
	scope := f.scope
	scope.Accept = func(path string) bool {
		return f.mayBe(path, func(l *syntax.Language) bool {
			f.mu.Lock()
			defer f.mu.Unlock()
			counts[l]++
			return false
		})
	}
	_, _, err := f.env.Search.Files(f.ctx, f.env.Files, scope)
	languages := slices.SortedFunc(maps.Keys(counts), func(a, b *syntax.Language) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a.Name, b.Name))
	})
	if code := slices.DeleteFunc(slices.Clone(languages), func(l *syntax.Language) bool { return l.Data }); len(code) > 0 {
		languages = code
	}
	// A header is C or C++ by its text, which has not been read yet.
	if c, cpp := syntax.Named("c"), syntax.Named("cpp"); counts[c] > 0 && counts[cpp] == 0 {
		languages = append(languages, cpp)
	}
	return languages, err
}

// firstMatches counts all matches, and keeps the text of the first by path.
type firstMatches struct {
	mu           sync.Mutex
	limit, total int
	kept         []shownMatch
}

type shownMatch struct{ file, text string }

func (f *firstMatches) add(name string, text []byte, matches []pattern.Match) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.total += len(matches)
	at, _ := slices.BinarySearchFunc(f.kept, name, func(m shownMatch, name string) int { return strings.Compare(m.file, name) })
	var shown []shownMatch
	for _, m := range matches[:min(len(matches), f.limit-at)] {
		shown = append(shown, shownMatch{name, showMatch(name, text, m)})
	}
	f.kept = slices.Insert(f.kept, at, shown...)
	f.kept = f.kept[:min(len(f.kept), f.limit)]
}

func (f *firstMatches) String() string {
	var out strings.Builder
	for _, m := range f.kept {
		out.WriteString(m.text)
	}
	return out.String()
}

// showMatch returns the lines of a match, less the indent of the first. Only
// the first starts at the margin.
func showMatch(name string, text []byte, m pattern.Match) string {
	lead := max(m.Start-maxMatchLead, 0)
	start, mark := lead+bytes.LastIndexByte(text[lead:m.Start], '\n')+1, ""
	if start == lead && lead > 0 {
		start, mark = m.Start, "…"
	}
	count := 1 + bytes.Count(bytes.TrimRight(text[m.Start:m.End], " \t\r\n"), []byte("\n"))
	var out strings.Builder
	var indent []byte
	rest := text[start:]
	for i := range min(count, maxMatchLines) {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte("\n"))
		if line = bytes.TrimSuffix(line, []byte("\r")); i > 0 {
			fmt.Fprintf(&out, "  %s\n", sparse.Clip(bytes.TrimPrefix(line, indent)))
			continue
		}
		indent = line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
		fmt.Fprintf(&out, "%s:%d: %s%s\n", search.OneLine(name), m.Line, mark, sparse.Clip(line[len(indent):]))
	}
	if count > maxMatchLines {
		fmt.Fprintf(&out, "  … to line %d\n", m.Line+count-1)
	}
	return out.String()
}
