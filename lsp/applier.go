package lsp

import (
	"context"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/edit"
	"patchpal-lsp/tools/workspace"
)

// An applier edits through the editor, and keeps the review and the findings in step.
type applier struct {
	*edit.Editor
	server *server
}

func (s *server) newApplier() applier {
	warn := func(text string) {
		s.host.Emit(ui.Event{Type: ui.NoticeEvent, Session: s.agent.Current().ID, Failed: true, Text: text})
	}
	return applier{edit.New(s.client.editing, edit.Conn{Call: s.call, ShowMessage: s.host.ShowMessage, Warn: warn}, s.files, s.documents), s}
}

func (a applier) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	landed, err := a.Editor.Apply(ctx, c)
	a.server.moveFindings()
	return landed, err
}

func (a applier) Reload(ctx context.Context) {
	a.Editor.Reload(ctx)
	a.server.documentChanged("")
	a.server.moveFindings()
}
