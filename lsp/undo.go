package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/host"
)

type undoArgs struct {
	Session     string
	Force, Skip bool
}

func (s *server) undo(ctx context.Context, args undoArgs) (any, error) {
	detach(ctx)
	result, err := s.agent.Undo(ctx, agent.UndoOptions{Session: args.Session, Force: args.Force, Skip: args.Skip, Announce: s.client.extended})
	return result, s.reportUndo(result, err)
}

func (s *server) redo(ctx context.Context, args undoArgs) (any, error) {
	detach(ctx)
	result, err := s.agent.Redo(ctx, agent.UndoOptions{Session: args.Session, Force: args.Force, Announce: s.client.extended})
	return result, s.reportUndo(result, err)
}

func (s *server) rewind(ctx context.Context, session *agent.Session, args struct {
	sessionArgs
	Turns *int
	Turn  int
	Only  string
	Force bool
}) (any, error) {
	detach(ctx)
	options := agent.RewindOptions{Turns: 1, Turn: args.Turn, Only: args.Only, Force: args.Force}
	if args.Turns != nil {
		options.Turns = *args.Turns
	}
	if args.Only != agent.OnlyFiles { // its past is replayed
		session.MakeCurrent()
	}
	rewound, err := session.Rewind(ctx, options)
	return rewound, s.reportUndo(rewound.Result, err)
}

// reportUndo shows the result in an editor that would not show the reply, and marks an error that force would get past.
func (s *server) reportUndo(result changes.Result, err error) error {
	defer s.host.Events.Flush()
	if _, blocked := errors.AsType[*changes.Blocked](err); blocked {
		failure := jsonrpc2.NewError(requestFailed, host.Inert(ui.Visible(err.Error())))
		failure.Data = jsonrpc2.RawMessage(`{"canForce":true}`)
		return failure
	}
	if err == nil && !s.client.extended {
		s.host.Emit(ui.Event{Type: ui.NoticeEvent, Text: result.Text})
	}
	return err
}
