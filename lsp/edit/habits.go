package edit

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/position"
)

// Habits are what an editor does differently, and does not announce.
type Habits struct {
	TakesFocus bool // for each document that it is asked to show

	crIsCharacter bool // a CR that no LF follows does not end a line
	addsNewline   bool // to a file that lacks one, when it saves
	// prefersUTF16: it warns if its servers use different position encodings, and
	// counts a byte that is not UTF-8 as we do only in UTF-16.
	prefersUTF16     bool
	hidesBuffers     bool // it holds files that it has sent no didOpen for
	versionsFromZero bool // it checks the versions of those, which start at 0, and never reloads them
	hidesFileFormat  bool // its text does not tell whether a CR ends a line, in a file with no LF
	renameSaves      bool // it writes a buffer's unsaved text when it renames the file
}

// habits is the one table of how editors differ. VS Code, with or without our
// extension, has no row: like an unknown editor, it is taken to do as LSP says.
var habits = map[string]Habits{
	"helix":                  {crIsCharacter: true, addsNewline: true, TakesFocus: true, hidesBuffers: true, versionsFromZero: true},
	"neovim":                 {crIsCharacter: true, addsNewline: true, prefersUTF16: true, hidesBuffers: true, hidesFileFormat: true, renameSaves: true},
	"neovim with our plugin": {crIsCharacter: true, addsNewline: true, prefersUTF16: true},
}

// Capabilities are what a client announces about edits.
type Capabilities struct {
	Extended       bool // it implements the extensions of docs/protocol.md
	AppliesEdits   bool
	Versioned      bool // it takes documentChanges, in which each edit names a version
	FileOperations []string
	Encodings      []protocol.PositionEncodingKind // of positions, the preferred one first
}

// A Client is all that we know of how an editor takes edits.
type Client struct {
	Capabilities
	Habits
	Positions position.Rules
}

// NewClient looks an editor up by the name that it gives in initialize.
func NewClient(name string, startedByNeovim bool, can Capabilities) Client {
	if name = strings.ToLower(name); can.Extended {
		name += " with our plugin"
	}
	h := habits[name]
	h.versionsFromZero = h.versionsFromZero && can.Versioned
	// Neovim's hidden buffers are found by an invalid request, which no other program of that name may get.
	h.hidesBuffers = h.versionsFromZero || h.hidesBuffers && name == "neovim" && startedByNeovim

	rules := position.Rules{Encoding: position.UTF16, CREndsLine: !h.crIsCharacter}
	first := slices.IndexFunc(can.Encodings, func(e protocol.PositionEncodingKind) bool {
		return e == position.UTF8 || e == position.UTF16 || e == position.UTF32
	})
	if first >= 0 && (!h.prefersUTF16 || !slices.Contains(can.Encodings, position.UTF16)) {
		rules.Encoding = can.Encodings[first]
	}
	return Client{can, h, rules}
}

// can reports whether the client takes a file operation in an edit.
func (c *Client) can(operation string) bool {
	return c.Versioned && slices.Contains(c.FileOperations, operation)
}
