package forward

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxMovedFiles bounds the files of a folder that a rename moves.
const maxMovedFiles = 1000

type textEdit struct {
	Range   position.Range
	NewText string
}

// A documentChange is a TextDocumentEdit, or an operation on a file.
type documentChange struct {
	TextDocument         struct{ URI string }
	Edits                []textEdit
	Kind, OldURI, NewURI string
}

// A renaming gathers the steps of a WorkspaceEdit into one edit for each file.
type renaming struct {
	*exchange
	edits map[string]*semantic.FileEdit // by the path that the steps so far have given the file
}

// Rename implements semantic.Servers.
func (s *Servers) Rename(ctx context.Context, at semantic.Point, newName string) (edits []semantic.FileEdit, err error) {
	var answer struct {
		Changes         map[string][]textEdit
		DocumentChanges []documentChange
	}
	x, err := s.ask(ctx, rename, at, object{"newName": newName}, &answer)
	if err != nil {
		return nil, err
	}
	steps := answer.DocumentChanges
	if len(steps) == 0 {
		for uri, edits := range answer.Changes {
			steps = append(steps, documentChange{TextDocument: struct{ URI string }{uri}, Edits: edits})
		}
	}
	r := renaming{x, map[string]*semantic.FileEdit{}}
	for i, step := range steps {
		// VS Code gives each range as a step of its own.
		if step.Kind == "" && i+1 < len(steps) && steps[i+1].TextDocument == step.TextDocument {
			steps[i+1].Edits = append(step.Edits, steps[i+1].Edits...)
			continue
		}
		switch step.Kind {
		case "":
			err = r.edit(step.TextDocument.URI, step.Edits)
		case "rename":
			err = r.move(s.Documents.Path(step.OldURI), s.Documents.Path(step.NewURI))
		default:
			err = errors.New("would create or delete a file")
		}
		if err != nil {
			return nil, fmt.Errorf("the edit that %s gave %w; ask the user to rename it in the editor", x.server.Name, err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.edits)) {
		edits = append(edits, *r.edits[path])
	}
	return edits, nil
}

// fileAt returns the edit of the file that now has a path.
func (r renaming) fileAt(path string) *semantic.FileEdit {
	if r.edits[path] == nil {
		r.edits[path] = &semantic.FileEdit{Path: path}
		if path != "" {
			r.edits[path].Text = r.file(string(r.Documents.URI(path))).Text
		}
	}
	return r.edits[path]
}

func (r renaming) edit(uri string, edits []textEdit) error {
	if len(edits) == 0 {
		return nil
	}
	file := r.fileAt(r.Documents.Path(uri))
	mapper := r.rules.Mapper(file.Text)
	for _, e := range edits {
		start, end := mapper.Offsets(e.Range)
		if strings.Contains(e.NewText, "\n") && strings.Contains(file.Text, "\r\n") { // an editor would do the same
			e.NewText = strings.ReplaceAll(workspace.WithoutCR(e.NewText), "\n", "\r\n")
		}
		file.Edits = append(file.Edits, textedit.Edit{Start: start, End: end, Text: e.NewText})
	}
	slices.SortStableFunc(file.Edits, func(a, b textedit.Edit) int { return a.Start - b.Start })
	file.Edits = slices.Compact(file.Edits) // a file that is in two projects is edited by both
	for i := 1; i < len(file.Edits); i++ {
		if file.Edits[i].Start < file.Edits[i-1].End {
			return errors.New("has ranges that overlap")
		}
	}
	return nil
}

// move renames a file, or each file of a folder.
func (r renaming) move(from, to string) error {
	if from == "" || to == "" || r.Files.Describe(from).Outside {
		return errors.New("would move a file outside the workspace")
	}
	moved := 0
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return errors.New("would move a file that cannot be read")
		}
		if entry.IsDir() {
			return nil
		}
		if moved++; moved > maxMovedFiles {
			return fmt.Errorf("would move more than %d files", maxMovedFiles)
		}
		file, target := r.fileAt(path), to+strings.TrimPrefix(path, from)
		if entry.Type()&fs.ModeSymlink != 0 || r.edits[target] != nil {
			return errors.New("would move a link, or overwrite a file")
		}
		delete(r.edits, path)
		r.edits[target], file.MoveTo = file, target
		return nil
	})
}
