package lsp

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

// afterTyping waits for a pause in the user's typing, and returns the change as it stands then.
func (e editor) afterTyping(ctx context.Context, c workspace.Change) workspace.Change {
	ctx, cancel := context.WithTimeout(ctx, burstWait)
	defer cancel()
	if !e.documents.awaitPause(ctx, c.Before.Path, burstPause) {
		return c
	}
	if merged, err := e.files.Rebase(c); err == nil && !merged.Empty() {
		return merged
	}
	return c // it is stale, and the commit finds out how
}

// settleOnTyping keeps an edit that went into fresh typing if it is where a merge would put it.
func (e editor) settleOnTyping(ctx context.Context, d *delivery, typed string) ([]workspace.Change, error) {
	before := d.change.After
	before.Text = typed
	actual := before.Rewrite(d.appliedTo(typed))
	if right, err := textedit.Merge(d.base, d.change.After.Text, typed); err == nil && right == actual.After.Text {
		return []workspace.Change{actual}, nil
	}
	return e.repair(ctx, actual)
}

// repair takes back a misplaced edit, and asks for another try.
func (e editor) repair(ctx context.Context, garbled workspace.Change) ([]workspace.Change, error) {
	const tries = 4
	err := workspace.ErrStale
	for i := 0; i < tries && errors.Is(err, workspace.ErrStale); i++ {
		var back workspace.Change
		back, err = e.files.Rebase(garbled.Reverse())
		// The user is likely to be typing on in the very line.
		if conflict, ok := errors.AsType[*workspace.Conflict](err); ok {
			if text, apart := textedit.MergeWithinLines(garbled.After.Text, garbled.Before.Text, conflict.Present.Text); apart {
				back, err = conflict.Present.Rewrite(text), nil
			}
		}
		if err == nil && !back.Empty() {
			_, err = e.edit(ctx, back)
		}
	}
	if err != nil {
		return []workspace.Change{garbled}, e.misplaced(garbled.After)
	}
	return nil, workspace.ErrStale
}

// misplaced warns the user of an edit that went into their typing, and returns the model's error.
func (e editor) misplaced(file workspace.File) error {
	e.showMessage(protocol.MessageTypeWarning, "You typed in "+file.Name+" as an edit arrived, which may be in the wrong place. Check it; the editor's own undo takes it back.")
	return fmt.Errorf("the user typed as the edit arrived, and it may be in the wrong place; %w", workspace.ErrUnsure)
}
