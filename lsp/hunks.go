package lsp

import (
	"context"
	"errors"
	"slices"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
)

// hunkArgs pick one hunk, a file's, or all.
type hunkArgs struct {
	URI  string `json:"uri,omitempty"`
	ID   string `json:"id,omitempty"`
	Line *int   `json:"line,omitempty"`
}

type hunkView struct {
	ID      string         `json:"id"`
	Range   protocol.Range `json:"range"`
	Old     string         `json:"old"`
	Session string         `json:"session"`
}

func (s *server) hunkViews(p *changes.Pending) (views []hunkView) {
	m := s.client.positions.Mapper(p.File.Text)
	for _, h := range p.Hunks {
		view := hunkView{ID: h.ID(), Range: m.Range(h.Start, h.End), Old: h.Text, Session: h.Session}
		if view.Range.End.Character > 0 {
			view.Range.End = protocol.Position{Line: view.Range.End.Line + 1}
		}
		views = append(views, view)
	}
	return views
}

// touches reports whether a hunk lies on any of the lines. A removal lies on both its neighbours.
func (v hunkView) touches(first, last int) bool {
	start, end := int(v.Range.Start.Line), int(v.Range.End.Line)
	if start == end {
		start, end = start-1, end+1
	}
	return first < end && last >= start
}

func (s *server) hunkActions(doc documents.Document, selection position.Range) []codeAction {
	for _, p := range s.agent.Changes.Pending(doc.Path) {
		for _, view := range s.hunkViews(p) {
			if args := (hunkArgs{URI: doc.URI, ID: view.ID}); view.touches(selection.Start.Line, selection.End.Line) {
				return []codeAction{
					newAction("Keep PatchPal's change", quickFix, keepHunkCommand, args),
					newAction("Revert PatchPal's change", quickFix, revertHunkCommand, args),
				}
			}
		}
	}
	return nil
}

func (s *server) keepHunks(ctx context.Context, args hunkArgs) (any, error) {
	return s.reviewHunks(ctx, args, s.agent.Changes.Keep)
}

func (s *server) revertHunks(ctx context.Context, args hunkArgs) (any, error) {
	return s.reviewHunks(ctx, args, func(choices []changes.Choice) error { return s.agent.Revert(ctx, choices) })
}

// reviewHunks passes the changes that args mean to act, and counts their hunks.
func (s *server) reviewHunks(ctx context.Context, args hunkArgs, act func([]changes.Choice) error) (any, error) {
	detach(ctx)
	defer s.host.Events.Flush()
	var choices []changes.Choice
	count, one := 0, args.ID != "" || args.Line != nil
	for _, p := range s.pending(args.URI) {
		choice := changes.Choice{Pending: p}
		if one {
			i := slices.IndexFunc(s.hunkViews(p), func(v hunkView) bool { return v.ID == args.ID || args.ID == "" && v.touches(*args.Line, *args.Line) })
			if i < 0 {
				continue
			}
			choice.Only = p.Hunks[i : i+1]
		}
		choices, count = append(choices, choice), count+choice.Count()
	}
	if count == 0 && one {
		return nil, errors.New("there is no change of PatchPal's here; one that you have typed over is yours")
	}
	return map[string]int{"hunks": count}, act(choices)
}
