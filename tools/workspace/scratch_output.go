package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxSavedOutput is how much output all sessions of the process keep. The oldest makes way for more.
const maxSavedOutput = 256 << 20

// saved is one list for the process, since sessions can be many and the disk is shared.
var saved savedOutputs

type savedOutputs struct {
	mu   sync.Mutex     // it also guards the fields of each output
	list []*SavedOutput // the oldest first
	size int
}

// A SavedOutput is a file in a scratch folder that holds a long output.
type SavedOutput struct {
	file *os.File
	size int
	err  error
}

// NewOutput starts a file. If anything goes wrong with it, its Path tells.
func (s *Scratch) NewOutput() *SavedOutput {
	o := &SavedOutput{}
	if o.file, o.err = s.Create("output-*.txt"); o.err == nil {
		saved.mu.Lock()
		defer saved.mu.Unlock()
		saved.list = append(saved.list, o)
	}
	return o
}

// Append adds text to the file, and removes the oldest outputs if there is no room for it.
func (o *SavedOutput) Append(text []byte) {
	saved.mu.Lock()
	defer saved.mu.Unlock()
	for o.err == nil && saved.size+len(text) > maxSavedOutput && len(saved.list) > 0 {
		saved.remove(saved.list[0])
	}
	if o.err == nil {
		var n int
		n, o.err = o.file.Write(text)
		o.size, saved.size = o.size+n, saved.size+n
	}
}

// Close ends the writing.
func (o *SavedOutput) Close() { o.file.Close() }

// Path returns where the output is, or why it is not there.
func (o *SavedOutput) Path() (string, error) {
	saved.mu.Lock()
	defer saved.mu.Unlock()
	if o.err != nil {
		return "", o.err
	}
	return o.file.Name(), nil
}

// Remove deletes the file.
func (o *SavedOutput) Remove() {
	saved.mu.Lock()
	defer saved.mu.Unlock()
	saved.remove(o)
}

// remove deletes one output. The caller holds the lock.
func (s *savedOutputs) remove(o *SavedOutput) {
	if i := slices.Index(s.list, o); i >= 0 {
		o.file.Close()
		os.Remove(o.file.Name())
		s.list, s.size, o.err = slices.Delete(s.list, i, i+1), s.size-o.size, errors.New("it was removed to make room for newer output")
	}
}

func (s *savedOutputs) removeIn(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range slices.Clone(s.list) {
		if filepath.Dir(o.file.Name()) == dir {
			s.remove(o)
		}
	}
}
