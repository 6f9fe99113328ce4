package store

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"
)

const (
	copiesFolder    = "copies"
	copiesExtension = ".copies"
)

// NewCopies returns a new empty file for the copies that are made before commands, and a function that closes and removes it.
func (p *Project) NewCopies() (file *os.File, remove func(), err error) {
	var held *journal
	err = p.locked(func() (err error) {
		if held, err = p.hold(filepath.Join(p.dir, copiesFolder, rand.Text()+copiesExtension)); err != nil {
			return err
		}
		if held.file, err = os.OpenFile(held.path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			held.release()
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return held.file, func() { held.close(true) }, nil
}

// TakeAbandonedCopies calls use with each file of NewCopies whose process has been killed, and removes it unless use fails.
func (p *Project) TakeAbandonedCopies(use func(*os.File) error) error {
	paths, failure := p.files(copiesFolder, copiesExtension)
	for _, path := range paths {
		var held *journal
		err := p.locked(func() (err error) {
			held, err = p.hold(path)
			return err
		})
		if err == nil {
			if held.file, err = os.Open(path); err == nil {
				err = use(held.file)
			}
			held.close(err == nil)
		}
		if !errors.Is(err, errHeld) {
			failure = errors.Join(failure, unlessMissing(err))
		}
	}
	return failure
}

// pruneCopies removes abandoned copies that are too old to be undone.
func (p *Project) pruneCopies() error {
	paths, failure := p.files(copiesFolder, copiesExtension)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > MaxCheckpointAge {
			if err := p.unheld(path, func() error { return os.Remove(path) }); !errors.Is(err, errHeld) {
				failure = errors.Join(failure, unlessMissing(err))
			}
		}
	}
	return failure
}
