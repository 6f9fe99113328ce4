package documents

import (
	"time"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/workspace"
)

type didOpenParams struct {
	TextDocument struct {
		ID
		LanguageID string
		Text       string
	}
}

// DidOpen starts to follow a document.
func (d *Set) DidOpen(params didOpenParams) {
	item := params.TextDocument
	key, path := parseURI(item.URI)
	if path == "" {
		return
	}
	doc := &Document{URI: item.URI, Path: path, Text: workspace.Intern(path, item.Text), version: item.Version, Language: item.LanguageID}
	if d.watching(path) == nil {
		doc.UsedAt = time.Now()
	}
	d.NoteReported(path, true)
	d.mu.Lock()
	if d.active[path] == d.open[key] {
		delete(d.active, path) // it is opened again with no didClose between
	}
	d.open[key] = doc
	d.mu.Unlock()
	if d.shouldFollow(doc) {
		d.activate(doc)
	}
}

// shouldFollow reports whether the workspace should follow a document. A second view
// of a file takes over only with unsaved work, so that it hides none in the first.
func (d *Set) shouldFollow(doc *Document) bool {
	d.mu.Lock()
	active := d.active[doc.Path]
	d.mu.Unlock()
	return active == nil || active == doc || !workspace.IsOnDisk(doc.Path, doc.Text)
}

// activate makes the workspace follow a document.
func (d *Set) activate(doc *Document) {
	d.files.Open(workspace.Buffer{Path: doc.Path, Text: doc.Text, Version: doc.version, Language: doc.Language})
	d.mu.Lock()
	d.active[doc.Path] = doc
	d.mu.Unlock()
	d.watching(doc.Path).record(doc.Text)
}

type didChangeParams struct {
	TextDocument   ID
	ContentChanges []position.Change
}

// DidChange applies the changes of one notification.
func (d *Set) DidChange(params didChangeParams) {
	key, _ := normalURI(params.TextDocument.URI)
	d.mu.Lock()
	doc := d.open[key]
	d.mu.Unlock()
	if doc == nil {
		return
	}
	// Only the read loop writes to a document, so it may read one unlocked.
	watch := d.watching(doc.Path)
	text := workspace.Intern(doc.Path, d.positions.Apply(doc.Text, params.ContentChanges, watch.recordIntermediate))
	d.mu.Lock()
	doc.Text, doc.version = text, params.TextDocument.Version
	d.mu.Unlock()
	if !d.shouldFollow(doc) {
		return
	}
	d.mu.Lock()
	d.active[doc.Path] = doc
	if watch == nil {
		doc.typedAt = time.Now()
		doc.UsedAt = doc.typedAt
	}
	d.mu.Unlock()
	d.files.Update(doc.Path, text, doc.version)
	watch.record(text)
	d.changed(doc.Path)
}

// DidSave notes that a document was written to its file.
func (d *Set) DidSave(params struct{ TextDocument ID }) {
	doc, open := d.Find(params.TextDocument.URI)
	if b, _ := d.files.Buffer(doc.Path); open && b.Text == doc.Text {
		d.files.MarkSaved(doc.Path)
	}
}

// DidClose forgets a document, and follows another view of its file if there is one.
func (d *Set) DidClose(params struct{ TextDocument ID }) {
	key, _ := normalURI(params.TextDocument.URI)
	d.mu.Lock()
	doc := d.open[key]
	delete(d.open, key)
	if doc == nil || d.active[doc.Path] != doc {
		d.mu.Unlock()
		return
	}
	delete(d.active, doc.Path)
	var otherView *Document
	for _, other := range d.open {
		if other.Path == doc.Path {
			otherView = other
		}
	}
	d.mu.Unlock()
	if otherView != nil {
		d.activate(otherView)
		return
	}
	d.files.Close(doc.Path)
	d.watching(doc.Path).signal()
	d.changed(doc.Path)
}

// DidDelete hears that an open document is only what is left of a deleted file, and so no unsaved work.
func (d *Set) DidDelete(params ID) {
	if doc, open := d.Find(params.URI); open {
		d.files.MarkDeleted(doc.Path)
		d.changed(doc.Path)
	}
}
