package tools

import (
	"context"
	"fmt"

	"patchpal-lsp/tools/textedit"
)

type insertArgs struct {
	Path    string `json:"path"`
	Line    int    `json:"line_number"`
	Content string `json:"content"`
}

type deleteLinesArgs struct {
	Path  string `json:"path"`
	First int    `json:"start_line"`
	Last  int    `json:"end_line"`
}

func planInsert(_ context.Context, env *Env, args insertArgs) (Plan, error) {
	return planByLines(env, args.Path, func(text string) (string, error) {
		return textedit.InsertLines(text, args.Line, args.Content)
	})
}

func planDeleteLines(_ context.Context, env *Env, args deleteLinesArgs) (Plan, error) {
	return planByLines(env, args.Path, func(text string) (string, error) {
		return textedit.DeleteLines(text, args.First, args.Last)
	})
}

// planByLines edits the text that the model counted lines in. The commit
// merges the change over what has happened since.
func planByLines(env *Env, path string, edit func(text string) (string, error)) (Plan, error) {
	file, err := readForEdit(env, path, false)
	if err != nil {
		return Plan{}, err
	}
	if file, err = env.Seen.Lines(file); err != nil {
		return Plan{}, err
	}
	text, err := edit(shownText(file))
	if err != nil {
		return Plan{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	return planRewrite("Edit", file, text)
}
