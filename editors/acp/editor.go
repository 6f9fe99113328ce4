package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/tools/workspace"
)

const (
	// replyWait bounds the wait for a client to read or write a file.
	replyWait = 30 * time.Second
	// maxText is the largest file that goes through the client. With JSON's escapes it must fit in one message.
	maxText = 4 << 20
)

// An editor is the workspace.Applier of an ACP client, which can only read and write whole texts.
type editor struct {
	session  *session
	files    *workspace.Workspace
	canWrite bool
}

func newEditor(s *session, files *workspace.Workspace, can sdk.FileSystemCapabilities) *editor {
	// A write replaces the buffer's whole text, so it is only safe where that text can be read first.
	e := &editor{session: s, files: files, canWrite: can.ReadTextFile && can.WriteTextFile}
	if can.ReadTextFile {
		files.PullBuffersFrom(e.read)
	}
	return e
}

func (e *editor) read(onDisk workspace.File) (text string, known bool) {
	if !isText(onDisk) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(e.session.life, replyWait)
	defer cancel()
	reply, err := e.session.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: e.session.id, Path: onDisk.Path})
	// Some clients answer with no text for a file that does not exist.
	return strings.TrimPrefix(reply.Content, "\ufeff"), err == nil && (onDisk.Exists || reply.Content != "")
}

// isText reports whether a client can show the file's text as it is.
func isText(f workspace.File) bool {
	return len(f.Text) <= maxText && utf8.ValidString(f.Text) && !strings.ContainsRune(f.Text, 0) &&
		(f.Encoding == workspace.Plain || f.Encoding == workspace.UTF8BOM)
}

// keepsBytes reports whether any client would save the file byte for byte. Clients differ in
// what they do with a byte order mark, with CR and with a missing final newline.
func keepsBytes(f workspace.File) bool {
	return isText(f) && f.Encoding == workspace.Plain && !strings.Contains(f.Text, "\r") && strings.HasSuffix(f.Text, "\n")
}

// Apply reads the file once more, since a write has no version to check, then writes it and reads it back.
func (e *editor) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	present, err := e.files.Load(c.Before.Location)
	switch {
	case err != nil:
		return nil, err
	case present.Text != c.Before.Text || present.Exists != c.Before.Exists:
		return nil, workspace.ErrStale
	case present.Unsaved && (!e.canWrite || !c.After.Exists || c.Renames() || !isText(c.After)):
		return nil, errors.New("it has unsaved text, and this editor cannot be asked for that change; ask the user to save it")
	case !present.Unsaved && (!e.canWrite || c.Renames() || c.Before.Mode != c.After.Mode || !keepsBytes(c.After) || present.Exists && !keepsBytes(present)):
		return workspace.Disk{}.Apply(ctx, c)
	}
	if err := os.MkdirAll(filepath.Dir(c.After.Path), 0o777); err != nil {
		return nil, err
	}
	// Once sent, the write must be seen through, even if the turn is cancelled.
	writing, cancel := context.WithTimeout(e.session.life, replyWait)
	defer cancel()
	_, err = e.session.conn.WriteTextFile(writing, sdk.WriteTextFileRequest{SessionId: e.session.id, Path: c.After.Path, Content: c.After.Text})
	if writing.Err() != nil {
		return []workspace.Change{c}, fmt.Errorf("the editor did not answer, so the edit may or may not be there; %w", workspace.ErrUnsure)
	}
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return nil, errors.New("the editor refused the edit: " + refusal.Message)
	}
	now, err := e.files.Load(c.After.Location)
	switch {
	case err != nil:
		return []workspace.Change{c}, err
	case now.Exists == present.Exists && now.Text == present.Text:
		return nil, errors.New("the editor said that it wrote the file, but its text did not change")
	case !now.Unsaved:
		c.After.Text = now.Text // with whatever the editor's formatter did when it saved
	}
	return []workspace.Change{c}, nil
}

// Save is unsupported, since ACP has no request for it.
func (e *editor) Save(context.Context, []string) error { return errors.ErrUnsupported }

// Reload does nothing: a client watches its own files.
func (e *editor) Reload(context.Context) {}
