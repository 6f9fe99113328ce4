package lsp

import (
	"context"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/edit"
	"patchpal-lsp/tools/workspace"
)

// An applier edits through the editor, and keeps the review and the findings in step.
type applier struct {
	*edit.Editor
	server *server
}

func newApplier(s *server) applier {
	warn := func(text string) { s.emit(agent.Event{Type: agent.NoticeEvent, Failed: true, Text: text}) }
	conn := edit.Conn{Call: s.call, ShowMessage: s.showMessage, Warn: warn}
	return applier{edit.New(s.client.editing, conn, s.files, s.documents), s}
}

func (a applier) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	s := a.server
	s.review.hold(c.Before.Path)
	defer s.events.rouse()
	defer s.review.hold("")
	landed, err := a.Editor.Apply(ctx, c)
	for _, c := range landed {
		if s.clearFindings(c.After.Path); agent.ByModel(ctx) {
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
		s.events.rouse()
	}
}
