package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/textedit"
)

// maxWorkspaceSymbols is more than a picker shows.
const maxWorkspaceSymbols = 200

// symbolKinds holds the outline's names for LSP's kinds, in the order of their numbers.
var symbolKinds = []string{
	"file", "module", "namespace", "package", "class", "method", "property", "field", "constructor", "enum", "interface",
	"function", "variable", "constant", "string", "number", "boolean", "array", "object", "key", "null", "enummember",
	"struct", "event", "operator", "typeparameter",
}

func symbolKind(name string) protocol.SymbolKind {
	if i := slices.Index(symbolKinds, name); i >= 0 {
		return protocol.SymbolKind(i + 1)
	}
	return protocol.SymbolKindVariable
}

func (s *server) documentSymbols(ctx context.Context, params struct{ TextDocument documentID }) (any, error) {
	doc, err := s.text(params.TextDocument.URI)
	detach(ctx)
	// Editors ask unprompted, and would show each error.
	var symbols []syntax.Symbol
	if language := syntax.Detect(doc.path, doc.language, doc.text); err == nil && language != nil {
		symbols, _ = s.agent.View().Outlines.Outline(language, textedit.WithLF(doc.text))
	}
	m := s.client.positions.mapper(doc.text)
	if s.client.nestedSymbols {
		return nested(m, symbols), nil
	}
	return flat(protocol.SymbolInformationSlice{}, m, uri.URI(doc.uri), symbols, ""), nil
}

func nested(m *mapper, symbols []syntax.Symbol) protocol.DocumentSymbolSlice {
	result := make(protocol.DocumentSymbolSlice, len(symbols))
	for i := range symbols {
		symbol, out := &symbols[i], &result[i]
		*out = protocol.DocumentSymbol{Name: symbol.Name, Kind: symbolKind(symbol.Kind), Detail: &symbol.Signature}
		// In the order of the text, so that the mapper makes one pass.
		out.Range.Start = m.position(symbol.Start)
		out.SelectionRange = m.span(symbol.NameStart, symbol.NameEnd)
		if len(symbol.Children) > 0 {
			out.Children = nested(m, symbol.Children)
		}
		out.Range.End = m.position(symbol.End)
	}
	return result
}

func flat(list protocol.SymbolInformationSlice, m *mapper, in uri.URI, symbols []syntax.Symbol, container string) protocol.SymbolInformationSlice {
	for _, symbol := range symbols {
		list = flat(append(list, information(m, in, symbol, container)), m, in, symbol.Children, symbol.Name)
	}
	return list
}

func information(m *mapper, in uri.URI, symbol syntax.Symbol, container string) protocol.SymbolInformation {
	info := protocol.SymbolInformation{Location: protocol.Location{URI: in, Range: m.span(symbol.Start, symbol.End)}}
	info.Name, info.Kind = symbol.Name, symbolKind(symbol.Kind)
	if container != "" {
		info.ContainerName = &container
	}
	return info
}

func (s *server) workspaceSymbols(ctx context.Context, params struct{ Query string }) (any, error) {
	detach(ctx)
	list := protocol.SymbolInformationSlice{}
	if len(s.files.Roots()) == 0 {
		return list, nil
	}
	files, err := s.agent.View().Symbols().Find(ctx, params.Query, maxWorkspaceSymbols)
	for _, file := range files {
		m, in := s.client.positions.mapper(file.Text), s.documents.uri(file.Path)
		for _, found := range file.Symbols {
			list = append(list, information(m, in, found.Symbol, found.Container))
		}
	}
	return list, err
}
