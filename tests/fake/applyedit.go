package fake

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A TextEdit replaces a range.
type TextEdit struct {
	Range   Range
	NewText string
}

type sentEdit struct {
	Range   Range
	NewText *string
}

type documentChange struct {
	Kind, URI      string
	OldURI, NewURI string
	Options        struct{ IgnoreIfExists bool }
	TextDocument   struct {
		URI     string
		Version *int
	}
	Edits []sentEdit
}

type applyEditParams struct {
	Edit struct {
		Changes         map[string][]sentEdit
		DocumentChanges []documentChange
	}
	PatchPal *struct{ Base string }
}

func (e *Editor) applyEdit(params applyEditParams) Object {
	e.editing.Lock()
	for uri, edits := range params.Edit.Changes {
		if edits[0].NewText == nil { // Neovim loads the file before it stumbles
			defer e.editing.Unlock()
			e.load(pathOf(uri), !e.Detached)
			return Object{"applied": false}
		}
	}
	before := e.hooks.BeforeEdit
	e.editing.Unlock()
	if before != nil {
		before()
	}
	e.editing.Lock()
	defer e.editing.Unlock()
	if e.Lag {
		time.AfterFunc(10*time.Millisecond, e.Sync)
	} else {
		defer e.sync()
	}
	changes := params.Edit.DocumentChanges
	for uri, edits := range params.Edit.Changes {
		changes = append(changes, documentChange{Edits: edits})
		changes[len(changes)-1].TextDocument.URI = uri
	}
	for _, c := range changes {
		path := pathOf(c.URI + c.OldURI + c.TextDocument.URI)
		if params.PatchPal != nil && c.Kind != "rename" && !e.hasBase(path, params.PatchPal.Base) {
			return Object{"applied": false, "failureReason": "the text has changed"}
		}
		params.PatchPal = nil
		if !e.applyChange(path, c) {
			return Object{"applied": false}
		}
	}
	return Object{"applied": true}
}

func (e *Editor) hasBase(path, base string) bool {
	if base == "" {
		return e.Disk(path) == Missing && (e.buffers[path] == nil || e.buffers[path].text == "")
	}
	return digest(e.load(path, true).text) == base
}

func (e *Editor) applyChange(path string, c documentChange) bool {
	switch c.Kind {
	case "create":
		return c.Options.IgnoreIfExists && e.Disk(path) != Missing ||
			os.MkdirAll(filepath.Dir(path), 0o755) == nil && os.WriteFile(path, nil, 0o644) == nil
	case "rename":
		b, to := e.buffers[path], pathOf(c.NewURI)
		if os.Rename(path, to) != nil {
			return false
		}
		if e.forget(path); b != nil {
			b.path, b.reported, e.buffers[to] = to, false, b
			e.load(to, !e.Detached)
		}
		return b == nil || !e.RenameSaves || e.save(b) == nil
	case "delete":
		e.forget(path)
		return os.Remove(path) == nil
	}
	b := e.load(path, !e.Detached)
	if version := c.TextDocument.Version; version != nil && *version != b.version && (*version != 0 || !e.SkipsStale) {
		return e.SkipsStale
	}
	edits, applied := c.Edits, true
	if e.hooks.Edit != nil {
		var n int
		n, applied = e.hooks.Edit(filepath.Base(path), len(edits))
		edits = edits[:n]
	}
	text := b.text
	for _, edit := range slices.Backward(edits) {
		if e.Lines && strings.HasSuffix(text, "\n") && e.offset(text, edit.Range.Start) == len(text) {
			*edit.NewText += "\n"
		}
		e.splice(b, e.offset(text, edit.Range.Start), e.offset(text, edit.Range.End), *edit.NewText)
	}
	if e.hooks.AfterEdit != nil {
		old, typed := e.hooks.AfterEdit()
		if i := strings.Index(b.text, old); i >= 0 {
			e.splice(b, i, i+len(old), typed)
		}
	}
	if e.WritesSilently {
		b.saved, b.version, b.pending = b.text, b.version-len(b.pending), nil
		e.Must(os.WriteFile(path, []byte(b.text), 0o644))
	}
	return applied
}
