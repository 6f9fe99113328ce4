package store

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const day = 24 * time.Hour

// What a project keeps. Past any of these bounds, the oldest go.
const (
	MaxSessions     = 1000
	MaxSessionAge   = 365 * day
	MaxSessionBytes = 2 << 30

	MaxCheckpoints     = 1000
	MaxCheckpointAge   = 30 * day
	MaxCheckpointBytes = 1 << 30
)

// A shelf is a folder of files of one format, and its bounds.
type shelf struct {
	folder, extension, format string
	count                     int
	age                       time.Duration
	bytes                     int64
	byName                    bool // names give the order, and not times of change
}

// Prune removes the sessions and checkpoints that are past the bounds, except
// the newest of each, those in use, and those in a newer format. Once a day it
// does the same for the other projects, which may never be opened again.
func (p *Project) Prune() error {
	if p.dir == "" {
		return nil
	}
	failure := p.prune()
	projects := filepath.Dir(p.dir)
	stamp := filepath.Join(projects, "pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < day {
		return failure
	}
	entries, err := os.ReadDir(projects)
	if err != nil {
		return errors.Join(failure, unlessMissing(err))
	}
	for _, entry := range entries {
		if other := (&Project{dir: filepath.Join(projects, entry.Name())}); entry.IsDir() && other.dir != p.dir {
			failure = errors.Join(failure, other.prune())
		}
	}
	return errors.Join(failure, os.WriteFile(stamp, []byte("\n"), 0o600))
}

func (p *Project) prune() error {
	return errors.Join(
		p.pruneShelf(shelf{sessionFolder, sessionExtension, sessionFormat, MaxSessions, MaxSessionAge, MaxSessionBytes, false}),
		p.pruneShelf(shelf{sessionFolder, notesExtension, notesFormat, MaxSessions, MaxSessionAge, MaxSessionBytes, false}),
		p.pruneShelf(shelf{sessionFolder, titleExtension, titleFormat, MaxSessions, MaxSessionAge, MaxSessionBytes, false}),
		p.pruneShelf(shelf{checkpointFolder, checkpointExtension, checkpointFormat, MaxCheckpoints, MaxCheckpointAge, MaxCheckpointBytes, true}),
		p.pruneShelf(shelf{backupFolder, "", "", MaxCheckpoints, MaxCheckpointAge, MaxCheckpointBytes, false}),
		p.pruneCopies(),
	)
}

func (p *Project) pruneShelf(s shelf) error {
	paths, failure := p.files(s.folder, s.extension)
	var files []fs.FileInfo // newest first
	for _, path := range slices.Backward(paths) {
		if info, err := os.Stat(path); err == nil {
			files = append(files, info)
		}
	}
	if !s.byName {
		slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	}
	var total int64
	past := false // once true it stays so: undo must not skip over a turn
	for i, info := range files {
		total += info.Size()
		if past = past || i > 0 && (i >= s.count || total > s.bytes || time.Since(info.ModTime()) > s.age); !past {
			continue
		}
		path := filepath.Join(p.dir, s.folder, info.Name())
		err := p.unheld(path, func() error { return removeUnlessNewer(path, s.format) })
		if !errors.Is(err, errHeld) {
			failure = errors.Join(failure, unlessMissing(err))
		}
	}
	return failure
}

func removeUnlessNewer(path, format string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	newer := errors.Is(readHeader(bufio.NewReader(f), path, format), ErrNewer)
	f.Close()
	if newer {
		return nil
	}
	return os.Remove(path)
}
