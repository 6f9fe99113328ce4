// Package diagnostics keeps what the editor's other language servers report, and
// tells which problems an edit has added. It knows nothing of LSP or of models.
package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	// MaxListed bounds the diagnostics that the model is shown at once.
	MaxListed = 20
	// maxWait bounds the wait for a language server to report on an edit.
	maxWait = 1500 * time.Millisecond
	// followUpWait is how long a server's first report may be followed by a fuller one.
	followUpWait = 120 * time.Millisecond
)

// A Diagnostic is what another language server says about a line.
type Diagnostic struct {
	Line     int    // from 1
	Severity string // error, warning, information or hint
	Source   string
	Message  string
}

// In returns the diagnostic as a line for the model, given its file's name.
func (d Diagnostic) In(name string) string {
	text := fmt.Sprintf("%s:%d: %s: %s", name, d.Line, d.Severity, textedit.HeadBytes(d.Message, 2000))
	if d.Source != "" {
		text += " (" + d.Source + ")"
	}
	return text
}

// A Store holds the latest report on each file. It is safe for concurrent use.
type Store struct {
	files *workspace.Workspace

	mu      sync.Mutex
	reports map[string]report
	count   int           // of all reports so far
	changed chan struct{} // closed by the next report
}

// A report is about a file's buffer at one version, or about a closed file.
type report struct {
	items    []Diagnostic
	number   int // its place among all reports, from 1
	open     bool
	version  int32
	modified time.Time // of a closed file
}

// NewStore returns an empty store for the files of a workspace.
func NewStore(files *workspace.Workspace) *Store {
	return &Store{files: files, reports: map[string]report{}, changed: make(chan struct{})}
}

// Report replaces what is known about a file's present text.
func (s *Store) Report(path string, items []Diagnostic) {
	buffer, open := s.files.Buffer(path)
	r := report{items: items, open: open, version: buffer.Version}
	if !open {
		r.modified = modTime(path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	r.number = s.count
	s.reports[path] = r
	close(s.changed)
	s.changed = make(chan struct{})
}

// Paths returns the files that a server has reported on.
func (s *Store) Paths() []string {
	reports, _, _ := s.snapshot()
	return slices.Collect(maps.Keys(reports))
}

// Current returns the diagnostics of those files whose present text a server has
// checked. It waits a little for files that have changed since their last report.
func (s *Store) Current(ctx context.Context, paths []string) map[string][]Diagnostic {
	reports, _, _ := s.snapshot()
	outdated := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !s.expectsNewer(path, reports[path]) })
	if len(outdated) > 0 {
		reports = s.await(ctx, outdated, 0)
	}
	current := map[string][]Diagnostic{}
	for _, path := range paths {
		if r, reported := reports[path]; reported && s.isCurrent(path, r) {
			current[path] = r.items
		}
	}
	return current
}

func (s *Store) snapshot() (reports map[string]report, count int, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.reports), s.count, s.changed
}

// isCurrent reports whether a report is about the text that the file has now. An empty
// report on a closed file is not, since servers clear a file's diagnostics when it is closed.
func (s *Store) isCurrent(path string, r report) bool {
	if buffer, open := s.files.Buffer(path); open {
		return r.open && r.version == buffer.Version
	}
	return !r.open && len(r.items) > 0 && r.modified.Equal(modTime(path))
}

// expectsNewer reports whether a server is likely to report on the file again soon.
func (s *Store) expectsNewer(path string, r report) bool {
	_, open := s.files.Buffer(path)
	return open && r.number > 0 && !s.isCurrent(path, r)
}

// await waits a bounded time until each path has a current report with a number above after.
func (s *Store) await(ctx context.Context, paths []string, after int) map[string]report {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		reports, _, changed := s.snapshot()
		isMissing := func(path string) bool { return reports[path].number <= after || s.expectsNewer(path, reports[path]) }
		var quiet <-chan time.Time
		if !slices.ContainsFunc(paths, isMissing) {
			quiet = time.After(followUpWait)
		}
		select {
		case <-changed:
		case <-quiet:
			return reports
		case <-ctx.Done():
			return reports
		}
	}
}

func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
