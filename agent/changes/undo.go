package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Result says what an undo, a redo or a rewind did.
type Result struct {
	Text  string   `json:"text"`
	Files []string `json:"files"`
	// Sessions made the changes that were taken back. It may be set beside an error.
	Sessions []string `json:"-"`
}

// A Blocked is the error of an undo, a redo or a rewind that changed nothing, and that force would get through.
type Blocked struct {
	Question string // asks whether to go on anyway, with the reasons
	text     string
}

func (b *Blocked) Error() string { return b.text }

// AnySession stands for every session of the project.
const AnySession = ""

// A found entry knows the state that it is in.
type found struct {
	*store.Entry
	state *store.Project
}

// Undo takes back the last turn that changed files, of the first of these sessions that has one.
func (r *Record) Undo(ctx context.Context, sessions []string, force bool) (Result, error) {
	defer r.lockForUndo(ctx)()
	turn, err := r.lastTurn(sessions)
	if err != nil {
		return Result{}, err
	}
	return r.takeBack(ctx, []found{turn}, undoing, force)
}

// Skip forgets the turn that Undo would take back, and leaves its changes as they are.
func (r *Record) Skip(ctx context.Context, sessions []string) (Result, error) {
	defer r.lockForUndo(ctx)()
	turn, err := r.lastTurn(sessions)
	if err != nil {
		return Result{}, err
	}
	release, err := claim([]found{turn})
	if err != nil {
		return Result{}, err
	}
	defer release()
	text := fmt.Sprintf("The changes of %s stay. The next undo takes back the turn before.", turnName(turn.Entry))
	turn.Steps = nil
	defer r.reloadReview()
	return Result{Text: text, Files: []string{}}, turn.state.ReplaceEntry(turn.Entry)
}

// Redo takes back the last undo, rewind or revert, of the first of these sessions that has one.
func (r *Record) Redo(ctx context.Context, sessions []string, force bool) (Result, error) {
	defer r.lockForUndo(ctx)()
	last, err := r.newest(sessions, func(e found) bool { return e.Kind == store.Undone || e.Kind == store.Reverted })
	if err != nil {
		return Result{}, err
	}
	if last.Entry == nil {
		return Result{}, errors.New("there is nothing to redo")
	}
	batch := []found{last}
	if last.Batch != 0 {
		if batch, err = r.all(last.state, func(e found) bool { return e.Batch == last.Batch }); err != nil {
			return Result{}, err
		}
	}
	return r.takeBack(ctx, batch, redoing, force)
}

// Rewind takes back, all or none, the turns that began at the given times, oldest first. A conversation
// may have them from another that it was copied from. Any other turn of these sessions since then goes too.
func (r *Record) Rewind(ctx context.Context, sessions []string, began []int64, force bool) (Result, error) {
	defer r.lockForUndo(ctx)()
	var turns []found
	for _, state := range r.Stores() {
		own, err := r.all(state, func(e found) bool {
			return e.Kind == store.Made && (slices.Contains(began, e.Turn) || e.Turn >= began[0] && slices.Contains(sessions, e.Session))
		})
		if err != nil {
			return Result{}, err
		}
		turns = append(turns, own...)
	}
	slices.SortFunc(turns, func(a, b found) int { return strings.Compare(b.ID, a.ID) })
	return r.takeBack(ctx, turns, rewinding, force)
}

// lockForUndo takes the writing lock, and brings the record and the buffers up to date.
func (r *Record) lockForUndo(ctx context.Context) (unlock func()) {
	r.writing.Lock()
	_ = r.Applier.Save(ctx, nil) // brings in the latest typing, where the editor can
	r.rescue()
	r.compareForJobs()
	return r.writing.Unlock
}

func (r *Record) lastTurn(sessions []string) (found, error) {
	turn, err := r.newest(sessions, func(e found) bool { return e.Kind == store.Made || e.Kind == store.Leftover && r.cameBack(e) })
	if err == nil && turn.Entry == nil {
		err = errors.New("there is nothing to undo")
	}
	return turn, err
}

// cameBack reports whether changes that an undo did not find are in the files again, as after "git stash pop".
func (r *Record) cameBack(leftover found) bool {
	entry, err := leftover.state.ReadEntry(leftover.EntryFile, store.Everything)
	if err != nil {
		return false
	}
	p := r.newPlan()
	p.takeBack(entry)
	p.findObstacles()
	return len(p.conflicts) == 0 && len(p.sorted()) > 0
}

// newest returns the newest entry with changes that wanted accepts by its label, or a zero one.
func (r *Record) newest(sessions []string, wanted func(found) bool) (found, error) {
	if err := r.storeWaiting(); err != nil {
		return found{}, err
	}
	for _, session := range sessions {
		for _, state := range r.Stores() {
			files, err := state.Entries()
			if err != nil {
				return found{}, err
			}
			for _, file := range slices.Backward(files) {
				if session != AnySession && file.Session != session {
					continue
				}
				if entry, err := readIf(state, file, wanted); err != nil || entry.Entry != nil {
					return entry, err
				}
			}
		}
	}
	return found{}, nil
}

// all returns the entries with changes that wanted accepts by their label, newest first.
func (r *Record) all(state *store.Project, wanted func(found) bool) (entries []found, err error) {
	if err := r.storeWaiting(); err != nil {
		return nil, err
	}
	files, err := state.Entries()
	for _, file := range slices.Backward(files) {
		entry, err := readIf(state, file, wanted)
		if err != nil {
			return nil, err
		}
		if entry.Entry != nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// readIf reads an entry whole if it is wanted. It returns a zero one if not, or if it has no effect.
func readIf(state *store.Project, file store.EntryFile, wanted func(found) bool) (found, error) {
	entry, err := state.ReadEntry(file, store.LabelOnly)
	if err != nil || !wanted(found{entry, state}) {
		return found{}, err
	}
	if entry, err = state.ReadEntry(file, store.Everything); err != nil || !hasEffect(entry) {
		return found{}, err
	}
	return found{entry, state}, nil
}

// hasEffect is false of a turn that put back all that it changed, as with "git stash" and "git stash pop".
// A turn that changed only files without a copy has an effect, or an undo meant for it would take back the turn before.
func hasEffect(entry *store.Entry) bool {
	return isRestorable(entry) || slices.ContainsFunc(entry.Steps, func(step store.Step) bool { return len(step.Unrestorable()) > 0 })
}

// isRestorable reports whether an entry has any change that can be taken back.
func isRestorable(entry *store.Entry) bool {
	var p plan
	p.planMovesBack(entry)
	return len(p.uncopied) > 0 || slices.ContainsFunc(slices.Concat(historiesOf(nil, entry.Steps)...), func(c pastChange) bool { return !c.Empty() })
}

// claim keeps other processes off the entries, and fails if one is of a turn that is running.
func claim(entries []found) (release func(), err error) {
	var releases []func()
	release = func() {
		for _, one := range releases {
			one()
		}
	}
	for _, e := range entries {
		one, err := e.state.ClaimEntry(e.ID)
		if err != nil {
			release()
			return nil, fmt.Errorf("%s, of session %s, %w", turnName(e.Entry), e.Session, err)
		}
		releases = append(releases, one)
	}
	return release, nil
}

// takeBack reverses entries, newest first, all or none. Each is replaced by an entry of what its reversal changed.
func (r *Record) takeBack(ctx context.Context, entries []found, how action, force bool) (result Result, err error) {
	release, err := claim(entries)
	if err != nil {
		return Result{}, err
	}
	defer release()
	trial := r.newPlan()
	for _, e := range entries {
		trial.takeBack(e.Entry)
	}
	obstacles := trial.findObstacles()
	if risks := how.risks(entries, trial, obstacles); len(risks) > 0 && !force {
		return Result{}, how.blocked(entries, risks)
	}
	if trial.isEmpty() {
		for _, e := range entries {
			if !isRestorable(e.Entry) { // the user is told of it once, and the next undo reaches the turn before
				if err := e.state.ReplaceEntry(&store.Entry{EntryFile: e.EntryFile}); err != nil {
					return Result{}, err
				}
			}
		}
		return how.nothingToDo(entries, obstacles)
	}

	defer r.reloadReview()
	var batch int64
	if how == rewinding {
		batch = r.now()
	}
	var landed []workspace.Change
	for _, e := range entries {
		result.Sessions = append(result.Sessions, e.Session)
		changes, err := r.replace(ctx, e, batch)
		if landed = append(landed, changes...); err != nil {
			return how.failed(result, landed, err)
		}
	}
	result.Files = names(landed)
	result.Text = how.done(entries, result.Files, trial, obstacles)
	return result, nil
}

// replace takes back one entry. It stays in the record until all of that has succeeded.
func (r *Record) replace(ctx context.Context, e found, batch int64) (landed []workspace.Change, err error) {
	p := r.newPlan()
	absent := p.takeBack(e.Entry)
	p.findObstacles()
	label := store.Label{Kind: store.Undone, Turn: e.Turn, Prompt: e.Prompt, Batch: batch}
	switch {
	case e.Kind == store.Reverted && len(p.conflicts) == 0:
		label.Kind = store.Restored
	case e.Kind == store.Reverted || e.Kind == store.Undone:
		label.Kind = store.Made
	}
	reversal := &Turn{record: r, session: e.Session, label: label, state: e.state}
	landed, err = p.apply(ctx, reversal)
	if reversal.end(); err != nil {
		return landed, err
	}
	// What was not there to take back may return, and what could not be reached may come free.
	left := &store.Entry{EntryFile: e.EntryFile, Label: store.Label{Kind: store.Leftover, Turn: e.Turn, Prompt: e.Prompt}}
	for _, step := range e.Steps {
		kept := store.Step{Time: step.Time, Heads: step.Heads, Command: step.Command, Ignored: step.Ignored, Unsure: step.Unsure, Late: step.Late}
		for _, whole := range step.Changes {
			for _, c := range whole.Halves() {
				if p.unreadable[c.Before.Path] != nil || label.Kind == store.Undone && absent[c.Before.Path] {
					kept.Changes = append(kept.Changes, c)
				}
			}
		}
		left.Steps = append(left.Steps, kept)
	}
	return landed, e.state.ReplaceEntry(left)
}

// turnName names an entry in a message.
func turnName(e *store.Entry) string {
	switch {
	case e.Kind == store.Reverted:
		return "the reverted change"
	case e.Prompt == "":
		return "the last turn"
	}
	return `the turn "` + e.Prompt + `"`
}

func turnNames(entries []found) string {
	if len(entries) == 1 {
		return turnName(entries[0].Entry)
	}
	return textedit.Plural(len(entries), "turn")
}
