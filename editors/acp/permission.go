package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"patchpal-lsp/agent/ui"
)

// Ask implements ui.Host. An answer that is cancelled or unknown denies.
func (s *session) Ask(ctx context.Context, d ui.Dialog) ui.Answer {
	choices := d.Choices
	if d.ByModel { // a request for permission takes no typed text
		if len(choices) == 0 {
			return ui.Answer{Later: true}
		}
		choices = append(slices.Clone(choices), "Answer in the chat")
	}
	s.events.Flush()
	call, restore := s.callFor(d)
	defer restore()
	reply, err := s.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: call, Options: optionsOf(choices)})
	if err != nil || reply.Outcome.Selected == nil {
		return ui.Answer{}
	}
	switch i, err := strconv.Atoi(string(reply.Outcome.Selected.OptionId)); {
	case err != nil || i < 0 || i >= len(choices):
		return ui.Answer{}
	case i == len(d.Choices):
		return ui.Answer{Later: true}
	default:
		return ui.Answer{Choice: choices[i]}
	}
}

// optionsOf names each choice by its place. Deny refuses, and where there is none, the last choice does.
func optionsOf(choices []string) (options []sdk.PermissionOption) {
	for i, choice := range choices {
		kind := sdk.PermissionOptionKindAllowOnce
		switch {
		case choice == ui.Deny, i == len(choices)-1 && !slices.Contains(choices, ui.Deny):
			kind = sdk.PermissionOptionKindRejectOnce
		case choice == ui.AllowForSession, choice == ui.AlwaysAllow, choice == ui.AllowAndAutoEdit, choice == ui.Trust:
			kind = sdk.PermissionOptionKindAllowAlways
		}
		name, _ := ui.OneLine(choice, ui.MaxTitle)
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Name: name, Kind: kind})
	}
	return options
}

// callFor returns the tool call that shows a dialog, since ACP asks only about calls. A dialog
// that belongs to none gets its own. restore takes the question out of the chat again.
func (s *session) callFor(d ui.Dialog) (call sdk.ToolCallUpdate, restore func()) {
	const maxQuestion = 600
	question, whole := ui.OneLine(d.Message, maxQuestion)
	call = sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(cmp.Or(d.Call, "dialog-"+rand.Text()[:8])), Title: sdk.PatchSet(question)}
	var content []sdk.ToolCallContent
	var locations []sdk.ToolCallLocation
	for _, c := range d.Changes {
		path := s.clientPath(c.After.Path)
		content = append(content, diffContent(path, c.Before.Exists, c.Before.Text, c.After.Text))
		locations = append(locations, sdk.ToolCallLocation{Path: path})
	}
	var details []string
	if !whole {
		details = append(details, d.Message)
	}
	if len(d.Changes) == 0 && d.Detail != "" {
		details = append(details, d.Detail)
	}
	if d.Covers != "" {
		details = append(details, "Remembering covers "+d.Covers+".")
	}
	if d.Document != "" {
		details, locations = append(details, "To edit it, open "+d.Document), append(locations, sdk.ToolCallLocation{Path: d.Document})
	}
	if len(details) > 0 {
		content = append(content, plainText(strings.Join(details, "\n\n")))
	}
	if call.Content = sdk.PatchSet(content); len(locations) > 0 {
		call.Locations = sdk.PatchSet(locations)
	}
	kind := map[string]sdk.ToolKind{ui.EditDialog: sdk.ToolKindEdit, ui.CommandDialog: sdk.ToolKindExecute}[d.Kind]
	call.Kind = sdk.PatchSet(cmp.Or(kind, sdk.ToolKindOther))
	if title, inChat := s.chat.titles.Load(d.Call); inChat {
		return call, func() {
			s.update(sdk.UpdateToolCall(call.ToolCallId, sdk.WithUpdateTitle(title.(string)), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
		}
	}
	s.update(sdk.StartToolCall(call.ToolCallId, question))
	return call, func() {
		s.update(sdk.UpdateToolCall(call.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	}
}
