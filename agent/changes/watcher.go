package changes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

const (
	// sureWithin is how long a command may run, with no editor attached, before a change may as well be the user's.
	sureWithin = time.Second
	// syncPatience bounds the wait for an editor to report its saves.
	syncPatience = 5 * time.Second
	// retryTooMany is how long a workspace with too many files is not looked through again.
	retryTooMany = 10 * time.Minute
)

// A watcher holds the snapshot that all commands share. Each difference from it is given
// to one command, so that two that run together never both record the same change.
type watcher struct {
	// Guarded by the record's writing lock.
	snapshot *snapshot.Snapshot
	running  []*Command // oldest first
	tooMany  time.Time  // when the workspace was last found too large

	mu    sync.Mutex
	saves map[string]workspace.File // what the editor has saved while commands ran; nil while none does
}

func (w *watcher) start(c *Command) {
	w.running = append(w.running, c)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.saves == nil {
		w.saves = map[string]workspace.File{}
	}
}

func (w *watcher) stop(c *Command) {
	w.running = slices.DeleteFunc(w.running, func(other *Command) bool { return other == c })
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.running) == 0 {
		w.saves = nil
	}
}

func (w *watcher) dropSnapshot() {
	if w.snapshot != nil {
		w.snapshot.Close()
		w.snapshot = nil
	}
}

// Saved tells the record that the editor has saved a file. That text is the user's, whatever command is running.
func (r *Record) Saved(path string) {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if b, open := r.Files.Buffer(path); open && w.saves != nil && workspace.IsOnDisk(path, b.Text) {
		if file, err := workspace.LoadSaved(r.Files.Describe(path)); err == nil {
			w.saves[path] = file
		}
	}
}

// withoutSaves makes each change start from what the editor last saved there, if it has.
func (w *watcher) withoutSaves(changes []workspace.Change) []workspace.Change {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, c := range changes {
		if saved, ok := w.saves[c.Before.Path]; ok {
			changes[i].Before = saved
			delete(w.saves, c.Before.Path)
		}
	}
	// A command such as "git checkout ." can put a saved file back to just what the snapshot has.
	for path, saved := range w.saves {
		if now, err := workspace.LoadSaved(saved.Location); err == nil && !saved.Secret && !saved.Outside && now.Text != saved.Text {
			changes = append(changes, workspace.Change{Before: saved, After: now})
			delete(w.saves, path)
		}
	}
	return slices.DeleteFunc(changes, workspace.Change.Empty)
}

// prepareSnapshot brings the snapshot up to date before a command.
func (r *Record) prepareSnapshot(ctx context.Context) (err error) {
	w, roots := &r.watcher, r.Files.Roots()
	r.compareForJobs()
	if w.snapshot == nil || !slices.Equal(w.snapshot.Roots, roots) {
		w.dropSnapshot()
		r.rescue()
		w.tooMany = time.Time{}
		var exclude []string
		for _, dir := range r.Exclude {
			exclude = append(exclude, workspace.Canonical(dir))
		}
		w.snapshot = snapshot.New(snapshot.Options{Roots: roots, Exclude: exclude, Limits: r.Limits, Index: r.Index, NewFile: r.Stores()[0].NewCopies})
	}
	if time.Since(w.tooMany) < retryTooMany {
		return snapshot.ErrTooMany
	}
	if err = w.snapshot.Update(ctx); errors.Is(err, snapshot.ErrTooMany) {
		w.tooMany = time.Now()
	}
	if err != nil {
		return err
	}
	return w.snapshot.CheckRoom()
}

// compareForJobs records what the commands that are running have changed so far.
func (r *Record) compareForJobs() { r.compare(nil, nil) }

// passOver keeps changes that the record has just made itself from being taken for those of a running command.
func (r *Record) passOver(changes []workspace.Change) {
	if len(r.watcher.running) == 0 {
		return
	}
	ours := map[string]bool{}
	for _, c := range changes {
		ours[c.Before.Path], ours[c.After.Path] = true, true
	}
	r.compare(nil, func(c workspace.Change) bool {
		return ours[c.Before.Path] || c.After.Mode.IsDir() && workspace.HoldsAny(c.After.Path, slices.Collect(maps.Keys(ours)))
	})
}

// compare records what has changed since the last look, but for what skip names. asking is the command that
// has just ended or gone to the background, if any.
func (r *Record) compare(asking *Command, skip func(workspace.Change) bool) {
	w := &r.watcher
	if len(w.running) == 0 {
		return
	}
	if asking == nil {
		defer func() { _ = r.protect() }() // with a full disk, the command is still recorded if this process lives
	}
	ctx := context.Background() // what a cancelled command has done must be recorded too
	author, alone := w.author(asking)
	late := author.job && author.turn.ended != 0
	step := store.Step{Command: true, Unsure: !alone || late || !r.Editor && time.Since(author.began) > sureWithin}
	step.Late = late && asking != author
	difference, err := w.snapshot.Compare(ctx)
	if err != nil {
		author.failure = err
		return
	}
	if slices.ContainsFunc(difference.Changes, func(c workspace.Change) bool { _, open := r.Files.Buffer(c.After.Path); return open }) {
		ctx, cancel := context.WithTimeout(ctx, syncPatience)
		defer cancel()
		_ = r.Applier.Save(ctx, nil) // the editor's reply comes after its reports of saves
	}
	changes := w.withoutSaves(difference.Changes)
	if skip != nil {
		changes = slices.DeleteFunc(changes, skip)
	}
	if !late {
		difference.Lost = append(difference.Lost, author.outside.takeChanged()...)
	}
	for _, path := range difference.Lost {
		if at := r.Files.Describe(path); skip == nil || !skip(workspace.File{Location: at}.Remove()) {
			step.Lost = append(step.Lost, at.Name)
		}
	}
	for _, move := range difference.Moves {
		if skip == nil || !skip(workspace.File{Location: r.Files.Describe(move.From)}.Remove()) {
			step.Moves = append(step.Moves, store.Move(move))
		}
	}
	ignored := store.Step{Command: true, Unsure: step.Unsure, Ignored: true}
	rules := search.IgnoreRules{Roots: w.snapshot.Roots}
	// Both names of a renamed file are reviewed if either is. Else a revert would delete the new file without restoring the old.
	reviewed := map[string]bool{}
	for _, move := range difference.Renames {
		if rules.Ignores(move.From, 0) != rules.Ignores(move.To, 0) {
			reviewed[move.From], reviewed[move.To] = true, true
		}
	}
	for _, c := range changes {
		at := r.Files.Describe(c.Before.Path)
		c.Before.Location, c.After.Location = at, at
		switch {
		case reviewed[at.Path] || !rules.Ignores(at.Path, (c.Before.Mode|c.After.Mode).Type()):
			step.Changes = append(step.Changes, c)
		case late && c.After.Exists: // a server's log and database are the user's doing by now
		case author.isHook && c.After.Exists && !slices.Contains(author.edited, at.Path):
		case isRecompiled(c): // two copies of a large program in each turn would soon push out all other turns
		default:
			ignored.Changes = append(ignored.Changes, c)
		}
	}
	author.noteHeads(&step)
	if late { // by now it is the user who commits and switches branches
		step.Committed = false
	}
	if len(step.Changes)+len(step.Lost)+len(step.Moves) > 0 || step.Branch != "" || step.Committed {
		author.add(step)
	}
	if len(ignored.Changes) > 0 {
		author.add(ignored)
	}
	for _, other := range w.running {
		maps.Copy(other.heads, author.heads)
	}
}

// author picks the command that a change is put down to: one in the foreground before a job, and
// the one that asks before the newest. alone is false if another session's command is as likely.
func (w *watcher) author(asking *Command) (author *Command, alone bool) {
	likely := slices.DeleteFunc(slices.Clone(w.running), func(c *Command) bool { return c.job })
	if len(likely) == 0 {
		likely = w.running
	}
	if author = likely[len(likely)-1]; slices.Contains(likely, asking) {
		author = asking
	}
	return author, !slices.ContainsFunc(likely, func(c *Command) bool { return c.turn.session != author.turn.session })
}
