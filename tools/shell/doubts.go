package shell

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/tools/shell/sandbox"
	"patchpal-lsp/tools/workspace"
)

const (
	// maxDoubts is how many runs are kept in mind; the oldest go first.
	maxDoubts = 32
	// leftoverPatience bounds the search for what they wrote.
	leftoverPatience = 5 * time.Second
)

// doubts keeps what a run left behind, while the sandbox held it back, from passing
// for the result of a later run. The zero value is ready.
type doubts struct {
	mu    sync.Mutex
	runs  []doubt
	epoch string
}

// A doubt is the time in which a line ran without something that it had reached for.
type doubt struct {
	line           string
	started, ended time.Time
	reached        time.Time // or when it ended, if we do not know
}

// covers reports whether a file may have come out wrong. Of a compiler's output, only the
// later part counts; a redirect makes its file before the command reaches for anything.
func (run doubt) covers(written time.Time, compiled bool) bool {
	return !written.Before(run.started) && written.Before(run.ended) && (!compiled || !written.Before(run.reached))
}

// goSetting returns a setting for GODEBUG that changes with each doubt. Go ignores it, but
// files test results under it; it does not notice a change of the files outside a module.
func (d *doubts) goSetting() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.epoch == "" {
		d.epoch = rand.Text()
	}
	return "sandboxepoch=" + d.epoch
}

func (d *doubts) add(run doubt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.runs, d.epoch = append(d.runs[max(len(d.runs)+1-maxDoubts, 0):], run), ""
}

func (d *doubts) take(line string) (runs []doubt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.runs = slices.DeleteFunc(d.runs, func(run doubt) bool {
		if run.line == line {
			runs = append(runs, run)
		}
		return run.line == line
	})
	return runs
}

// leftovers names the files that doubtful runs of a line wrote, and that no run has written since.
// A build such as make takes them to be up to date.
func (r *Runner) leftovers(c *Command) (names []string) {
	runs := r.doubts.take(c.Line.Source())
	if len(runs) == 0 {
		return nil
	}
	var built []string
	ctx, cancel := context.WithTimeout(context.Background(), leftoverPatience)
	defer cancel()
	for _, root := range c.Files.Roots() {
		_ = r.listings.walk(ctx, root, func(path string, kind byte) bool { // what was found so far is worth telling
			if kind == isFolder {
				if slices.Contains([]string{".git", "__pycache__", ".pytest_cache", "site-packages"}, filepath.Base(path)) {
					return false
				}
				if sandbox.HoldsPackages(path) && !workspace.WithinAny(built, path) {
					built = append(built, path)
				}
				return true
			}
			info, err := os.Lstat(path)
			if err == nil && slices.ContainsFunc(runs, func(run doubt) bool { return run.covers(info.ModTime(), workspace.WithinAny(built, path)) }) {
				names = append(names, c.Files.Describe(path).Name)
			}
			return false
		})
	}
	return names
}
