// Package documents follows what an editor has open: it maps URIs to paths and
// back, and turns didOpen, didChange, didSave and didClose into workspace buffers.
package documents

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/uri"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/workspace"
)

// A Set holds the documents that one editor has open. Only the read loop may
// call its Did methods; the others are safe for concurrent use.
type Set struct {
	files     *workspace.Workspace
	positions position.Rules
	changed   func(path string)
	watched   atomic.Pointer[Watch]
	fileTypes sync.Map // by fileType: whether the editor reports such files to us

	mu      sync.Mutex
	folders []Folder
	open    map[uri.URI]*Document // by normalised URI
	active  map[string]*Document  // by path: the one that the workspace follows
}

// New returns an empty set that keeps the buffers of files up to date. It calls
// changed on the read loop, after a document was changed or closed.
func New(files *workspace.Workspace, positions position.Rules, changed func(path string)) *Set {
	return &Set{files: files, positions: positions, changed: changed, open: map[uri.URI]*Document{}, active: map[string]*Document{}}
}

// A Document is open in the editor. Two can share a path, through a link.
type Document struct {
	URI, Path, Text, Language string
	// UsedAt is when the user last opened it, typed in it or asked for its code actions. It is zero if only an edit of ours opened it.
	UsedAt time.Time

	version int32
	typedAt time.Time // the last change that was not an edit of ours
}

// An ID names a document in a message.
type ID struct {
	URI     string
	Version int32
}

// A Folder is a workspace folder.
type Folder struct {
	URI  string
	path string
}

// parseURI returns a URI's normal form and its path, which is "" for what is
// neither a file nor an untitled buffer.
func parseURI(raw string) (key uri.URI, path string) {
	key, err := normalURI(raw)
	switch {
	case err != nil || raw == "":
		return "", ""
	case raw == "file://": // Neovim's name for a buffer that has none
		return key, workspace.Untitled("buffer")
	case key.IsFile():
		return key, workspace.Canonical(key.FsPath())
	case key.Scheme() == "untitled":
		return key, workspace.Untitled(key.Path())
	}
	return key, ""
}

// normalURI is uri.Parse, which also takes a Windows share as Neovim spells it:
// its whole path, with slashes of either kind, after "file://".
func normalURI(raw string) (uri.URI, error) {
	if path, isFile := strings.CutPrefix(raw, "file://"); isFile && filepath.Separator == '\\' {
		if path = strings.NewReplacer("%5C", "/", "%5c", "/").Replace(path); strings.HasPrefix(path, "//") {
			raw = "file://" + strings.TrimLeft(path, "/")
		}
	}
	return uri.Parse(raw)
}

// Find returns a copy of the open document at a URI.
func (d *Set) Find(raw string) (Document, bool) {
	key, _ := normalURI(raw)
	d.mu.Lock()
	defer d.mu.Unlock()
	if doc := d.open[key]; doc != nil {
		return *doc, true
	}
	return Document{}, false
}

// NoteUsed records that the user is in the document at a URI.
func (d *Set) NoteUsed(raw string) {
	key, _ := normalURI(raw)
	d.mu.Lock()
	defer d.mu.Unlock()
	if doc := d.open[key]; doc != nil {
		doc.UsedAt = time.Now()
	}
}

// LastUsed returns the open file of the workspace that the user was last seen in. LSP does not say which one has the focus.
func (d *Set) LastUsed() (last Document, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, doc := range d.open {
		inside := slices.ContainsFunc(d.folders, func(f Folder) bool { _, within := workspace.Within(f.path, doc.Path); return within })
		if inside && doc.UsedAt.After(last.UsedAt) {
			last, found = *doc, true
		}
	}
	return last, found
}

// Path returns the path at a URI, or "" if that is neither a file nor an untitled document.
func (d *Set) Path(raw string) string {
	if doc, open := d.Find(raw); open {
		return doc.Path
	}
	_, path := parseURI(raw)
	return path
}

// URI spells a path as the client does, or would.
func (d *Set) URI(path string) uri.URI {
	d.mu.Lock()
	defer d.mu.Unlock()
	if doc := d.active[path]; doc != nil {
		return uri.URI(doc.URI)
	}
	for _, f := range d.folders {
		if rel, inside := workspace.Within(f.path, path); inside {
			return uri.URI(strings.TrimSuffix(f.URI, "/") + (&url.URL{Path: "/" + filepath.ToSlash(rel)}).EscapedPath())
		}
	}
	return uri.File(path)
}

// ChangeFolders adds and removes workspace folders, and returns the paths of all.
func (d *Set) ChangeFolders(added, removed []Folder) (roots []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range removed {
		_, path := parseURI(f.URI)
		d.folders = slices.DeleteFunc(d.folders, func(p Folder) bool { return p.path == path })
	}
	for _, f := range added {
		_, path := parseURI(f.URI)
		if filepath.IsAbs(path) && !slices.ContainsFunc(d.folders, func(p Folder) bool { return p.path == path }) {
			d.folders = append(d.folders, Folder{f.URI, path})
		}
	}
	for _, f := range d.folders {
		roots = append(roots, f.path)
	}
	return roots
}

// fileType is what editors go by to decide which servers hear of a file.
func fileType(path string) string { return cmp.Or(filepath.Ext(path), filepath.Base(path)) }

// NoteReported remembers whether the editor sent didOpen for a file that it loaded.
func (d *Set) NoteReported(path string, reported bool) { d.fileTypes.Store(fileType(path), reported) }

// ReportsType returns whether the editor reported the last file of this type that it loaded.
func (d *Set) ReportsType(path string) (reported, known bool) {
	value, known := d.fileTypes.Load(fileType(path))
	return value == true, known
}
