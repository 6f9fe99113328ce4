package agent

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

type diagnosticsArgs struct {
	Path string `json:"path,omitempty"`
}

func diagnosticsTool() *tools.Tool {
	return tools.Define("diagnostics", tools.Reads, "Errors from the editor's language servers, and syntax errors, for a file or all open files.", planDiagnostics)
}

func planDiagnostics(ctx context.Context, env *tools.Env, args diagnosticsArgs) (tools.Plan, error) {
	agent := callOf(ctx).turn.agent
	scope := workspace.Location{Name: "the open files"}
	var paths []string
	if args.Path != "" {
		var err error
		if scope, err = env.Files.Locate(args.Path); err != nil {
			return tools.Plan{}, err
		}
		if info, err := os.Stat(scope.Path); err != nil || !info.IsDir() {
			if _, err := env.Files.Read(args.Path); err != nil {
				return tools.Plan{}, err
			}
			paths = []string{scope.Path}
		}
	}
	run := func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		reports, _, _ := agent.diagnostics.snapshot()
		for _, path := range slices.Concat(env.Files.OpenPaths(), slices.Collect(maps.Keys(reports))) {
			if _, inside := workspace.Within(scope.Path, path); (inside || args.Path == "") && env.Files.MayRead(path) {
				paths = append(paths, path)
			}
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
		if behind := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !agent.due(p, reports[p]) }); len(behind) > 0 {
			reports = agent.awaitReports(ctx, behind, 0)
		}
		return agent.listDiagnostics(env, paths, reports), nil
	}
	return tools.Plan{Title: "Diagnostics of " + scope.Name, Run: run}, nil
}

func (a *Agent) listDiagnostics(env *tools.Env, paths []string, reports map[string]report) tools.Result {
	var lines, byServer, bySyntax []string
	for _, path := range paths {
		name, r := env.Files.Describe(path).Name, reports[path]
		file, err := env.Files.Read(path)
		if err != nil {
			continue
		}
		if r.at > 0 && a.fresh(path, r) {
			byServer = append(byServer, name)
			for _, d := range r.items {
				lines = append(lines, d.describe(name))
			}
		} else if language := syntax.Detect(path, file.Language, file.Text); language != nil && language.Grammar() != nil {
			bySyntax = append(bySyntax, name)
			if problems := syntax.Errors(path, file.Language, file.Text); len(problems) > 0 {
				lines = append(lines, listSyntaxErrors(name, problems))
			}
		}
	}
	if len(lines) == 0 {
		lines = []string{"No problems were reported."}
	}
	footer := ""
	if len(byServer) > 0 {
		footer += "Checked by a language server: " + head(strings.Join(byServer, ", "), 2000) + ". "
	}
	if len(bySyntax) > 0 {
		footer += "Checked for syntax only: " + head(strings.Join(bySyntax, ", "), 2000) + ". "
	}
	if footer == "" {
		return tools.Result{Text: "No file was checked. Name a source file, or run the build."}
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Footer: footer + "Other files were not checked."}
}
