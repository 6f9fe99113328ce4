package lsp

import (
	"bytes"
	"context"
	"encoding/json"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/wire"
)

// The commands that code actions carry.
const (
	runCommand        = "patchpal.run"
	answerCommand     = "patchpal.answer"
	keepHunkCommand   = "patchpal.keepHunk"
	revertHunkCommand = "patchpal.revertHunk"
	dismissCommand    = "patchpal.dismissFindings"
)

// commands is the table of commands. The second argument of command names the
// field that a bare string stands for.
func (s *server) commands() map[string]handler {
	return map[string]handler{
		runCommand:             command(s.run, "prompt"),
		answerCommand:          command(s.answer, "choice"),
		keepHunkCommand:        command(s.keepHunks, "uri"),
		revertHunkCommand:      command(s.revertHunks, "uri"),
		dismissCommand:         command(s.dismissFindings, "uri"),
		"patchpal.cancel":      command(inSession(s, s.cancel), "session"),
		"patchpal.undo":        command(s.undo, "session"),
		"patchpal.redo":        command(s.redo, "session"),
		"patchpal.rewind":      command(inSession(s, s.rewind), "only"),
		"patchpal.changes":     command(s.listChanges, "uri"),
		"patchpal.unqueue":     command(inSession(s, s.unqueue), "id"),
		"patchpal.stopJob":     command(inSession(s, s.stopJob), "id"),
		"patchpal.compact":     command(inSession(s, s.compact), "session"),
		"patchpal.status":      command(inSession(s, s.status), "session"),
		"patchpal.sessions":    command(s.sessions, "open"),
		"patchpal.setModel":    command(inSession(s, s.setModel), "model"),
		"patchpal.setMode":     command(inSession(s, s.setMode), "mode"),
		"patchpal.setTools":    command(inSession(s, s.setTools), "tools"),
		"patchpal.permissions": command(inSession(s, s.permissions), "revoke"),
		"patchpal.complete":    command(s.complete, "text"),
	}
}

func command[A any](handle func(context.Context, A) (any, error), bare string) handler {
	decode := request(handle)
	return func(ctx context.Context, argument []byte) (any, error) {
		if bytes.HasPrefix(argument, []byte(`"`)) {
			argument = wire.StdJSON(map[string]json.RawMessage{bare: argument})
		}
		result, err := decode(ctx, argument)
		return wire.StdJSON(result), err
	}
}

func (s *server) executeCommand(ctx context.Context, params struct {
	Command   string
	Arguments []json.RawMessage
}) (any, error) {
	handle := s.commands()[params.Command]
	switch {
	case handle == nil:
		return nil, invalid("there is no command %q", params.Command)
	case len(params.Arguments) > 1:
		return nil, invalid("%s takes one argument, not %d", params.Command, len(params.Arguments))
	case len(params.Arguments) == 0:
		return handle(ctx, nil)
	}
	return handle(ctx, params.Arguments[0])
}

// sessionArgs are the arguments of a command on one session. "" is the current one.
type sessionArgs struct{ Session string }

func (a sessionArgs) sessionID() string { return a.Session }

// inSession gives a handler the session that its arguments name, and releases that session afterwards.
func inSession[A interface{ sessionID() string }](s *server, handle func(context.Context, *agent.Session, A) (any, error)) func(context.Context, A) (any, error) {
	return func(ctx context.Context, args A) (any, error) {
		session, err := s.agent.Session(args.sessionID())
		if err != nil {
			return nil, err
		}
		defer session.Release()
		return handle(ctx, session, args)
	}
}

func (s *server) complete(ctx context.Context, args struct{ Text string }) (any, error) {
	detach(ctx)
	return s.agent.Complete(ctx, args.Text)
}
