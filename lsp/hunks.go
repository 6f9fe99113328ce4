package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/workspace"
)

// hunkArgs pick one hunk, a file's, or all.
type hunkArgs struct {
	URI  string `json:"uri,omitempty"`
	ID   string `json:"id,omitempty"`
	Line *int   `json:"line,omitempty"`
}

type hunkView struct {
	ID    string         `json:"id"`
	Range protocol.Range `json:"range"`
	Old   string         `json:"old"`
}

// views needs the review's lock.
func (s *server) views(f *reviewed) []hunkView {
	views := []hunkView{}
	m := s.client.positions.Mapper(f.text)
	for _, h := range f.hunks {
		view := hunkView{ID: h.id, Range: m.Range(h.Start, h.End), Old: h.Text}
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

// reviewedPaths returns the one path asked for, or all that have hunks.
func (s *server) reviewedPaths(uri string) []string {
	if uri != "" {
		return []string{s.documents.Path(uri)}
	}
	s.review.mu.Lock()
	defer s.review.mu.Unlock()
	return slices.Sorted(maps.Keys(s.review.files))
}

// inspect calls look with a file's hunks, brought up to date, under the review's lock.
func (s *server) inspect(path string, look func(workspace.File, *reviewed)) {
	s.review.mu.Lock()
	defer s.review.mu.Unlock()
	f := s.review.files[path]
	if f == nil || s.review.held == path {
		return
	}
	file := workspace.File{Location: s.files.Describe(path)}
	if len(f.hunks) > 0 {
		var err error
		file, err = s.files.Load(file.Location)
		if f.follow(file.Text); err != nil || !file.Exists {
			f.hunks, f.published = nil, false
		}
	}
	look(file, f)
	if len(f.hunks) == 0 && (f.published || !s.client.extended) {
		delete(s.review.files, path)
	}
}

// publishHunks sends the hunks of the files that have changed.
func (s *server) publishHunks() {
	if !s.client.extended {
		return
	}
	for _, path := range s.review.takeChanged() {
		var params map[string]any
		s.inspect(path, func(file workspace.File, f *reviewed) {
			if !f.published {
				f.published = true
				params = map[string]any{"uri": s.documents.URI(path), "name": file.Name, "hunks": s.views(f)}
			}
		})
		if params != nil {
			s.notify("patchpal/hunks", wire.StdJSON(params))
		}
	}
}

func (s *server) hunkActions(doc documents.Document, selection position.Range) []codeAction {
	var actions []codeAction
	s.inspect(doc.Path, func(_ workspace.File, f *reviewed) {
		views := s.views(f)
		if i := slices.IndexFunc(views, func(v hunkView) bool { return v.touches(selection.Start.Line, selection.End.Line) }); i >= 0 {
			args := hunkArgs{URI: doc.URI, ID: views[i].ID}
			actions = []codeAction{
				newAction("Keep PatchPal's change", quickFix, keepHunkCommand, args),
				newAction("Revert PatchPal's change", quickFix, revertHunkCommand, args),
			}
		}
	})
	return actions
}

// pick returns the hunks that args mean.
func (s *server) pick(f *reviewed, args hunkArgs) []hunk {
	if args.ID == "" && args.Line == nil {
		return slices.Clone(f.hunks)
	}
	for i, view := range s.views(f) {
		if view.ID == args.ID || args.ID == "" && view.touches(*args.Line, *args.Line) {
			return []hunk{f.hunks[i]}
		}
	}
	return nil
}

func (s *server) keepHunks(ctx context.Context, args hunkArgs) (any, error) {
	return s.settleHunks(ctx, args, func(path string) (hunks []hunk, _ error) {
		keep := func(f *reviewed) {
			hunks = s.pick(f, args)
			f.dismiss(hunks)
		}
		if !s.review.asShown(path, keep) {
			s.inspect(path, func(_ workspace.File, f *reviewed) { keep(f) })
		}
		return hunks, nil
	})
}

func (s *server) revertHunks(ctx context.Context, args hunkArgs) (any, error) {
	return s.settleHunks(ctx, args, func(path string) (hunks []hunk, _ error) {
		var change workspace.Change
		s.inspect(path, func(file workspace.File, f *reviewed) {
			hunks = s.pick(f, args)
			if change = file.Rewrite(f.without(hunks)); f.created && change.After.Text == "" {
				change = file.Remove()
			}
		})
		if len(hunks) == 0 {
			return nil, nil
		}
		if err := s.agent.Revert(ctx, change); err != nil {
			return nil, err
		}
		s.inspect(path, func(_ workspace.File, f *reviewed) { f.dismiss(hunks) })
		return hunks, nil
	})
}

// settleHunks calls settle for each file that args mean, and counts the hunks.
func (s *server) settleHunks(ctx context.Context, args hunkArgs, settle func(path string) ([]hunk, error)) (any, error) {
	detach(ctx)
	defer s.host.Events.Flush()
	count := 0
	for _, path := range s.reviewedPaths(args.URI) {
		hunks, err := settle(path)
		if err != nil {
			return nil, err
		}
		s.review.touch(path)
		count += len(hunks)
	}
	if count == 0 && (args.ID != "" || args.Line != nil) {
		return nil, errors.New("there is no change of PatchPal's here; one that you have typed over is yours")
	}
	return map[string]int{"hunks": count}, nil
}
