package lsp

import (
	"cmp"
	"context"
	"slices"

	"patchpal-lsp/lsp/host"
)

type answerArgs struct {
	Choice  string `json:"choice"`
	ID      string `json:"id,omitempty"`
	Session string `json:"session,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// answer ends the dialog that args name. By default that is the current session's, or else the oldest.
func (s *server) answer(ctx context.Context, args answerArgs) (any, error) {
	waiting := s.host.Dialogs.Waiting(s.agent.Current().ID)
	i := slices.IndexFunc(waiting, func(d *host.Dialog) bool {
		return cmp.Or(args.ID, d.ID) == d.ID && cmp.Or(args.Session, d.Session) == d.Session
	})
	if i < 0 {
		return nil, host.ErrNoDialog
	}
	if waiting[i].ShowsDiff(args.Choice) {
		detach(ctx)
		s.host.Dialogs.ShowDiff(ctx, waiting[i])
	} else if err := waiting[i].Answer(args.Choice, args.Reason); err != nil {
		return nil, invalid("%v", err)
	}
	return nil, nil
}
