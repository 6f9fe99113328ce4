package lsp

import (
	"encoding/json"

	"patchpal-lsp/agent/diagnostics"
	"patchpal-lsp/lsp/position"
)

// A diagnostic is what we need of another server's.
type diagnostic struct {
	Range    position.Range
	Severity int
	Source   string
	Message  any // a string, or markup
}

// parseDiagnostic takes what it can, since the servers that wrote them are many.
func parseDiagnostic(raw json.RawMessage) diagnostic {
	var d diagnostic
	_ = json.Unmarshal(raw, &d)
	return d
}

func (d diagnostic) text() string {
	if markup, ok := d.Message.(map[string]any); ok {
		d.Message = markup["value"]
	}
	text, _ := d.Message.(string)
	return text
}

func (d diagnostic) forAgent() diagnostics.Diagnostic {
	severities := []string{"error", "error", "warning", "information", "hint"}
	return diagnostics.Diagnostic{
		Line: d.Range.Start.Line + 1, Severity: severities[min(max(d.Severity, 0), 4)], Source: d.Source, Message: d.text(),
	}
}

func (s *server) didDiagnose(params struct {
	URI         string
	Diagnostics []json.RawMessage
}) {
	var items []diagnostics.Diagnostic
	for _, raw := range params.Diagnostics {
		if d := parseDiagnostic(raw); d.Source != findingSource {
			items = append(items, d.forAgent())
		}
	}
	if path := s.documents.Path(params.URI); path != "" {
		s.agent.Diagnostics.Report(path, items)
	}
}
