// Package store keeps a project's sessions, checkpoints, grants and trust on
// disk, outside the project. It knows nothing of editors, tools or permissions.
package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"patchpal-lsp/tools/workspace"
)

// versionOf returns the version in which a format is written. Raise it when an older reader would misread the files.
func versionOf(format string) int {
	if format == checkpointFormat {
		return 2
	}
	return 1
}

// lockPatience bounds the wait for the project's lock, which is only held for moments.
const lockPatience = 10 * time.Second

// ErrNewer is wrapped by the error for a file in a later format. Such a file is never changed.
var ErrNewer = errors.New("was written by a newer patchpal-lsp; upgrade to use it")

// A Project is the stored state of one folder. It is safe for concurrent use, also by several processes.
type Project struct {
	dir string // "" if the user has no state folder
}

// Open names a project's state. Nothing is created before the first write.
func Open(stateDir, root string) *Project {
	if stateDir == "" {
		return &Project{}
	}
	if root != "" {
		root = workspace.Canonical(root)
	}
	label := strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return -1
	}, filepath.Base(root))
	return &Project{dir: filepath.Join(stateDir, "projects", fmt.Sprintf("%.40s-%.16s", label, workspace.Digest(root)))}
}

func isNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' || r == '_'
}

// files returns the paths in one of the project's folders that have this extension, sorted.
func (p *Project) files(folder, extension string) ([]string, error) {
	if p.dir == "" {
		return nil, nil
	}
	dir := filepath.Join(p.dir, folder)
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) && entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// locked runs action while no other process or goroutine is in locked.
func (p *Project) locked(action func() error) error {
	if p.dir == "" {
		return errors.New("there is no folder to keep state in; set HOME or XDG_STATE_HOME")
	}
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(p.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s; is another patchpal-lsp suspended? %w", lock.Path(), err)
	}
	defer lock.Close()
	return action()
}

// A header is the first line of every file.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

func headerLine(format string) []byte {
	return fmt.Appendf(nil, "{\"format\":%q,\"version\":%d}\n", format, versionOf(format))
}

func (h header) check(path, format string) error {
	switch {
	case h.Version > versionOf(format):
		return fmt.Errorf("%s (format %d) %w", path, h.Version, ErrNewer)
	case h.Format != format || h.Version < 1:
		return damaged(path)
	}
	return nil
}

func damaged(path string) error { return fmt.Errorf("%s is damaged; delete it to go on", path) }

// afterHeader checks a file's first line and returns the rest. A file that was cut within that line is empty.
func afterHeader(data []byte, path, format string) ([]byte, error) {
	if bytes.HasPrefix(headerLine(format), data) {
		return nil, nil
	}
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	var h header
	if json.Unmarshal(line, &h) != nil {
		return nil, damaged(path)
	}
	return rest, h.check(path, format)
}

// replace writes a file whole or not at all. The caller has the project's lock.
func replace(path string, data ...[]byte) error {
	temporary := path + ".new"
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = (*net.Buffers)(&data).WriteTo(f)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = workspace.WhenFree(func() error { return os.Rename(temporary, path) })
	}
	if err != nil {
		os.Remove(temporary)
	}
	return err
}
