package lsp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
)

// A client is what the editor can do, and how it behaves.
type client struct {
	extended        bool // it implements docs/protocol.md
	appliesEdits    bool
	documentChanges bool
	fileOperations  []string
	actionLiterals  bool
	nestedSymbols   bool
	progress        bool
	positions       positionRules
	// The highest kinds of symbol that it knows.
	documentKinds, workspaceKinds protocol.SymbolKind

	addsNewline     bool // to a file that lacks one, when it saves
	takesFocus      bool // for each document that it is asked to show
	hidesBuffers    bool // it edits files that it does not report
	countsFromZero  bool // and checks their versions, which start at 0; it never reloads them
	hidesFileFormat bool // its text does not tell whether a CR with no LF in sight ends a line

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
	neovim, helix := strings.EqualFold(name, "neovim"), strings.EqualFold(name, "helix")
	nests := can.TextDocument.DocumentSymbol.HierarchicalDocumentSymbolSupport
	lastKind := func(can symbolCapabilities) protocol.SymbolKind {
		if can.SymbolKind.ValueSet == nil && !nests { // nesting came to LSP after the later kinds
			return protocol.SymbolKindArray
		}
		return protocol.SymbolKindTypeParameter
	}
	c := client{
		extended: can.Experimental.PatchPal != nil && can.Experimental.PatchPal != false,
		// One that does not say is tried: its error leads to the disk as well.
		appliesEdits:    can.Workspace.ApplyEdit == nil || *can.Workspace.ApplyEdit,
		documentChanges: can.Workspace.WorkspaceEdit.DocumentChanges,
		fileOperations:  can.Workspace.WorkspaceEdit.ResourceOperations,
		actionLiterals:  can.TextDocument.CodeAction.CodeActionLiteralSupport != nil,
		nestedSymbols:   nests,
		progress:        can.Window.WorkDoneProgress,
		positions:       positionRules{encoding: utf16, crEndsLine: !neovim && !helix},
		documentKinds:   lastKind(can.TextDocument.DocumentSymbol),
		workspaceKinds:  lastKind(can.Workspace.Symbol),
		addsNewline:     neovim || helix,
		takesFocus:      helix,
	}
	if !c.extended {
		c.countsFromZero, c.hidesFileFormat = helix && c.documentChanges, neovim
		// A name is not enough for Neovim, since no other program may be sent what makes it load a file.
		c.hidesBuffers = c.countsFromZero || neovim && startedByNeovim
	}
	// Neovim warns when its servers differ, and counts a byte that is not UTF-8 as we do only in UTF-16.
	if offered := can.General.PositionEncodings; !neovim || !slices.Contains(offered, utf16) {
		for _, encoding := range slices.Backward(offered) {
			if encoding == utf8Bytes || encoding == utf16 || encoding == utf32 {
				c.positions.encoding = encoding
			}
		}
	}
	return c
}

// can reports whether the client takes a file operation in an edit.
func (c *client) can(operation string) bool {
	return c.documentChanges && slices.Contains(c.fileOperations, operation)
}

// mergeSettings lays new settings over those so far. Our own clients send all of them each time.
func (c *client) mergeSettings(data json.RawMessage) json.RawMessage {
	var given map[string]json.RawMessage
	if json.Unmarshal(data, &given) == nil && given["patchpal"] != nil {
		data, given = given["patchpal"], nil
		_ = json.Unmarshal(data, &given) // what is not an object sets nothing
	}
	if c.settings == nil || c.extended && len(data) > 0 && string(data) != "null" {
		c.settings = map[string]json.RawMessage{}
	}
	maps.Copy(c.settings, given)
	maps.DeleteFunc(c.settings, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return ours(c.settings)
}
