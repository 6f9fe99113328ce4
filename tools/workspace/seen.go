package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unsafe"

	"patchpal-lsp/tools/textedit"
)

// seenBudget bounds the text that a Seen keeps. Past it only digests remain.
const seenBudget = 64 << 20

// Seen remembers each file as one model last saw it, so that an edit made from
// an outdated read is merged or refused and does not overwrite. The zero value is ready.
type Seen struct {
	mu    sync.Mutex
	began time.Time // when the model got its first request

	whole map[string]version // what a rewrite of the whole file starts from
	lines map[string]version // what line numbers refer to

	// A read counts only from the next request on, since the other calls of the same
	// reply were written without it. Until then it waits here.
	nextWhole, nextLines map[string]version
}

// A version is a file's text, or only its digest once the text has been dropped.
type version struct{ text, digest string }

// absent is the version of a file that does not exist. No text has its digest.
var absent = version{digest: "absent"}

func versionOf(file File) version {
	if !file.Exists {
		return absent
	}
	return version{text: file.Text}
}

func (v version) withoutText() version {
	if v.digest == "" {
		return version{digest: Digest(v.text)}
	}
	return v
}

// Clone returns a copy, on which edits can be tried out.
func (s *Seen) Clone() *Seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Seen{began: s.began, whole: maps.Clone(s.whole), lines: maps.Clone(s.lines), nextWhole: maps.Clone(s.nextWhole), nextLines: maps.Clone(s.nextLines)}
}

// Digest returns the SHA-256 of text, in hexadecimal.
func Digest(text string) string {
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text)))
	return hex.EncodeToString(sum[:])
}

func (s *Seen) lock() {
	s.mu.Lock()
	if s.whole == nil {
		s.whole, s.lines = map[string]version{}, map[string]version{}
		s.nextWhole, s.nextLines = map[string]version{}, map[string]version{}
	}
}

// Note records that the model is being shown all of a file, or a part, or that it does not exist.
func (s *Seen) Note(file File, whole bool) {
	s.lock()
	defer s.mu.Unlock()
	earlier, known := s.whole[file.Path]
	if _, shown := s.lines[file.Path]; shown && (whole || earlier == absent) {
		s.nextWhole[file.Path] = versionOf(file)
	} else if whole || !known || earlier == absent {
		s.whole[file.Path] = versionOf(file)
	}
	s.nextLines[file.Path] = versionOf(file)
}

// Edited records the model's own change. What others typed stays unseen.
func (s *Seen) Edited(planned Change) {
	s.lock()
	defer s.mu.Unlock()
	for _, half := range planned.Halves() {
		s.edited(half)
	}
}

// edited records a change to one path. The caller holds the lock.
func (s *Seen) edited(planned Change) {
	path, after := planned.After.Path, versionOf(planned.After)
	// follow returns a version with the change made in it, or else the fallback.
	follow := func(seen version, known bool, fallback version) version {
		switch {
		case !known || seen == absent || !planned.Before.Exists || !planned.After.Exists:
			return after
		case seen.digest == "":
			if text, err := textedit.Merge(planned.Before.Text, planned.After.Text, seen.text); err == nil {
				return version{text: text}
			}
		case seen.digest == Digest(planned.Before.Text):
			return after
		}
		return fallback
	}
	whole, known := s.whole[path]
	s.whole[path] = follow(whole, known, whole)
	if next, known := s.nextWhole[path]; known {
		s.nextWhole[path] = follow(next, true, next)
	}
	lines, known := s.nextLines[path]
	if !known {
		lines, known = s.lines[path]
	}
	s.nextLines[path] = follow(lines, known, after)
}

// Whole returns the file with the text that the model takes it to have when it replaces or deletes it.
// A file that it never saw is returned as it is.
func (s *Seen) Whole(file File) (File, error) {
	s.lock()
	defer s.mu.Unlock()
	seen, known := s.whole[file.Path]
	switch {
	case file.Text == "" && (!known || seen == absent):
		return file, nil
	case seen == absent:
		return file, fmt.Errorf("%s was created after you saw it missing; read it first", file.Name)
	case known:
		return seen.restore(file)
	}
	return file, nil
}

// CheckOverwrite refuses to replace a file that the model never saw, if that was written
// during the conversation: the model may go by a listing that lacked it.
func (s *Seen) CheckOverwrite(file File) error {
	s.lock()
	defer s.mu.Unlock()
	if _, known := s.whole[file.Path]; known || file.Text == "" || s.began.IsZero() {
		return nil
	}
	if info, err := os.Stat(file.Path); err == nil && info.ModTime().Before(s.began) {
		return nil
	}
	return fmt.Errorf("%s was written during this conversation, and you have not read it; read it first", file.Name)
}

// CheckCreate refuses to create a missing file if the model saw it, or a file in a folder that
// is missing with it. The refusal tells the model so, and it may then create the file after all.
// What an edit, an undo or a revert deleted does not count: the model has been told of that.
func (s *Seen) CheckCreate(files *View, file File) error {
	gone := file.Path
	for dir := filepath.Dir(gone); dir != gone; dir = filepath.Dir(gone) {
		if _, err := os.Lstat(dir); err == nil { // also a file, which the same patch may move away
			break
		}
		gone = dir
	}
	s.lock()
	defer s.mu.Unlock()
	var err error
	for path, seen := range s.whole {
		deleted, _ := files.ws.deleted.Load(path)
		if _, within := Within(gone, path); within && seen != absent && deleted != true {
			s.nextWhole[path], s.nextLines[path] = absent, absent
			name := file.Name[:max(len(file.Name)-len(file.Path)+len(gone), 0)]
			err = fmt.Errorf("%s was removed or renamed after you saw it, so nothing was written; "+
				"look for where it went, and send the call again only if it should come back", name)
		}
	}
	return err
}

// WatchRemovals takes the files that vanish before stop is called to be removed by the model's own command.
func (s *Seen) WatchRemovals() (stop func()) {
	isMissing := func(path string) bool { _, err := os.Lstat(path); return err != nil }
	s.lock()
	paths := slices.Collect(maps.Keys(s.whole))
	s.mu.Unlock()
	paths = slices.DeleteFunc(paths, isMissing)
	return func() {
		for _, path := range paths {
			if isMissing(path) {
				s.Edited(File{Location: Location{Path: path}}.Remove())
			}
		}
	}
}

// Lines returns the file with the text that the model's line numbers refer to.
// Calls of one reply all count lines in the same text.
func (s *Seen) Lines(file File) (File, error) {
	s.lock()
	defer s.mu.Unlock()
	if seen, known := s.lines[file.Path]; known && seen != absent {
		return seen.restore(file)
	}
	return file, nil
}

// restore returns the present file with this version's text.
func (v version) restore(file File) (File, error) {
	switch {
	case !file.Exists:
	case v.digest == "":
		file.Text = v.text
		file = file.WithLF() // the model may have written it with CR alone
	case v.digest != Digest(file.Text):
		return file, fmt.Errorf("%s has changed since you read it; read it again first", file.Name)
	}
	return file, nil
}

// Advance marks the start of a model request, which shows all results so far.
// It returns the digests of the files among them, for Restore.
func (s *Seen) Advance() map[string]string {
	s.lock()
	defer s.mu.Unlock()
	if s.began.IsZero() {
		s.began = time.Now()
	}
	maps.Copy(s.whole, s.nextWhole)
	maps.Copy(s.lines, s.nextLines)
	digests := map[string]string{}
	for path := range s.nextLines {
		digests[path] = s.whole[path].withoutText().digest
	}
	if len(digests) > 0 && textSize(s.whole)+textSize(s.lines) > seenBudget {
		for _, versions := range []map[string]version{s.whole, s.lines} {
			for path, v := range versions {
				if _, fresh := digests[path]; !fresh {
					versions[path] = v.withoutText()
				}
			}
		}
	}
	clear(s.nextWhole)
	clear(s.nextLines)
	return digests
}

func textSize(versions map[string]version) (size int) {
	for _, v := range versions {
		size += len(v.text)
	}
	return size
}

// Restore takes up digests from an earlier process.
func (s *Seen) Restore(digests map[string]string) {
	s.lock()
	defer s.mu.Unlock()
	for path, digest := range digests {
		s.whole[path], s.lines[path] = version{digest: digest}, version{digest: digest}
	}
}
