// Package host is the editor as the agent sees it: it shows events, dialogs, progress
// and messages through LSP. It knows nothing of sessions' state, models or edits.
package host

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/wire"
)

// A Client is the connection to an editor, and what that editor can show.
type Client struct {
	Call      func(ctx context.Context, method string, params, result any) error
	Notify    func(method string, params any)
	Documents *documents.Set

	Extended   bool // it has a chat view, and implements the extensions in docs/protocol.md
	Progress   bool // it shows $/progress
	TakesFocus bool // a document that it is asked to show gets the keyboard
}

// A Host implements ui.Host. Its parts are safe for concurrent use.
type Host struct {
	*Window
	Events   *ui.Batcher
	Dialogs  *Dialogs
	Progress *Progress
}

// New returns the host for a client. afterBatch is called whenever events have been sent,
// or Events.Wake has asked for it.
func New(client Client, afterBatch func()) *Host {
	window := &Window{client: client}
	events := ui.NewBatcher(func(events []ui.Event) {
		if len(events) > 0 {
			client.Notify("patchpal/event", wire.StdJSON(map[string]any{"events": events}))
		}
		afterBatch()
	})
	return &Host{
		Window: window, Events: events,
		Dialogs:  &Dialogs{client: client, window: window, events: events},
		Progress: &Progress{client: client, turns: map[string]*turnProgress{}},
	}
}

// Ask shows a dialog and waits for its answer.
func (h *Host) Ask(ctx context.Context, d ui.Dialog) ui.Answer { return h.Dialogs.ask(ctx, d) }

// Emit shows an event. An editor without a chat view is shown only notices and progress.
func (h *Host) Emit(e ui.Event) {
	h.Progress.report(e)
	switch {
	case h.client.Extended:
		e.Files = slices.Clone(e.Files)
		for i, file := range e.Files {
			e.Files[i].URI = string(h.client.Documents.URI(file.Path))
		}
		h.Events.Add(e)
	case e.Type == ui.NoticeEvent && e.Failed:
		h.ShowMessage(protocol.MessageTypeWarning, e.Text)
	case e.Type == ui.NoticeEvent:
		h.ShowMessage(protocol.MessageTypeInfo, e.Text)
	}
}
