package lsp

import (
	"encoding/json"
	"maps"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/lsp/edit"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/lsp/wire"
)

// A client is what the editor can do, and how it behaves.
type client struct {
	extended       bool // it implements docs/protocol.md
	forwards       bool // it passes requests on to the editor's other servers
	actionLiterals bool
	nestedSymbols  bool
	progress       bool
	positions      position.Rules
	editing        edit.Client
	// The highest kinds of symbol that it knows.
	documentKinds, workspaceKinds protocol.SymbolKind

	// settings are the editor's, as last sent. Only the read loop uses them.
	settings map[string]json.RawMessage
}

type capabilities struct {
	General struct {
		PositionEncodings []protocol.PositionEncodingKind
	}
	Window    struct{ WorkDoneProgress bool }
	Workspace struct {
		ApplyEdit     *bool
		WorkspaceEdit struct {
			DocumentChanges    bool
			ResourceOperations []string
		}
		Symbol symbolCapabilities
	}
	TextDocument struct {
		CodeAction     struct{ CodeActionLiteralSupport any }
		DocumentSymbol symbolCapabilities
	}
	Experimental struct{ PatchPal any }
}

type symbolCapabilities struct {
	HierarchicalDocumentSymbolSupport bool
	SymbolKind                        struct{ ValueSet []int }
}

func describeClient(name string, startedByNeovim bool, can capabilities) client {
	nests := can.TextDocument.DocumentSymbol.HierarchicalDocumentSymbolSupport
	lastKind := func(can symbolCapabilities) protocol.SymbolKind {
		if can.SymbolKind.ValueSet == nil && !nests { // nesting came to LSP after the later kinds
			return protocol.SymbolKindArray
		}
		return protocol.SymbolKindTypeParameter
	}
	editing := edit.NewClient(name, startedByNeovim, edit.Capabilities{
		Extended: can.Experimental.PatchPal != nil && can.Experimental.PatchPal != false,
		// A client that does not say is tried: if it fails, the file is written on disk.
		AppliesEdits:   can.Workspace.ApplyEdit == nil || *can.Workspace.ApplyEdit,
		Versioned:      can.Workspace.WorkspaceEdit.DocumentChanges,
		FileOperations: can.Workspace.WorkspaceEdit.ResourceOperations,
		Encodings:      can.General.PositionEncodings,
	})
	extensions, _ := can.Experimental.PatchPal.(map[string]any)
	return client{
		forwards:       extensions["forward"] == true,
		extended:       editing.Extended,
		actionLiterals: can.TextDocument.CodeAction.CodeActionLiteralSupport != nil,
		nestedSymbols:  nests,
		progress:       can.Window.WorkDoneProgress,
		positions:      editing.Positions,
		editing:        editing,
		documentKinds:  lastKind(can.TextDocument.DocumentSymbol),
		workspaceKinds: lastKind(can.Workspace.Symbol),
	}
}

// mergeSettings lays new settings over those so far. Our own clients send all of them each time.
// If shared, the settings may be those of other servers too, as Eglot sends all to each.
func (c *client) mergeSettings(data json.RawMessage, shared bool) json.RawMessage {
	var given map[string]json.RawMessage
	if json.Unmarshal(data, &given) == nil && given["patchpal"] != nil {
		data, given = given["patchpal"], nil
		_ = json.Unmarshal(data, &given) // what is not an object sets nothing
	} else if shared && !c.extended {
		maps.DeleteFunc(given, func(name string, value json.RawMessage) bool { return !config.IsSetting(name, value) })
	}
	if c.settings == nil || c.extended && len(data) > 0 && string(data) != "null" {
		c.settings = map[string]json.RawMessage{}
	}
	maps.Copy(c.settings, given)
	maps.DeleteFunc(c.settings, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return wire.StdJSON(c.settings)
}
