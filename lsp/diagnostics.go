package lsp

import (
	"encoding/json"

	"patchpal-lsp/lsp/forward"
	"patchpal-lsp/tools/semantic"
)

// languageServers returns the editor's other servers, or nil if the client passes no requests on to them.
func (s *server) languageServers() semantic.Servers {
	if !s.client.forwards {
		return nil
	}
	return &forward.Servers{Call: s.call, Notify: s.notify, Files: s.files, Documents: s.documents, Positions: s.client.positions}
}

func (s *server) didDiagnose(params struct {
	URI         string
	Diagnostics []json.RawMessage
}) {
	var items []semantic.Diagnostic
	for _, raw := range params.Diagnostics {
		if d := forward.ParseDiagnostic(raw); d.Source != findingSource {
			items = append(items, d.ForAgent())
		}
	}
	if path := s.documents.Path(params.URI); path != "" {
		s.agent.Diagnostics.Report(path, items)
	}
}

// didChangeText is called on the read loop, after a document was changed or closed.
func (s *server) didChangeText(path string) {
	s.documentChanged(path)
	s.agent.Diagnostics.Changed(path)
	s.moveFindings()
}
