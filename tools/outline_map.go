package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/guess"
)

const (
	defaultMapFiles = 100
	maxMapFiles     = 500
	mapNearShares   = 4  // of the room, for an open or focused file, against 1 for others
	mapMaxOthers    = 12 // folders and files that are only named
	mapDataSymbols  = 12 // of a file of markup or configuration
)

type repoMapArgs struct {
	MaxFiles int      `json:"max_files,omitempty"`
	Include  []string `json:"include_patterns,omitempty"`
	Exclude  []string `json:"exclude_patterns,omitempty"`
	Focus    []string `json:"focus_files,omitempty"`
}

func planRepoMap(_ context.Context, env *Env, args repoMapArgs) (Plan, error) {
	if args.MaxFiles < 0 {
		return Plan{}, errors.New("max_files must be 1 or more")
	}
	for _, name := range args.Focus {
		if _, err := env.Files.Locate(name); err != nil {
			return Plan{}, err
		}
	}
	return Plan{Title: "Map the project", Run: func(ctx context.Context, _ Approval) (Result, error) {
		return repoMap(ctx, env, args)
	}}, nil
}

func repoMap(ctx context.Context, env *Env, args repoMapArgs) (Result, error) {
	focused, notes, err := mapFocus(ctx, env, args.Focus)
	if err != nil {
		return Result{}, err
	}
	wanted := min(cmp.Or(args.MaxFiles, defaultMapFiles), maxMapFiles)
	ranked, skipped, err := rankProject(ctx, env, search.Scope{Include: args.Include, Exclude: args.Exclude}, focused, wanted)
	if err != nil {
		return Result{}, err
	}
	ranked, others := splitForMap(ranked)
	sections := make([]*mapSection, min(wanted, len(ranked)))
	if err := search.Each(ctx, len(sections), func(i int) { sections[i] = newMapSection(ctx, env, ranked[i]) }); err != nil {
		return Result{}, err
	}
	sections = shareMapRoom(sections)

	var text strings.Builder
	for _, section := range sections {
		text.WriteString(section.String())
	}
	notes = append(notes, summarizeOthers(others))
	if len(ranked) > len(sections) {
		notes = append(notes, fmt.Sprintf("These are the first %d of %d source files; include_patterns or focus_files shows others.", len(sections), len(ranked)))
	}
	if slices.ContainsFunc(sections, func(s *mapSection) bool { return len(s.shown) < len(s.all) }) {
		notes = append(notes, "(+N) counts symbols left out; code_structure lists them.")
	}
	return Result{Text: cmp.Or(text.String(), "No source files were found. A pattern for a folder is written as src/**.\n"), Footer: footerOf(append(notes, skipped.String())...)}, nil
}

// splitForMap keeps the open and focused files, and the best class of the rest. So tests
// or configuration are outlined only where the patterns leave no source.
func splitForMap(ranked []*mapFile) (outlined, others []*mapFile) {
	best := slices.IndexFunc(ranked, func(f *mapFile) bool { return f.class > mapOpen })
	if end := slices.IndexFunc(ranked, func(f *mapFile) bool { return f.class > mapOpen && f.class > ranked[best].class }); end >= 0 {
		return ranked[:end], ranked[end:]
	}
	return ranked, nil
}

// summarizeOthers names the top-level folders and files of what is not outlined, less hidden ones and lock files.
func summarizeOthers(files []*mapFile) string {
	var places []string
	counts := map[string]int{}
	for _, file := range files {
		top := strings.SplitAfter(file.Name, "/")[0]
		if strings.HasPrefix(top, ".") || strings.HasSuffix(top, ".lock") || strings.Contains(top, "-lock.") {
			continue
		}
		if counts[top]++; counts[top] == 1 {
			places = append(places, top)
		}
	}
	if len(places) == 0 {
		return ""
	}
	slices.SortStableFunc(places, func(a, b string) int { return counts[b] - counts[a] })
	for i, top := range places {
		if places[i] = search.OneLine(top); strings.HasSuffix(top, "/") {
			places[i] += fmt.Sprintf(" (%d)", counts[top])
		}
	}
	if len(places) > mapMaxOthers {
		places = append(places[:mapMaxOthers], "…")
	}
	return "Tests, built code and data are left out: " + strings.Join(places, ", ") + "."
}

// mapFocus finds the source files at or below each name. One that has none gets a note.
func mapFocus(ctx context.Context, env *Env, names []string) (focused map[string]search.Entry, notes []string, err error) {
	focused = map[string]search.Entry{}
	for _, name := range names {
		entries, _, err := env.Search.Files(ctx, env.Files, search.Scope{Path: name, Accept: syntax.MayBeSource})
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		if (err != nil || len(entries) == 0) && len(notes) < 3 {
			notes = append(notes, fmt.Sprintf("focus_files: no source file is at %.100q.", name))
		}
		for _, e := range entries {
			focused[e.Path] = e
		}
	}
	return focused, notes, nil
}

// A mapSection is one file's part of the map.
type mapSection struct {
	name, remark string
	all, shown   []outlineEntry
	shares       int
	lines, bytes int // that it could use
}

func newMapSection(ctx context.Context, env *Env, file *mapFile) *mapSection {
	s := &mapSection{name: search.OneLine(file.Name), shares: 1}
	if file.class <= mapOpen {
		s.shares = mapNearShares
	}
	source, err := env.Files.Read(file.Path)
	var survey syntax.Survey
	switch {
	case err != nil:
		s.remark = " (unreadable)"
	case syntax.IsMinified(source.Text):
		s.remark = " (minified)"
	case len(source.Text) > mapMaxFile && file.class > mapOpen:
		s.remark = " (large)"
	default:
		if survey, err = surveyFile(ctx, env, source); err != nil {
			s.remark = " (not parsed)"
		}
	}
	s.all = outlineEntries(survey.Symbols)
	promoteUsed(s.all, file.credit)
	useful := s.all
	if file.class == mapData {
		useful = fitOutline(s.all, mapDataSymbols, outlineBudget)
	}
	s.lines, s.bytes = len(useful), len(printOutline(useful))
	return s
}

// promoteUsed moves the symbols that other files use to the lowest tiers, with those that hold them.
func promoteUsed(entries []outlineEntry, credit guess.Credit) {
	var holders []int
	for i, e := range entries {
		holders = append(holders[:e.depth], i)
		if uses := credit[guess.KeyOf(syntax.OwnName(e.Name))]; uses > 0 {
			for _, holder := range holders {
				entries[holder].tier = min(entries[holder].tier, -1-int(10*uses))
			}
		}
	}
}

func (s *mapSection) String() string {
	more := ""
	if left := len(s.all) - len(s.shown); left > 0 {
		more = fmt.Sprintf(" (+%d)", left)
	}
	return s.name + s.remark + more + "\n" + printOutline(s.shown)
}

// shareMapRoom chooses each section's symbols so that all fit in a result. What
// a small file leaves of its share goes to the larger ones.
func shareMapRoom(sections []*mapSection) []*mapSection {
	lines, bytes, shares := MaxResultLines, outlineBudget, 0
	for i, s := range sections {
		heading := len(s.String()) // at its longest, with no symbol shown
		if heading > bytes {
			sections = sections[:i]
			break
		}
		lines, bytes, shares = lines-1, bytes-heading, shares+s.shares
	}
	for _, s := range slices.SortedStableFunc(slices.Values(sections), func(a, b *mapSection) int { return a.bytes/a.shares - b.bytes/b.shares }) {
		s.shown = fitOutline(s.all, min(s.lines, lines*s.shares/shares), bytes*s.shares/shares)
		lines, bytes, shares = lines-len(s.shown), bytes-len(printOutline(s.shown)), shares-s.shares
	}
	return sections
}
