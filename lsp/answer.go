package lsp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"patchpal-lsp/agent"
)

type answerArgs struct {
	Choice string `json:"choice"`
	ID     string `json:"id,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (s *server) answer(ctx context.Context, args answerArgs) (any, error) {
	d := s.dialogs.current()
	if d == nil || args.ID != "" && args.ID != d.id {
		return nil, errors.New("no such dialog is waiting")
	}
	if strings.EqualFold(args.Choice, showDiff) && d.Kind == agent.EditDialog {
		detach(ctx)
		s.showDetail(ctx, d)
		return nil, nil
	}
	choice, known := d.choice(args.Choice)
	if !known {
		return nil, invalid("%q is not a choice; they are: %s", args.Choice, strings.Join(d.titles, ", "))
	}
	d.settle(agent.Answer{Choice: choice, Reason: args.Reason})
	return nil, nil
}

// choice understands a title in any letter case, and Allow and Deny for yes and no.
func (d *dialog) choice(given string) (string, bool) {
	is := func(title string) bool { return strings.EqualFold(strings.TrimSpace(given), title) }
	switch i := slices.IndexFunc(d.titles, is); {
	case i >= 0:
		return d.Choices[i], true
	case is(agent.Deny):
		return "", true
	case d.FreeText:
		return given, true
	case is(agent.Allow):
		return d.Choices[0], true
	}
	return "", false
}
