//go:build unix

package changes

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

func recordOf(t *testing.T, root string, limits snapshot.Limits) *Record {
	state := t.TempDir()
	record := New(Options{
		Files: workspace.New(root), Applier: workspace.Disk{}, Index: &search.Index{}, Limits: limits, Editor: true,
		Stores: func() []*store.Project { return []*store.Project{store.Open(state, root)} },
	})
	t.Cleanup(record.Close)
	return record
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWorkspaceWithTooManyFilesIsNotCovered(t *testing.T) {
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "a", "b", "c"), 0o755))
	command, err := recordOf(t, root, snapshot.Limits{Entries: 2}).Begin("session", "go", 1).Watch(t.Context())
	if err != nil || command.Uncovered != "the workspace has over 2 files" || command.End().Err != nil {
		t.Errorf("command = %+v, error = %v", command, err)
	}
}

// A limit on the size of files stands for a disk that the command has filled.
func TestChangesThatAFullDiskCouldNotTakeAreStoredOnceThereIsRoom(t *testing.T) {
	root, text := t.TempDir(), strings.Repeat("mine\n", 1<<20)
	path := filepath.Join(root, "notes")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	record := recordOf(t, root, snapshot.DefaultLimits)
	turn := record.Begin("session", "go", 1)
	command, err := turn.Watch(t.Context())
	must(t, errors.Join(err, os.Remove(path)))

	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	report := command.End()
	turn.End()
	_, undoing := record.Undo(t.Context(), []string{AnySession}, false)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(report.Err, syscall.EFBIG) || !errors.Is(undoing, syscall.EFBIG) {
		t.Fatalf("errors: %v and %v", report.Err, undoing)
	}

	_, err = record.Undo(t.Context(), []string{AnySession}, false)
	must(t, err)
	if data, _ := os.ReadFile(path); string(data) != text {
		t.Errorf("the file has %d bytes", len(data))
	}
}
