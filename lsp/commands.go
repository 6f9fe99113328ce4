package lsp

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/wire"
)

// The commands that code actions carry.
const (
	runCommand        = "patchpal.run"
	answerCommand     = "patchpal.answer"
	keepHunkCommand   = "patchpal.keepHunk"
	revertHunkCommand = "patchpal.revertHunk"
)

// commands is the table of commands. The second argument of command names the
// field that a bare string stands for.
func (s *server) commands() map[string]handler {
	return map[string]handler{
		runCommand:             command(s.run, "prompt"),
		answerCommand:          command(s.answer, "choice"),
		keepHunkCommand:        command(s.keepHunks, "uri"),
		revertHunkCommand:      command(s.revertHunks, "uri"),
		"patchpal.cancel":      command(s.cancel, "session"),
		"patchpal.undo":        command(s.undo, "session"),
		"patchpal.compact":     command(s.compact, "session"),
		"patchpal.status":      command(s.status, "session"),
		"patchpal.sessions":    command(s.sessions, "open"),
		"patchpal.setModel":    command(s.setModel, "model"),
		"patchpal.setMode":     command(s.setMode, "mode"),
		"patchpal.setTools":    command(s.setTools, "tools"),
		"patchpal.permissions": command(s.permissions, "revoke"),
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

type sessionArgs struct{ Session string }

func (s *server) cancel(ctx context.Context, args sessionArgs) (any, error) {
	session, err := s.agent.Session(args.Session)
	if err != nil {
		return nil, err
	}
	wait := session.Cancel()
	detach(ctx)
	wait()
	s.flush()
	return nil, nil
}

func (s *server) undo(ctx context.Context, args struct {
	Session string
	Skip    bool
}) (any, error) {
	detach(ctx)
	defer s.flush()
	undone, err := s.agent.Undo(ctx, args.Session, args.Skip)
	if err == nil && !s.client.extended {
		s.emit(agent.Event{Type: agent.NoticeEvent, Text: undone.Text})
	}
	return undone, err
}

func (s *server) compact(ctx context.Context, args sessionArgs) (any, error) {
	session, err := s.agent.Session(args.Session)
	if err != nil {
		return nil, err
	}
	defer s.flush()
	detach(ctx)
	err = session.Compact(ctx)
	return session.Status(), err
}

func (s *server) status(_ context.Context, args sessionArgs) (any, error) {
	session, err := s.agent.Session(args.Session)
	if err != nil {
		return nil, err
	}
	return session.Status(), nil
}

func (s *server) sessions(ctx context.Context, args struct{ Open string }) (any, error) {
	session, err := s.agent.Session(args.Open)
	if err != nil {
		return nil, err
	}
	session.MakeCurrent()
	if args.Open != "" {
		session.Replay()
	}
	detach(ctx)
	s.flush()
	type entry struct {
		ID          string    `json:"id"`
		Title       string    `json:"title"`
		Updated     time.Time `json:"updated"`
		Interrupted bool      `json:"interrupted"`
	}
	summaries, err := s.agent.Sessions()
	entries, listing := []entry{}, ""
	for _, summary := range summaries {
		title, _ := line(summary.Title, maxChoice)
		entries = append(entries, entry{summary.ID, title, summary.Updated, summary.Interrupted})
		listing += "- " + summary.ID + " " + title + "\n"
	}
	if args.Open == "" {
		s.show(ctx, "sessions-*.md", listing)
	}
	return map[string]any{"current": session.ID, "sessions": entries}, err
}

func (s *server) setModel(ctx context.Context, args struct{ Model string }) (any, error) {
	choices := []string{}
	if args.Model == "" {
		detach(ctx)
		choices = append(choices, s.agent.ModelChoices(ctx)...)
	} else if err := s.agent.SetModel(args.Model); err != nil {
		return nil, err
	}
	s.emitStatus()
	session, _ := s.agent.Session("")
	return map[string]any{"model": session.Status().Model, "choices": choices}, nil
}

func (s *server) setMode(_ context.Context, args struct{ Mode string }) (any, error) {
	if args.Mode != "" {
		if err := s.agent.SetMode(args.Mode); err != nil {
			return nil, err
		}
		s.emitStatus()
	}
	return map[string]any{"mode": s.agent.Settings().Mode, "choices": agent.Modes()}, nil
}

// names is a list, which may be written as one string with commas.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil || string(data) == "null" {
		return json.Unmarshal(data, (*[]string)(n))
	}
	*n = append(names{}, strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })...)
	return nil
}

func (s *server) setTools(_ context.Context, args struct{ Tools names }) (any, error) {
	if args.Tools != nil {
		if err := s.agent.SetTools(args.Tools); err != nil {
			return nil, err
		}
	}
	return map[string]any{"tools": s.agent.ActiveTools(), "choices": agent.ToolNames()}, nil
}

func (s *server) permissions(ctx context.Context, args struct{ Session, Revoke string }) (any, error) {
	session, err := s.agent.Session(args.Session)
	if err == nil && args.Revoke != "" {
		err = session.Revoke(args.Revoke)
	}
	if err != nil {
		return nil, err
	}
	detach(ctx)
	text := session.Permissions()
	s.show(ctx, "permissions-*.md", text)
	forSession, always := session.Grants()
	return map[string]any{"text": text, "grants": append(forSession, always...)}, nil
}

func (s *server) complete(ctx context.Context, args struct{ Text string }) (any, error) {
	detach(ctx)
	return s.agent.Complete(ctx, args.Text)
}
