package lsp

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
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

// A symbolWriter puts the symbols of one text as a client takes them.
type symbolWriter struct {
	*position.Mapper
	uri      uri.URI
	lastKind protocol.SymbolKind
}

func (w symbolWriter) kind(name string) protocol.SymbolKind {
	switch kind := protocol.SymbolKind(slices.Index(symbolKinds, name) + 1); {
	case kind > 0 && kind <= w.lastKind:
		return kind
	case kind == protocol.SymbolKindStruct:
		return protocol.SymbolKindClass
	case kind == protocol.SymbolKindEnumMember:
		return protocol.SymbolKindConstant
	}
	return protocol.SymbolKindVariable
}

// symbolName is never blank, for which VS Code would drop the whole outline.
func symbolName(symbol *syntax.Symbol) string {
	if strings.TrimSpace(symbol.Name) == "" {
		return strconv.Quote(symbol.Name)
	}
	return symbol.Name
}

func (s *server) documentSymbols(ctx context.Context, params struct{ TextDocument documents.ID }) (any, error) {
	doc, err := s.text(params.TextDocument.URI)
	detach(ctx)
	// Editors ask unprompted, and would show each error.
	var symbols []syntax.Symbol
	if language := syntax.Detect(doc.Path, doc.Language, doc.Text); err == nil && language != nil {
		symbols, _ = s.agent.View().Outlines.Outline(ctx, language, textedit.WithLF(doc.Text))
	}
	w := symbolWriter{s.client.positions.Mapper(doc.Text), uri.URI(doc.URI), s.client.documentKinds}
	if s.client.nestedSymbols {
		return w.nested(symbols), nil
	}
	return w.flat(protocol.SymbolInformationSlice{}, symbols, ""), nil
}

func (w symbolWriter) nested(symbols []syntax.Symbol) protocol.DocumentSymbolSlice {
	result := make(protocol.DocumentSymbolSlice, len(symbols))
	for i := range symbols {
		symbol, out := &symbols[i], &result[i]
		*out = protocol.DocumentSymbol{Name: symbolName(symbol), Kind: w.kind(symbol.Kind), Detail: &symbol.Signature}
		// In the order of the text, so that the mapper makes one pass.
		out.Range.Start = w.Position(symbol.Start)
		out.SelectionRange = w.Range(symbol.NameStart, symbol.NameEnd)
		if len(symbol.Children) > 0 {
			out.Children = w.nested(symbol.Children)
		}
		out.Range.End = w.Position(symbol.End)
	}
	return result
}

func (w symbolWriter) flat(list protocol.SymbolInformationSlice, symbols []syntax.Symbol, container string) protocol.SymbolInformationSlice {
	for _, symbol := range symbols {
		list = w.flat(append(list, w.information(symbol, container)), symbol.Children, symbol.Name)
	}
	return list
}

func (w symbolWriter) information(symbol syntax.Symbol, container string) protocol.SymbolInformation {
	info := protocol.SymbolInformation{Location: protocol.Location{URI: w.uri, Range: w.Range(symbol.Start, symbol.End)}}
	info.Name, info.Kind = symbolName(&symbol), w.kind(symbol.Kind)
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
		w := symbolWriter{s.client.positions.Mapper(file.Text), s.documents.URI(file.Path), s.client.workspaceKinds}
		for _, found := range file.Symbols {
			list = append(list, w.information(found.Symbol, found.Container))
		}
	}
	return list, err
}
