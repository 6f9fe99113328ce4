package edit

import (
	"context"
	"errors"
	"fmt"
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

// save reports whether all files were saved. Its error is ErrStale if the editor dropped our edit, to load a newer file.
func (e *Editor) save(ctx context.Context, files []saveRequest) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var reply struct {
		Files []struct {
			Saved, Dropped bool
			Error          string
		}
	}
	err := e.conn.Call(ctx, "patchpal/save", wire.StdJSON(map[string]any{"files": append([]saveRequest{}, files...)}), &reply)
	saved := err == nil && len(reply.Files) == len(files)
	for _, f := range reply.Files {
		if f.Dropped {
			return false, workspace.ErrStale
		}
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
	saved, err := e.save(ctx, files)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the editor did not answer in time")
	} else if err == nil && !saved {
		return errors.New("the editor gave no reason")
	}
	return err
}

// saveEdit saves a buffer that holds our edit and nothing else. It returns no
// change and no error if the edit is not on disk, and may or may not be in the buffer.
func (e *Editor) saveEdit(ctx context.Context, d *delivery) ([]workspace.Change, error) {
	file := d.change.After
	var onDisk workspace.File
	err := workspace.WithWriteLock(file.Path, func() error {
		saved, err := e.save(ctx, []saveRequest{{URI: e.documents.URI(file.Path), SHA256: workspace.Digest(file.Text)}})
		if saved {
			onDisk, err = workspace.LoadSaved(file.Location)
		}
		return err
	})
	switch {
	case errors.Is(err, workspace.ErrStale):
		return nil, err
	case err != nil:
		d.change.Note = fmt.Sprintf("%s was edited but not saved: %v", file.Name, err)
		e.conn.Warn(d.change.Note)
	case onDisk.Exists:
		return d.landedAs(onDisk.Text), nil // this includes the work of save hooks that cannot be skipped
	}
	return nil, nil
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
