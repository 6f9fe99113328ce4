package edit

import (
	"context"
	"errors"
	"slices"
	"time"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	// syncLag is longer than editors hold back a didChange.
	syncLag = 400 * time.Millisecond
	// confirmWait bounds the wait for an edit to show in a synced document.
	confirmWait = 2500 * time.Millisecond
)

// confirm finds out what became of an edit, from the text that the editor
// reports. Its word alone is no proof: Neovim says "applied" of an edit that it
// skipped, and does not check the version of a buffer that it has just opened.
func (e *Editor) confirm(ctx context.Context, d *delivery) ([]workspace.Change, error) {
	if e.client.Extended && d.refusal == nil {
		if d.change.Before.Unsaved {
			e.awaitSync(ctx, d.change.After.Path)
		} else if landed, err := e.saveEdit(ctx, d); landed != nil || err != nil {
			return landed, err
		}
	}
	for deadline, more := time.Now().Add(confirmWait), true; ; {
		states := d.watch.States()
		d.adoptLF(states)
		if typed, found := d.reportedTyping(states); found {
			return e.keepOrRepair(ctx, d, typed)
		}
		if text, found := d.landedIn(states); found {
			return d.landedAs(text), nil
		}
		if len(states) == 0 && e.savedSilently(d) {
			return d.landedAs(d.change.After.Text), nil
		}
		wait := e.timeToWait(d, states, deadline)
		if !more || wait == 0 {
			return e.conclude(ctx, d, states)
		}
		more = d.watch.Await(ctx, time.Now().Add(wait))
	}
}

func (d *delivery) landedAs(text string) []workspace.Change {
	c := d.change
	c.After.Text = text
	return []workspace.Change{c}
}

// neverReported reports whether the editor has never told us of the document.
func (d *delivery) neverReported(states []string) bool { return !d.synced && len(states) == 0 }

// savedSilently reports whether the editor has put the edit in the file, and told us nothing.
func (e *Editor) savedSilently(d *delivery) bool {
	meant := d.change.After
	if d.synced {
		return d.refusal == nil && e.files.AssumeWritten(d.buffer, meant.Text)
	}
	file, err := e.files.Load(meant.Location)
	return err == nil && !file.Unsaved && file.Exists && file.Text == meant.Text
}

// timeToWait is how long the next state of a document is worth waiting for.
func (e *Editor) timeToWait(d *delivery, states []string, deadline time.Time) time.Duration {
	reported, known := e.documents.ReportsType(d.change.After.Path)
	switch left := time.Until(deadline); {
	case d.neverReported(states) && known && !reported, e.client.Extended && d.refusal != nil:
		return 0
	case d.neverReported(states), d.refusal != nil, slices.ContainsFunc(states, d.differsFromBase):
		return min(syncLag, left) // an editor that has reported anything reports our edit soon after
	default:
		return left
	}
}

// conclude decides what became of an edit that no reported state holds whole.
func (e *Editor) conclude(ctx context.Context, d *delivery, states []string) ([]workspace.Change, error) {
	c, last := d.change, d.base
	if len(states) > 0 {
		last = states[len(states)-1]
	}
	part := d.editsIn(last, d.holds)
	partial := textedit.Apply(d.base, part)
	// The user has typed, and the editor has not reported the edit apart from that.
	if d.refusal == nil && d.differsFromBase(last) && last != partial {
		if typed, found := d.inferredTyping(states); found && !e.client.Extended {
			return e.keepOrRepair(ctx, d, typed)
		}
		checked := e.client.Extended || e.client.Versioned && d.synced && d.buffer.Version != 0
		switch {
		case len(d.editsIn(last, d.isCloser)) == len(d.edits) && (checked || d.typedOnlyPast(last)):
			return []workspace.Change{c}, nil
		case !checked:
			return []workspace.Change{c}, e.misplaced(c.After)
		}
	}
	switch present, _ := e.files.Load(c.After.Location); {
	case len(part) > 0:
		return d.landedAs(partial), workspace.ErrStale
	case d.refusal == nil && d.neverReported(states) && present.Exists:
		e.assumeApplied(d)
		return []workspace.Change{c}, nil
	case !c.Before.Exists && present.Exists && present.Text == "":
		return []workspace.Change{{Before: c.Before, After: present}}, workspace.ErrStale // the file was made, and has no text yet
	case d.refusal != nil && !d.synced && e.client.versionsFromZero:
		return nil, e.staleOr(d, e.wrongVersion(d))
	case d.refusal != nil:
		return nil, e.staleOr(d, d.refusal)
	}
	return nil, e.staleOr(d, errors.New("the editor said that it applied the edit, but the text did not change"))
}
