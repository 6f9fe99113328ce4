package lsp

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/forward"
	"patchpal-lsp/lsp/host"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/lsp/wire"
)

const (
	quickFix = protocol.CodeActionKindQuickFix
	rewrite  = protocol.CodeActionKindRefactorRewrite
)

// selectionActions are offered on any selection.
var selectionActions = []struct {
	title string
	kind  protocol.CodeActionKind
	args  runArgs
}{
	{"Explain", "", runArgs{Mode: "plan", Prompt: "Explain the selected code: what it does, why, and anything surprising in it."}},
	{"Refactor", rewrite, runArgs{Prompt: "Refactor the selected code to be simpler and clearer. Keep its behaviour and its public names."}},
	{"Document", rewrite, runArgs{Quick: true, Prompt: "Add or improve the documentation comments of the selected code, in this language's convention. Change no code."}},
	{"Write tests", "", runArgs{Prompt: "Write tests for the selected code, where and how this project keeps its tests. Cover the edges and errors, and run them."}},
	{"Review", "", runArgs{Mode: "plan", Review: true, Prompt: "Review the selected code for real faults. Give each finding on one line, " +
		"as `path:line: what goes wrong, and the fix`. If there are none, say so."}},
}

// instructionComment matches a comment, in any usual syntax, that starts with "patchpal:".
var instructionComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^\s*(?:[*"']|rem\s)|//|#|--|;|%|/\*|\(\*|\{-)[/*!]*\s*patchpal:\s*(\S.*?)\s*(?:\*/\}?|-->|\*\)|-\})?\s*$`)
})

type codeActionParams struct {
	TextDocument documents.ID
	Range        position.Range
	Context      struct {
		Diagnostics []json.RawMessage
		Only        []protocol.CodeActionKind
	}
}

// A codeAction carries diagnostics back exactly as they came.
type codeAction struct {
	Title       string                  `json:"title"`
	Kind        protocol.CodeActionKind `json:"kind,omitempty"`
	Diagnostics []json.RawMessage       `json:"diagnostics,omitempty"`
	Command     actionCommand           `json:"command"`
}

type actionCommand struct {
	Title     string `json:"title"`
	Command   string `json:"command"`
	Arguments [1]any `json:"arguments"`
}

func newAction(title string, kind protocol.CodeActionKind, command string, argument any) codeAction {
	title, _ = host.Line(title, host.MaxTitle)
	return codeAction{Title: title, Kind: kind, Command: actionCommand{title, command, [1]any{argument}}}
}

// codeActions runs at each cursor move in some editors. It never calls a model or waits.
func (s *server) codeActions(_ context.Context, params codeActionParams) (any, error) {
	uri := params.TextDocument.URI
	s.documents.NoteUsed(uri)
	actions := s.dialogActions(params.Context.Diagnostics)
	if doc, err := s.text(uri); err == nil {
		actions = append(actions, fixActions(params)...)
		actions = append(actions, s.findingActions(doc, params.Range)...)
		actions = append(actions, s.hunkActions(doc, params.Range)...)
		actions = append(actions, s.textActions(doc, params.Range)...)
	}

	offered := []any{}
	for _, action := range actions {
		wanted := func(only protocol.CodeActionKind) bool {
			return only == "" || action.Kind == only || strings.HasPrefix(string(action.Kind), string(only)+".")
		}
		switch {
		case len(params.Context.Only) > 0 && !slices.ContainsFunc(params.Context.Only, wanted):
		case s.client.actionLiterals:
			offered = append(offered, action)
		default:
			offered = append(offered, action.Command)
		}
	}
	return wire.StdJSON(offered), nil
}

// fixActions are for the first diagnostics on the lines of the cursor or selection. Some editors send all of a file's.
func fixActions(params codeActionParams) (actions []codeAction) {
	const maxFixes = 10
	for _, raw := range params.Context.Diagnostics {
		d := forward.ParseDiagnostic(raw)
		if max(d.Range.Start.Line, d.Range.End.Line) < params.Range.Start.Line || d.Range.Start.Line > params.Range.End.Line {
			continue
		}
		summary, _, _ := strings.Cut(d.Text(), "\n")
		args := runArgs{Prompt: "Fix this problem: " + summary, URI: params.TextDocument.URI, Range: &d.Range, Diagnostics: []json.RawMessage{raw}}
		action := newAction("Fix with PatchPal: "+summary, quickFix, runCommand, args)
		action.Diagnostics = args.Diagnostics
		if actions = append(actions, action); len(actions) == maxFixes {
			break
		}
	}
	return actions
}

// dialogActions answer the first dialog that waits, for editors that show none. They carry
// the diagnostics at the cursor, since Helix puts such actions before all others.
func (s *server) dialogActions(diagnostics []json.RawMessage) (actions []codeAction) {
	if waiting := s.host.Dialogs.Waiting(s.agent.Current().ID); len(waiting) > 0 {
		d := waiting[0]
		for _, title := range s.host.Dialogs.Actions(d) {
			action := newAction(title+": "+d.Message, quickFix, answerCommand, answerArgs{Choice: title, ID: d.ID})
			action.Diagnostics = diagnostics
			actions = append(actions, action)
		}
	}
	return actions
}

// textActions are those of a "patchpal:" comment on the first line, and of a selection.
func (s *server) textActions(doc documents.Document, selection position.Range) []codeAction {
	const longestComment = 2000
	var actions []codeAction
	m := s.client.positions.Mapper(doc.Text)
	start, end := m.Offsets(selection)
	lineStart, lineEnd := m.Line(selection.Start.Line)
	if text := doc.Text[lineStart:lineEnd]; len(text) < longestComment && strings.Contains(strings.ToLower(text), "patchpal:") {
		if match := instructionComment().FindStringSubmatch(text); match != nil {
			args := runArgs{
				Prompt: match[1] + "\n\nThat is from the `patchpal:` comment at the cursor. Remove the comment once it is done.",
				URI:    doc.URI, Range: &position.Range{Start: selection.Start, End: selection.Start},
			}
			actions = append(actions, newAction("Run with PatchPal: "+match[1], quickFix, runCommand, args))
		}
	}
	// Helix selects the character under the cursor, or the word that it has just passed. The
	// actions would then always be in its menu, above the fixes of the language's own server.
	if selected := strings.TrimSpace(doc.Text[start:end]); len(selected) > 1 && (s.client.extended || !isWord(selected)) {
		for _, action := range selectionActions {
			action.args.URI, action.args.Range = doc.URI, &selection
			actions = append(actions, newAction(action.title+" with PatchPal", action.kind, runCommand, action.args))
		}
	}
	return actions
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
