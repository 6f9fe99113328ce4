package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.lsp.dev/uri"

	"patchpal-lsp/agent"
	"patchpal-lsp/tools/workspace"
)

// catchUp brings in typing that the editor has not sent yet.
func (e editor) catchUp(ctx context.Context, path string) {
	if e.client.extended {
		_, _ = e.save(ctx, nil) // a client that fails here fails the next request too
		return
	}
	w := e.documents.watch(path)
	defer e.documents.unwatch()
	w.await(ctx, time.Now().Add(syncLag))
}

// announceWrite catches up before the server changes a file itself. Our clients may forbid that.
func (e editor) announceWrite(ctx context.Context, c workspace.Change) error {
	path := c.Before.Path
	if !e.client.extended {
		if _, open := e.files.Buffer(path); open {
			e.catchUp(ctx, path)
		}
		return nil
	}
	var reply struct{ Refusal string }
	params := map[string]any{"uri": e.documents.uri(path), "rewrites": c.Before.Exists && c.After.Exists}
	_ = e.call(ctx, "patchpal/willWrite", ours(params), &reply) // a failure forbids nothing
	if reply.Refusal != "" {
		return errors.New("the editor refused the edit: " + reply.Refusal)
	}
	return nil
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
