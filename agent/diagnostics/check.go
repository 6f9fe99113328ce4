package diagnostics

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"patchpal-lsp/tools/semantic"
)

const (
	// maxChecked bounds the files that servers are asked to check at one time.
	maxChecked = 40
	// checkWait bounds the wait for all their answers.
	checkWait = 5 * time.Second
	// startPoll is how often the editor is asked whether a server has started.
	startPoll = 20 * time.Millisecond
	// maxInFlight bounds the requests that wait at once.
	maxInFlight = 8
)

// A check is what came of asking servers for the diagnostics of some files.
type check struct {
	answers map[string][]Diagnostic
	silent  []string // files with a server that cannot be asked
	failed  []string // files with a server that was too slow, or gave an error
}

// check loads files into the editor and asks their servers. servers may be nil.
func (s *Store) check(ctx context.Context, servers semantic.Servers, paths []string) check {
	c := check{answers: map[string][]Diagnostic{}}
	if servers == nil || len(paths) == 0 {
		return c
	}
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	load(ctx, servers, paths)
	var mu sync.Mutex
	var origins []string
	var asking errgroup.Group
	asking.SetLimit(maxInFlight)
	for _, path := range paths {
		asking.Go(func() error {
			items, answered, err := servers.Check(ctx, path)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil:
				c.answers[path], origins = items, append(origins, answered...)
			case errors.Is(err, semantic.ErrUnsupported):
				c.silent = append(c.silent, path)
			case !errors.Is(err, semantic.ErrNoServer):
				c.failed = append(c.failed, path)
			}
			return nil
		})
	}
	_ = asking.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.answers, c.answers)
	for _, origin := range origins {
		s.answering[origin] = true
	}
	return c
}

// load loads files, and waits for a server that this has started. If it fails, Check gives the error for each file.
func load(ctx context.Context, servers semantic.Servers, paths []string) {
	for {
		if status, _ := servers.Load(ctx, paths); !status.Starting || time.Since(status.FirstLoad) > checkWait {
			return
		}
		select {
		case <-time.After(startPoll):
		case <-ctx.Done():
			return
		}
	}
}

// unasked keeps, of a report, what comes from linters and other servers that cannot be asked.
func (s *Store) unasked(items []Diagnostic) []Diagnostic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(items), func(d Diagnostic) bool { return s.answering[d.Origin] })
}

// hasUnasked reports whether files of this type get errors or warnings from something that cannot be asked.
func (s *Store) hasUnasked(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for origin := range s.origins[filepath.Ext(path)] {
		if !s.answering[origin] {
			return true
		}
	}
	return false
}

// A Verdict is what language servers say of a file's present text.
type Verdict struct {
	Items []Diagnostic
	// Doubtful is true if another file of its type has changed since, which may have broken or mended this one.
	Doubtful bool
}

// Current returns a verdict on each of the files whose present text a server has checked.
// It asks the servers that can be asked, and waits a little for the reports of others.
func (s *Store) Current(ctx context.Context, servers semantic.Servers, paths []string) map[string]Verdict {
	opened := s.closedAmong(paths)
	c := s.check(ctx, servers, paths[:min(len(paths), maxChecked)])
	reports, _, _ := s.snapshot()
	var expected []string
	after := 0
	for _, path := range paths {
		r, change := reports[path], s.lastChange(path)
		if _, answered := c.answers[path]; answered || slices.Contains(c.failed, path) {
			continue
		}
		switch {
		case r.number > 0 && r.number <= change.reports && time.Since(change.at) < maxWait:
			expected, after = append(expected, path), max(after, change.reports)
		case s.expectsNewer(path, r), opened[path] && slices.Contains(c.silent, path):
			expected = append(expected, path)
		}
	}
	if len(expected) > 0 {
		reports = s.await(ctx, expected, after)
	}
	verdicts := map[string]Verdict{}
	for _, path := range paths {
		r := reports[path]
		current, doubtful := r.number > 0 && s.isCurrent(path, r), r.number <= s.lastChange(path).reports
		switch items, answered := c.answers[path]; {
		case answered && current && !doubtful:
			verdicts[path] = Verdict{Items: slices.Concat(items, s.unasked(r.items))}
		case answered:
			verdicts[path] = Verdict{Items: items}
		case current:
			verdicts[path] = Verdict{Items: r.items, Doubtful: doubtful}
		}
	}
	return verdicts
}

func (s *Store) closedAmong(paths []string) map[string]bool {
	closed := map[string]bool{}
	for _, path := range paths {
		_, open := s.files.Buffer(path)
		closed[path] = !open
	}
	return closed
}
