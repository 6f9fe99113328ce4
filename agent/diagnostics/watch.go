package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/workspace"
)

// A Watch compares the diagnostics before and after a series of edits. The zero value is ready.
type Watch struct {
	before      map[string]report // when the first edit of the series began
	countBefore int               // of reports, when the latest edit began
	lastEdited  string            // the latest edited file of a type that some server checks
}

// BeforeEdit must be called before each edit of the series.
func (w *Watch) BeforeEdit(s *Store) {
	reports, count, _ := s.snapshot()
	if w.countBefore = count; w.lastEdited == "" {
		w.before = reports
	}
}

// Edited notes a file that an edit has changed.
func (w *Watch) Edited(file workspace.File) {
	for path := range w.before {
		if file.Exists && filepath.Ext(path) == filepath.Ext(file.Path) {
			w.lastEdited = file.Path
			return
		}
	}
}

// Added ends the series. It waits for the servers to check the edits, and returns a
// line for each error or warning that is new, in the files that mayShow accepts.
func (w *Watch) Added(ctx context.Context, s *Store, mayShow func(workspace.Location) bool) (lines []string) {
	defer func() { *w = Watch{} }()
	if w.lastEdited == "" {
		return nil
	}
	reports := s.await(ctx, []string{w.lastEdited}, w.countBefore)
	for _, path := range slices.Sorted(maps.Keys(reports)) {
		at, r := s.files.Describe(path), reports[path]
		if r.number == w.before[path].number || !s.isCurrent(path, r) || !mayShow(at) {
			continue
		}
		// An edit moves lines, so diagnostics are compared without their line numbers.
		known := map[Diagnostic]int{}
		for _, d := range w.before[path].items {
			d.Line = 0
			known[d]++
		}
		for _, d := range r.items {
			line := d.In(at.Name)
			d.Line = 0
			if known[d]--; known[d] < 0 && (d.Severity == "error" || d.Severity == "warning") {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > MaxListed {
		lines = append(lines[:MaxListed], fmt.Sprintf("and %d more", len(lines)-MaxListed))
	}
	return lines
}
