package shell

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// maxWalk is how many files are looked through for secrets.
	maxWalk = 1_000_000
	// maxRemembered bounds the bytes of names that listings keeps.
	maxRemembered = 8 << 20
	// clockGrain is the coarsest time that file systems keep. A folder that
	// changed this lately could change again and keep its time.
	clockGrain = 2 * time.Second
)

// listings remembers the names in each folder, so that a later walk costs one
// stat a folder. The zero value is ready.
type listings struct {
	mu      sync.Mutex
	folders map[string]listing
	size    int
}

type listing struct {
	changed time.Time
	entries string // each is a kind, a name and a NUL
}

// The kinds of entry.
const (
	isFile   = 'f'
	isFolder = 'd'
	isLink   = 'l'
)

// walk calls visit for all below dir. It enters a folder if visit returns true.
func (l *listings) walk(ctx context.Context, dir string, visit func(path string, kind byte) bool) error {
	_, err := l.survey(ctx, dir, visit)
	return err
}

// survey is walk, and returns the folders that cannot be listed, though a file in them opens by its name.
func (l *listings) survey(ctx context.Context, dir string, visit func(path string, kind byte) bool) (unlisted []string, err error) {
	seen := 0
	for pending := []string{dir}; len(pending) > 0 && ctx.Err() == nil; {
		folder := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		prefix := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
		entries, err := l.read(folder)
		if err != nil && exists(prefix+".") {
			unlisted = append(unlisted, folder)
		}
		for entry := range strings.SplitSeq(entries, "\x00") {
			if entry == "" {
				break
			}
			if seen++; seen > maxWalk {
				return nil, fmt.Errorf("%s holds over %d files, too many to look through for secrets", dir, maxWalk)
			}
			if path := prefix + entry[1:]; visit(path, entry[0]) && entry[0] == isFolder {
				pending = append(pending, path)
			}
		}
	}
	return unlisted, ctx.Err()
}

// read returns a folder's entries.
func (l *listings) read(dir string) (string, error) {
	changed, err := changeTime(dir)
	if err != nil {
		return "", err
	}
	l.mu.Lock()
	known, ok := l.folders[dir]
	l.mu.Unlock()
	if ok && known.changed.Equal(changed) {
		return known.entries, nil
	}
	settled := time.Since(changed) > clockGrain
	found, err := os.ReadDir(dir)
	var entries strings.Builder
	for _, entry := range found {
		switch {
		case entry.IsDir():
			entries.WriteByte(isFolder)
		case entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a junction is irregular
			entries.WriteByte(isLink)
		default:
			entries.WriteByte(isFile)
		}
		entries.WriteString(entry.Name())
		entries.WriteByte(0)
	}
	if settled && err == nil {
		l.remember(dir, listing{changed, entries.String()})
	}
	return entries.String(), err
}

func (l *listings) remember(dir string, fresh listing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size += len(dir) + len(fresh.entries); l.folders == nil || l.size > maxRemembered {
		l.folders, l.size = map[string]listing{}, 0
	}
	l.folders[dir] = fresh
}
