package lsp

import (
	"context"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/tools/workspace"
)

// changeUnreported changes a file that the editor has not opened to us. Neovim and Helix may hold it all
// the same, with text that we cannot see, so they get no ranges until they have reported it. If they never
// do, the disk is changed, and their own check for that guards any unsaved work.
func (e editor) changeUnreported(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	switch {
	case !c.After.Exists || !e.worthLoading(c.After.Path):
		return e.writeToDisk(ctx, c)
	case !c.Before.Exists:
		return e.createAndFill(ctx, c)
	case !e.load(ctx, c.After.Path):
		return e.writeToDisk(ctx, c)
	}
	return e.edit(ctx, c)
}

// worthLoading guesses whether the editor would report a file. One that does not reload
// would be left with a stale buffer by a wrong guess, so it must have reported such a file.
func (e editor) worthLoading(path string) bool {
	if reported, known := e.documents.reportsKind(path); known {
		return reported
	}
	return e.client.reloads || len(e.files.OpenPaths()) == 0
}

// load has the editor load a file, by an edit that changes nothing, and reports whether it opened it to us.
func (e editor) load(ctx context.Context, path string) bool {
	type object = map[string]any
	edits := []object{}
	if e.client.loadsOnlyToEdit {
		// Even an empty text would mark the buffer as modified. With none, it loads the file and then refuses.
		edits = append(edits, object{"range": span{}, "newText": nil})
	}
	document := object{"textDocument": object{"uri": e.documents.uri(path), "version": nil}, "edits": edits}
	w := e.documents.watch(path)
	defer e.documents.unwatch()
	_ = e.call(ctx, protocol.MethodWorkspaceApplyEdit, ours(object{"edit": object{"documentChanges": []object{document}}}), nil) // only didOpen counts
	w.await(ctx, time.Now().Add(syncLag))
	_, open := e.files.Buffer(path)
	e.documents.noteKind(path, open)
	return open
}

// createAndFill makes an empty file, with its folders, for the editor to load, and then gives it its text.
func (e editor) createAndFill(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	created, err := workspace.Disk{}.Apply(ctx, c.Before.Rewrite(""))
	if err != nil {
		return nil, err
	}
	empty, err := e.files.Load(c.After.Location)
	if err != nil || !empty.Exists || empty.Text != "" {
		return created, workspace.ErrStale
	}
	filled, err := e.changeUnreported(ctx, empty.Rewrite(c.After.Text))
	if len(filled) > 0 && filled[0].Before.Text == "" {
		created[0].After.Text, filled = filled[0].After.Text, filled[1:]
	}
	return append(created, filled...), err
}
