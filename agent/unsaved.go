package agent

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools/workspace"
)

// The choices when our own clients could save for a command.
const (
	saveAndRun = "Save"
	runUnsaved = "Don't save"
)

// yoloSaveWait is how long a command waits for a save in the mode that asks nothing.
const yoloSaveWait = 8 * time.Second

var errSaved = errors.New("the user saved")

type unsavedFile struct {
	workspace.Location
	text string
}

type unsavedFiles []unsavedFile

func (a *Agent) unsavedFiles() (files unsavedFiles) {
	for _, b := range a.files.Unsaved() {
		if !workspace.IsUntitled(b.Path) {
			files = append(files, unsavedFile{a.files.Describe(b.Path), b.Text})
		}
	}
	return files
}

func (files unsavedFiles) paths() (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

func (files unsavedFiles) names() (names []string) {
	for _, f := range files {
		names = append(names, f.Name)
	}
	return names
}

// getSaved has the files saved that a command may need, unless the user would
// run it without. Its error is their denial of the command.
func (k *call) getSaved(ctx context.Context, title string, onlyReads bool) error {
	t := k.turn
	t.saving.Lock()
	defer t.saving.Unlock()
	// Saving nothing tells whether the editor can save, and brings in the latest typing.
	canSave := t.agent.applier.Save(ctx, nil) == nil
	files := t.agent.unsavedFiles()
	named := func(f unsavedFile) bool { return strings.Contains(k.request.Arguments, f.Name) }
	switch {
	case onlyReads && (!canSave || !slices.ContainsFunc(files, named)):
		return nil // not worth the user's time: the model can read those files with its tools
	case canSave:
		k.offerToSave(ctx, files)
		return nil
	}
	return k.waitForSave(ctx, title, slices.DeleteFunc(files, func(f unsavedFile) bool {
		return f.Outside && !strings.Contains(k.request.Arguments, filepath.Base(f.Path))
	}))
}

// offerToSave asks once a turn about each file.
func (k *call) offerToSave(ctx context.Context, files unsavedFiles) {
	t := k.turn
	if !slices.ContainsFunc(files, func(f unsavedFile) bool { _, declined := t.leftUnsaved[f.Path]; return !declined }) {
		return
	}
	answer := k.ask(ctx, Dialog{
		Kind: PermissionDialog, Choices: []string{saveAndRun, runUnsaved},
		Message: "Save your unsaved changes in " + strings.Join(files.names(), ", ") + " so that the command sees them?",
	})
	if answer.Choice != saveAndRun && answer.Choice != Allow {
		t.leaveUnsaved(files)
	} else if err := t.agent.applier.Save(ctx, files.paths()); err != nil && !errors.Is(err, context.Canceled) {
		k.emit(Event{Type: NoticeEvent, Text: "Saving failed: " + err.Error(), Failed: true})
	}
}

// waitForSave holds a command until the user saves, in an editor that cannot be
// asked to. It does not hold one again for texts that they have left unsaved.
func (k *call) waitForSave(ctx context.Context, title string, files unsavedFiles) error {
	t := k.turn
	isNew := func(f unsavedFile) bool { text, left := t.leftUnsaved[f.Path]; return !left || text != f.text }
	if !slices.ContainsFunc(files, isNew) || t.unattended && k.mode() == policy.ModeYolo {
		return nil
	}
	const mostNamed = 4
	names := strings.Join(files[:min(len(files), mostNamed)].names(), ", ")
	if len(files) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(files)-mostNamed)
	}

	waiting, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop(nil)
	watching.Go(func() {
		if t.agent.files.AwaitSaved(waiting, files.paths()) {
			stop(errSaved)
		}
	})
	if k.mode() == policy.ModeYolo {
		k.emit(Event{Type: NoticeEvent, Failed: true, Text: fmt.Sprintf("Save %s: a command waits %v for that.", names, yoloSaveWait)})
		select {
		case <-waiting.Done():
		case <-time.After(yoloSaveWait):
			t.unattended = true
		}
		return nil
	}
	denial := k.askPermission(waiting, Dialog{
		Kind: PermissionDialog, Choices: []string{Allow, Deny}, AwaitsSave: true,
		Message: title + " without the unsaved changes in " + names + "? If you save, it starts by itself.",
	}, nil, nil)
	switch {
	case errors.Is(context.Cause(waiting), errSaved):
		k.denied = false // the dialog was withdrawn
		return nil
	case denial == nil:
		t.leaveUnsaved(files)
	}
	return denial
}

func (t *Turn) leaveUnsaved(files unsavedFiles) {
	if t.leftUnsaved == nil {
		t.leftUnsaved = map[string]string{}
	}
	for _, f := range files {
		t.leftUnsaved[f.Path] = f.text
	}
}
