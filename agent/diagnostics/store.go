// Package diagnostics keeps what the editor's other language servers report, and
// tells which problems an edit has added. It knows nothing of LSP or of models.
//
// A report is what a server publishes when it likes, and may be about older text. An answer is what
// it says when asked, and is about the text at that moment. Not every server can be asked.
package diagnostics

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/syntax"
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
type Diagnostic = semantic.Diagnostic

// A Store holds the latest report on each file. It is safe for concurrent use.
type Store struct {
	files *workspace.Workspace

	mu      sync.Mutex
	reports map[string]report
	count   int           // of all reports so far
	changed chan struct{} // closed by the next report

	changes   map[string]change          // by fileType: the latest to a file of that type
	origins   map[string]map[string]bool // by extension: who has reported errors or warnings
	answers   map[string][]Diagnostic    // by path: a server's answer, until a file of that type changes
	answering map[string]bool            // the origins that have answered when asked
}

// A change to one file may outdate the reports on the others of its type.
type change struct {
	reports int // how many had come before it
	at      time.Time
	typed   bool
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
	return &Store{
		files: files, reports: map[string]report{}, changed: make(chan struct{}), changes: map[string]change{},
		origins: map[string]map[string]bool{}, answers: map[string][]Diagnostic{}, answering: map[string]bool{},
	}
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
	extension := filepath.Ext(path)
	if s.origins[extension] == nil {
		s.origins[extension] = map[string]bool{}
	}
	for _, d := range items {
		if d.IsProblem() {
			s.origins[extension][d.Origin] = true
		}
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

// Paths returns the files that a server has reported on.
func (s *Store) Paths() []string {
	reports, _, _ := s.snapshot()
	return slices.Collect(maps.Keys(reports))
}

// fileType groups the files whose changes can cause errors in each other, such as .ts and .tsx, or .c and .h.
func fileType(path string) string {
	if language := syntax.Detect(path, "", ""); language != nil {
		return language.Family()
	}
	return filepath.Ext(path)
}

// Changed notes that the text of an open file has changed.
func (s *Store) Changed(path string) {
	if _, open := s.files.Buffer(path); open {
		s.mu.Lock()
		defer s.mu.Unlock()
		changed := fileType(path)
		s.changes[changed] = change{reports: s.count, at: time.Now(), typed: true}
		maps.DeleteFunc(s.answers, func(other string, _ []Diagnostic) bool { return fileType(other) == changed })
	}
}

// changedByAgent notes that the latest changes to files of some types, open or closed, were not the user's.
func (s *Store) changedByAgent(types map[string]bool, reportsBefore int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for changed := range types {
		s.changes[changed] = change{reports: max(reportsBefore, s.changes[changed].reports), at: time.Now()}
	}
}

func (s *Store) lastChange(path string) change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes[fileType(path)]
}

// recentlyTyped returns the types of file whose reports may not have caught up with the user.
func (s *Store) recentlyTyped() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	types := map[string]bool{}
	for changed, c := range s.changes {
		types[changed] = c.typed && time.Since(c.at) < maxWait
	}
	return types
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
