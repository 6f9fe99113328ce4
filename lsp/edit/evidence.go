package edit

import (
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// This file looks for our edit in the texts that the editor has reported. It asks the editor nothing.

// maxPartsChecked bounds the search for the part of an edit that landed.
const maxPartsChecked = 64

// adoptLF restates the delivery with LF, if the editor has opened a CRLF file that way.
func (d *delivery) adoptLF(states []string) {
	if d.synced || len(states) == 0 || states[0] == d.base || states[0] != workspace.WithoutCR(d.base) {
		return
	}
	d.hidesCR, d.base = true, states[0]
	d.change.Before.Text, d.change.After.Text = d.base, workspace.WithoutCR(d.change.After.Text)
	d.edits = textedit.Edits(d.base, d.change.After.Text)
}

// differsFromBase ignores the final newline, which an editor may add as it opens a file.
func (d *delivery) differsFromBase(state string) bool {
	return strings.TrimSuffix(state, "\n") != strings.TrimSuffix(d.base, "\n")
}

// landedIn reports whether the edit has been seen, and as which text.
func (d *delivery) landedIn(states []string) (string, bool) {
	meant := d.change.After.Text
	if slices.Contains(states, meant) || len(states) > 0 && d.holds(states[len(states)-1], meant) {
		return meant, true
	}
	// A buffer has one kind of line ending, and Neovim's always has a last one.
	for _, state := range states {
		switch {
		case state == d.base || workspace.NormalizeEOL(state) != workspace.NormalizeEOL(meant):
		case d.hidesCR: // the CRs that we sent are about to be taken out
			return meant, true
		default:
			return state, true
		}
	}
	return "", false
}

// holds reports whether state has all that turns the base into changed, whatever was typed besides.
func (d *delivery) holds(state, changed string) bool {
	merged, err := textedit.Merge(d.base, changed, state)
	return err == nil && merged == state
}

// editsIn returns the edits that a state has, by a test on the base with that edit alone.
func (d *delivery) editsIn(state string, has func(state, changed string) bool) []textedit.Edit {
	if state == d.base || len(d.edits) > maxPartsChecked {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.edits), func(edit textedit.Edit) bool {
		return !has(state, textedit.Apply(d.base, []textedit.Edit{edit}))
	})
}

// isCloser reports whether it takes less typing to reach state from changed than from the base.
func (d *delivery) isCloser(state, changed string) bool {
	return keystrokes(changed, state) < keystrokes(d.base, state)
}

// keystrokes is how many bytes must be typed or deleted to turn one text into another.
func keystrokes(from, to string) (bytes int) {
	for _, edit := range textedit.Edits(from, to) {
		bytes += edit.End - edit.Start + len(edit.Text)
	}
	return bytes
}

// typedOnlyPast reports whether all typing in a state lies past the edit, where it cannot have displaced it.
func (d *delivery) typedOnlyPast(state string) bool {
	meant, rest := d.change.After.Text, len(d.base)-d.edits[len(d.edits)-1].End
	return strings.HasPrefix(state, meant[:len(meant)-rest])
}
