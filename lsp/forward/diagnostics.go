package forward

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/semantic"
)

// tsserverRequest passes a request to TypeScript's own server, which has no other way to be asked for diagnostics.
const tsserverRequest = "typescript.tsserverRequest"

const typeScriptSource = "typescript"

// A Diagnostic is what we need of another server's.
type Diagnostic struct {
	Range    position.Range
	Severity int
	Source   string
	Message  any    // a string, or markup
	Server   string // the name of its server, which our clients add if they know it
}

// ParseDiagnostic takes what it can, since the servers that write them are many.
func ParseDiagnostic(raw json.RawMessage) Diagnostic {
	var d Diagnostic
	_ = json.Unmarshal(raw, &d)
	return d
}

// Text returns the message.
func (d Diagnostic) Text() string { return plainText(d.Message) }

// ForAgent converts the diagnostic.
func (d Diagnostic) ForAgent() semantic.Diagnostic {
	if d.Source == "ts" { // VS Code's name for it
		d.Source = typeScriptSource
	}
	severities := []string{"error", "error", "warning", "information", "hint"}
	return semantic.Diagnostic{
		Line: d.Range.Start.Line + 1, Severity: severities[min(max(d.Severity, 0), 4)], Source: d.Source, Message: d.Text(),
		Origin: cmp.Or(d.Server, d.Source),
	}
}

// Check implements semantic.Servers. It asks the file's linters too, but fails only if its main server does.
func (s *Servers) Check(ctx context.Context, path string) (items []semantic.Diagnostic, origins []string, err error) {
	main, err := s.serverFor(path, definition)
	if err != nil {
		return nil, nil, err
	}
	for _, one := range s.serversOf(path) {
		more, err := s.pull(ctx, one, path)
		if err == nil {
			items, origins = append(items, more...), append(origins, one.Name)
		} else if one.ID == main.ID {
			return nil, nil, err
		}
	}
	if slices.Contains(main.Commands, tsserverRequest) {
		origins = append(origins, typeScriptSource) // VS Code cannot say which server published a diagnostic
	}
	return items, origins, nil
}

func (s *Servers) pull(ctx context.Context, from server, path string) (items []semantic.Diagnostic, err error) {
	if slices.Contains(from.Commands, tsserverRequest) {
		return s.pullFromTypeScript(ctx, from, path)
	}
	if !slices.Contains(from.Methods, pullDiagnostic) && from.Name != "gopls" { // gopls answers without saying that it can
		return nil, semantic.ErrUnsupported
	}
	var report *struct{ Items []json.RawMessage }
	if err := s.send(ctx, from, pullDiagnostic, object{"textDocument": s.identify(path)}, &report); err != nil {
		return nil, err
	}
	if report == nil {
		return nil, semantic.ErrUnsupported
	}
	for _, raw := range report.Items {
		items = append(items, ParseDiagnostic(raw).ForAgent())
	}
	return items, nil
}

func (s *Servers) pullFromTypeScript(ctx context.Context, from server, path string) (items []semantic.Diagnostic, err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start          struct{ Line int } // from 1
				Text, Category string
			}
		}
		arguments := []any{request, object{"file": string(s.Documents.URI(path))}}
		if err := s.send(ctx, from, "workspace/executeCommand", object{"command": tsserverRequest, "arguments": arguments}, &response); err != nil {
			return nil, err
		}
		if !response.Success {
			return nil, semantic.ErrUnsupported
		}
		for _, d := range response.Body {
			if d.Category == "error" || d.Category == "warning" {
				items = append(items, semantic.Diagnostic{Line: d.Start.Line, Severity: d.Category, Source: typeScriptSource, Message: d.Text})
			}
		}
	}
	return items, nil
}
