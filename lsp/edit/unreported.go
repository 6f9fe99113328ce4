package edit

import (
	"context"
	"fmt"
	"os"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/workspace"
)

// Neovim and Helix may hold a file that they have not opened to us, with unsaved text that we cannot see.
// Where no edit is safe we write the file, and the editor's own "changed on disk" check protects that text.

// canEditUnreported reports whether the editor can safely be sent a change to a file that it has not reported.
func (e *Editor) canEditUnreported(ctx context.Context, c workspace.Change) bool {
	reported, known := e.documents.ReportsType(c.Before.Path)
	switch {
	case known && !reported: // no edit there could be confirmed
		return false
	case e.client.versionsFromZero:
		// Version 0 rules out typing, but not a buffer that has fallen behind its file.
		info, err := os.Stat(c.Before.Path)
		return known || err != nil || !info.ModTime().After(e.started)
	}
	return c.Before.Exists && c.After.Exists && e.load(ctx, c.Before.Path)
}

// load has Neovim load a file, and reports whether it opened it to us. Any valid edit, even an empty
// one, would mark the buffer as modified. Given no text at all, it loads the file and then refuses.
func (e *Editor) load(ctx context.Context, path string) bool {
	type object = map[string]any
	changes := object{string(e.documents.URI(path)): []object{{"range": position.Range{}, "newText": nil}}}
	w := e.documents.Watch(path)
	defer e.documents.Unwatch()
	_ = e.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, wire.StdJSON(object{"edit": object{"changes": changes}}), nil) // only didOpen counts
	w.Await(ctx, time.Now().Add(syncLag))
	_, open := e.files.Buffer(path)
	e.documents.NoteReported(path, open)
	return open
}

// assumeApplied remembers an edit in a buffer that the editor does not report,
// and writes nothing behind it: in LSP a file that is not open is as on disk.
func (e *Editor) assumeApplied(d *delivery) {
	file := d.change.After
	e.files.Open(workspace.Buffer{Path: file.Path, Text: file.Text, Version: d.buffer.Version + 1, Unreported: true})
	if reported, known := e.documents.ReportsType(file.Path); reported || !known {
		e.documents.NoteReported(file.Path, false)
		e.conn.ShowMessage(protocol.MessageTypeWarning, "The editor does not report "+file.Name+", so edits to such files cannot be checked against your typing. "+
			"Save them, and attach PatchPal to this file type.")
	}
}

// wrongVersion is the error for a refused edit, where we had counted the version ourselves.
func (e *Editor) wrongVersion(d *delivery) error {
	if b, open := e.files.Buffer(d.found.Path); open && !b.Unreported {
		return workspace.ErrStale // now it has told us
	}
	e.files.Distrust(d.found.Path)
	return fmt.Errorf("%w; it may hold changes to this file that it does not report, so ask the user to save it", d.refusal)
}
