package edit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/tools/workspace"
)

// rename has the editor move an open file, so that its tab and its unsaved text move with it.
func (e *Editor) rename(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	from, to := c.Before.Path, c.After.Path
	if e.client.Extended {
		e.awaitSync(ctx, from)
	}
	b, open := e.files.Buffer(from)
	moves := open && e.client.can("rename") && !e.client.renameSaves
	switch {
	case workspace.IsUntitled(from), !moves && c.Before.Unsaved && !e.client.can("delete"):
		return nil, errors.New("it has unsaved text, which this editor cannot be asked to move; ask the user to save it")
	case !moves:
		return nil, errors.ErrUnsupported
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil { // Helix makes no folders
		return nil, err
	}
	d := &delivery{change: c, base: b.Text, watch: e.documents.Watch(to)}
	defer e.documents.Unwatch()
	move := &protocol.RenameFile{Kind: "rename", OldURI: e.documents.URI(from), NewURI: e.documents.URI(to)}
	switch err := e.send(ctx, d, protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{move}}); {
	case errors.Is(err, errUseDisk):
		return nil, errors.ErrUnsupported
	case err != nil:
		return d.failed(err)
	case d.refusal != nil:
		return nil, d.refusal
	}
	d.watch.Await(ctx, time.Now().Add(syncLag)) // for the didOpen of the new name
	if _, err := os.Lstat(from); err == nil {
		return nil, errors.New("the editor said that it renamed the file, but it is still there")
	}
	e.files.MarkDeleted(from)
	if _, reported := e.files.Buffer(to); !reported && c.Before.Unsaved {
		e.files.Open(workspace.Buffer{Path: to, Text: b.Text, Version: b.Version, Unreported: true})
	}
	return []workspace.Change{c}, nil
}
