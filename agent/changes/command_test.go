package changes

import (
	"os"
	"path/filepath"
	"testing"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

func TestAWorkspaceWithTooManyFilesIsNotCovered(t *testing.T) {
	root, state := t.TempDir(), t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "a", "b", "c"), 0o755); err != nil {
		t.Fatal(err)
	}
	record := New(Options{
		Files: workspace.New(root), Applier: workspace.Disk{}, Index: &search.Index{}, Limits: snapshot.Limits{Entries: 2},
		Stores: func() []*store.Project { return []*store.Project{store.Open(state, root)} },
	})
	defer record.Close()
	command, err := record.Begin("session", "go", 1).Watch(t.Context())
	if err != nil || command.Uncovered != "the workspace has over 2 files" || command.End().Err != nil {
		t.Errorf("command = %+v, error = %v", command, err)
	}
}
