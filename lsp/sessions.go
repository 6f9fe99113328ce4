package lsp

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/lsp/host"
)

// This file has the commands that list sessions, or look at or change one.

func (s *server) sessions(ctx context.Context, args struct{ Open, Rename, Title, Delete string }) (any, error) {
	if args.Rename != "" || args.Delete != "" {
		detach(ctx)
		if err := s.renameOrDelete(args.Rename, args.Title, args.Delete); err != nil {
			return nil, err
		}
	}
	session, err := s.agent.Session(args.Open)
	if err == nil && args.Open != "" {
		session.MakeCurrent()
		err = session.Replay()
	}
	if err != nil {
		return nil, err
	}
	detach(ctx)
	s.host.Events.Flush()

	type entry struct {
		ID          string    `json:"id"`
		Title       string    `json:"title"`
		Updated     time.Time `json:"updated"`
		Interrupted bool      `json:"interrupted"`
		Busy        bool      `json:"busy"`
		Waiting     bool      `json:"waiting"`
	}
	summaries, err := s.agent.Sessions()
	entries, listing := []entry{}, ""
	for _, summary := range summaries {
		title, _ := host.Line(summary.Title, host.MaxTitle)
		entries = append(entries, entry{summary.ID, title, summary.Updated, summary.Interrupted, summary.Busy, summary.Waiting})
		listing += "- " + summary.ID + " " + title + "\n"
	}
	if args.Open == "" {
		s.host.Show(ctx, "sessions-*.md", listing)
	}
	return map[string]any{"current": session.ID, "sessions": entries}, err
}

func (s *server) renameOrDelete(rename, title, remove string) error {
	if remove != "" {
		return s.agent.DeleteSession(remove)
	}
	return s.agent.Project.Store().RenameSession(rename, strings.TrimSpace(title))
}

// unqueue removes a pending prompt, and hands back its text.
func (s *server) unqueue(_ context.Context, session *agent.Session, args struct {
	sessionArgs
	ID string
}) (any, error) {
	prompt, err := session.TakePending(args.ID)
	return map[string]any{"prompt": prompt.Text, "images": prompt.Images}, err
}

func (s *server) stopJob(ctx context.Context, session *agent.Session, args struct {
	sessionArgs
	ID string
}) (any, error) {
	detach(ctx)
	return nil, session.StopJob(args.ID)
}

func (s *server) cancel(ctx context.Context, session *agent.Session, _ sessionArgs) (any, error) {
	wait := session.Cancel()
	detach(ctx)
	wait()
	s.host.Events.Flush()
	return nil, nil
}

// cancelProgress cancels the turn whose progress indicator the user has stopped.
func (s *server) cancelProgress(params struct{ Token any }) {
	if id := s.host.Progress.SessionOf(params.Token); id != "" {
		if session, err := s.agent.Session(id); err == nil {
			s.workers.Go(session.Cancel())
		}
	}
}

func (s *server) compact(ctx context.Context, session *agent.Session, _ sessionArgs) (any, error) {
	defer s.host.Events.Flush()
	detach(ctx)
	err := session.Compact(ctx)
	return session.Status(), err
}

func (s *server) status(_ context.Context, session *agent.Session, _ sessionArgs) (any, error) {
	return session.Status(), nil
}

func (s *server) setModel(ctx context.Context, session *agent.Session, args struct {
	sessionArgs
	Model string
	Reset bool // follow the settings again
}) (any, error) {
	choices := []string{}
	if args.Model == "" && !args.Reset {
		detach(ctx)
		choices = append(choices, session.ModelChoices(ctx)...)
	} else if err := session.Choices.SetModel(args.Model); err != nil {
		return nil, err
	}
	session.EmitStatus()
	return map[string]any{"model": session.Status().Model, "choices": choices}, nil
}

func (s *server) setMode(_ context.Context, session *agent.Session, args struct {
	sessionArgs
	Mode string
}) (any, error) {
	if args.Mode != "" {
		if err := session.SetMode(args.Mode); err != nil {
			return nil, err
		}
	}
	return map[string]any{"mode": session.Status().Mode, "choices": policy.Modes()}, nil
}

// A nameList is a JSON list of names, which may also be written as one string with commas.
type nameList []string

func (n *nameList) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil || string(data) == "null" {
		return json.Unmarshal(data, (*[]string)(n))
	}
	*n = append(nameList{}, strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })...)
	return nil
}

func (s *server) setTools(_ context.Context, session *agent.Session, args struct {
	sessionArgs
	Tools nameList
}) (any, error) {
	if args.Tools != nil {
		if err := session.Choices.SetTools(args.Tools); err != nil {
			return nil, err
		}
	}
	return map[string]any{"tools": session.Tools(), "choices": builtin.Names()}, nil
}

func (s *server) permissions(ctx context.Context, session *agent.Session, args struct {
	sessionArgs
	Revoke string
}) (any, error) {
	if args.Revoke != "" {
		if err := session.Choices.Revoke(args.Revoke); err != nil {
			return nil, err
		}
	}
	detach(ctx)
	text := session.Choices.DescribePermissions()
	s.host.Show(ctx, "permissions-*.md", text)
	forSession, always := session.Choices.Grants()
	return map[string]any{"text": text, "grants": append(forSession, always...)}, nil
}
