package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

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

// deliver sends a change as workspace/applyEdit, unless the editor would not keep its bytes.
func (e editor) deliver(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyWait)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })()
	ctx = patient

	if !c.Before.Unsaved && !e.carries(c) {
		return e.writeBehind(ctx, c)
	}
	if c.Before.Exists && c.After.Exists && c.Before.Encoding != c.After.Encoding {
		return nil, errors.New("its byte order mark cannot be changed while it has unsaved text")
	}
	apply := e.edit
	if !c.After.Exists {
		apply = e.remove
	}
	landed, err := apply(ctx, c)
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); ok && failure.Code == jsonrpc2.MethodNotFound && !c.Before.Unsaved {
		return e.writeBehind(ctx, c)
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
	case !e.holds(c.After) || c.After.Mode != c.Before.Mode || c.After.Encoding != c.Before.Encoding:
		return false
	case !c.Before.Exists:
		return e.client.can("create") && !crlf && c.After.Text != ""
	}
	return c.Before.Text == "" && !crlf || e.holds(c.Before) && crlf == strings.Contains(c.Before.Text, "\r")
}

func (e editor) holds(f workspace.File) bool {
	pairs := strings.Count(f.Text, "\r\n")
	return (f.Encoding == workspace.Plain || f.Encoding == workspace.UTF8BOM) &&
		utf8.ValidString(f.Text) && !strings.ContainsRune(f.Text, 0) &&
		strings.Count(f.Text, "\r") == pairs && (pairs == 0 || strings.Count(f.Text, "\n") == pairs) &&
		(!e.client.addsNewline || strings.HasSuffix(f.Text, "\n"))
}

// writeBehind writes a file that has no unsaved work, and has the editor load it again.
func (e editor) writeBehind(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	_, open := e.files.Buffer(c.Before.Path)
	if open {
		e.catchUp(ctx, c.Before.Path)
		if present, err := e.files.Load(c.Before.Location); err != nil || present.Unsaved {
			return nil, workspace.ErrStale
		}
	}
	w, stop := e.documents.watch(c.Before.Path)
	defer stop()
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
	case open:
		e.showMessage(protocol.MessageTypeWarning, c.After.Name+" was changed on disk, to keep its exact bytes. Reload it.")
	}
	return landed, err
}

// catchUp brings in typing that the editor has not sent yet.
func (e editor) catchUp(ctx context.Context, path string) {
	if e.client.extended {
		_, _ = e.save(ctx, nil) // a client that fails here fails the next request too
		return
	}
	w, stop := e.documents.watch(path)
	defer stop()
	w.await(ctx, time.Now().Add(syncLag))
}

type saveRequest struct {
	URI    uri.URI `json:"uri"`
	SHA256 string  `json:"sha256,omitempty"`
}

// save reports whether all files were saved.
func (e editor) save(ctx context.Context, files []saveRequest) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var reply struct {
		Files []struct {
			Saved bool
			Error string
		}
	}
	err := e.call(ctx, "patchpal/save", ours(map[string]any{"files": append([]saveRequest{}, files...)}), &reply)
	saved := err == nil && len(reply.Files) == len(files)
	for _, f := range reply.Files {
		if saved = saved && f.Saved; f.Error != "" {
			err = errors.Join(err, errors.New(f.Error))
		}
	}
	return saved, err
}

// Save writes buffers that the user has agreed to save.
func (e editor) Save(ctx context.Context, paths []string) error {
	if !e.client.extended {
		return errors.ErrUnsupported
	}
	var files []saveRequest
	for _, path := range paths {
		files = append(files, saveRequest{URI: e.documents.uri(path)})
	}
	_, err := e.save(ctx, files)
	return err
}

// saveOurs saves a buffer that holds the agent's edit and nothing else, and
// returns the text that is on the disk for it.
func (e editor) saveOurs(ctx context.Context, file workspace.File) (text string, saved bool) {
	saved, err := e.save(ctx, []saveRequest{{URI: e.documents.uri(file.Path), SHA256: workspace.Digest(file.Text)}})
	if err != nil {
		e.emit(agent.Event{Type: agent.NoticeEvent, Failed: true, Text: fmt.Sprintf("%s was edited but not saved: %v", file.Name, err)})
	}
	data, err := os.ReadFile(file.Path)
	text, _ = workspace.Decode(string(data))
	return text, saved && err == nil
}

// Reload has the editor take up what a command changed.
func (e editor) Reload(ctx context.Context) {
	if e.client.extended {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
		defer cancel()
		e.reload(ctx)
		e.review.touch()
	}
}

func (e editor) reload(ctx context.Context, uris ...uri.URI) {
	params := struct {
		URIs []uri.URI `json:"uris,omitempty"`
	}{uris}
	_ = e.call(ctx, "patchpal/reload", ours(params), nil) // reads yield to the disk in any case
	e.files.Unsaved()                                     // notes which buffers now match their files
}
