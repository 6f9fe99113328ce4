package semantic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// maxRenamedFiles bounds the files that one rename changes, since each is loaded into the editor.
const maxRenamedFiles = 1000

// Rename returns the changes that rename a symbol, and a report of the places that hold its name and are left.
func (p Project) Rename(ctx context.Context, symbol Symbol, newName string) (changes []workspace.Change, report string, err error) {
	if _, name := symbol.parts(); name != symbol.Name { // Cart.Total to Cart.Sum
		newName = strings.TrimPrefix(newName, strings.TrimSuffix(symbol.Name, name))
	}
	err = p.inquire(ctx, symbol, func(q *inquiry, last bool) error {
		// Asked at a use of an imported name, a server may only give the import an alias.
		if d := q.definitions[0]; q.mayChange(d.Path) == nil && strings.HasPrefix(d.Text[d.Offset:], q.name) {
			q.at = d.Point
		}
		if _, err := q.load(ctx, []string{q.at.Path}); err != nil {
			return err
		}
		if err := q.loadHolders(ctx); err != nil {
			return err
		}
		edits, err := q.renameWithOverrides(ctx, newName)
		if err != nil {
			return err
		}
		if changes, err = q.changesOf(edits, newName); err != nil {
			return err
		}
		left, err := q.audit(ctx, coverageOf(edits))
		if err != nil {
			return err
		}
		aliases := q.aliases(edits, newName)
		if len(left[missed]) > 0 && len(aliases) == 0 {
			if !last {
				return errIncomplete
			}
			return fmt.Errorf("%s would leave out these uses:\n%s\nIt may still be indexing, so try again or use ast_rewrite", q.status.Name, q.list(left[missed]))
		}
		if q.status.Busy && len(left[unresolved])+len(left[unchecked]) > 0 {
			return fmt.Errorf("%s is still indexing, and cannot yet tell what all uses of %s mean; try again later", q.status.Name, q.name)
		}
		note := ""
		if len(aliases) > 0 {
			note = "The old name stays as an alias or a key in these places, so its uses through them stay too:\n" + q.list(aliases)
		}
		report = q.footer(note, q.describeAudit(left))
		return nil
	})
	return changes, report, err
}

// renameWithOverrides joins the edits that rename the symbol with those that rename the overrides which the server has left out.
func (q *inquiry) renameWithOverrides(ctx context.Context, newName string) ([]FileEdit, error) {
	overrides, err := q.overrides(ctx)
	if err != nil {
		return nil, err
	}
	var edits []FileEdit
	for _, at := range slices.Insert(overrides, 0, q.at) {
		if coverageOf(edits)(at) {
			continue
		}
		more, err := q.renameEdits(ctx, at, newName)
		if err != nil {
			return nil, err
		}
		edits = joinEdits(edits, more)
		if at != q.at {
			q.definitions = append(q.definitions, Place{Point: at})
		}
	}
	return edits, nil
}

// joinEdits adds to edits those of more that they do not hold yet.
func joinEdits(edits, more []FileEdit) []FileEdit {
	for _, e := range more {
		i := slices.IndexFunc(edits, func(other FileEdit) bool { return other.Path == e.Path && other.Text == e.Text })
		if i < 0 {
			edits = append(edits, e)
			continue
		}
		joined := slices.Concat(edits[i].Edits, e.Edits)
		slices.SortStableFunc(joined, func(a, b textedit.Edit) int { return a.Start - b.Start })
		edits[i].Edits = slices.CompactFunc(joined, func(a, b textedit.Edit) bool { return a.Start == b.Start })
	}
	return edits
}

// renameEdits asks for a rename until the server has seen the present text of each file that it edits.
func (q *inquiry) renameEdits(ctx context.Context, at Point, newName string) ([]FileEdit, error) {
	for {
		edits, err := q.Servers.Rename(ctx, at, newName)
		switch {
		case err != nil:
			return nil, err
		case len(edits) == 0:
			return nil, fmt.Errorf("%s cannot rename %s", q.status.Name, q.name)
		case len(edits) > maxRenamedFiles, len(q.loaded) > maxRenamedFiles+maxLoaded:
			return nil, fmt.Errorf("the rename would change more than %d files; ask the user to do it in the editor", maxRenamedFiles)
		}
		var edited []string
		for _, e := range edits {
			if err := q.mayChange(e.Path); err != nil {
				return nil, err
			}
			if len(e.Edits) > 0 {
				edited = append(edited, e.Path)
			}
		}
		if more, err := q.load(ctx, edited); !more || err != nil {
			return edits, err
		}
	}
}

func (q *inquiry) mayChange(path string) error {
	switch at := q.Files.Describe(path); {
	case path == "" || at.Outside:
		return errors.New("the rename would change a file outside the workspace, such as a library's")
	case !q.Files.MayRead(path):
		return errors.New("the rename would change a file that is secret or denied; ask the user to do it in the editor")
	}
	return nil
}

func (q *inquiry) changesOf(edits []FileEdit, newName string) (changes []workspace.Change, err error) {
	for _, e := range edits {
		file, err := q.Files.Read(e.Path)
		if err != nil {
			return nil, err
		}
		misplaced := func(edit textedit.Edit) bool {
			return edit.Text == newName && edit.End > edit.Start && !holds(e.Text[edit.Start:edit.End], q.name)
		}
		if file.Text != e.Text || slices.ContainsFunc(e.Edits, misplaced) {
			return nil, fmt.Errorf("the edit that %s gave does not fit the present text of %s; try again", q.status.Name, file.Name)
		}
		change := file.Rewrite(textedit.Apply(e.Text, e.Edits))
		if e.MoveTo != "" {
			if err := q.mayChange(e.MoveTo); err != nil {
				return nil, err
			}
			target, err := q.Files.ReadOrNew(e.MoveTo)
			if err != nil {
				return nil, err
			}
			if target.Exists {
				return nil, fmt.Errorf("the rename would move %s to %s, which exists", file.Name, target.Name)
			}
			change.After.Location = target.Location
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// coverageOf returns a function that reports whether some edit replaces the text at a point.
func coverageOf(edits []FileEdit) func(Point) bool {
	byPath := map[string][]textedit.Edit{}
	for _, e := range edits {
		byPath[e.Path] = e.Edits
	}
	return func(at Point) bool {
		sorted := byPath[at.Path]
		i, _ := slices.BinarySearchFunc(sorted, at.Offset+1, func(e textedit.Edit, end int) int { return e.End - end })
		return i < len(sorted) && sorted[i].Start <= at.Offset
	}
}

// aliases returns the places where the rename keeps the old name beside the new, as in "export { sum as total }".
func (q *inquiry) aliases(edits []FileEdit, newName string) (points []Point) {
	for _, e := range edits {
		for _, edit := range e.Edits {
			if e.Text[edit.Start:edit.End] == q.name && holds(edit.Text, q.name) && holds(edit.Text, newName) {
				points = append(points, Point{e.Path, e.Text[:edit.Start] + edit.Text + e.Text[edit.End:], edit.Start})
			}
		}
	}
	return points
}
