package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.lsp.dev/uri"

	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/workspace"
)

// awaitSync brings in typing that the editor has not sent yet.
func (e *Editor) awaitSync(ctx context.Context, path string) {
	if e.client.Extended {
		_, _ = e.save(ctx, nil) // a client that fails here fails the next request too
		return
	}
	w := e.documents.Watch(path)
	defer e.documents.Unwatch()
	w.Await(ctx, time.Now().Add(syncLag))
}

// announceWrite brings in the latest typing before the server writes a file. Our clients may forbid the write.
func (e *Editor) announceWrite(ctx context.Context, c workspace.Change) error {
	path := c.Before.Path
	if !e.client.Extended {
		if _, open := e.files.Buffer(path); open {
			e.awaitSync(ctx, path)
		}
		return nil
	}
	var reply struct{ Refusal string }
	params := map[string]any{"uri": e.documents.URI(path), "rewrites": c.Before.Exists && c.After.Exists}
	_ = e.conn.Call(ctx, "patchpal/willWrite", wire.StdJSON(params), &reply) // a failure forbids nothing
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
func (e *Editor) save(ctx context.Context, files []saveRequest) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var reply struct {
		Files []struct {
			Saved bool
			Error string
		}
	}
	err := e.conn.Call(ctx, "patchpal/save", wire.StdJSON(map[string]any{"files": append([]saveRequest{}, files...)}), &reply)
	saved := err == nil && len(reply.Files) == len(files)
	for _, f := range reply.Files {
		if saved = saved && f.Saved; f.Error != "" {
			err = errors.Join(err, errors.New(f.Error))
		}
	}
	return saved, err
}

// Save writes buffers that the user has agreed to save.
func (e *Editor) Save(ctx context.Context, paths []string) error {
	if !e.client.Extended {
		return errors.ErrUnsupported
	}
	var files []saveRequest
	for _, path := range paths {
		files = append(files, saveRequest{URI: e.documents.URI(path)})
	}
	_, err := e.save(ctx, files)
	return err
}

// saveEdit saves a buffer that holds the agent's edit and nothing else, and
// returns the text that is on the disk for it.
func (e *Editor) saveEdit(ctx context.Context, file workspace.File) (text string, saved bool) {
	saved, err := e.save(ctx, []saveRequest{{URI: e.documents.URI(file.Path), SHA256: workspace.Digest(file.Text)}})
	if err != nil {
		e.conn.Warn(fmt.Sprintf("%s was edited but not saved: %v", file.Name, err))
	}
	data, err := os.ReadFile(file.Path)
	text, _ = workspace.Decode(string(data))
	return text, saved && err == nil
}

// Reload has the editor take up what a command changed.
func (e *Editor) Reload(ctx context.Context) {
	if e.client.Extended {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
		defer cancel()
		e.reload(ctx)
	}
}

func (e *Editor) reload(ctx context.Context, uris ...uri.URI) {
	params := struct {
		URIs []uri.URI `json:"uris,omitempty"`
	}{uris}
	_ = e.conn.Call(ctx, "patchpal/reload", wire.StdJSON(params), nil) // reads yield to the disk in any case
	e.files.Unsaved()                                                  // notes which buffers now match their files
}
