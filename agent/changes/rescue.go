package changes

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// killedWithin is how long after the start of a killed command a change of a file may still be its work.
const killedWithin = 10 * time.Minute

// A runningNote is stored with the snapshot's copies, and says whose command is running.
type runningNote struct {
	Session string
	Label   store.Label
	Entry   string // the turn's checkpoint, if it has one
	Began   time.Time
	Heads   map[string]string
}

// protect sees to it that the copies can be found if this process is killed during a command. A background job does
// not count: over the hours that it runs, most changes are the user's. It needs r.writing.
func (r *Record) protect() error {
	w := &r.watcher
	i := slices.IndexFunc(w.running, func(c *Command) bool { return !c.job })
	if i < 0 {
		return w.snapshot.Unprotect()
	}
	c := w.running[i]
	note := runningNote{Session: c.turn.session, Label: c.turn.label, Began: c.began, Heads: map[string]string{}}
	if c.turn.checkpoint != nil {
		note.Entry = c.turn.checkpoint.File().ID
	}
	for top, head := range c.heads {
		note.Heads[top] = head.Commit
	}
	data, _ := json.Marshal(note) // it can always be encoded
	return w.snapshot.Protect(data)
}

// rescue adds to their turns what commands destroyed while a process that was then killed ran them. It needs r.writing.
func (r *Record) rescue() {
	for _, state := range r.Stores() {
		// Copies that cannot be stored now stay for the next try.
		_ = state.TakeAbandonedCopies(func(file *os.File) error { return r.rescueFrom(state, file) })
	}
}

func (r *Record) rescueFrom(state *store.Project, file *os.File) error {
	var changes []workspace.Change
	data := snapshot.Rescue(file, func(before workspace.File) {
		before.Location = r.Files.Describe(before.Path)
		if now, err := workspace.LoadSaved(before.Location); err == nil && !sameContent(before, now) {
			changes = append(changes, workspace.Change{Before: before, After: now})
		}
	})
	var note runningNote
	if data == nil || json.Unmarshal(data, &note) != nil {
		return nil //nolint:nilerr // no command was running
	}
	// Deleted files are reviewed. Any other change may be later work of the user's.
	deleted := store.Step{Command: true, Killed: true, Heads: note.Heads}
	changed := store.Step{Command: true, Killed: true, Heads: note.Heads, Unsure: true, Late: true}
	for _, c := range changes {
		if info, err := os.Lstat(c.Before.Path); err != nil {
			deleted.Changes = append(deleted.Changes, c)
		} else if info.ModTime().Sub(note.Began) < killedWithin {
			changed.Changes = append(changed.Changes, c)
		}
	}
	turn := &Turn{record: r, session: note.Session, label: note.Label, state: state}
	turn.writer().Resume(note.Entry, note.Began.UnixNano())
	defer turn.end()
	for _, step := range []store.Step{deleted, changed} {
		if step.Time = r.now(); len(step.Changes) > 0 {
			if err := turn.writer().Add(step); err != nil {
				return err
			}
		}
	}
	if len(deleted.Changes) > 0 {
		r.Warn(fmt.Sprintf("PatchPal was killed during a command of %s, and these files are gone: %s. An undo of that turn brings them back.",
			turnName(&store.Entry{Label: note.Label}), List(names(deleted.Changes))))
	}
	return nil
}
