package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/symbols"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const defaultOutlineSymbols = 200

// outlineBudget leaves room in a result for its footer.
const outlineBudget = MaxResultBytes - 1024

var outlineTools = []*Tool{
	Define("code_structure", Reads,
		"Outline a source file: nested types and functions with signatures and line ranges. Far cheaper than reading it.",
		planCodeStructure),
	Define("get_repo_map", Reads,
		"Map the project: signatures in its most used files (100 by default). Patterns are globs. The files in focus_files, and the files that they use, come first.",
		planRepoMap),
	Define("ast_read_file", Reads,
		"Read numbered lines of source, with the declarations around them and the signatures of what they use.",
		planASTRead),
}

type codeStructureArgs struct {
	Path       string `json:"path"`
	MaxSymbols int    `json:"max_symbols,omitempty" jsonschema:"default 200"`
}

func planCodeStructure(ctx context.Context, env *Env, args codeStructureArgs) (Plan, error) {
	if args.MaxSymbols < 0 {
		return Plan{}, errors.New("max_symbols must be 1 or more")
	}
	file, survey, err := surveyPath(ctx, env, args.Path)
	if err != nil {
		return Plan{}, err
	}
	all := outlineEntries(survey.Symbols)
	limit := min(cmp.Or(args.MaxSymbols, defaultOutlineSymbols), MaxResultLines-1)
	shown := fitOutline(all, limit, outlineBudget)

	notes := slices.Clone(survey.Caveats)
	if left := len(all) - len(shown); left > 0 {
		advice := "grep finds the rest"
		if len(shown) == limit && limit < MaxResultLines-1 {
			advice = "raise max_symbols to see them"
		}
		notes = append(notes, fmt.Sprintf("%d of %d symbols left out; %s.", left, len(all), advice))
	}
	if syntax.IsMinified(file.Text) {
		notes = append(notes, "The file looks minified.")
	} else if syntax.IsGenerated(file.Text) {
		notes = append(notes, "The file says that it is generated.")
	}
	text := fmt.Sprintf("%s (%d lines)\n%s", file.Name, textedit.CountLines(file.Text), cmp.Or(printOutline(shown), "No symbols.\n"))
	return Answer("Outline "+file.Name, Result{Text: text, Footer: footerOf(notes...)}), nil
}

// Symbols returns the finder of declarations across the workspace.
func (env *Env) Symbols() symbols.Finder {
	return symbols.Finder{Files: env.Files, Search: &env.Search, Outlines: &env.Outlines}
}

func surveyPath(ctx context.Context, env *Env, path string) (workspace.File, syntax.Survey, error) {
	file, err := env.Files.Read(path)
	if err != nil {
		return file, syntax.Survey{}, err
	}
	survey, err := surveyFile(ctx, env, file)
	return file, survey, err
}

func surveyFile(ctx context.Context, env *Env, file workspace.File) (syntax.Survey, error) {
	language := syntax.Detect(file.Path, file.Language, file.Text)
	switch {
	case workspace.IsBinary(file.Text):
		return syntax.Survey{}, fmt.Errorf("%s is a binary file, not source code", file.Name)
	case language == nil:
		return syntax.Survey{}, fmt.Errorf("%s is in no language that can be outlined; use read_file or grep", file.Name)
	}
	survey, err := env.Outlines.Survey(ctx, language, file.Text)
	if err != nil {
		return survey, fmt.Errorf("%s: %w", file.Name, err)
	}
	return survey, nil
}

// An outlineEntry is a symbol as one line of a result.
type outlineEntry struct {
	*syntax.Symbol
	depth int
	tier  int // higher ones are left out first; never lower than the parent's
}

// outlineEntries lists symbols in the order of the file. Their tiers put
// types and functions before values, and outer symbols before inner ones.
func outlineEntries(symbols []syntax.Symbol) []outlineEntry {
	const valueTier = 100
	var entries []outlineEntry
	var add func(symbols []syntax.Symbol, depth, base int)
	add = func(symbols []syntax.Symbol, depth, base int) {
		for i := range symbols {
			s, tier := &symbols[i], base
			if s.IsValue() {
				tier = valueTier
			}
			entries = append(entries, outlineEntry{s, depth, tier + depth})
			add(s.Children, depth+1, tier)
		}
	}
	add(symbols, 0, 0)
	return entries
}

func (e outlineEntry) String() string {
	indent := strings.Repeat("  ", e.depth)
	if e.Line == e.EndLine {
		return fmt.Sprintf("%s%d: %s\n", indent, e.Line, e.Signature)
	}
	return fmt.Sprintf("%s%d-%d: %s\n", indent, e.Line, e.EndLine, e.Signature)
}

// fitOutline returns the entries of the lowest tiers that fit in a number of lines and bytes, in their order.
func fitOutline(entries []outlineEntry, lines, bytes int) []outlineEntry {
	order := make([]int, len(entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return entries[a].tier - entries[b].tier })
	count := 0
	for ; count < min(lines, len(order)); count++ {
		if bytes -= len(entries[order[count]].String()); bytes < 0 {
			break
		}
	}
	slices.Sort(order[:count])
	fitting := make([]outlineEntry, count)
	for i := range fitting {
		fitting[i] = entries[order[i]]
	}
	return fitting
}

func printOutline(entries []outlineEntry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.String())
	}
	return text.String()
}
