package lsp

import (
	"context"
	"encoding/json"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/forward"
	"patchpal-lsp/lsp/position"
)

type runArgs struct {
	Prompt      string            `json:"prompt"`
	URI         string            `json:"uri,omitempty"`
	Range       *position.Range   `json:"range,omitempty"`
	Diagnostics []json.RawMessage `json:"diagnostics,omitempty"`
	Images      []llm.Image       `json:"images,omitempty"`
	Session     string            `json:"session,omitempty"`
	Mode        string            `json:"mode,omitempty"`
	Quick       bool              `json:"quick,omitempty"`
	Review      bool              `json:"review,omitempty"`
	Queue       bool              `json:"queue,omitempty"`
	Retry       bool              `json:"retry,omitempty"`
	Pending     string            `json:"pending,omitempty"`
	Wait        bool              `json:"wait,omitempty"`
}

func (s *server) run(ctx context.Context, args runArgs) (any, error) {
	prompt, err := s.prompt(args)
	if err != nil {
		return nil, err
	}
	session, err := s.agent.Session(args.Session)
	if err != nil {
		return nil, err
	}
	if session.MakeCurrent() {
		if err := session.Replay(); err != nil {
			return nil, err
		}
	}
	if args.Pending != "" {
		if prompt, err = session.TakePending(args.Pending); err != nil {
			return nil, err
		}
	}
	reply := map[string]string{"session": session.ID}
	for _, d := range s.host.Dialogs.Waiting(session.ID) {
		if d.FreeText && d.Session == session.ID && args.Range == nil && !prompt.Queue && !args.Quick && !args.Wait && args.Pending == "" && !args.Retry && !prompt.IsCommand() {
			d.End(ui.Answer{Choice: args.Prompt, Images: args.Images})
			return reply, nil
		}
	}

	turn, steered := session.Send(prompt)
	ended := make(chan agent.Outcome, 1)
	s.workers.Go(func() {
		outcome := turn.Wait()
		if args.Review && outcome.Stop == agent.Done {
			s.publishFindings(outcome.Text)
		}
		s.host.Events.Flush()
		if !steered {
			s.announce(outcome, args.Wait)
		}
		ended <- outcome
	})
	if !args.Wait {
		return reply, nil
	}
	detach(ctx)
	defer context.AfterFunc(ctx, turn.Cancel)()
	return <-ended, nil
}

func (s *server) prompt(args runArgs) (agent.Prompt, error) {
	p := agent.Prompt{Text: args.Prompt, Images: args.Images, Mode: args.Mode, Quick: args.Quick, Queue: args.Queue || args.Review, Retry: args.Retry}
	switch err := p.Check(); {
	case args.Retry || args.Pending != "":
		return p, nil
	case err != nil:
		return p, invalid("%v", err)
	case args.URI == "":
		// An editor without a plugin has no way to add the file to a typed prompt.
		if doc, found := s.documents.LastUsed(); found && !s.client.extended {
			p.Focus = &agent.Focus{Path: doc.Path}
		}
		return p, nil
	}
	doc, err := s.text(args.URI)
	if err != nil {
		return p, err
	}
	p.Focus = &agent.Focus{Path: doc.Path, Text: doc.Text}
	for _, raw := range args.Diagnostics {
		d := forward.ParseDiagnostic(raw)
		p.Focus.Diagnostics = append(p.Focus.Diagnostics, d.ForAgent())
		if args.Range == nil {
			args.Range = &d.Range
		}
	}
	if args.Range == nil && args.Quick {
		args.Range = &position.Range{}
	}
	if args.Range != nil {
		p.Focus.HasRange = true
		p.Focus.Start, p.Focus.End = s.client.positions.Mapper(doc.Text).Offsets(*args.Range)
	}
	return p, nil
}

// announce tells an editor without a chat view how a turn ended. A caller that
// waited for the answer has it already.
func (s *server) announce(outcome agent.Outcome, delivered bool) {
	if !delivered {
		s.host.Show(s.life, "answer-*.md", outcome.Text)
	}
	if outcome.Error != "" && !s.client.extended {
		s.host.ShowError(outcome.Error)
	}
}
