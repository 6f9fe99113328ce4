// Package output cuts text to the size that a model is shown, and saves the
// whole of it in the session's scratch folder.
package output

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	// MaxBytes and MaxLines are the size of the longest result.
	MaxBytes = 50 << 10
	MaxLines = 2000
	// TailBytes and TailLines are how much of a stream is shown. They leave room
	// for a footer, so that the result is not cut a second time.
	TailBytes = 48 << 10
	TailLines = 1950
	// MaxSaved is how much of one output is saved, from its start.
	MaxSaved = 64 << 20
	// maxProgress is the most that one progress report carries.
	maxProgress = 16 << 10
)

// Cut returns a text that fits as it is. Of a longer one it returns the start,
// and a note that says where the whole was saved.
func Cut(text string, scratch *workspace.Scratch) string {
	kept := textedit.Head(text, MaxLines, MaxBytes)
	if len(kept) == len(text) {
		return text
	}
	notice := fmt.Sprintf("Output truncated after %d of %d lines.", textedit.CountLines(kept), textedit.CountLines(text))
	if !strings.HasSuffix(kept, "\n") {
		kept, notice = kept+"\n", "Output truncated inside its first line."
	}
	saved := scratch.NewOutput()
	defer saved.Close()
	saved.Append([]byte(text[:min(len(text), MaxSaved)]))
	return fmt.Sprintf("%s[%s %s]", kept, notice, whereSaved(saved, len(text)))
}

func whereSaved(saved *workspace.SavedOutput, size int) string {
	path, err := saved.Path()
	switch {
	case err != nil:
		return "The rest could not be saved: " + err.Error()
	case size > MaxSaved:
		return fmt.Sprintf("The first %d MB are in %s", MaxSaved>>20, path)
	}
	return "The whole output is in " + path
}

// A Stream collects what a command prints, as plain UTF-8 and in constant memory.
// It is safe for concurrent use.
type Stream struct {
	Scratch *workspace.Scratch

	mu       sync.Mutex
	cleaner  cleaner
	tail     []byte
	size     int // of all the cleaned text
	lines    int
	reported int                    // how much of it Fresh has passed
	saved    *workspace.SavedOutput // nil while all of it fits
	dropped  string                 // why nothing is kept
}

func (s *Stream) Write(piece []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dropped != "" {
		return len(piece), nil
	}
	if len(s.tail) > 5*TailBytes {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-MaxBytes:]...)
	}
	s.grow(s.cleaner.append(s.tail, piece))
	return len(piece), nil
}

// grow takes the tail with new text at its end, and saves that text if the output is long.
func (s *Stream) grow(tail []byte) {
	added := tail[len(s.tail):]
	s.tail = tail
	s.size += len(added)
	s.lines += bytes.Count(added, []byte{'\n'})
	if s.saved == nil && (s.size > TailBytes || s.lines > TailLines) {
		s.saved, added = s.Scratch.NewOutput(), tail
	}
	if room := MaxSaved - (s.size - len(added)); s.saved != nil && room > 0 {
		s.saved.Append(added[:min(len(added), room)])
	}
}

// Close ends the stream. Its text can still be read.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grow(s.cleaner.finish(s.tail))
	if s.saved != nil {
		s.saved.Close()
	}
}

// Kept returns all of the output that the model could still get to see.
func (s *Stream) Kept() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var start []byte
	if s.saved != nil {
		path, _ := s.saved.Path()
		start, _ = os.ReadFile(path)
	}
	return string(append(start, s.tail...))
}

// Drop discards the output and all that follows. Tail then gives the reason as its note.
func (s *Stream) Drop(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropped, s.tail, s.reported = reason, nil, s.size
	if s.saved != nil {
		s.saved.Remove()
	}
}

// Dropped reports whether Drop was called.
func (s *Stream) Dropped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dropped != ""
}

// LastMark returns the text of the last mark in the output, or "".
func (s *Stream) LastMark() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cleaner.mark
}

// Fresh returns the text since its last call, or the end of that text.
func (s *Stream) Fresh() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	unseen := string(s.tail[max(len(s.tail)-min(s.size-s.reported, maxProgress+1), 0):])
	s.reported = s.size
	if len(unseen) > maxProgress {
		return "\n[...]\n" + textedit.TailBytes(unseen, maxProgress)
	}
	return unseen
}

// Tail returns the end of the output and, if that is not all of it, a note on the rest.
func (s *Stream) Tail() (text, note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dropped != "" || s.saved == nil {
		return string(s.tail), s.dropped
	}
	if text = textedit.Tail(string(s.tail), TailLines, TailBytes); len(text) < TailBytes/2 && textedit.CountLines(text) < TailLines {
		text = textedit.TailBytes(string(s.tail), TailBytes) // the end of a very long line is better than none of it
		text = textedit.Tail(text, TailLines, TailBytes)
	}
	return text, fmt.Sprintf("The output was cut: this is the end of %d lines, %d bytes. %s", s.lines, s.size, whereSaved(s.saved, s.size))
}
