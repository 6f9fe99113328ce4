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
	server  *server
	session string // whose model makes the changes; "" for the user's own undo or revert
}

func (s *server) appliers() func(session string) workspace.Applier {
	warn := func(text string) {
		s.host.Emit(ui.Event{Type: ui.NoticeEvent, Session: s.agent.Current().ID, Failed: true, Text: text})
	}
	editor := edit.New(s.client.editing, edit.Conn{Call: s.call, ShowMessage: s.host.ShowMessage, Warn: warn}, s.files, s.documents)
	return func(session string) workspace.Applier { return applier{editor, s, session} }
}

func (a applier) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	s := a.server
	s.review.hold(c.Before.Path)
	defer s.host.Events.Wake()
	defer s.review.hold("")
	landed, err := a.Editor.Apply(ctx, c)
	for _, c := range landed {
		if s.clearFindings(c.After.Path); a.session != "" {
			s.review.add(c)
		}
	}
	return landed, err
}

func (a applier) Reload(ctx context.Context) {
	a.Editor.Reload(ctx)
	a.server.review.touch()
}

// documentChanged has the hunks of a file sent again, since typing may have moved them.
func (s *server) documentChanged(path string) {
	if s.review.touch(path) && s.client.extended {
		s.host.Events.Wake()
	}
}
