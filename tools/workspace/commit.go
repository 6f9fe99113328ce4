package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
)

// maxAttempts bounds how often one change is merged anew over fresh typing.
const maxAttempts = 12

// ErrStale says that a file was no longer as a change expected it.
var ErrStale = errors.New("the file kept changing while the edit was applied")

// ErrUnsure says that a change may or may not have landed, or may yet. It is
// not taken back, and stays in the journal.
var ErrUnsure = errors.New("read the file again before you go on")

// An Applier puts changes where the user will see them: an editor, or the disk.
type Applier interface {
	// Apply makes a change whose Before is the present file, and confirms it.
	// It returns what landed, even with an error. ErrStale asks for another try.
	// A rename comes with its text unchanged. For one, errors.ErrUnsupported asks for a copy and a deletion instead.
	Apply(ctx context.Context, change Change) ([]Change, error)
	// Save writes the user's unsaved buffers, or returns errors.ErrUnsupported.
	Save(ctx context.Context, paths []string) error
	// Reload brings clean buffers up to date with the disk.
	Reload(ctx context.Context)
}

// A Conflict is a change that overlaps what happened to its file meanwhile.
type Conflict struct {
	Present File
	// The lines in the present text; zero if the file appeared or went.
	FirstLine, LastLine int
}

func (c *Conflict) Error() string {
	switch {
	case c.FirstLine > 0:
		return fmt.Sprintf("%s was changed meanwhile, at line %d", c.Present.Name, c.FirstLine)
	case c.Present.Exists:
		return c.Present.Name + " was written meanwhile"
	}
	return c.Present.Name + " was deleted meanwhile"
}

// Excerpt returns the present text around the conflict.
func (c *Conflict) Excerpt() string {
	const margin, most = 3, 80
	lines := strings.SplitAfter(c.Present.WithLF().Text, "\n")
	first, last := max(c.FirstLine-1-margin, 0), c.LastLine+margin
	if c.FirstLine == 0 {
		last = most
	}
	last = min(last, first+most, len(lines))
	return strings.Join(lines[min(first, last):last], "")
}

// Rebase merges a change over the present file. It writes nothing.
func (w *Workspace) Rebase(c Change) (Change, error) {
	present, err := w.loadInPlace(c.Before.Location)
	if err != nil {
		return Change{}, err
	}
	if c.Renames() {
		switch target, err := w.loadInPlace(c.After.Location); {
		case err != nil:
			return Change{}, err
		case target.Exists:
			return Change{}, &Conflict{Present: target}
		}
	}
	return c.Over(present)
}

// loadInPlace is Load, but refuses a path that no longer leads where it did when it was approved.
func (w *Workspace) loadInPlace(at Location) (File, error) {
	if !IsUntitled(at.Path) && Canonical(at.Path) != at.Path {
		return File{}, fmt.Errorf("%s has become a link to another place", at.Name)
	}
	return w.Load(at)
}

// Over returns the same change, made to another state of the file at c.Before.
func (c Change) Over(present File) (Change, error) {
	if to := c.After.Location; c.Renames() {
		c.After.Location = c.Before.Location
		moved, err := c.Over(present)
		moved.After.Location = to
		return moved, err
	}
	c = Change{Before: c.Before.Verbatim(), After: c.After.Verbatim()}
	switch {
	case present.Exists == c.After.Exists && present.Text == c.After.Text && (c.keepsForm() || c.Before.Exists != c.After.Exists):
		return Change{Before: present, After: present}, nil
	case !c.Before.Exists && !present.Exists:
		return Change{Before: present, After: c.After}, nil
	case !c.After.Exists && present.Text == c.Before.Text:
		return present.Remove(), nil
	case !c.After.Exists, !present.Exists, !c.Before.Exists && present.Text != "":
		return Change{}, &Conflict{Present: present}
	}
	text, err := textedit.Merge(c.Before.Text, c.After.Text, present.Text)
	if overlap, ok := errors.AsType[*textedit.Overlap](err); ok {
		return Change{}, &Conflict{Present: present, FirstLine: max(overlap.FirstLine, 1), LastLine: overlap.LastLine}
	}
	merged := present.Rewrite(text)
	if c.Before.Mode != c.After.Mode && c.After.Mode != 0 {
		merged.After.Mode = c.After.Mode
	}
	if c.Before.Encoding != c.After.Encoding {
		merged.After.Encoding = c.After.Encoding
	}
	return merged, err
}

// RebaseAll merges each change over its file, and drops those left with nothing to do.
func (w *Workspace) RebaseAll(changes []Change) ([]Change, error) {
	var merged []Change
	for _, c := range changes {
		c, err := w.Rebase(c)
		if err != nil {
			return nil, err
		}
		if !c.Empty() {
			merged = append(merged, c)
		}
	}
	return merged, nil
}

// A Journal keeps changes so that they can be undone.
type Journal interface {
	// Record stores changes that are about to be made.
	Record(...Change) error
	// Amend replaces the last record with what really landed.
	Amend(...Change) error
}

// Commit applies changes to different files, all or none, after recording them
// in the journal, if there is one. It returns what landed: after an error, that
// is what could not be taken back.
func (w *Workspace) Commit(ctx context.Context, applier Applier, changes []Change, journal Journal) (landed []Change, err error) {
	w.committing.Lock()
	defer w.committing.Unlock()

	if changes, err = w.RebaseAll(changes); err != nil || len(changes) == 0 {
		return nil, err
	}
	folders := newFolders(changes)
	changes = deletionsLast(changes, folders)
	if journal != nil {
		if err := journal.Record(slices.Concat(folders, changes)...); err != nil {
			return nil, fmt.Errorf("the checkpoint for undo could not be stored: %w", err)
		}
	}
	for _, c := range changes {
		var parts []Change
		if parts, err = w.apply(ctx, applier, c); errors.Is(err, ErrUnsure) {
			landed = append(w.takeBack(ctx, applier, landed), parts...)
			break
		}
		if landed = append(landed, parts...); err != nil {
			landed = w.takeBack(ctx, applier, landed)
			break
		}
	}
	for _, c := range landed {
		for _, c := range c.Halves() {
			w.deleted.Store(c.After.Path, !c.After.Exists)
		}
	}
	if len(landed) == 0 {
		RemoveFolders(folders)
		folders = nil
	}
	if journal != nil && !slices.Equal(landed, changes) {
		_ = journal.Amend(slices.Concat(folders, landed)...) // failing that, undo merges from the record
	}
	return landed, err
}

// apply makes one change. A rename takes several steps, and is returned as one once all have landed.
func (w *Workspace) apply(ctx context.Context, applier Applier, c Change) (landed []Change, err error) {
	if !c.Renames() {
		return Retry(ctx, c, w.Rebase, applier.Apply)
	}
	move := c.Before.MoveTo(c.After.Location)
	steps := []Change{{Before: move.After, After: c.After}}
	if landed, err = Retry(ctx, move, w.Rebase, applier.Apply); errors.Is(err, errors.ErrUnsupported) {
		steps, err = copyAndDelete(c), nil
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		var parts []Change
		parts, err = Retry(ctx, steps[i], w.Rebase, applier.Apply)
		for _, part := range parts {
			landed, c.Note = append(landed, part), cmp.Or(part.Note, c.Note)
		}
	}
	if err != nil {
		return landed, err
	}
	return []Change{c}, nil
}

// copyAndDelete returns the steps that stand in for a rename. The new file first
// gets the saved text, so that unsaved text reaches it as an edit and stays unsaved.
func copyAndDelete(c Change) []Change {
	steps := c.Halves()
	if saved, _ := readDisk(c.Before.Location); c.Before.Unsaved && saved.Exists {
		saved.Location = c.After.Location
		steps[0].After = saved
		return slices.Insert(steps, 1, Change{Before: saved, After: c.After})
	}
	return steps
}

// Retry merges a change over its file with rebase and applies it, again and again
// while apply returns ErrStale. It returns what landed, even with an error.
func Retry(ctx context.Context, c Change, rebase func(Change) (Change, error), apply func(context.Context, Change) ([]Change, error)) (landed []Change, err error) {
	for range maxAttempts {
		attempt, conflict := rebase(c)
		if conflict != nil || attempt.Empty() {
			return landed, conflict
		}
		attempt.After.Text = Intern(attempt.After.Path, attempt.After.Text)
		var parts []Change
		parts, err = apply(ctx, attempt)
		if landed = append(landed, parts...); !errors.Is(err, ErrStale) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Before.Name, err)
	}
	return landed, err
}

// takeBack reverses the changes of a commit that failed, and returns those that stay.
func (w *Workspace) takeBack(ctx context.Context, applier Applier, landed []Change) (left []Change) {
	for i, c := range slices.Backward(landed) {
		_, err := w.apply(ctx, applier, c.Reverse())
		if errors.Is(err, ErrUnsure) { // each further file would cost the same wait
			return slices.Concat(landed[:i+1], left)
		}
		if err != nil {
			left = slices.Insert(left, 0, c)
		}
	}
	return left
}
