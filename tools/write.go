package tools

import (
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/tools/textedit"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func planWrite(_ context.Context, env *Env, args writeArgs) (Plan, error) {
	if strings.HasSuffix(strings.TrimSpace(args.Path), "/") {
		return Plan{}, fmt.Errorf("%s names a directory; name a file in it, and the directory is made too", args.Path)
	}
	file, err := readForEdit(env, args.Path, true)
	if err != nil {
		return Plan{}, err
	}
	if err := env.Seen.CheckOverwrite(file); err != nil {
		return Plan{}, err
	}
	// The change starts from what the model saw, so that later typing is merged and not overwritten.
	if file, err = env.Seen.Whole(file); err != nil {
		return Plan{}, err
	}
	text, err := textedit.Overwrite(file.Text, args.Content)
	if err != nil {
		return Plan{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	return planRewrite("Write", file, text)
}
