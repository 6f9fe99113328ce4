package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

type applyEditParams struct {
	Label    string                 `json:"label"`
	Edit     protocol.WorkspaceEdit `json:"edit"`
	PatchPal *editBase              `json:"patchpal,omitzero"`
}

type editBase struct {
	Base string `json:"base"`
}

// editText creates a file or changes its text, in the editor.
func (e *Editor) editText(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	e.awaitTypingPause(ctx, c.Before.Path)
	if c.Before.Exists && c.Before.Text == c.After.Text {
		return []workspace.Change{c}, nil // only its mode changes
	}
	d, err := e.prepare(ctx, c)
	defer e.documents.Unwatch()
	if err != nil {
		return nil, err
	}
	if !d.fitToBuffer() {
		return nil, errUseDisk
	}
	if e.client.hidesFileFormat && textedit.OnlyCR(d.base) {
		return nil, errors.New("it has unsaved text with lines that end in CR alone, which this editor may count in two ways; ask the user to save it, and try again")
	}
	if err := d.computeRanges(e.client.addsNewline); err != nil {
		return nil, err
	}
	if err := e.send(ctx, d, e.textEdit(d)); err != nil {
		return d.failed(err)
	}
	landed, err := e.confirm(ctx, d)
	if err == nil && d.hidesCR {
		err = e.dropCRs(ctx, c.After.Location)
	}
	return landed, err
}

// dropCRs mends an edit that went out before the editor had shown that it holds the file with LF.
func (e *Editor) dropCRs(ctx context.Context, at workspace.Location) error {
	if now, err := e.files.Load(at); err == nil && now.Unsaved && strings.Contains(now.Text, "\r\n") {
		_, err = e.editText(ctx, now.Rewrite(workspace.WithoutCR(now.Text)))
		return err
	}
	return nil
}

func (e *Editor) textEdit(d *delivery) protocol.WorkspaceEdit {
	target := e.documents.URI(d.change.After.Path)
	if !e.client.Versioned {
		return protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{target: d.ranges}}
	}
	edit := &protocol.TextDocumentEdit{}
	edit.TextDocument.URI = target
	if d.synced || e.client.versionsFromZero {
		edit.TextDocument.Version = new(d.buffer.Version)
	}
	for i := range d.ranges {
		edit.Edits = append(edit.Edits, &d.ranges[i])
	}
	if !d.creates() {
		return protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{edit}}
	}
	// Without this option some editors empty a file that has appeared meanwhile.
	create := &protocol.CreateFile{Kind: "create", URI: target, Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}}
	return protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{create, edit}}
}

// send makes the request, and notes the editor's refusal, if there is one.
func (e *Editor) send(ctx context.Context, d *delivery, edit protocol.WorkspaceEdit) error {
	params := applyEditParams{Label: "PatchPal", Edit: edit}
	if e.client.Extended {
		params.PatchPal = &editBase{}
		if !d.creates() {
			params.PatchPal.Base = workspace.Digest(d.base)
		}
	}
	var reply struct {
		Applied       bool
		FailureReason string
	}
	err := e.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, &params, &reply)
	switch failure, answered := errors.AsType[*jsonrpc2.Error](err); {
	case answered && failure.Code == jsonrpc2.MethodNotFound && !d.found.Unsaved:
		return errUseDisk
	case answered:
		return fmt.Errorf("the editor failed to apply the edit: %w", err)
	case err != nil:
		return fmt.Errorf("the editor did not answer, so the edit may or may not be there; %w", workspace.ErrUnsure)
	case !reply.Applied:
		d.refusal = errors.New(strings.TrimSuffix("the editor refused the edit: "+reply.FailureReason, ": "))
	}
	return nil
}
