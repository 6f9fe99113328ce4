package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

type saveMemoryArgs struct {
	Fact  string `json:"fact"`
	Scope string `json:"scope,omitempty" jsonschema:"project (default) or global"`
}

func saveMemoryTool() *tools.Tool {
	return tools.Define("save_memory", tools.Acts, "Remember a lasting fact for later sessions, when the user asks.", planSaveMemory)
}

func planSaveMemory(ctx context.Context, _ *tools.Env, args saveMemoryArgs) (tools.Plan, error) {
	k := callOf(ctx)
	agent := k.turn.agent
	fact := strings.Join(strings.Fields(args.Fact), " ")
	global := strings.EqualFold(args.Scope, "global")
	dir := filepath.Join(agent.files.Root(), ".patchpal")
	switch {
	case fact == "":
		return tools.Plan{}, errors.New("the fact is empty")
	case global:
		dir = agent.dirs.Config
	case args.Scope != "" && !strings.EqualFold(args.Scope, "project"):
		return tools.Plan{}, fmt.Errorf("the scope is project or global, not %q", args.Scope)
	case len(agent.files.Roots()) == 0:
		return tools.Plan{}, errors.New("no folder is open, so only the global scope can be used")
	}
	path := findFile(dir, memoryFile)
	if path == "" {
		path = filepath.Join(dir, memoryFile)
	}
	at, err := agent.files.Resolve(path)
	if err != nil {
		return tools.Plan{}, err
	}
	if !global && at.Path != path {
		return tools.Plan{}, errors.New("the project's memory file is a link to another place, so nothing is written there")
	}
	run := func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		if err := k.appendMemory(ctx, at, fact); err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: "Saved in " + at.Name + "."}, nil
	}
	return tools.Plan{Title: "Remember in " + at.Name + ": " + fact, Needs: []*need.Need{{Kind: need.Memory}}, Run: run}, nil
}

func (k *call) appendMemory(ctx context.Context, at workspace.Location, fact string) error {
	agent := k.turn.agent
	file, err := agent.files.Load(at)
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
	if text += "- " + fact + newline; len(text) > maxGuideBytes {
		return fmt.Errorf("%s would be over %d KB; ask the user to shorten it", at.Name, maxGuideBytes>>10)
	}
	if err := os.MkdirAll(filepath.Dir(at.Path), 0o755); err != nil {
		return err
	}
	// An editor would open the file, and a plain one would leave it unsaved.
	applier := agent.applier
	if _, open := agent.files.Buffer(at.Path); !open {
		applier = workspace.Disk{}
	}
	_, err = agent.files.Commit(ctx, applier, []workspace.Change{file.Rewrite(text)}, k.turn.checkpoint)
	return err
}
