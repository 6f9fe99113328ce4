package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/workspace"
)

// Semantic returns what the call may ask the editor's language servers about.
func (env *Env) Semantic() semantic.Project {
	return semantic.Project{Servers: env.LanguageServers, Files: env.Files, Rules: env.FileRules, Search: &env.Search, Outlines: &env.Outlines}
}

func needsLanguageServers(tool *Tool) *Tool {
	tool.NeedsLanguageServers = true
	return tool
}

type renameArgs struct {
	Path    string `json:"path"`
	Symbol  string `json:"symbol"`
	NewName string `json:"new_name"`
	Line    int    `json:"line,omitempty"`
}

func planRename(ctx context.Context, env *Env, args renameArgs) (Plan, error) {
	switch {
	case env.LanguageServers == nil:
		return Plan{}, errors.New("there is no language server here; use ast_rewrite")
	case args.NewName == "" || strings.ContainsAny(args.NewName, " \t\r\n"):
		return Plan{}, errors.New("new_name must be one name, without spaces")
	}
	changes, report, err := env.Semantic().Rename(ctx, semantic.Symbol{Name: args.Symbol, Path: args.Path, Line: args.Line}, args.NewName)
	switch {
	case errors.Is(err, semantic.ErrNoServer), errors.Is(err, semantic.ErrUnsupported):
		return Plan{}, fmt.Errorf("%w; use ast_rewrite", err)
	case err != nil:
		return Plan{}, fmt.Errorf("nothing was renamed: %w", err)
	}
	return Plan{Title: "Rename " + args.Symbol + " to " + args.NewName, Changes: changes, Footer: report}, nil
}

// analyzeByMeaning asks the editor's language servers. If they give no answer, whyNot says so for the model.
func analyzeByMeaning(ctx context.Context, env *Env, mode string, depth int, args analysisArgs) (result Result, whyNot string, err error) {
	project := env.Semantic()
	q := semantic.Question{Mode: mode, Depth: depth, Symbol: semantic.Symbol{Name: args.Symbol, Path: args.Path, Line: args.Line}}
	var scope workspace.Location
	if args.Path != "" && args.Line == 0 {
		if scope, err = env.Files.Locate(args.Path); err != nil {
			return result, "", err
		}
		q.Within = scope.Path
	}
	if info, statErr := os.Stat(scope.Path); statErr == nil && !info.IsDir() {
		if mode != "references" && mode != "callers" { // for these the file is also where to look
			q.Within = ""
		}
	} else if args.Line == 0 {
		q.Symbol, err = project.Declared(ctx, q.Symbol)
	}
	if err == nil {
		result.Text, result.Footer, err = project.Analyze(ctx, q)
	}
	if _, wanted := errors.AsType[*need.Need](err); err == nil || wanted || ctx.Err() != nil {
		return result, "", err
	}
	return Result{}, "Not by meaning: " + err.Error() + ".", nil
}
