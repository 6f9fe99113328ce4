package store

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"patchpal-lsp/tools/workspace"
)

const (
	checkpointFormat    = "patchpal-checkpoint"
	checkpointFolder    = "checkpoints"
	checkpointExtension = ".turn"
)

// A Checkpoint writes one Entry. It is not safe for concurrent use.
type Checkpoint struct {
	project *Project
	label   Label
	file    EntryFile

	journal *journal // nil before the first step, and after Close
	last    lastTexts
	changes int // how many the file holds
	latest  int // how many of those Amend would replace
}

// NewCheckpoint starts an entry. It does no I/O.
func (p *Project) NewCheckpoint(session string, label Label) *Checkpoint {
	return &Checkpoint{project: p, label: label, file: EntryFile{Session: session}}
}

// Resume is called before the first step, to add to the entry with this id. If there is none,
// a new one is sorted among the others as if it had been created at the given time, unless that is zero.
func (c *Checkpoint) Resume(id string, created int64) { c.file.ID, c.file.Created = id, created }

// File returns the checkpoint's file as last written. Its ID is empty if there is none.
func (c *Checkpoint) File() EntryFile { return c.file }

// Add stores a step. After Close it adds to the same entry or, if that has been undone, starts another.
func (c *Checkpoint) Add(step Step) error {
	if err := c.write(func(out pieces) pieces { return c.last.appendStep(out, step) }); err != nil {
		return err
	}
	if c.changes += step.changedFiles(); !step.Command {
		c.latest = len(step.Changes)
	}
	return nil
}

// Amend replaces the changes of the last edit that was added with those that really landed.
func (c *Checkpoint) Amend(changes []workspace.Change) error {
	if err := c.write(func(out pieces) pieces { return c.last.appendFrame(out, amendFrame, nil, changes) }); err != nil {
		return err
	}
	c.changes, c.latest = c.changes-c.latest+len(changes), len(changes)
	return nil
}

func (c *Checkpoint) write(appendFrame func(pieces) pieces) error {
	if c.journal == nil {
		if err := c.project.locked(c.open); err != nil {
			return err
		}
	}
	var out pieces
	if c.journal.size == 0 {
		out = c.last.appendFrame(pieces{headerLine(checkpointFormat)}, labelFrame, c.label, nil)
	}
	if err := c.journal.append(appendFrame(out)...); err != nil {
		clear(c.last) // a reader will not have these texts
		return err
	}
	c.file.Size = c.journal.size
	return nil
}

// open takes up the file again, or names a new one. That keeps the place of an
// earlier one, or else sorts last, even if the clock was set back.
func (c *Checkpoint) open() error {
	paths, err := c.project.files(checkpointFolder, checkpointExtension)
	if err != nil {
		return err
	}
	earlier := &Entry{}
	if slices.Contains(paths, c.project.entryPath(c.file.ID)) {
		if earlier, err = c.project.ReadEntry(c.file, WithoutIgnored); err != nil {
			return err
		}
	}
	if earlier.whole == 0 || earlier.Label != c.label {
		order := time.Now().UnixNano()
		if c.file.Created != 0 {
			order = c.file.Created + 1
		} else if len(paths) > 0 {
			newest, _ := splitTurnName(paths[len(paths)-1])
			order = max(order, newest+1)
		}
		id := fmt.Sprintf("%020d-%s%s", order, url.QueryEscape(c.file.Session), checkpointExtension)
		c.file, c.changes, earlier = EntryFile{ID: id, Session: c.file.Session, Created: order}, 0, &Entry{}
	}
	if c.journal, err = c.project.hold(c.project.entryPath(c.file.ID)); err == nil {
		c.journal.size, c.journal.torn, c.last = earlier.whole, earlier.whole > 0, lastTexts{}
		if earlier.whole > 0 {
			c.changes = max(c.changes, 1) // so that Close never removes what another process wrote
		}
	}
	return err
}

func splitTurnName(path string) (order int64, session string) {
	number, escaped, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), checkpointExtension), "-")
	order, _ = strconv.ParseInt(number, 10, 64)
	session, _ = url.QueryUnescape(escaped)
	return order, session
}

// Close lets the entry be undone. One without changes is removed.
func (c *Checkpoint) Close() {
	if c.journal == nil {
		return
	}
	if c.changes > 0 {
		flush(c.journal.file) // or a power cut could keep the edits and lose their undo
	}
	c.journal.close(c.changes == 0)
	c.journal, c.last = nil, nil
}
