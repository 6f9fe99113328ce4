// Package tooltest calls one tool on a scratch workspace, for the tests of a
// tool family. Approval and commits are tested through the agent instead.
package tooltest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell"
	"patchpal-lsp/tools/workspace"
)

// A Project is a workspace that lets tools read what needs no consent.
type Project struct {
	Root      string
	Workspace *workspace.Workspace
	Env       *tools.Env
	t         testing.TB
}

// New writes files, by relative name, into a temporary folder.
func New(t testing.TB, files map[string]string) *Project {
	p := At(t, t.TempDir())
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// At opens a folder that exists.
func At(t testing.TB, root string) *Project {
	ws := workspace.New(root)
	services := &tools.Services{}
	t.Cleanup(services.Close)
	env := &tools.Env{
		Scratch:  &workspace.Scratch{},
		Jobs:     &shell.Session{},
		Seen:     &workspace.Seen{},
		Permits:  func(n *need.Need) bool { return n.Kind == need.Read && !n.Secret && !n.Outside },
		Options:  tools.Options{MaxFileSize: 500 << 10, MaxImageSize: 10 << 20},
		Services: services,
	}
	t.Cleanup(env.Scratch.Remove)
	t.Cleanup(env.Jobs.Close)
	env.Files = ws.View(func(n *need.Need) bool { return env.Permits(n) })
	return &Project{Root: ws.Root(), Workspace: ws, Env: env, t: t}
}

// Write puts a file on the disk.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.Root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// Type gives a file an open buffer with this text.
func (p *Project) Type(name, text string) {
	p.Workspace.Open(workspace.Buffer{Path: filepath.Join(p.Root, name), Text: text, Version: 1})
}

// Plan plans a call. Its arguments are JSON text, or any value to encode.
func (p *Project) Plan(name string, args any) (tools.Plan, error) {
	p.t.Helper()
	raw, isText := args.(string)
	if !isText {
		data, err := json.Marshal(args)
		if err != nil {
			p.t.Fatal(err)
		}
		raw = string(data)
	}
	for _, tool := range tools.Builtin() {
		if tool.Name == name {
			return tool.Plan(p.t.Context(), p.Env, json.RawMessage(raw))
		}
	}
	p.t.Fatalf("no tool is called %s", name)
	return tools.Plan{}, nil
}

// Run plans a call and runs it, as one that needed no consent.
func (p *Project) Run(name string, args any) (tools.Result, error) {
	p.t.Helper()
	plan, err := p.Plan(name, args)
	if err != nil {
		return tools.Result{}, err
	}
	return plan.Run(p.t.Context(), tools.Approval{Progress: func(string) {}})
}
