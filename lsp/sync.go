package lsp

import (
	"time"

	"go.lsp.dev/uri"

	"patchpal-lsp/tools/workspace"
)

type didOpenParams struct {
	TextDocument struct {
		documentID
		LanguageID string
		Text       string
	}
}

func (s *server) didOpen(params didOpenParams) {
	item := params.TextDocument
	key, path := parseURI(item.URI)
	if path == "" {
		return
	}
	doc := &document{place: place{item.URI, path}, text: item.Text, version: item.Version, language: item.LanguageID}
	d := &s.documents
	d.noteKind(path, true)
	d.mu.Lock()
	if d.open == nil {
		d.open, d.active = map[uri.URI]*document{}, map[string]*document{}
	}
	if d.active[path] == d.open[key] {
		delete(d.active, path) // it was never closed
	}
	d.open[key] = doc
	d.mu.Unlock()
	if d.leads(doc) {
		s.activate(doc)
	}
}

// leads reports whether the workspace should follow a document. A second view
// of a file takes over only with unsaved work, so that it hides none in the first.
func (d *documents) leads(doc *document) bool {
	d.mu.Lock()
	active := d.active[doc.path]
	d.mu.Unlock()
	return active == nil || active == doc || !workspace.IsOnDisk(doc.path, doc.text)
}

// activate makes the workspace follow a document.
func (s *server) activate(doc *document) {
	s.files.Open(workspace.Buffer{Path: doc.path, Text: doc.text, Version: doc.version, Language: doc.language})
	s.documents.mu.Lock()
	s.documents.active[doc.path] = doc
	s.documents.mu.Unlock()
	s.documents.watching(doc.path).saw(doc.text)
}

type contentChange struct {
	Range *span
	Text  string
}

type didChangeParams struct {
	TextDocument   documentID
	ContentChanges []contentChange
}

func (s *server) didChange(params didChangeParams) {
	key, _ := normalURI(params.TextDocument.URI)
	d := &s.documents
	d.mu.Lock()
	doc := d.open[key]
	d.mu.Unlock()
	if doc == nil {
		return
	}
	// Only the read loop writes to a document, so it may read one unlocked.
	watch := d.watching(doc.path)
	text := applyChanges(s.client.positions, doc.text, params.ContentChanges, watch)
	d.mu.Lock()
	doc.text, doc.version = text, params.TextDocument.Version
	d.mu.Unlock()
	if !d.leads(doc) {
		return
	}
	d.mu.Lock()
	d.active[doc.path] = doc
	if watch == nil {
		doc.typedAt = time.Now()
	}
	d.mu.Unlock()
	s.files.Update(doc.path, text, doc.version)
	watch.saw(text)
	if s.client.extended && s.review.touch(doc.path) {
		s.events.rouse()
	}
}

func (s *server) didSave(params struct{ TextDocument documentID }) {
	doc, open := s.documents.find(params.TextDocument.URI)
	if b, _ := s.files.Buffer(doc.path); open && b.Text == doc.text {
		s.files.MarkSaved(doc.path)
	}
}

func (s *server) didClose(params struct{ TextDocument documentID }) {
	key, _ := normalURI(params.TextDocument.URI)
	d := &s.documents
	d.mu.Lock()
	doc := d.open[key]
	delete(d.open, key)
	if doc == nil || d.active[doc.path] != doc {
		d.mu.Unlock()
		return
	}
	delete(d.active, doc.path)
	var twin *document
	for _, other := range d.open {
		if other.path == doc.path {
			twin = other
		}
	}
	d.mu.Unlock()
	if twin != nil {
		s.activate(twin)
		return
	}
	s.files.Close(doc.path)
	d.watching(doc.path).signal()
	if s.review.touch(doc.path) {
		s.events.rouse()
	}
}
