package edit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// An editor that checks no versions applies our ranges to whatever its buffer holds by then.

const (
	// Such an editor is sent an edit once the user has typed nothing for burstPause, or after burstWait.
	burstPause = time.Second
	burstWait  = 4 * time.Second
)

// awaitTypingPause holds an edit back while the user types in such an editor. The
// attempt that follows a wait goes out at once, or steady typing would stop every edit.
func (e *Editor) awaitTypingPause(ctx context.Context, path string) {
	if e.client.Versioned || time.Since(e.waitedUntil) < burstPause {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, burstWait)
	defer cancel()
	if e.documents.AwaitPause(ctx, path, burstPause); ctx.Err() != nil {
		e.waitedUntil = time.Now()
	}
}

// keepOrRepair keeps an edit that went into fresh typing if it is where a merge would put it.
func (e *Editor) keepOrRepair(ctx context.Context, d *delivery, typed string) ([]workspace.Change, error) {
	before := d.change.After
	before.Text = typed
	actual := before.Rewrite(d.appliedTo(typed))
	if right, err := textedit.Merge(d.base, d.change.After.Text, typed); err == nil && right == actual.After.Text {
		return []workspace.Change{actual}, nil
	}
	return e.repair(ctx, actual)
}

// repair takes back a misplaced edit, and asks for another try.
func (e *Editor) repair(ctx context.Context, garbled workspace.Change) ([]workspace.Change, error) {
	rebase := func(c workspace.Change) (workspace.Change, error) {
		back, err := e.files.Rebase(c)
		// The user is probably still typing in the garbled line.
		if conflict, ok := errors.AsType[*workspace.Conflict](err); ok {
			if text, apart := textedit.MergeWithinLines(c.Before.Text, c.After.Text, conflict.Present.Text); apart {
				return conflict.Present.Rewrite(text), nil
			}
		}
		return back, err
	}
	if _, err := workspace.Retry(ctx, garbled.Reverse(), rebase, e.route); err != nil {
		return []workspace.Change{garbled}, e.misplaced(garbled.After)
	}
	return nil, workspace.ErrStale
}

// misplaced warns the user of an edit that went into their typing, and returns the model's error.
func (e *Editor) misplaced(file workspace.File) error {
	e.conn.ShowMessage(protocol.MessageTypeWarning, "You typed in "+file.Name+" as an edit arrived, which may be in the wrong place. Check it; the editor's own undo takes it back.")
	return fmt.Errorf("the user typed as the edit arrived, and it may be in the wrong place; %w", workspace.ErrUnsure)
}
