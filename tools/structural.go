package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/relations"
)

var structuralTools = []*Tool{
	Define("ast_grep", Reads, "Find code by syntax, as ast-grep does. In a pattern, $X is one node and $$$ several: foo($A, $$$).", planAstGrep),
	Define("structural_analysis", Reads, "Find definitions, references and callers, through the editor's language server if there is one. The modes dependencies and exports need target; the others need symbol. The mode type returns a signature and docs.", planAnalysis),
	Define("ast_rewrite", Edits, "Replace each match of an ast_grep pattern, in all files at once. For example, rewrite foo($A, $$$B) to bar($$$B, $A).", planAstRewrite),
	needsLanguageServers(Define("rename_symbol", Edits, "Rename a symbol in all files, by the editor's language server. path and line point to its declaration or to a use of it.", planRename)),
}

type analysisArgs struct {
	Mode     string `json:"mode" enum:"callers,callees,definitions,references,hierarchy,implementations,type,dependencies,exports"`
	Symbol   string `json:"symbol,omitempty"`
	Target   string `json:"target,omitempty" jsonschema:"file or folder"`
	Language string `json:"language,omitempty"`
	Path     string `json:"path,omitempty" jsonschema:"where to look; with line, the symbol's file"`
	Line     int    `json:"line,omitempty" jsonschema:"holds the symbol"`
	Depth    int    `json:"depth,omitempty" jsonschema:"hops, 1-5"`
}

const analysisCaveat = "By name on syntax trees: comments and strings do not count, namesakes are not told apart, and of aliases only an import's \"as\" is followed."

// nearestByName has a stand-in for each mode that only a language server can answer.
var nearestByName = map[string]string{"type": "definitions", "implementations": "hierarchy"}

func planAnalysis(_ context.Context, env *Env, args analysisArgs) (Plan, error) {
	mode := strings.ToLower(args.Mode)
	q := relations.Question{Mode: cmp.Or(nearestByName[mode], mode), Symbol: args.Symbol, Depth: cmp.Or(args.Depth, 1)}
	subject := args.Symbol
	switch {
	case relations.TakesTarget(q.Mode):
		if args.Symbol != "" && args.Target != "" {
			return Plan{}, fmt.Errorf("%s takes a file or folder as target, and no symbol", q.Mode)
		}
		if subject = cmp.Or(args.Target, args.Symbol); subject == "" {
			subject, args.Path = args.Path, ""
		}
	case args.Target != "" && args.Path != "":
		return Plan{}, fmt.Errorf("%s takes a symbol, and only path to say where to look", q.Mode)
	default:
		args.Path = cmp.Or(args.Path, args.Target)
	}
	if err := q.Check(); err != nil {
		return Plan{}, err
	}
	language, err := structuralLanguage(args.Language)
	if err != nil {
		return Plan{}, err
	}
	if args.Line < 0 || args.Line > 0 && args.Path == "" {
		return Plan{}, errors.New("line counts from 1, and needs the file in path")
	}
	byName := func(ctx context.Context) (Result, error) {
		if language != nil && !relations.Supports(language.Name) {
			return Result{}, fmt.Errorf("this tool knows %s; for %s use ast_grep, grep or code_structure", relations.Languages, language.Name)
		}
		scope := search.Scope{Path: args.Path}
		if args.Line > 0 {
			scope.Path = ""
		}
		if relations.TakesTarget(q.Mode) && subject != "" {
			at, err := env.Files.Locate(subject)
			if err != nil {
				return Result{}, err
			}
			q.Target = at.Name
		}
		files := newSourceFiles(ctx, env, scope, language)
		answer, err := relations.Analyze(ctx, analyzedFiles{files}, q)
		if err != nil {
			return Result{}, err
		}
		if !files.any.Load() {
			return Result{}, fmt.Errorf("no file there is in %s, other than what git ignores; check path and language, or use ast_grep or grep", cmp.Or(args.Language, relations.Languages))
		}
		notes := append(answer.Notes, files.omissions(), analysisCaveat)
		return Result{Text: strings.Join(answer.Lines, "\n") + "\n", Footer: footerOf(notes...)}, nil
	}
	run := func(ctx context.Context, _ Approval) (Result, error) {
		if env.LanguageServers == nil || relations.TakesTarget(mode) || mode == "definitions" && args.Line == 0 {
			return byName(ctx)
		}
		result, whyNot, err := analyzeByMeaning(ctx, env, mode, q.Depth, args)
		if whyNot != "" {
			result, err = byName(ctx)
			result.Footer = footerOf(result.Footer, whyNot)
		}
		return result, err
	}
	return Plan{Title: searchTitle("Find "+mode+" of", cmp.Or(subject, "."), args.Path), Run: run}, nil
}

// analyzedFiles is a relations.Project.
type analyzedFiles struct{ *sourceFiles }

func (p analyzedFiles) Scan(path string, words []string, accept func(name string) bool, visit func(relations.File)) error {
	scope := search.Scope{Path: cmp.Or(path, p.scope.Path)}
	scope.Accept = func(file string) bool {
		wanted := relations.IsManifest(filepath.ToSlash(file)) || p.mayBe(file, func(l *syntax.Language) bool { return relations.Supports(l.Name) })
		return wanted && (accept == nil || accept(p.env.Files.Describe(file).Name))
	}
	return p.scan(scope, words, func(e search.Entry, text []byte) {
		if relations.IsManifest(e.Name) {
			visit(relations.File{Name: e.Name, Text: text})
		} else if l := p.languageOf(e.Path, text); l != nil && relations.Supports(l.Name) {
			visit(relations.File{Name: search.OneLine(e.Name), Language: l, Text: text})
		}
	})
}
