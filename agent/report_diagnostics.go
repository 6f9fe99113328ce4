package agent

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// An editWatch compares the diagnostics before and after a reply's edits.
type editWatch struct {
	before  map[string]report
	clock   int
	pending []string // edited files of a kind that some server checks
}

// begin is called before each edit.
func (w *editWatch) begin(d *diagnostics) {
	reports, clock, _ := d.snapshot()
	if w.clock = clock; len(w.pending) == 0 {
		w.before = reports
	}
}

func (w *editWatch) touched(file workspace.File) {
	for path := range w.before {
		if file.Exists && filepath.Ext(path) == filepath.Ext(file.Path) {
			w.pending = append(w.pending, file.Path)
			return
		}
	}
}

// remarkOnDiagnostics tells the model of the errors and warnings that its edits have brought.
func (k *call) remarkOnDiagnostics(ctx context.Context) {
	agent, w := k.turn.agent, k.edits
	k.edits = editWatch{}
	if len(w.pending) == 0 {
		return
	}
	reports := agent.awaitReports(ctx, w.pending[len(w.pending)-1:], w.clock)
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(reports)) {
		at, r := agent.files.Describe(path), reports[path]
		if r.at == w.before[path].at || !agent.fresh(path, r) || !k.permits(at.Need(need.Read)) {
			continue
		}
		known := map[Diagnostic]int{}
		for _, d := range w.before[path].items {
			d.Line = 0
			known[d]++
		}
		for _, d := range r.items {
			line := d.describe(at.Name)
			d.Line = 0
			if known[d]--; known[d] < 0 && (d.Severity == "error" || d.Severity == "warning") {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > maxProblems {
		lines = append(lines[:maxProblems], fmt.Sprintf("and %d more", len(lines)-maxProblems))
	}
	if len(lines) > 0 {
		k.remark("New diagnostics:\n%s", strings.Join(lines, "\n"))
	}
}
