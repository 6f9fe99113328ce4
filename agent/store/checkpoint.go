package store

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/tools/workspace"
)

const (
	checkpointFormat    = "patchpal-checkpoint"
	checkpointFolder    = "checkpoints"
	checkpointExtension = ".turn"
)

// A Checkpoint stores the edits of one turn, for undo. It is safe for concurrent
// use, but a Record and its Amend must have no other Record between them.
type Checkpoint struct {
	project *Project
	session string

	mu      sync.Mutex
	journal *journal // nil until the first change
	last    lastTexts
	earlier int                // changes stored before latest
	latest  []workspace.Change // what Amend would replace
	amends  bool               // latest has a frame in the file
	closed  bool

	ranCommands, commandStored bool
}

// NewCheckpoint starts the checkpoint of a turn. It does no I/O.
func (p *Project) NewCheckpoint(session string) *Checkpoint {
	return &Checkpoint{project: p, session: session, last: lastTexts{}}
}

// Record stores changes that are about to be applied. If it fails, they could not be undone.
func (c *Checkpoint) Record(changes ...workspace.Change) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.earlier += len(c.latest)
	c.latest, c.amends = nil, false
	return c.store(changes)
}

// Amend replaces the changes of the latest Record with those that really landed.
func (c *Checkpoint) Amend(changes ...workspace.Change) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.store(changes)
}

func (c *Checkpoint) store(changes []workspace.Change) error {
	if slices.Equal(changes, c.latest) {
		return nil
	}
	kind := byte(recordFrame)
	if c.amends {
		kind = amendFrame
	}
	if err := c.write(kind, changes); err != nil {
		return fmt.Errorf("cannot store the checkpoint for undo: %w", err)
	}
	c.latest, c.amends = slices.Clone(changes), true
	return nil
}

// NoteCommand marks the turn as one that ran commands, whose changes undo cannot take back.
func (c *Checkpoint) NoteCommand() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ranCommands = true
	if c.journal != nil && !c.commandStored {
		_ = c.write(commandFrame, nil) // the next write makes up for a failure
	}
}

func (c *Checkpoint) write(kind byte, changes []workspace.Change) error {
	if c.closed {
		return errors.New("its turn has ended")
	}
	if c.journal == nil {
		if err := c.project.locked(c.create); err != nil {
			return err
		}
	}
	var out []byte
	if c.journal.size == 0 {
		out = headerLine(checkpointFormat)
	}
	if c.ranCommands && !c.commandStored && kind != commandFrame {
		out = c.last.appendFrame(out, commandFrame, nil)
	}
	if err := c.journal.append(c.last.appendFrame(out, kind, changes)); err != nil {
		clear(c.last) // a reader will not have these texts
		return err
	}
	c.commandStored = c.ranCommands
	return nil
}

// create names the file so that it sorts last, even if the clock was set back.
func (c *Checkpoint) create() error {
	paths, err := c.project.files(checkpointFolder, checkpointExtension)
	if err != nil {
		return err
	}
	order := time.Now().UnixNano()
	if len(paths) > 0 {
		newest, _ := splitTurnName(paths[len(paths)-1])
		order = max(order, newest+1)
	}
	name := fmt.Sprintf("%020d-%s%s", order, url.QueryEscape(c.session), checkpointExtension)
	c.journal, err = c.project.hold(filepath.Join(c.project.dir, checkpointFolder, name))
	return err
}

func splitTurnName(path string) (order int64, session string) {
	number, escaped, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), checkpointExtension), "-")
	order, _ = strconv.ParseInt(number, 10, 64)
	session, _ = url.QueryUnescape(escaped)
	return order, session
}

// Close ends the turn, which can be undone from then on.
func (c *Checkpoint) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.journal != nil && !c.closed {
		empty := c.earlier+len(c.latest) == 0
		if !empty {
			flush(c.journal.file) // or a power cut could keep the edits and lose their undo
		}
		c.journal.close(empty)
	}
	c.closed, c.last, c.latest = true, nil, nil
}
