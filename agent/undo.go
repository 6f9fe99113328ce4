package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	// maxUndoHunks bounds the hunks that are tried one by one after an overlap.
	maxUndoHunks = 200
	// undoBatch hunks are first tried together, since each try merges the whole file.
	undoBatch = 16
)

const readAgain = " Read those files again before you edit them."

// Undone says what an undo took back.
type Undone struct {
	Text  string   `json:"text"`
	Files []string `json:"files"`
}

// Undo takes back the edits of the last turn that made any, and nothing of the
// user's. With no session it prefers the current one, and then takes any of the
// project. With skip it only forgets that turn, to reach the one before.
func (a *Agent) Undo(ctx context.Context, session string, skip bool) (Undone, error) {
	turn, err := a.lastTurn(session)
	if err != nil {
		return Undone{}, err
	}
	if skip {
		return Undone{Text: "The last turn's edits stay. The next undo takes back the turn before.", Files: []string{}}, turn.Done()
	}
	_ = a.applier("").Save(ctx, nil) // brings in the latest typing, where the editor can
	changes, unreadable, overlaps := a.reverse(turn.Changes)
	if len(changes) == 0 && len(overlaps) > 0 {
		return Undone{}, fmt.Errorf("nothing was undone, since that would lose later work: %s. Undo with skip to leave this turn as it is",
			strings.Join(overlaps, "; "))
	}
	if landed, err := a.Project.Files.Commit(ctx, a.applier(""), changes, nil); err != nil && len(landed) > 0 {
		note := "An undo failed, and may have reached only " + strings.Join(changedNames(landed), ", ")
		return Undone{}, errors.Join(fmt.Errorf("%s. Undo again to finish it: %w", note, err), a.tell(turn.Session, note+"."+readAgain))
	} else if err != nil {
		return Undone{}, fmt.Errorf("nothing was undone: %w", err)
	}
	workspace.RemoveFolders(turn.Changes)

	undone := Undone{Text: "The last turn's edits were gone already.", Files: changedNames(changes)}
	if len(changes) > 0 {
		undone.Text = "Undid the last turn's edits to " + strings.Join(undone.Files, ", ") + "."
	}
	if len(overlaps) > 0 {
		undone.Text += " Some stay, so as not to lose later work: " + strings.Join(overlaps, "; ") + "."
	}
	if len(unreadable) > 0 {
		undone.Text += " The next undo tries the files that could not be read again."
	}
	if turn.RanCommands {
		undone.Text += " The turn also ran commands, and their changes stay."
	}
	return undone, errors.Join(a.tell(turn.Session, "The user asked for an undo. "+undone.Text+readAgain), turn.Keep(unreadable))
}

func changedNames(changes []workspace.Change) []string {
	names := []string{}
	for _, c := range changes {
		names = append(names, c.Before.Name)
	}
	return slices.Compact(names)
}

func (a *Agent) lastTurn(session string) (*store.Turn, error) {
	s, err := a.Session(session)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	if s.Busy() {
		return nil, errors.New("a turn is running; cancel it or let it end, then undo")
	}
	turn, err := a.Project.Store().LastTurn(s.ID)
	if turn == nil && err == nil && s.copyOf != "" { // an editor has that conversation open
		turn, err = a.Project.Store().LastTurn(s.copyOf)
	}
	if turn == nil && err == nil && session == "" {
		turn, err = lastTurnOfAny(a.Project.Stores())
	}
	if turn == nil && err == nil {
		err = errors.New("there is nothing to undo")
	}
	return turn, err
}

// lastTurnOfAny returns the last turn of the first store that has one.
func lastTurnOfAny(stores []*store.Project) (*store.Turn, error) {
	for _, state := range stores {
		if turn, err := state.LastTurn(""); turn != nil || err != nil {
			return turn, err
		}
	}
	return nil, nil
}

// tell reaches the current session and one other, which another process may have open.
func (a *Agent) tell(other, note string) (err error) {
	if current := a.Current(); current.ID != other {
		current.Tell(note)
	}
	for _, state := range a.Project.Stores() {
		err = errors.Join(err, state.LeaveNote(other, note))
	}
	return err
}

// reverse returns one change a file that takes a turn's changes back from the
// present text, the turn's changes to files that cannot be read, and what is in the way.
func (a *Agent) reverse(made []workspace.Change) (changes, unreadable []workspace.Change, overlaps []string) {
	index, named := map[string]int{}, map[string]bool{}
	note := func(errs ...error) {
		for _, err := range errs {
			if text := err.Error(); !named[text] {
				overlaps, named[text] = append(overlaps, text), true
			}
		}
	}
	for _, c := range slices.Backward(a.splitTangledRenames(made)) {
		if c.MakesFolder() {
			continue
		}
		i, known := index[c.After.Path]
		if !known {
			present, err := a.Project.Files.Load(a.Project.Files.Describe(c.After.Path))
			if err != nil {
				unreadable = append(unreadable, c)
				note(err)
				continue
			}
			if present.Text == c.After.Text {
				present.Text = c.After.Text // one copy in memory is enough
			}
			i, index[c.After.Path] = len(changes), len(changes)
			changes = append(changes, workspace.Change{Before: present, After: present})
		}
		file, conflicts := takeBack(c, changes[i].After)
		if c.Renames() {
			file.Location, index[c.Before.Path] = a.Project.Files.Describe(c.Before.Path), i
		}
		changes[i].After = file
		note(conflicts...)
	}
	slices.Reverse(unreadable)
	return slices.DeleteFunc(changes, workspace.Change.Empty), unreadable, overlaps
}

// splitTangledRenames keeps a rename whole only if its file can simply be moved back:
// the turn created, deleted and renamed nothing else at its paths, and neither has anybody since.
func (a *Agent) splitTangledRenames(made []workspace.Change) (changes []workspace.Change) {
	comings := map[string]int{} // by path, how often a file appeared or went
	for _, c := range made {
		for _, half := range c.Halves() {
			if half.Before.Exists != half.After.Exists {
				comings[half.After.Path]++
			}
		}
	}
	for _, c := range made {
		if c.Renames() {
			if _, err := a.Project.Files.Rebase(c.After.MoveTo(c.Before.Location)); err != nil || comings[c.Before.Path]+comings[c.After.Path] > 2 {
				changes = append(changes, c.Halves()...)
				continue
			}
		}
		changes = append(changes, c)
	}
	return changes
}

// takeBack reverses a change in a later state of its file: all of it, or else
// each hunk that nobody has touched.
func takeBack(c workspace.Change, file workspace.File) (workspace.File, []error) {
	c.Before.Location, c.After.Location = file.Location, file.Location
	back, err := c.Reverse().Over(file)
	if err == nil {
		return back.After, nil
	}
	hunks := textedit.Hunks(c.After.Text, c.Before.Text)
	if !c.Before.Exists || !c.After.Exists || len(hunks) > maxUndoHunks {
		return file, []error{err}
	}
	var conflicts []error
	try := func(hunks ...textedit.Edit) error {
		back, err := c.After.Rewrite(textedit.Apply(c.After.Text, hunks)).Over(file)
		if err == nil {
			file = back.After
		}
		return err
	}
	for batch := range slices.Chunk(hunks, undoBatch) {
		if len(hunks) > undoBatch && try(batch...) == nil {
			continue
		}
		for _, hunk := range batch {
			if err := try(hunk); err != nil {
				conflicts = append(conflicts, err)
			}
		}
	}
	return file, conflicts
}

// Revert applies a change that the user asked for, and tells the model.
func (a *Agent) Revert(ctx context.Context, change workspace.Change) error {
	landed, err := a.Project.Files.Commit(ctx, a.applier(""), []workspace.Change{change}, nil)
	if len(landed) > 0 {
		a.Current().Tell("The user reverted a part of your edits. Do not make it again unless they ask:\n" + textedit.HeadBytes(pipeline.Diffs(landed), 4<<10))
	}
	return err
}
