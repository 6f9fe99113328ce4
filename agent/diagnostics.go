package agent

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// diagnosticsWait bounds the wait for a language server's verdict on an edit.
	diagnosticsWait = 1500 * time.Millisecond
	// diagnosticsSettle is how long a first verdict may be followed by a fuller one.
	diagnosticsSettle = 120 * time.Millisecond
)

// A Diagnostic is what another language server says about a line.
type Diagnostic struct {
	Line     int    // from 1
	Severity string // error, warning, information or hint
	Source   string
	Message  string
}

func (d Diagnostic) describe(name string) string {
	text := fmt.Sprintf("%s:%d: %s: %s", name, d.Line, d.Severity, head(d.Message, 2000))
	if d.Source != "" {
		text += " (" + d.Source + ")"
	}
	return text
}

// diagnostics holds the editor's latest reports. The zero value is ready.
type diagnostics struct {
	mu      sync.Mutex
	reports map[string]report
	clock   int           // counts reports
	changed chan struct{} // closed by the next report
}

// A report is about a file's buffer at one version, or about a closed file.
type report struct {
	items   []Diagnostic
	open    bool
	version int32
	at      int
	written time.Time // when the closed file had last been written
}

// ReportDiagnostics replaces what is known about a file's present text.
func (a *Agent) ReportDiagnostics(path string, items []Diagnostic) {
	b, open := a.files.Buffer(path)
	r := report{items: items, open: open, version: b.Version}
	if !open {
		r.written = lastWritten(path)
	}
	d := &a.diagnostics
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reports == nil {
		d.reports = map[string]report{}
	}
	d.clock++
	r.at = d.clock
	d.reports[path] = r
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

func (d *diagnostics) snapshot() (reports map[string]report, clock int, changed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	return maps.Clone(d.reports), d.clock, d.changed
}

// fresh reports whether a report is about the text that the file has now. An
// empty one about a closed file is not: servers clear a file when it is closed.
func (a *Agent) fresh(path string, r report) bool {
	if b, open := a.files.Buffer(path); open {
		return r.open && r.version == b.Version
	}
	return !r.open && len(r.items) > 0 && r.written.Equal(lastWritten(path))
}

func lastWritten(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// due reports whether a newer report on a file can be expected.
func (a *Agent) due(path string, r report) bool {
	_, open := a.files.Buffer(path)
	return open && r.at > 0 && !a.fresh(path, r)
}

// awaitReports waits a bounded time until each path has been reported on since the clock.
func (a *Agent) awaitReports(ctx context.Context, paths []string, since int) map[string]report {
	ctx, cancel := context.WithTimeout(ctx, diagnosticsWait)
	defer cancel()
	for {
		reports, _, changed := a.diagnostics.snapshot()
		var settled <-chan time.Time
		if !slices.ContainsFunc(paths, func(path string) bool { return reports[path].at <= since || a.due(path, reports[path]) }) {
			settled = time.After(diagnosticsSettle)
		}
		select {
		case <-changed:
		case <-settled:
			return reports
		case <-ctx.Done():
			return reports
		}
	}
}
