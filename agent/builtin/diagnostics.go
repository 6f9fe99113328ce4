package builtin

import (
	"context"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

type diagnosticsArgs struct {
	Path string `json:"path,omitempty"`
}

func (s *Session) planDiagnostics(_ context.Context, env *tools.Env, args diagnosticsArgs) (tools.Plan, error) {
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
		for _, path := range slices.Concat(env.Files.OpenPaths(), s.Diagnostics.Paths()) {
			if _, inside := workspace.Within(scope.Path, path); (inside || args.Path == "") && env.Files.MayRead(path) {
				paths = append(paths, path)
			}
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
		return listDiagnostics(env.Files, paths, s.Diagnostics.Current(ctx, env.LanguageServers, paths)), nil
	}
	return tools.Plan{Title: "Diagnostics of " + scope.Name, Run: run}, nil
}

func listDiagnostics(files *workspace.View, paths []string, reported map[string]diagnostics.Verdict) tools.Result {
	var lines, hints, byServer, doubtful, bySyntax []string
	for _, path := range paths {
		file, err := files.Read(path)
		if err != nil {
			continue
		}
		if verdict, checked := reported[path]; checked {
			if verdict.Doubtful {
				doubtful = append(doubtful, file.Name)
			} else {
				byServer = append(byServer, file.Name)
			}
			for _, d := range verdict.Items {
				if d.IsProblem() {
					lines = append(lines, d.In(file.Name))
				} else {
					hints = append(hints, d.In(file.Name))
				}
			}
		} else if errors, checked := diagnostics.SyntaxErrors(file); checked {
			bySyntax = append(bySyntax, file.Name)
			if errors != "" {
				lines = append(lines, errors)
			}
		}
	}
	if len(lines) == 0 {
		lines = []string{"No problems were reported."}
	}
	lines = append(lines, hints[:min(len(hints), diagnostics.MaxListed)]...)
	if more := len(hints) - diagnostics.MaxListed; more > 0 {
		lines = append(lines, "and "+textedit.Plural(more, "more hint"))
	}
	footer := ""
	if len(byServer) > 0 {
		footer += "Checked by a language server: " + textedit.HeadBytes(strings.Join(byServer, ", "), 2000) + ". "
	}
	if len(doubtful) > 0 {
		footer += "Last checked before another file changed, so perhaps out of date: " + textedit.HeadBytes(strings.Join(doubtful, ", "), 2000) + ". "
	}
	if len(bySyntax) > 0 {
		footer += "Checked for syntax only: " + textedit.HeadBytes(strings.Join(bySyntax, ", "), 2000) + ". "
	}
	if footer == "" {
		return tools.Result{Text: "No file was checked. Name a source file, or run the build."}
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Footer: footer + "Other files were not checked."}
}
