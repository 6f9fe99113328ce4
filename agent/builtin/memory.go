package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"patchpal-lsp/agent/instructions"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

type saveMemoryArgs struct {
	Fact  string `json:"fact"`
	Scope string `json:"scope,omitempty" jsonschema:"default project" enum:"project,global"`
}

func (s *Session) planSaveMemory(_ context.Context, _ *tools.Env, args saveMemoryArgs) (tools.Plan, error) {
	fact := strings.Join(strings.Fields(args.Fact), " ")
	global := strings.EqualFold(args.Scope, "global")
	dir := filepath.Join(s.Files.Root(), ".patchpal")
	switch {
	case fact == "":
		return tools.Plan{}, errors.New("the fact is empty")
	case global:
		dir = s.UserFolder
	case args.Scope != "" && !strings.EqualFold(args.Scope, "project"):
		return tools.Plan{}, fmt.Errorf("the scope is project or global, not %q", args.Scope)
	case len(s.Files.Roots()) == 0:
		return tools.Plan{}, errors.New("no folder is open, so only the global scope can be used")
	}
	path := instructions.MemoryFile(dir)
	at, err := s.Files.Resolve(path)
	if err != nil {
		return tools.Plan{}, err
	}
	if !global && at.Path != path {
		return tools.Plan{}, errors.New("the project's memory file is a link to another place, so nothing is written there")
	}
	run := func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		if err := s.appendMemory(ctx, at, fact); err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: "Saved in " + at.Name + "."}, nil
	}
	return tools.Plan{Title: "Remember in " + at.Name + ": " + fact, Needs: []*need.Need{{Kind: need.Memory}}, Run: run}, nil
}

func (s *Session) appendMemory(ctx context.Context, at workspace.Location, fact string) error {
	file, err := s.Files.Load(at)
	if err != nil {
		return err
	}
	file = file.WithLF()
	text, newline := file.Text, "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if text += "- " + fact + newline; len(text) > instructions.MaxFileBytes {
		return fmt.Errorf("%s would be over %d KB; ask the user to shorten it", at.Name, instructions.MaxFileBytes>>10)
	}
	if err := os.MkdirAll(filepath.Dir(at.Path), 0o755); err != nil {
		return err
	}
	return s.Commit(ctx, file.Rewrite(text))
}
