package lsp

import (
	"context"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/textedit"
)

// reviewPoll is how often, while changes are pending, the server looks for a commit or for another program's work on them.
const reviewPoll = 2 * time.Second

// review keeps the client's picture of the pending changes up to date.
type review struct {
	mu    sync.Mutex
	stale map[string]bool // paths that the client may have wrong

	shown map[string]shownFile // only publishReview uses it, and the host calls that one at a time
}

// A shownFile is what the client was last told of a file.
type shownFile struct {
	fileView
	hunks []hunkView
}

type fileView struct {
	URI     string       `json:"uri"`
	Name    string       `json:"name"`
	Kind    changes.Kind `json:"kind"`
	From    string       `json:"from,omitempty"`
	Added   int          `json:"added"`
	Removed int          `json:"removed"`
	Binary  bool         `json:"binary,omitempty"`
	FromURI string       `json:"fromUri,omitempty"`
	Before  *string      `json:"before,omitempty"`
	Diff    string       `json:"diff,omitempty"`
}

func (s *server) fileView(p *changes.Pending) fileView {
	view := fileView{URI: string(s.documents.URI(p.Path)), Name: p.Name, Kind: p.Kind, From: p.From.Name, Binary: p.Binary()}
	if view.Added, view.Removed = p.Stat(); p.Kind == changes.Rename {
		view.FromURI = string(s.documents.URI(p.From.Path))
	}
	return view
}

// documentChanged has what is pending in a file, or with "" in all, looked at again.
func (s *server) documentChanged(path string) { s.reviewChanged(s.agent.Changes.Related(path)) }

func (s *server) reviewChanged(paths []string) {
	if len(paths) == 0 || !s.client.extended {
		return
	}
	s.review.mu.Lock()
	defer s.review.mu.Unlock()
	if s.review.stale == nil {
		s.review.stale = map[string]bool{}
	}
	for _, path := range paths {
		s.review.stale[path] = true
	}
	s.host.Events.Wake()
}

// publishReview sends the hunks of each file where they have changed, and the list of files if that has.
func (s *server) publishReview() {
	r := &s.review
	r.mu.Lock()
	stale := slices.Sorted(maps.Keys(r.stale))
	clear(r.stale)
	r.mu.Unlock()
	if len(stale) == 0 {
		return
	}
	if r.shown == nil {
		r.shown = map[string]shownFile{}
	}
	fresh, listChanged := map[string]shownFile{}, false
	for _, p := range s.agent.Changes.Pending(stale...) {
		fresh[p.Path] = shownFile{s.fileView(p), s.hunkViews(p)}
	}
	for _, path := range stale {
		before := r.shown[path]
		now, pending := fresh[path]
		if listChanged = listChanged || now.fileView != before.fileView; pending {
			r.shown[path] = now
		} else {
			delete(r.shown, path)
		}
		if !reflect.DeepEqual(now.hunks, before.hunks) {
			hunks := append([]hunkView{}, now.hunks...)
			s.notify("patchpal/hunks", wire.StdJSON(map[string]any{"uri": s.documents.URI(path), "name": s.files.Describe(path).Name, "hunks": hunks}))
		}
	}
	if listChanged {
		files := []fileView{}
		for _, file := range r.shown {
			files = append(files, file.fileView)
		}
		slices.SortFunc(files, func(a, b fileView) int { return strings.Compare(a.Name, b.Name) })
		s.notify("patchpal/changes", wire.StdJSON(map[string]any{"files": files}))
	}
}

// followReview loads what was pending before the start, and then follows git and other programs until the server ends.
func (s *server) followReview() {
	type stamp struct{ size, modified int64 }
	var stamps map[string]stamp
	s.agent.Changes.Refresh()
	for {
		select {
		case <-time.After(reviewPoll):
		case <-s.life.Done():
			return
		}
		paths, latest := s.agent.Changes.Related(""), map[string]stamp{}
		if len(paths) > 0 {
			s.agent.Changes.Refresh()
		}
		for _, path := range paths {
			if info, err := os.Lstat(path); err == nil {
				latest[path] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
			if latest[path] != stamps[path] {
				s.documentChanged(path)
			}
		}
		stamps = latest
	}
}

// pending returns what is pending now in the file at a URI or, with "", in all.
func (s *server) pending(uri string) []*changes.Pending {
	record := s.agent.Changes
	record.Refresh()
	path := ""
	if uri != "" {
		if path = s.documents.Path(uri); path == "" {
			return nil
		}
		// A link that the agent made or changed stands for itself, and not for its target.
		for _, other := range record.Related("") {
			if string(s.documents.URI(other)) == uri {
				path = other
			}
		}
	}
	paths := record.Related(path)
	s.reviewChanged(paths)
	found := record.Pending(paths...)
	// The two halves of a rename may have come apart.
	return slices.DeleteFunc(found, func(p *changes.Pending) bool { return path != "" && p.Path != path && p.From.Path != path })
}

func (s *server) listChanges(ctx context.Context, args struct {
	URI  string
	Diff bool
}) (any, error) {
	detach(ctx)
	defer s.host.Events.Flush()
	files, listing := []fileView{}, ""
	for _, p := range s.pending(args.URI) {
		view := s.fileView(p)
		if args.URI != "" {
			view.Before = new(p.Before())
		}
		if args.Diff && !p.Binary() {
			before, after := textedit.BothWithLF(p.Before(), p.File.Text)
			view.Diff = ui.Visible(textedit.Unified(p.Name, before, after))
		}
		files, listing = append(files, view), listing+"- "+changes.Describe([]changes.Summary{p.Summary})+"\n"
	}
	if args.URI == "" && listing != "" {
		s.host.Show(ctx, "changes-*.md", listing)
	}
	return map[string]any{"files": files}, nil
}
