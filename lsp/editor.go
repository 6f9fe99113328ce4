package lsp

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"patchpal-lsp/agent"
	"patchpal-lsp/tools/workspace"
)

const (
	// replyWait bounds the wait for an editor's reply. It may be showing a prompt of its own.
	replyWait = 30 * time.Second
	// cancelGrace lets an edit that is on its way arrive after a cancellation.
	cancelGrace = 2 * time.Second
)

// editor applies changes through the client.
type editor struct{ *server }

// Apply makes a change, and puts it up for review if it is the agent's.
func (e editor) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	e.review.hold(c.Before.Path)
	defer e.events.rouse()
	defer e.review.hold("")
	landed, err := e.deliver(ctx, c)
	for _, c := range landed {
		if e.clearFindings(c.After.Path); agent.ByModel(ctx) {
			e.review.add(c)
		}
	}
	return landed, err
}

// deliver picks a change's way: the editor, unless that would not keep its bytes.
func (e editor) deliver(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyWait)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })()
	ctx = patient

	apply := e.edit
	switch _, open := e.files.Buffer(c.Before.Path); {
	case !c.Before.Unsaved && !e.carries(c):
		return e.writeToDisk(ctx, c)
	case !e.client.appliesEdits:
		return nil, errors.New("it has unsaved text, and this editor takes no edits; ask the user to save it")
	case c.Before.Exists && c.After.Exists && c.Before.Encoding != c.After.Encoding:
		return nil, errors.New("its byte order mark cannot be changed while it has unsaved text")
	case !open && e.client.hidesBuffers && !e.reaches(ctx, c):
		return e.writeToDisk(ctx, c)
	case !c.After.Exists:
		apply = e.remove
	}
	landed, err := apply(ctx, c)
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); ok && failure.Code == jsonrpc2.MethodNotFound && !c.Before.Unsaved {
		return e.writeToDisk(ctx, c)
	}
	if err == nil && c.After.Exists && c.After.Mode != c.Before.Mode && c.After.Mode != 0 {
		err = os.Chmod(c.After.Path, c.After.Mode)
	}
	return landed, err
}

// carries reports whether the editor would load, change and save a file byte for byte.
func (e editor) carries(c workspace.Change) bool {
	crlf := strings.Contains(c.After.Text, "\r")
	switch {
	case !e.client.appliesEdits:
		return false
	case !c.After.Exists:
		return e.client.can("delete")
	case !e.keepsBytes(c.After) || c.After.Mode != c.Before.Mode || c.After.Encoding != c.Before.Encoding:
		return false
	case !c.Before.Exists:
		return e.client.can("create") && !crlf && c.After.Text != ""
	}
	return c.Before.Text == "" && !crlf || e.keepsBytes(c.Before) && crlf == strings.Contains(c.Before.Text, "\r")
}

func (e editor) keepsBytes(f workspace.File) bool {
	pairs := strings.Count(f.Text, "\r\n")
	return (f.Encoding == workspace.Plain || f.Encoding == workspace.UTF8BOM) &&
		utf8.ValidString(f.Text) && !strings.ContainsRune(f.Text, 0) &&
		strings.Count(f.Text, "\r") == pairs && (pairs == 0 || strings.Count(f.Text, "\n") == pairs) &&
		(!e.client.addsNewline || strings.HasSuffix(f.Text, "\n"))
}

// writeToDisk changes a file that has no unsaved work, and has the editor load it again.
func (e editor) writeToDisk(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	if err := e.announceWrite(ctx, c); err != nil {
		return nil, err
	}
	_, open := e.files.Buffer(c.Before.Path)
	if open {
		if present, err := e.files.Load(c.Before.Location); err != nil || present.Unsaved {
			return nil, workspace.ErrStale
		}
	}
	w := e.documents.watch(c.Before.Path)
	defer e.documents.unwatch()
	landed, err := workspace.Disk{}.Apply(ctx, c)
	switch {
	case err != nil:
	case e.client.extended:
		e.reload(ctx, e.documents.uri(c.After.Path))
		// A buffer that the user typed in before it was reloaded lacks the edit, and its next save would drop it.
		reloaded := slices.ContainsFunc(w.seen(), func(text string) bool { return workspace.IsOnDisk(c.After.Path, text) })
		if present, _ := e.files.Load(c.After.Location); present.Unsaved && !reloaded {
			if _, err := (workspace.Disk{}).Apply(ctx, c.Reverse()); err == nil {
				return nil, workspace.ErrStale
			}
		}
	case open && !c.After.Exists:
		e.showMessage(protocol.MessageTypeWarning, c.After.Name+" was deleted. Close it.")
	case open:
		e.showMessage(protocol.MessageTypeWarning, c.After.Name+" was changed on disk. Reload it.")
	case e.client.countsFromZero && c.Before.Exists && c.After.Exists:
		e.showMessage(protocol.MessageTypeInfo, c.After.Name+" was changed on disk. If you have it open, reload it.")
	}
	return landed, err
}
