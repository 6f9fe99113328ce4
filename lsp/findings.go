package lsp

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/ui"
)

const (
	findingSource = "patchpal"
	maxFindings   = 200
)

// findingLine matches "path:line: text", with the marks that Markdown puts around it.
var findingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^\\s*(?:[-*+]|\\d+[.)])?\\s*[*`]*([^*`]+?):(\\d+)(?:[-:]\\d+)?[*`]*\\s*[-–—:]?[*`]*\\s+(.+)")
})

// findings are the paths that the last review's diagnostics stand in.
type findings struct {
	mu    sync.Mutex
	paths map[string]bool
}

// publishFindings replaces the last review's diagnostics with those in an answer.
func (s *server) publishFindings(answer string) {
	byPath, count := map[string][]protocol.Diagnostic{}, 0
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
		number, _ := strconv.Atoi(match[2])
		m := s.client.positions.Mapper(file.Text)
		start, end := m.Line(number - 1)
		start = end - len(strings.TrimLeft(file.Text[start:end], " \t"))
		count++
		byPath[at.Path] = append(byPath[at.Path], protocol.Diagnostic{
			Range: m.Range(start, end), Severity: protocol.DiagnosticSeverityWarning,
			Source: protocol.NewOptional(findingSource), Message: protocol.String(ui.Visible(match[3])),
		})
	}
	f := &s.findings
	f.mu.Lock()
	defer f.mu.Unlock()
	for path := range f.paths {
		if byPath[path] == nil {
			s.publish(path, []protocol.Diagnostic{})
		}
	}
	f.paths = map[string]bool{}
	for path, diagnostics := range byPath {
		f.paths[path] = true
		s.publish(path, diagnostics)
	}
}

// clearFindings withdraws a file's findings, once an edit has outdated them.
func (s *server) clearFindings(path string) {
	f := &s.findings
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paths[path] {
		delete(f.paths, path)
		s.publish(path, []protocol.Diagnostic{})
	}
}

func (s *server) publish(path string, diagnostics []protocol.Diagnostic) {
	s.notify(protocol.MethodTextDocumentPublishDiagnostics, &protocol.PublishDiagnosticsParams{URI: s.documents.URI(path), Diagnostics: diagnostics})
}
