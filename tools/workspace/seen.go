package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"unsafe"

	"patchpal-lsp/tools/textedit"
)

// seenBudget bounds the text that a Seen keeps. Past it only digests remain.
const seenBudget = 64 << 20

// Seen remembers each file as one model last saw it, so that an edit made from
// a stale view is merged and does not overwrite. The zero value is ready.
type Seen struct {
	mu      sync.Mutex
	whole   map[string]glimpse // what a rewrite of the whole file starts from
	lines   map[string]glimpse // what line numbers refer to
	pending map[string]string  // results that have not reached the model yet
	reread  map[string]string  // those of them that will replace an earlier whole view
	size    int
}

// A glimpse is a text, or only its digest once the text has been dropped.
type glimpse struct{ text, digest string }

// Digest returns the SHA-256 of text, in hexadecimal.
func Digest(text string) string {
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text)))
	return hex.EncodeToString(sum[:])
}

// Note records that the model is being shown the file: all of it, or a part.
func (s *Seen) Note(file File, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	_, known := s.whole[file.Path]
	if _, shown := s.lines[file.Path]; whole && shown {
		s.reread[file.Path] = file.Text // a write in the same reply was made from the earlier view
	} else if whole || !known {
		s.keep(s.whole, file.Path, glimpse{text: file.Text})
	}
	s.pending[file.Path] = file.Text
}

// Edited records the model's own change. What others typed stays unseen.
func (s *Seen) Edited(planned Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	path := planned.After.Path
	follow := func(seen string, known bool) (string, bool) {
		if !known || !planned.Before.Exists {
			return planned.After.Text, true
		}
		text, err := textedit.Merge(planned.Before.Text, planned.After.Text, seen)
		return text, err == nil
	}
	whole, known := s.whole[path]
	if whole.digest != "" && whole.digest == Digest(planned.Before.Text) {
		whole = glimpse{text: planned.Before.Text}
	}
	if text, ok := follow(whole.text, known); ok && whole.digest == "" {
		s.keep(s.whole, path, glimpse{text: text})
	}
	if seen, known := s.reread[path]; known {
		if text, ok := follow(seen, true); ok {
			s.reread[path] = text
		}
	}
	lines, known := s.pending[path]
	if g, seen := s.lines[path]; !known && seen && g.digest == "" {
		lines, known = g.text, true
	}
	if text, ok := follow(lines, known); ok {
		s.pending[path] = text
	} else {
		s.pending[path] = planned.After.Text
	}
}

// Whole returns the file with the text that the model would take it to have
// when it writes it anew. A file that it never saw is returned as it is.
func (s *Seen) Whole(file File) (File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recall(s.whole, file)
}

// Lines returns the file with the text that the model's line numbers refer to.
// Calls of one reply all count lines in the same text.
func (s *Seen) Lines(file File) (File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recall(s.lines, file)
}

func recall(views map[string]glimpse, file File) (File, error) {
	g, known := views[file.Path]
	switch {
	case !known || !file.Exists:
	case g.digest == "":
		file.Text = g.text
		file = file.WithLF() // the model may have written it so
	case g.digest != Digest(file.Text):
		return file, fmt.Errorf("%s has changed since you read it; read it again first", file.Name)
	}
	return file, nil
}

// Advance marks the start of a model request, which shows all results so far.
// It returns the digests of the files among them, for Restore.
func (s *Seen) Advance() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, text := range s.reread {
		s.keep(s.whole, path, glimpse{text: text})
	}
	clear(s.reread)
	digests := map[string]string{}
	for path, text := range s.pending {
		s.keep(s.lines, path, glimpse{text: text})
		if g, known := s.whole[path]; known {
			digests[path] = g.digested().digest
		}
	}
	clear(s.pending)
	if s.size > seenBudget {
		for _, views := range []map[string]glimpse{s.whole, s.lines} {
			for path, g := range views {
				if _, fresh := digests[path]; !fresh {
					s.keep(views, path, g.digested())
				}
			}
		}
	}
	return digests
}

// Restore takes up digests from an earlier process.
func (s *Seen) Restore(digests map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	for path, digest := range digests {
		s.keep(s.whole, path, glimpse{digest: digest})
		s.keep(s.lines, path, glimpse{digest: digest})
	}
}

func (g glimpse) digested() glimpse {
	if g.digest == "" {
		return glimpse{digest: Digest(g.text)}
	}
	return g
}

func (s *Seen) keep(views map[string]glimpse, path string, g glimpse) {
	s.size += len(g.text) - len(views[path].text)
	views[path] = g
}

func (s *Seen) prepare() {
	if s.whole == nil {
		s.whole, s.lines = map[string]glimpse{}, map[string]glimpse{}
		s.pending, s.reread = map[string]string{}, map[string]string{}
	}
}
