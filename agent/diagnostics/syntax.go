package diagnostics

import (
	"strings"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

// AddedSyntaxErrors lists the syntax errors that a change has added, one a line, or returns "".
func AddedSyntaxErrors(c workspace.Change) string {
	if !c.After.Exists {
		return ""
	}
	return list(c.After.Name, syntax.AddedErrors(c.After.Path, c.After.Language, c.Before.WithLF().Text, c.After.WithLF().Text))
}

// SyntaxErrors lists a file's syntax errors, one a line, and reports whether its language can be checked.
func SyntaxErrors(file workspace.File) (errors string, checked bool) {
	if language := syntax.Detect(file.Path, file.Language, file.Text); language == nil || !language.HasSyntaxCheck() {
		return "", false
	}
	return list(file.Name, syntax.Errors(file.Path, file.Language, file.Text)), true
}

func list(name string, problems []syntax.Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.In(name))
	}
	if len(problems) == syntax.MaxProblems {
		lines = append(lines, "and perhaps more")
	}
	return strings.Join(lines, "\n")
}
