package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/workspace"
)

// The choices when a command would miss unsaved work.
const (
	saveAndRun = "Save"
	runUnsaved = "Don't save"
)

// runCommand runs an approved command, which sees the disk and not the buffers.
func (k *call) runCommand(ctx context.Context, plan tools.Plan, leave tools.Leave) (tools.Result, error) {
	agent := k.turn.agent
	onlyReads := k.harmless(plan)
	stale := k.saveBuffers(ctx, onlyReads)
	if ctx.Err() != nil {
		return tools.Result{}, ctx.Err()
	}
	if len(stale) > 0 {
		warning := "These files have unsaved changes in the editor, which the command does not see: " + strings.Join(stale, ", ") + "."
		k.remark("%s", warning)
		k.emit(Event{Type: NoticeEvent, Text: warning, Failed: true})
	}
	if !onlyReads {
		k.turn.checkpoint.NoteCommand()
		defer agent.applier.Reload(ctx)
	}
	return plan.Run(ctx, leave)
}

// saveBuffers has the editor save the user's unsaved work, if they agree, and
// returns the names of the files that stay unsaved.
func (k *call) saveBuffers(ctx context.Context, onlyReads bool) []string {
	t := k.turn
	t.saving.Lock()
	defer t.saving.Unlock()
	// Saving nothing tells whether the editor can save, and brings in the latest typing.
	canSave := t.agent.applier.Save(ctx, nil) == nil
	paths, names := t.agent.unsavedFiles()
	undecided := slices.ContainsFunc(paths, func(path string) bool { return !slices.Contains(t.declined, path) })
	if !canSave || !undecided {
		return names
	}
	if onlyReads && !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(k.request.Arguments, name) }) {
		return names // not worth a dialog: the model can read those files with its tools
	}
	answer := k.ask(ctx, Dialog{
		Kind: PermissionDialog, Choices: []string{saveAndRun, runUnsaved},
		Message: "Save your unsaved changes in " + strings.Join(names, ", ") + " so that the command sees them?",
	})
	if answer.Choice != saveAndRun && answer.Choice != Allow {
		t.declined = append(t.declined, paths...)
		return names
	}
	if err := t.agent.applier.Save(ctx, paths); err != nil && !errors.Is(err, context.Canceled) {
		k.emit(Event{Type: NoticeEvent, Text: "Saving failed: " + err.Error(), Failed: true})
	}
	_, names = t.agent.unsavedFiles()
	return names
}

func (a *Agent) unsavedFiles() (paths, names []string) {
	for _, b := range a.files.Unsaved() {
		if !workspace.IsUntitled(b.Path) {
			paths, names = append(paths, b.Path), append(names, a.files.Describe(b.Path).Name)
		}
	}
	return paths, names
}
