// Package changes keeps the one record of what each turn changed, by an edit or by a command.
// Review, undo, redo and rewind are views of it. It knows nothing of editors, models or permissions.
//
// The record is a list of entries in package store. Taking an entry back replaces it with an entry
// of what that did, so a redo is the undo of an undo, and neither can lose text.
package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/agent/changes/git"
	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

// Options are what a Record works with.
type Options struct {
	Files   *workspace.Workspace
	Applier workspace.Applier
	// Stores returns the project's state, and after it any other in which undo and redo should look.
	Stores func() []*store.Project
	// Index lists folders, and Exclude names those that are not watched around commands.
	Index   *search.Index
	Exclude []string
	Limits  snapshot.Limits
	// Editor says that an editor reports its saves to Saved, so that they can be told from a command's changes.
	Editor bool
	// OnChange, if set, is called when what is pending may have changed in these files. It must not block.
	OnChange func(paths []string)
	// OnStep, if set, is given the changes of each edit, command, undo or revert, once they are made.
	OnStep func(changes []workspace.Change)
	// Warn, if set, shows the user a warning. It must not block.
	Warn func(text string)
}

// A Record is the changes of one project. It is safe for concurrent use.
type Record struct {
	Options
	review  review
	watcher watcher

	// writing is held while files or entries are changed or compared. Document sync never takes it.
	writing  sync.Mutex
	unstored map[*Turn]bool // turns with steps that the disk had no room for
	lastTime int64
}

// New returns the record of a project. It does no I/O.
func New(options Options) *Record {
	if options.OnChange == nil {
		options.OnChange = func([]string) {}
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	return &Record{Options: options, unstored: map[*Turn]bool{}}
}

// Close records the last changes of jobs, which must have been stopped, and removes the copies that were made for commands.
func (r *Record) Close() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.compareForJobs()
	r.watcher.running = nil
	_ = r.storeWaiting() // a last try; the user was told when it first failed
	r.watcher.dropSnapshot()
}

// now returns a time that no other step of this process has. It needs r.writing.
func (r *Record) now() int64 {
	r.lastTime = max(time.Now().UnixNano(), r.lastTime+1)
	return r.lastTime
}

// A Turn writes one entry of the record. It is safe for concurrent use.
type Turn struct {
	record  *Record
	session string
	label   store.Label

	// Guarded by record.writing.
	state      *store.Project
	checkpoint *store.Checkpoint
	waiting    []store.Step // made, and not yet stored
	ended      int64        // when, in nanoseconds; zero until then
}

// Begin starts the entry of a turn that began at the given time, in nanoseconds. It does no I/O.
func (r *Record) Begin(session, prompt string, began int64) *Turn {
	return &Turn{record: r, session: session, label: store.Label{Turn: began, Prompt: title(prompt)}}
}

// writer returns the checkpoint, in the state of the project as it is at the first change.
func (t *Turn) writer() *store.Checkpoint {
	if t.checkpoint == nil {
		if t.state == nil {
			t.state = t.record.Stores()[0]
		}
		t.checkpoint = t.state.NewCheckpoint(t.session, t.label)
		t.checkpoint.Resume("", t.ended) // a job's first change must not put its turn after later ones
	}
	return t.checkpoint
}

// End lets the turn be undone, and returns the files that it has changed, but for those that
// git ignores. What its background jobs change later is still added to it.
func (t *Turn) End() []Summary {
	r := t.record
	r.writing.Lock()
	defer r.writing.Unlock()
	r.compareForJobs()
	if t.end(); t.checkpoint == nil || t.checkpoint.File().Size == 0 {
		return nil
	}
	entry, _ := t.state.ReadEntry(t.checkpoint.File(), store.WithoutIgnored) // an undo reports any damage
	var changes []workspace.Change
	for _, step := range entry.Steps {
		changes = append(changes, step.Changes...)
	}
	return summarize(changes)
}

func (t *Turn) end() {
	if t.ended = cmp.Or(t.ended, t.record.now()); t.checkpoint != nil {
		t.checkpoint.Close()
	}
}

// Commit is Workspace.Commit with the changes recorded first.
func (t *Turn) Commit(ctx context.Context, applier workspace.Applier, changes []workspace.Change) (landed []workspace.Change, err error) {
	r := t.record
	r.writing.Lock()
	defer r.writing.Unlock()
	r.compareForJobs()
	defer r.passOver(changes)
	return t.commit(ctx, applier, changes)
}

func (t *Turn) commit(ctx context.Context, applier workspace.Applier, changes []workspace.Change) (landed []workspace.Change, err error) {
	if err := t.storeWaiting(); err != nil {
		return nil, err
	}
	edit := &editJournal{turn: t}
	landed, err = t.record.Files.Commit(ctx, applier, changes, edit)
	edit.step.Changes = landed
	t.record.stepMade(t, edit.step)
	return landed, err
}

// An editJournal stores one commit as one step.
type editJournal struct {
	turn *Turn
	step store.Step
}

func (j *editJournal) Record(changes ...workspace.Change) error {
	j.step = store.Step{Time: j.turn.record.now(), Heads: headsOf(changes), Changes: changes}
	return j.turn.writer().Add(j.step)
}

func (j *editJournal) Amend(changes ...workspace.Change) error { return j.turn.writer().Amend(changes) }

// headsOf returns the commits that are checked out where the changes are made.
func headsOf(changes []workspace.Change) map[string]string {
	heads := map[string]string{}
	for _, top := range checkoutsOf(changes) {
		heads[top] = git.HeadOf(top).Commit
	}
	return heads
}

// checkoutsOf returns the top folders of the git checkouts that hold the changed files.
func checkoutsOf(changes []workspace.Change) []string {
	dirs, tops := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if dir := filepath.Dir(c.After.Path); !dirs[dir] && !workspace.IsUntitled(c.After.Path) {
			dirs[dir], tops[workspace.RepositoryOf(dir)] = true, true
		}
	}
	delete(tops, "")
	return slices.Collect(maps.Keys(tops))
}

// add records a step that has been made already. If it cannot be stored now, it waits in memory.
func (t *Turn) add(step store.Step) error {
	step.Time = t.record.now()
	t.waiting = append(t.waiting, step)
	err := t.storeWaiting()
	t.record.stepMade(t, step)
	return err
}

func (t *Turn) storeWaiting() error {
	if len(t.waiting) == 0 {
		return nil
	}
	if t.ended != 0 {
		defer t.end()
	}
	for ; len(t.waiting) > 0; t.waiting = t.waiting[1:] {
		if err := t.writer().Add(t.waiting[0]); err != nil {
			t.record.unstored[t] = true
			return fmt.Errorf("what a command changed cannot be stored for undo: %w", err)
		}
	}
	t.waiting = nil
	delete(t.record.unstored, t)
	return nil
}

func (r *Record) storeWaiting() (err error) {
	for t := range r.unstored {
		err = errors.Join(err, t.storeWaiting())
	}
	return err
}
