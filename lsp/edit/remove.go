package edit

import (
	"context"
	"errors"
	"os"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/tools/workspace"
)

// remove deletes a file through the editor, which drops its buffer without asking.
func (e *Editor) remove(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	path := c.Before.Path
	if !e.canApplyExactly(c) || workspace.IsUntitled(path) {
		return nil, errors.New("it has unsaved text, and this editor cannot be asked to delete it")
	}
	if _, open := e.files.Buffer(path); open {
		e.awaitSync(ctx, path)
	}
	d, err := e.prepare(ctx, c)
	defer e.documents.Unwatch()
	if err != nil {
		return nil, err
	}
	// An editor would show a closed file otherwise than we read it, and has nothing of it to lose.
	if !d.synced && e.client.Extended && !e.keepsBytes(c.Before) {
		return nil, errUseDisk
	}
	deletion := &protocol.DeleteFile{Kind: "delete", URI: e.documents.URI(path), Options: &protocol.DeleteFileOptions{IgnoreIfNotExists: new(true)}}
	switch err := e.send(ctx, d, protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{deletion}}); {
	case err != nil:
		return d.failed(err)
	case d.refusal != nil:
		return nil, e.staleOr(d, d.refusal)
	case !e.confirmRemoval(ctx, d):
		return nil, errors.New("the editor said that it deleted the file, but it is still there")
	}
	e.files.MarkDeleted(path)
	return []workspace.Change{c}, nil
}

// confirmRemoval reports whether the file is gone or, if it was never saved, its buffer.
func (e *Editor) confirmRemoval(ctx context.Context, d *delivery) bool {
	path, neverSaved := d.found.Path, d.found.Mode == 0
	onDisk := func() bool { _, err := os.Lstat(path); return err == nil }
	inEditor := func() bool { b, open := e.files.Buffer(path); return open && !b.Unreported }
	for deadline, waiting := time.Now().Add(syncLag), true; waiting && (onDisk() || inEditor()); {
		waiting = d.watch.Await(ctx, deadline)
	}
	return !onDisk() && (!neverSaved || !inEditor())
}
