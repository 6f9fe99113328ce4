package pipeline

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
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/workspace"
)

// The choices of the question whether to save before a command. Only these two run it.
const (
	saveAndRun = "Save"
	runUnsaved = "Don't save"
)

// yoloSaveWait is how long a command waits for a save in the mode that asks nothing.
const yoloSaveWait = 8 * time.Second

// SavePrompts remembers what the user has answered about unsaved files during one
// turn, so that they are not asked before every command. The zero value is ready.
type SavePrompts struct {
	mu          sync.Mutex        // held while the user is asked
	leftUnsaved map[string]string // by path: the text that the user chose not to save
	nobodySaves bool              // a wait in yolo mode has run out
}

// A pendingCommand is approved, and waits for the question about unsaved files.
type pendingCommand struct {
	title, arguments string
	onlyReads        bool
	consent          *consent
	scratch          *workspace.Scratch
}

type unsavedFile struct {
	workspace.Location
	text string
}

type fileList []unsavedFile

// unsavedFiles leaves out buffers without a file, and our own documents, such as a plan.
func unsavedFiles(files *workspace.Workspace, scratch *workspace.Scratch) (list fileList) {
	for _, b := range files.Unsaved() {
		if !workspace.IsUntitled(b.Path) && !scratch.Contains(b.Path) {
			list = append(list, unsavedFile{files.Describe(b.Path), b.Text})
		}
	}
	return list
}

func (list fileList) paths() (paths []string) {
	for _, f := range list {
		paths = append(paths, f.Path)
	}
	return paths
}

func (list fileList) names() (names []string) {
	for _, f := range list {
		names = append(names, f.Name)
	}
	return names
}

// before gets the files saved that a command may need, unless the user would run it
// without. Its error is their denial of the command, or the failure of a save that they asked for.
func (s *SavePrompts) before(ctx context.Context, command pendingCommand, files *workspace.Workspace, editor workspace.Applier) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Saving no files tells whether the editor can save, and makes it send its latest typing.
	canSave := !errors.Is(editor.Save(ctx, nil), errors.ErrUnsupported)
	unsaved := unsavedFiles(files, command.scratch)
	isNamed := func(f unsavedFile) bool { return strings.Contains(command.arguments, f.Name) }
	switch {
	case command.onlyReads && (!canSave || !slices.ContainsFunc(unsaved, isNamed)):
		return nil // not worth the user's time: the model can read those files with its tools
	case canSave:
		return s.offerToSave(ctx, command.consent, unsaved, editor)
	}
	return s.waitForSave(ctx, command, files, slices.DeleteFunc(unsaved, func(f unsavedFile) bool {
		return f.Outside && !strings.Contains(command.arguments, filepath.Base(f.Path))
	}))
}

// offerToSave asks about each file once a turn.
func (s *SavePrompts) offerToSave(ctx context.Context, consent *consent, unsaved fileList, editor workspace.Applier) error {
	if !slices.ContainsFunc(unsaved, func(f unsavedFile) bool { _, declined := s.leftUnsaved[f.Path]; return !declined }) {
		return nil
	}
	answer := consent.user.Ask(ctx, ui.Dialog{
		Kind: ui.PermissionDialog, Choices: []string{saveAndRun, runUnsaved},
		Message: "Save your unsaved changes in " + strings.Join(unsaved.names(), ", ") + " so that the command sees them?",
	})
	switch answer.Choice {
	case runUnsaved:
		s.leave(unsaved)
	case saveAndRun, ui.Allow:
		if err := editor.Save(ctx, unsaved.paths()); err != nil && ctx.Err() == nil {
			consent.user.Warn("Saving failed: %v. The command was not run.", err)
			return fmt.Errorf("not run, since the user's unsaved changes could not be saved first: %w. They are asked again at the next command", err)
		}
	default:
		return consent.deny(answer, nil)
	}
	return nil
}

// waitForSave holds a command until the user saves, in an editor that cannot be asked
// to save. It does not hold another command for texts that they chose to leave unsaved.
func (s *SavePrompts) waitForSave(ctx context.Context, command pendingCommand, files *workspace.Workspace, unsaved fileList) error {
	consent, yolo := command.consent, command.consent.policy.Mode == policy.ModeYolo
	isNew := func(f unsavedFile) bool { text, left := s.leftUnsaved[f.Path]; return !left || text != f.text }
	if !slices.ContainsFunc(unsaved, isNew) || s.nobodySaves && yolo {
		return nil
	}
	const mostNamed = 4
	names := strings.Join(unsaved[:min(len(unsaved), mostNamed)].names(), ", ")
	if len(unsaved) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(unsaved)-mostNamed)
	}
	if yolo {
		consent.user.Warn("Save %s: a command waits %v for that.", names, yoloSaveWait)
		waiting, stop := context.WithTimeout(ctx, yoloSaveWait)
		defer stop()
		s.nobodySaves = !files.AwaitSaved(waiting, unsaved.paths())
		return nil
	}
	waiting, withdraw := context.WithCancel(ctx)
	saved := make(chan bool)
	go func() {
		wasSaved := files.AwaitSaved(waiting, unsaved.paths())
		withdraw()
		saved <- wasSaved
	}()
	answer := consent.user.Ask(waiting, ui.Dialog{
		Kind: ui.PermissionDialog, Choices: []string{ui.Allow, ui.Deny}, AwaitsSave: true,
		Message: command.title + " without the unsaved changes in " + names + "? If you save, it starts by itself.",
	})
	withdrawn := waiting.Err() != nil
	withdraw()
	switch wasSaved := <-saved; {
	case answer.Choice == ui.Allow:
		s.leave(unsaved)
	case !wasSaved || !withdrawn:
		return consent.deny(answer, nil)
	}
	return nil
}

func (s *SavePrompts) leave(unsaved fileList) {
	if s.leftUnsaved == nil {
		s.leftUnsaved = map[string]string{}
	}
	for _, f := range unsaved {
		s.leftUnsaved[f.Path] = f.text
	}
}
