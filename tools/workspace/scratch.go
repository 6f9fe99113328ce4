package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "patchpal-scratch-"
	// ownerFile is locked for as long as the folder's process lives. It is written once
	// the lock is held, so an empty one belongs to a folder that is still being made.
	ownerFile    = ".owner"
	writablePart = "tmp"
	// keptFor is how long a folder stays after Keep.
	keptFor = 24 * time.Hour
)

// Scratch is the private temporary folder of one session. The model may read it
// unasked. The zero value is ready, and makes no folder until one is needed.
type Scratch struct {
	mu    sync.Mutex
	dir   string
	owner *flock.Flock
	kept  bool
	asked []string // the names in the real /tmp that the user's prompts mention
}

// ensure makes the folder if there is none yet. The caller holds the lock.
func (s *Scratch) ensure() error {
	if s.dir != "" {
		return nil
	}
	removeAbandonedScratch()
	dir, err := os.MkdirTemp(tempFolder(), scratchPrefix)
	if err != nil {
		return err
	}
	s.dir, s.owner = Canonical(dir), flock.New(filepath.Join(dir, ownerFile))
	if locked, _ := s.owner.TryLock(); locked { // without locks, the folder is removed by its age
		_ = os.Truncate(s.owner.Path(), 1)
	}
	return nil
}

// removeAbandonedScratch removes the folders of processes that were killed, and those that were kept long enough.
func removeAbandonedScratch() {
	files, _ := filepath.Glob(filepath.Join(tempFolder(), scratchPrefix+"*", ownerFile))
	for _, file := range files {
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 && time.Since(info.ModTime()) < keptFor {
			continue
		}
		lock := flock.New(file)
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = lock.Close()
			os.RemoveAll(filepath.Dir(file))
		}
	}
}

// Create makes a new file in the folder, named as by os.CreateTemp.
func (s *Scratch) Create(pattern string) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensure(); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.dir, pattern)
}

// Dir returns the part of the folder in which the model and its commands may write unasked.
func (s *Scratch) Dir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensure(); err != nil {
		return "", err
	}
	dir := filepath.Join(s.dir, writablePart)
	return dir, os.MkdirAll(dir, 0o700)
}

// tempFolder avoids the long TMPDIR of macOS, below which a test's socket would pass the 104 bytes that its path may have.
func tempFolder() string {
	if runtime.GOOS == "darwin" {
		return "/tmp"
	}
	return os.TempDir()
}

// Contains reports whether a canonical path lies in the folder.
func (s *Scratch) Contains(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := Within(s.dir, path)
	return ok
}

// Keep makes the folder outlive the process by a day, for a user who was told of a file in it.
func (s *Scratch) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = true
}

// Remove deletes the folder, and any that a killed process has left.
func (s *Scratch) Remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		_ = os.Truncate(s.owner.Path(), 0)
		_ = s.owner.Close()
		if !s.kept {
			saved.removeIn(s.dir)
			os.RemoveAll(s.dir)
			s.dir = ""
		}
	}
	removeAbandonedScratch()
}
