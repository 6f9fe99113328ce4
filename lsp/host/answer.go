package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/ui"
)

// ErrNoDialog is the error for an answer that comes when its dialog is over.
var ErrNoDialog = errors.New("no such dialog is waiting")

// Waiting returns the dialogs that wait: first that of one session, if it has one, and then the oldest.
func (ds *Dialogs) Waiting(firstSession string) []*Dialog {
	ds.mu.Lock()
	waiting := slices.Clone(ds.waiting)
	ds.mu.Unlock()
	rank := func(d *Dialog) int {
		if d.Session == firstSession {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(waiting, func(a, b *Dialog) int { return cmp.Compare(rank(a), rank(b)) })
	return waiting
}

// Actions returns the titles that Answer takes for a dialog.
func (ds *Dialogs) Actions(d *Dialog) []string {
	if d.Kind == ui.EditDialog && !ds.client.Extended {
		return append(slices.Clone(d.titles), showDiff)
	}
	return slices.Clone(d.titles)
}

// ShowsDiff reports whether a title asks to see the dialog's diff, and does not answer it.
func (d *Dialog) ShowsDiff(title string) bool {
	return strings.EqualFold(title, showDiff) && d.Kind == ui.EditDialog
}

// ShowDiff opens a dialog's diff as a document.
func (ds *Dialogs) ShowDiff(ctx context.Context, d *Dialog) {
	if _, err := ds.window.showForDialog(ctx, d, "change-*.diff", d.Detail); err != nil {
		ds.window.ShowError("The diff could not be shown: " + err.Error())
	}
}

// Answer ends the dialog with what the user typed or picked. It understands a title in
// any letter case, and takes Allow for the first choice and Deny for none.
func (d *Dialog) Answer(given, reason string) error {
	is := func(title string) bool { return strings.EqualFold(strings.TrimSpace(given), title) }
	answer := ui.Answer{Reason: reason}
	switch i := slices.IndexFunc(d.titles, is); {
	case i >= 0:
		answer.Choice = d.Choices[i]
	case is(ui.Deny):
	case d.FreeText && (d.Kind != ui.PlanDialog || !is(ui.Allow)):
		answer.Choice = given
	case is(ui.Allow):
		answer.Choice = d.Choices[0]
	default:
		return fmt.Errorf("%q is not a choice; they are: %s", given, strings.Join(d.titles, ", "))
	}
	d.End(answer)
	return nil
}

// End gives the dialog its answer, unless it has one.
func (d *Dialog) End(answer ui.Answer) {
	select {
	case d.answered <- answer:
	default:
	}
}
