package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
)

const (
	defaultGrepLimit = 100
	defaultFindLimit = 500
	// maxGrepContext is the most lines of context that a call may ask for around a match.
	maxGrepContext = 200
	// maxFooterNames bounds the names in a footer, which is never cut.
	maxFooterNames = 20
)

const searchIgnoredHint = "What git ignores was not searched; to search it, give it as the path."

var searchTools = func() []*Tool {
	find := Define("find", Reads, "Find files by glob, such as *.go or src/**/*.{ts,tsx}, newest first. Skips what git ignores, unless path names it.", planFind)
	find.Variant = Define("ls", Reads, "List a directory. Directories end in /.", planLs)
	return []*Tool{
		Define("grep", Reads, "Search file contents with a regexp (RE2). Skips what git ignores, unless path names it.", planGrep),
		find, find.Variant,
		Define("read_many_files", Reads, "Read several text files at once, each under its path.", planReadMany),
	}
}()

type grepArgs struct {
	Pattern    string   `json:"pattern"`
	Path       string   `json:"path,omitempty"`
	Glob       []string `json:"glob,omitempty" jsonschema:"only these files; ! excludes"`
	IgnoreCase bool     `json:"ignore_case,omitempty"`
	Literal    bool     `json:"literal,omitempty" jsonschema:"pattern is plain text"`
	Multiline  bool     `json:"multiline,omitempty" jsonschema:"match across lines; . matches \\n"`
	Output     string   `json:"output_mode,omitempty" enum:"content,files_with_matches,count"`
	Context    int      `json:"context,omitempty" jsonschema:"lines around each match"`
	Before     int      `json:"before,omitempty" hidden:"true"`
	After      int      `json:"after,omitempty" hidden:"true"`
	Limit      int      `json:"limit,omitempty"`
}

var grepOutputs = map[string]search.Output{"": search.Lines, "content": search.Lines, "files_with_matches": search.FileNames, "count": search.Counts}

func planGrep(_ context.Context, env *Env, args grepArgs) (Plan, error) {
	limit, err := searchLimit(args.Limit, defaultGrepLimit)
	if err != nil {
		return Plan{}, err
	}
	around := max(args.Context, args.Before, args.After)
	if args.Context < 0 || around > maxGrepContext {
		return Plan{}, fmt.Errorf("context must be 0 to %d lines; read_file shows more", maxGrepContext)
	}
	output, known := grepOutputs[args.Output]
	if !known {
		return Plan{}, fmt.Errorf("output_mode is content, files_with_matches or count, not %.60q", args.Output)
	}
	query := search.Query{
		Pattern: args.Pattern, Literal: args.Literal, IgnoreCase: args.IgnoreCase, Multiline: args.Multiline,
		Output: output, Context: around, Limit: limit,
	}
	scope := search.Scope{Path: args.Path, Include: args.Glob}
	run := func(ctx context.Context, _ Approval) (Result, error) {
		found, err := env.Search.Grep(ctx, env.Files, scope, query)
		if err != nil {
			return Result{}, err
		}
		result, more := Result{Text: found.Text}, ""
		switch {
		case found.Files == 0:
			result.Text = "No file to search: none matches the path and glob. " + searchIgnoredHint
		case found.Count == 0:
			result.Text = "No matches. " + dialectHint(query) + searchIgnoredHint
		case found.More && output != search.Lines:
			more = fmt.Sprintf("These are the first %d files; narrow the search or raise limit.", found.Count)
		case found.More:
			more = fmt.Sprintf("These are the first %d matches; narrow the search or raise limit.", found.Count)
		}
		if found.Count > 0 {
			found.Skipped.Binary = 0 // worth a mention only where it could explain a miss
		}
		result.Footer = footerOf(more, found.Skipped.String())
		return result, nil
	}
	return Plan{Title: searchTitle("Search for", args.Pattern, args.Path), Run: run}, nil
}

// dialectHint explains a miss by a pattern that seems written for grep(1).
func dialectHint(q search.Query) string {
	if !q.Literal && (strings.Contains(q.Pattern, `\|`) || strings.Contains(q.Pattern, `\<`) || strings.Contains(q.Pattern, `\>`)) {
		return `In RE2 \|, \< and \> are plain characters; write | for "or" and \b for a word's edge. `
	}
	return ""
}

type findArgs struct {
	Pattern string `json:"pattern,omitempty"`
	Path    string `json:"path,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

func planFind(_ context.Context, env *Env, args findArgs) (Plan, error) {
	limit, err := searchLimit(args.Limit, defaultFindLimit)
	run := func(ctx context.Context, _ Approval) (Result, error) {
		names, err := env.Search.Newest(ctx, env.Files, search.Scope{Path: args.Path, Include: []string{args.Pattern}}, limit)
		if err != nil {
			return Result{}, err
		}
		return searchListing(names, "No file matches. The pattern is a glob for the whole name, such as *name*. "+searchIgnoredHint), nil
	}
	return Plan{Title: searchTitle("Find", cmp.Or(args.Pattern, "files"), args.Path), Run: run}, err
}

type lsArgs struct {
	Path  string `json:"path,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func planLs(_ context.Context, env *Env, args lsArgs) (Plan, error) {
	limit, err := searchLimit(args.Limit, defaultFindLimit)
	run := func(context.Context, Approval) (Result, error) {
		names, ignored, err := env.Search.List(env.Files, args.Path, limit)
		if err != nil {
			return Result{}, err
		}
		result := searchListing(names, "No entries.")
		result.Footer = footerOf(result.Footer, searchNameList("Ignored by git", ignored))
		return result, nil
	}
	return Plan{Title: searchTitle("List", cmp.Or(args.Path, "."), ""), Run: run}, err
}

func searchLimit(given, usual int) (int, error) {
	if given < 0 {
		return 0, fmt.Errorf("limit must be 1 or more; leave it out for %d", usual)
	}
	return cmp.Or(given, usual), nil
}

func searchTitle(verb, what, where string) string {
	title := fmt.Sprintf("%s %.80s", verb, search.OneLine(what))
	if where != "" {
		title += fmt.Sprintf(" in %.80s", search.OneLine(where))
	}
	return title
}

func searchListing(names search.Names, ifEmpty string) Result {
	result := Result{Text: ifEmpty, Footer: names.Skipped.String()}
	if names.Shown != nil {
		result.Text = strings.Join(names.Shown, "\n") + "\n"
	}
	if names.More > 0 {
		result.Footer = footerOf(fmt.Sprintf("%d more; narrow the search or raise limit.", names.More), result.Footer)
	}
	return result
}

func footerOf(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// searchNameList returns a line for a footer, or "" if there are no names.
func searchNameList(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	line := label + ": " + strings.Join(names[:min(len(names), maxFooterNames)], ", ")
	if len(names) > maxFooterNames {
		line += fmt.Sprintf(" and %d more", len(names)-maxFooterNames)
	}
	return line
}
