package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax/pattern"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxRewrittenFiles bounds one call, which holds each file's text before and after.
const maxRewrittenFiles = 2000

type astRewriteArgs struct {
	Pattern  string   `json:"pattern"`
	Rewrite  string   `json:"rewrite"`
	Language string   `json:"language,omitempty"`
	Path     string   `json:"path,omitempty"`
	Globs    []string `json:"globs,omitempty"`
}

func planAstRewrite(ctx context.Context, env *Env, args astRewriteArgs) (Plan, error) {
	template, err := pattern.NewTemplate(args.Pattern, args.Rewrite)
	if err != nil {
		return Plan{}, err
	}
	language, err := structuralLanguage(args.Language)
	if err != nil {
		return Plan{}, err
	}
	files := newSourceFiles(ctx, env, search.Scope{Path: args.Path, Include: args.Globs}, language)

	var mu sync.Mutex
	var changes []workspace.Change
	var replaced, nested int
	searched, err := files.search(pattern.OfPattern(args.Pattern), func(e search.Entry, _ []byte, m *pattern.Matcher) {
		file, err := readForEdit(env, e.Path, false)
		var result pattern.Rewrite
		if err == nil {
			result, err = m.Rewrite(ctx, file.Text, template)
		}
		if err == nil {
			err = textedit.CheckEncoding(file.Text, result.Text)
		}
		if err != nil {
			files.Failed(e.Name, err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		replaced, nested = replaced+result.Replaced, nested+result.Nested
		if result.Text != file.Text && len(changes) <= maxRewrittenFiles {
			changes = append(changes, file.Rewrite(result.Text))
		}
	})
	switch {
	case err != nil:
		return Plan{}, err
	case len(files.failed) > 0: // half a rewrite would leave the code broken
		return Plan{}, fmt.Errorf("nothing was changed; leave these files out with a glob such as !name. %s", files.omissions())
	case len(changes) > maxRewrittenFiles:
		return Plan{}, fmt.Errorf("nothing was changed: over %d files match; rewrite one folder at a time", maxRewrittenFiles)
	case replaced == 0:
		return Plan{}, errors.New(footerOf(searched.noMatches(), searched.footer()))
	case len(changes) == 0:
		return Plan{}, errors.New("the rewrite gives each match the text that it has")
	}
	slices.SortFunc(changes, func(a, b workspace.Change) int { return strings.Compare(a.Before.Name, b.Before.Name) })
	note := fmt.Sprintf("Rewrote %s in %s.", textedit.Plural(replaced, "place"), textedit.Plural(len(changes), "file"))
	if nested > 0 {
		note += fmt.Sprintf(" %d more lay inside those and were left; ast_grep finds them.", nested)
	}
	title := fmt.Sprintf("%s in %s", searchTitle("Rewrite", args.Pattern, ""), textedit.Plural(len(changes), "file"))
	return Plan{Title: title, Changes: changes, Note: footerOf(note, searched.footer())}, nil
}
