package lsp

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/textedit"
)

const (
	findingSource = "patchpal"
	maxFindings   = 200
)

// findingLine matches "path:line: text", with the marks that Markdown puts around it.
var findingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^\\s*(?:[-*+]|\\d+[.)])?\\s*[*`]*([^*`]+?):(\\d+)(?:[-:]\\d+)?[*`]*\\s*[-–—:]?[*`]*\\s+(.+)")
})

// findings are what the last review found, shown as diagnostics.
type findings struct {
	updating sync.Mutex // held while they are changed and published
	// byPath is replaced and never changed, so that the read loop needs no lock.
	byPath atomic.Pointer[map[string]reviewedFile]
	moving atomic.Bool // a call of moveFindings is about to look at the files
}

// A reviewedFile has findings, whose lines are those of text.
type reviewedFile struct {
	text     string
	findings []finding
}

type finding struct {
	line    int // from 0
	message string
}

func (f *findings) all() map[string]reviewedFile {
	if all := f.byPath.Load(); all != nil {
		return *all
	}
	return nil
}

// publishFindings replaces the last review's findings with those in an answer.
func (s *server) publishFindings(answer string) {
	byPath, count := map[string]reviewedFile{}, 0
	for text := range strings.Lines(answer) {
		match := findingLine().FindStringSubmatch(strings.TrimSpace(text))
		if match == nil || count == maxFindings {
			continue
		}
		at, err := s.files.Resolve(match[1])
		if err != nil {
			continue
		}
		file, err := s.files.Load(at)
		if err != nil || !file.Exists {
			continue
		}
		file = file.WithLF()
		number, _ := strconv.Atoi(match[2])
		line := max(0, min(number, textedit.CountLines(file.Text))-1)
		byPath[at.Path] = reviewedFile{file.Text, append(byPath[at.Path].findings, finding{line, ui.Visible(match[3])})}
		count++
	}
	s.updateFindings(func(map[string]reviewedFile) map[string]reviewedFile { return byPath })
}

// updateFindings publishes the findings of each file for which update has changed them.
func (s *server) updateFindings(update func(old map[string]reviewedFile) map[string]reviewedFile) {
	s.findings.updating.Lock()
	defer s.findings.updating.Unlock()
	old := s.findings.all()
	updated := update(old)
	for path, file := range updated {
		if len(file.findings) == 0 {
			delete(updated, path)
		}
	}
	s.findings.byPath.Store(&updated)
	for path := range old {
		if _, kept := updated[path]; !kept {
			s.publishFile(path, reviewedFile{})
		}
	}
	for path, file := range updated {
		if !slices.Equal(file.findings, old[path].findings) {
			s.publishFile(path, file)
		}
	}
}

func (s *server) publishFile(path string, file reviewedFile) {
	diagnostics, m := []protocol.Diagnostic{}, s.client.positions.Mapper(file.text)
	for _, f := range file.findings {
		start, end := m.Line(f.line)
		start = end - len(strings.TrimLeft(file.text[start:end], " \t"))
		diagnostics = append(diagnostics, protocol.Diagnostic{
			Range: m.Range(start, end), Severity: protocol.DiagnosticSeverityWarning,
			Source: protocol.NewOptional(findingSource), Message: protocol.String(f.message),
		})
	}
	s.notify(protocol.MethodTextDocumentPublishDiagnostics, &protocol.PublishDiagnosticsParams{URI: s.documents.URI(path), Diagnostics: diagnostics})
}

// moveFindings has the findings follow the present text of their files. It does not wait.
func (s *server) moveFindings() {
	if len(s.findings.all()) == 0 || s.findings.moving.Swap(true) {
		return
	}
	s.workers.Go(func() {
		s.updateFindings(func(old map[string]reviewedFile) map[string]reviewedFile {
			s.findings.moving.Store(false)
			moved := map[string]reviewedFile{}
			for path, reviewed := range old {
				file, _ := s.files.Load(s.files.Describe(path)) // one that cannot be read loses its findings
				moved[path] = reviewed.movedTo(file.WithLF().Text)
			}
			return moved
		})
	})
}

// movedTo returns the findings at their lines in a later text, without those whose own line has changed.
func (r reviewedFile) movedTo(text string) reviewedFile {
	moved := reviewedFile{text, slices.Clone(r.findings)}
	for _, hunk := range slices.Backward(textedit.Hunks(r.text, text)) {
		first, removed := textedit.LineAt(r.text, hunk.Start)-1, textedit.CountLines(r.text[hunk.Start:hunk.End])
		moved.findings = slices.DeleteFunc(moved.findings, func(f finding) bool { return first <= f.line && f.line < first+removed })
		for i, f := range moved.findings {
			if f.line >= first {
				moved.findings[i].line += textedit.CountLines(hunk.Text) - removed
			}
		}
	}
	return moved
}

// dismissArgs name the findings of a line, of a file, or all.
type dismissArgs struct {
	URI  string `json:"uri,omitempty"`
	Line *int   `json:"line,omitempty"` // from 0
}

func (s *server) dismissFindings(ctx context.Context, args dismissArgs) (any, error) {
	detach(ctx)
	s.updateFindings(func(old map[string]reviewedFile) map[string]reviewedFile {
		kept := map[string]reviewedFile{}
		for path, file := range old {
			named := args.URI == "" || s.documents.Path(args.URI) == path
			file.findings = slices.DeleteFunc(slices.Clone(file.findings), func(f finding) bool { return named && (args.Line == nil || f.line == *args.Line) })
			kept[path] = file
		}
		return kept
	})
	return nil, nil
}

// findingActions dismiss the first finding in a range, or all.
func (s *server) findingActions(doc documents.Document, r position.Range) []codeAction {
	for _, f := range s.findings.all()[doc.Path].findings {
		if r.Start.Line <= f.line && f.line <= r.End.Line {
			return []codeAction{
				newAction("Dismiss finding: "+f.message, quickFix, dismissCommand, dismissArgs{doc.URI, &f.line}),
				newAction("Dismiss all PatchPal findings", quickFix, dismissCommand, dismissArgs{}),
			}
		}
	}
	return nil
}
