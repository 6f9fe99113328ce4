package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"patchpal-lsp/tools/workspace"
)

// ErrRunning is the error for an entry whose turn has not ended.
var ErrRunning = errors.New("is still running; wait for it or cancel it, then try again")

// A Kind says what made the changes of an entry.
type Kind string

// The kinds of entry.
const (
	Made     Kind = ""         // a turn, or the redo of one
	Undone   Kind = "undo"     // an undo or a rewind
	Reverted Kind = "revert"   // a revert in the review
	Restored Kind = "restored" // the redo of a revert
	Leftover Kind = "leftover" // the part of an undone turn that was not in the files at the time
)

// A Label describes an entry. In format 1 it is empty.
type Label struct {
	Kind   Kind   `json:"kind,omitzero"`
	Turn   int64  `json:"turn,omitzero"` // when the turn began, in nanoseconds
	Prompt string `json:"prompt,omitzero"`
	Batch  int64  `json:"batch,omitzero"` // shared by the entries of one rewind
}

// A Step is the changes of one edit or one command.
type Step struct {
	Time  int64             `json:"time"`            // in nanoseconds; zero in format 1
	Heads map[string]string `json:"heads,omitempty"` // the commit that was checked out before it, by the checkout's top folder

	Command   bool     `json:"command,omitzero"`
	Ignored   bool     `json:"ignored,omitzero"`   // git ignores these files
	Unsure    bool     `json:"unsure,omitzero"`    // someone else may have made the changes while the command ran
	Late      bool     `json:"late,omitzero"`      // seen while a job ran on after its turn, when it is as likely the user's; it is not reviewed
	Branch    string   `json:"branch,omitzero"`    // how the command switched or rewrote a branch
	Committed bool     `json:"committed,omitzero"` // it added commits
	Lost      []string `json:"lost,omitempty"`     // the names of changed files of which there is no copy
	Moves     []Move   `json:"moves,omitempty"`
	Killed    bool     `json:"killed,omitzero"` // the process was killed during the command, and this is only what its copies showed later

	Changes []workspace.Change `json:"-"`
}

// changedFiles counts the files that the step changed, including those that undo cannot restore.
func (s Step) changedFiles() int { return len(s.Changes) + len(s.Moves) + len(s.Unrestorable()) }

// Unrestorable returns the names of the files that the agent changed and that undo has no copy of.
func (s Step) Unrestorable() []string {
	if s.Late {
		return nil
	}
	return s.Lost
}

// A Move is the rename of a file or folder of which there is no copy, such as a secret file or node_modules.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// An EntryFile is a checkpoint on disk.
type EntryFile struct {
	ID      string // sorts by age
	Session string
	Created int64 // in nanoseconds
	Size    int64
}

// An Entry is what a checkpoint holds.
type Entry struct {
	EntryFile
	Label
	Steps []Step // in the order made; after a crash, the last may never have landed
	// UnrecordedCommands marks a turn of format 1 that ran commands, whose changes were not stored.
	UnrecordedCommands bool

	whole int64 // the bytes up to any torn frame
}

// HasChanges reports whether any step changed a file.
func (e *Entry) HasChanges() bool {
	return slices.ContainsFunc(e.Steps, func(step Step) bool { return step.changedFiles() > 0 })
}

// A Part says how much of an entry to read.
type Part int

// The parts of an entry.
const (
	Everything Part = iota
	WithoutIgnored
	LabelOnly
)

// Entries lists the project's checkpoints, oldest first.
func (p *Project) Entries() ([]EntryFile, error) {
	paths, err := p.files(checkpointFolder, checkpointExtension)
	var entries []EntryFile
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			created, session := splitTurnName(path)
			entries = append(entries, EntryFile{ID: info.Name(), Session: session, Created: created, Size: info.Size()})
		}
	}
	return entries, err
}

func (p *Project) entryPath(id string) string { return filepath.Join(p.dir, checkpointFolder, id) }

// ReadEntry reads a checkpoint, which may still be growing. One that has been removed is empty.
func (p *Project) ReadEntry(file EntryFile, part Part) (*Entry, error) {
	entry, path := &Entry{EntryFile: file}, p.entryPath(file.ID)
	f, err := os.Open(path)
	if err != nil {
		return entry, unlessMissing(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return entry, err
	}
	start := make([]byte, min(info.Size(), 256))
	if _, err := io.ReadFull(f, start); err != nil {
		return entry, err
	}
	if _, err := afterHeader(start, path, checkpointFormat); err != nil {
		return entry, err
	}
	header := int64(bytes.IndexByte(start, '\n') + 1)
	if header == 0 {
		return entry, nil
	}
	whole, sound := entry.readFrames(io.NewSectionReader(f, header, info.Size()-header), part)
	if !sound {
		return entry, damaged(path)
	}
	entry.whole = header + whole
	return entry, nil
}

// ClaimEntry keeps other processes from writing or undoing an entry until release is called.
func (p *Project) ClaimEntry(id string) (release func(), err error) {
	var held *journal
	err = p.locked(func() (err error) {
		held, err = p.hold(p.entryPath(id))
		return err
	})
	if errors.Is(err, errHeld) {
		err = ErrRunning
	}
	if err != nil {
		return nil, err
	}
	return func() { held.close(false) }, nil
}

// ReplaceEntry writes a claimed entry anew. One without changes is removed.
func (p *Project) ReplaceEntry(e *Entry) error {
	return unlessMissing(p.locked(func() error {
		if !e.HasChanges() {
			return os.Remove(p.entryPath(e.ID))
		}
		last := lastTexts{}
		data := last.appendFrame(pieces{headerLine(checkpointFormat)}, labelFrame, e.Label, nil)
		for _, step := range e.Steps {
			data = last.appendStep(data, step)
		}
		return replace(p.entryPath(e.ID), data...)
	}))
}
