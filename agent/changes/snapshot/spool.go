package snapshot

import (
	"errors"
	"os"
	"sync"
)

// neededRoom is what must be free on the disk for a command's changes to have a chance of being stored.
const neededRoom = 128 << 10

// A spool is one file that holds all copies, which is much quicker than a file for each.
type spool struct {
	file   *os.File
	remove func()

	mu     sync.Mutex
	size   int64 // of the copies
	ending bool  // a catalog follows them
}

func newSpool(newFile func() (*os.File, func(), error)) (*spool, error) {
	file, remove, err := newFile()
	if err != nil {
		return nil, err
	}
	return &spool{file: file, remove: remove}, nil
}

// add appends data and returns where it starts. It is safe for concurrent use.
func (s *spool) add(data []byte) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.setEnding(nil); err != nil {
		return 0, err
	}
	if _, err := s.file.WriteAt(data, s.size); err != nil {
		return 0, errors.Join(errors.Unwrap(err), s.file.Truncate(s.size)) // the file's name would mean nothing to the user
	}
	offset, s.size = s.size, s.size+int64(len(data))
	return offset, nil
}

// setEnding replaces what follows the copies. The next copy removes it.
func (s *spool) setEnding(data []byte) (err error) {
	if s.ending {
		err = s.file.Truncate(s.size)
	}
	if s.ending = len(data) > 0; s.ending && err == nil {
		_, err = s.file.WriteAt(data, s.size)
	}
	return errors.Unwrap(err)
}

func (s *spool) read(c content) ([]byte, error) {
	data := make([]byte, c.size)
	_, err := s.file.ReadAt(data, c.offset)
	return data, err
}

func (s *spool) checkRoom() error {
	offset, err := s.add(make([]byte, neededRoom))
	if err != nil {
		return err
	}
	s.size = offset
	return s.file.Truncate(offset)
}

// compact moves the copies that are still needed to a new spool, and reports whether it has.
func (s *Snapshot) compact() bool {
	fresh, err := newSpool(s.NewFile)
	if err != nil {
		return false
	}
	offsets := map[*node]int64{}
	eachNode(s.roots, func(n *node) {
		var data []byte
		if err == nil && n.content.copied() {
			if data, err = s.copies.read(n.content); err == nil {
				offsets[n], err = fresh.add(data)
			}
		}
	})
	if err != nil {
		fresh.remove()
		return false
	}
	for n, offset := range offsets {
		n.content.offset = offset
	}
	s.copies.remove()
	s.copies = fresh
	return true
}
