package store

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

var errHeld = errors.New("in use by a running patchpal-lsp")

// A journal is a file that one live process appends to.
//
// Its lock is on a file beside it, since a lock on Windows would bar readers.
// Such locks are taken, probed and removed only under the project's lock, so a
// probe is never mistaken for a writer, and no lock is taken on a removed file.
type journal struct {
	project *Project
	path    string
	lock    *flock.Flock
	file    *os.File // nil until the first append
	size    int64    // of what is whole
	torn    bool     // bytes may follow size
}

// hold claims a file, which need not exist. The caller has the project's lock.
func (p *Project) hold(path string) (*journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	got, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !got {
		return nil, errHeld
	}
	return &journal{project: p, path: path, lock: lock}, nil
}

// unheld runs action on a file that no process is writing, or returns errHeld.
func (p *Project) unheld(path string, action func() error) error {
	return p.locked(func() error {
		j, err := p.hold(path)
		if err != nil {
			return err
		}
		defer j.release()
		return action()
	})
}

func (j *journal) release() {
	j.lock.Close()
	os.Remove(j.lock.Path())
}

// append writes the data, one slice after another. What a failed call left is cut off by the next.
func (j *journal) append(data ...[]byte) (err error) {
	if j.file == nil {
		if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if j.torn {
		if err := j.file.Truncate(j.size); err != nil {
			return err
		}
	}
	written, err := (*net.Buffers)(&data).WriteTo(io.NewOffsetWriter(j.file, j.size))
	if j.torn = err != nil; !j.torn {
		j.size += written
	}
	return err
}

func (j *journal) close(discard bool) {
	if j.file != nil {
		j.file.Close()
	}
	if discard {
		os.Remove(j.path)
	}
	defer j.lock.Close() // even if the project's lock cannot be had
	_ = j.project.locked(func() error {
		j.release()
		return nil
	})
}
