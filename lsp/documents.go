package lsp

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

	"patchpal-lsp/tools/workspace"
)

// documents maps the client's URIs to paths and back, in the client's own spelling.
type documents struct {
	mu      sync.Mutex
	folders []place
	open    map[uri.URI]*document // by normalised URI
	active  map[string]*document  // by path: the one that the workspace follows

	watched atomic.Pointer[watch]
	kinds   sync.Map // of file, to whether the editor reports them
}

type place struct{ uri, path string }

// A document is open in the editor. Two can share a path, through a link.
type document struct {
	place
	text     string
	version  int32
	language string
	typedAt  time.Time // the last change that was not an edit of ours
}

type documentID struct {
	URI     string
	Version int32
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

// find returns a copy of the open document at a URI.
func (d *documents) find(raw string) (document, bool) {
	key, _ := normalURI(raw)
	d.mu.Lock()
	defer d.mu.Unlock()
	if doc := d.open[key]; doc != nil {
		return *doc, true
	}
	return document{}, false
}

func (d *documents) path(raw string) string {
	if doc, open := d.find(raw); open {
		return doc.path
	}
	_, path := parseURI(raw)
	return path
}

// uri spells a path as the client does, or would.
func (d *documents) uri(path string) uri.URI {
	d.mu.Lock()
	defer d.mu.Unlock()
	if doc := d.active[path]; doc != nil {
		return uri.URI(doc.uri)
	}
	for _, f := range d.folders {
		if rel, inside := workspace.Within(f.path, path); inside {
			return uri.URI(strings.TrimSuffix(f.uri, "/") + (&url.URL{Path: "/" + filepath.ToSlash(rel)}).EscapedPath())
		}
	}
	return uri.File(path)
}

// kind is what editors go by to decide which servers hear of a file.
func kind(path string) string { return cmp.Or(filepath.Ext(path), filepath.Base(path)) }

func (d *documents) noteKind(path string, reported bool) { d.kinds.Store(kind(path), reported) }

// reportsKind returns whether the editor reported the last such file that it loaded.
func (d *documents) reportsKind(path string) (reported, known bool) {
	value, known := d.kinds.Load(kind(path))
	return value == true, known
}

// changeFolders returns the paths of the folders that there are now.
func (d *documents) changeFolders(added, removed []folder) (roots []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range removed {
		_, path := parseURI(f.URI)
		d.folders = slices.DeleteFunc(d.folders, func(p place) bool { return p.path == path })
	}
	for _, f := range added {
		_, path := parseURI(f.URI)
		if filepath.IsAbs(path) && !slices.ContainsFunc(d.folders, func(p place) bool { return p.path == path }) {
			d.folders = append(d.folders, place{f.URI, path})
		}
	}
	for _, f := range d.folders {
		roots = append(roots, f.path)
	}
	return roots
}

// text returns a document's path and what the editor shows of it, or would.
func (s *server) text(raw string) (document, error) {
	if doc, open := s.documents.find(raw); open {
		return doc, nil
	}
	_, path := parseURI(raw)
	if path == "" {
		return document{}, invalid("%q is neither a file nor an untitled document", raw)
	}
	file, err := s.files.Load(s.files.Describe(path))
	return document{place: place{raw, path}, text: file.Text}, err
}
