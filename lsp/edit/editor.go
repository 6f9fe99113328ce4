// Package edit gets a change into an editor. It sends workspace/applyEdit,
// confirms the result from the text that the editor reports, takes back an edit
// that typing displaced, and saves. Where the editor would not keep a file's
// bytes, it writes the file instead. It knows nothing of the agent or of review.
package edit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/tools/workspace"
)

const (
	// replyWait bounds the wait for an editor's reply. It may be showing a prompt of its own.
	replyWait = 30 * time.Second
	// cancelGrace lets an edit that is on its way arrive after a cancellation.
	cancelGrace = 2 * time.Second
)

// errUseDisk says that the editor was not changed, and that the file should be written instead.
var errUseDisk = errors.New("the editor cannot make this change")

// A Conn reaches the editor and its user.
type Conn struct {
	Call        func(ctx context.Context, method string, params, result any) error
	ShowMessage func(kind protocol.MessageType, text string)
	Warn        func(text string) // in the chat, if the editor has one
}

// An Editor is the workspace.Applier of one LSP client.
type Editor struct {
	client    Client
	conn      Conn
	files     *workspace.Workspace
	documents *documents.Set
	started   time.Time

	mu          sync.Mutex // held across a change, since only one document can be watched
	waitedUntil time.Time  // when a wait for a pause in typing last ran out
}

// New returns the applier for a client whose open documents are docs.
func New(client Client, conn Conn, files *workspace.Workspace, docs *documents.Set) *Editor {
	return &Editor{client: client, conn: conn, files: files, documents: docs, started: time.Now()}
}

// Apply makes one attempt at a change. See workspace.Applier.
func (e *Editor) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyWait)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })()
	landed, err := e.route(patient, c)
	for i, c := range landed {
		landed[i].Note = cmp.Or(c.Note, e.noteOn(c.After))
	}
	return landed, err
}

// noteOn returns what the model should know of a buffer that it has just edited.
func (e *Editor) noteOn(file workspace.File) string {
	switch b, _ := e.files.Buffer(file.Path); {
	case b.Unreported:
		return "The editor accepted the edit to " + file.Name + " but does not report that file's text, so it is not confirmed, and it is unsaved."
	case e.client.Extended && file.Unsaved && e.files.Diverged(file.Path):
		return file.Name + " is not saved, and cannot be: another program changed the file while the editor held unsaved text of it. Tell the user, who must choose between the two."
	}
	return ""
}

// route tries the editor first. This is the one place that falls back to the disk.
func (e *Editor) route(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	if c.Renames() {
		return e.rename(ctx, c)
	}
	landed, err := e.applyInEditor(ctx, c)
	if errors.Is(err, errUseDisk) {
		return e.writeToDisk(ctx, c)
	}
	if err == nil && c.After.Exists && c.After.Mode != c.Before.Mode && c.After.Mode != 0 {
		err = os.Chmod(c.After.Path, c.After.Mode)
	}
	return landed, err
}

func (e *Editor) applyInEditor(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	switch _, open := e.files.Buffer(c.Before.Path); {
	case !c.Before.Unsaved && !e.canApplyExactly(c):
		return nil, errUseDisk
	case !e.client.AppliesEdits:
		return nil, errors.New("it has unsaved text, and this editor takes no edits; ask the user to save it")
	case c.Before.Exists && c.After.Exists && c.Before.Encoding != c.After.Encoding:
		return nil, errors.New("its byte order mark cannot be changed while it has unsaved text")
	case !open && e.client.hidesBuffers && !e.canEditUnreported(ctx, c):
		return nil, errUseDisk
	case !c.After.Exists:
		return e.remove(ctx, c)
	}
	return e.editText(ctx, c)
}
