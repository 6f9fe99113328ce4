package search

import (
	"context"
	"io/fs"
	"os"
	"time"
)

// Walk calls visit for each entry below the canonical folder dir, and enters a folder if visit
// returns true. Unlike a search, it heeds no ignore rule or permission and sees no buffer. It follows no link.
// It returns the folders that could not be listed although a file in them can be opened by its name.
func (x *Index) Walk(ctx context.Context, dir string, visit func(path string, kind fs.FileMode) (enter bool)) (unlisted []string, err error) {
	began := time.Now()
	for waiting := []string{dir}; len(waiting) > 0 && ctx.Err() == nil; {
		dir, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		nodes, err := x.listPath(dir, began)
		if err != nil {
			if _, err := os.Lstat(dir + separator + "."); err == nil {
				unlisted = append(unlisted, dir)
			}
		}
		for _, n := range nodes {
			if visit(n.path, n.kind) && n.kind.IsDir() {
				waiting = append(waiting, n.path)
			}
		}
	}
	return unlisted, ctx.Err()
}

// listPath is list for a folder that is not open yet. If its listing is cached, it takes one system call.
func (x *Index) listPath(dir string, now time.Time) ([]*node, error) {
	x.mu.RLock()
	old := x.folders[dir]
	x.mu.RUnlock()
	if old != nil && old.trusted && hasStamp(dir, old.stamp) {
		return old.nodes, nil
	}
	opened, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer opened.close()
	return x.list(&opened, now)
}
