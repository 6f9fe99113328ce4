package edit

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/textedit"
)

// This file finds the text with fresh typing that a delivery's ranges went into.

const (
	// maxInferred is the most typing, in bytes, that is worked out where it was not reported.
	maxInferred = 256
	// maxInferenceWork bounds the bytes of all the guesses at it.
	maxInferenceWork = 512 << 20
)

// appliedTo returns what an editor makes of our ranges in another text than the base.
func (d *delivery) appliedTo(text string) string {
	m := d.positions.Mapper(text)
	var edits []textedit.Edit
	for _, r := range d.ranges {
		start, end := m.Offsets(position.RangeOf(r.Range))
		edits = append(edits, textedit.Edit{Start: start, End: end, Text: r.NewText})
	}
	return textedit.Apply(text, edits)
}

// reportedTyping finds that text among the states.
func (d *delivery) reportedTyping(states []string) (string, bool) {
	if len(states) < 2 || d.base == "" && !d.differsFromBase(states[0]) || slices.Contains(states, d.change.After.Text) {
		return "", false
	}
	for i, typed := range states[:min(len(states)-1, documents.MaxEarlyStates)] {
		if typed == d.base {
			continue
		}
		if got := d.appliedTo(typed); got != typed && slices.Contains(states[i+1:], got) {
			return typed, true
		}
	}
	return "", false
}

// inferredTyping works it out, for an editor that reports the typing and the edit as one change.
// A guess counts if our ranges turn it into a reported state, and nothing explains that with less typing.
func (d *delivery) inferredTyping(states []string) (string, bool) {
	work := 0
	for _, state := range states[:min(len(states), documents.MaxEarlyStates)] {
		best, least := "", min(keystrokes(d.base, state), keystrokes(d.change.After.Text, state))
		try := func(guess textedit.Edit) {
			if size := guess.End - guess.Start + len(guess.Text); size < least && work < maxInferenceWork {
				typed := textedit.Apply(d.base, []textedit.Edit{guess})
				if work += len(typed); d.appliedTo(typed) == state && !d.mayHideTyping(typed, guess) {
					best, least = typed, size
				}
			}
		}
		for _, s := range d.untouchedParts(state) {
			for typed := range min(len(s.text), maxInferred) + 1 {
				for end := s.start; end <= min(s.start+maxInferred, len(d.base)); end++ {
					if strings.HasPrefix(d.base[end:], s.text[typed:]) {
						try(textedit.Edit{Start: s.start, End: end, Text: s.text[:typed]})
					}
				}
			}
		}
		if best != "" {
			return best, true
		}
	}
	return "", false
}

// mayHideTyping reports whether a range reaches past the end of a line that was
// being typed. More may have stood there, and the state would look the same.
func (d *delivery) mayHideTyping(typed string, guess textedit.Edit) bool {
	m := d.positions.Mapper(typed)
	return slices.ContainsFunc(d.ranges, func(edit protocol.TextEdit) bool {
		sent := edit.Range
		start, end := m.Offsets(position.RangeOf(sent))
		reached := m.Range(start, end)
		wholly := reached.Start != sent.Start && sent.Start.Line == sent.End.Line
		return reached.End != sent.End && !wholly && start <= guess.Start+len(guess.Text) && end >= guess.Start
	})
}

// A untouchedPart is a part of a state that no range has touched, from where the typing may
// start up to the first range that it displaced: the typed text, and then the base goes on.
type untouchedPart struct {
	start int // in the base
	text  string
}

func (d *delivery) untouchedParts(state string) (all []untouchedPart) {
	meant, agreed := d.change.After.Text, 0
	for agreed < min(len(state), len(meant)) && state[agreed] == meant[agreed] {
		agreed++
	}
	inMeant, inState := d.positions.Mapper(meant), d.positions.Mapper(state)
	shift, previousEnd := 0, 0 // of the edits before the displaced one
	for _, edit := range d.edits[:min(len(d.edits), maxPartsChecked)] {
		start := min(agreed-shift, edit.Start)
		if start < previousEnd {
			break
		}
		_, landed := inState.Offsets(position.RangeOf(inMeant.Range(edit.Start+shift, edit.Start+shift)))
		// On a line that was too short, the range went to its end.
		for landed > 0 && state[landed-1] != '\n' && !strings.HasPrefix(state[landed:], edit.Text) {
			landed--
		}
		// A new line starts with the line break before it.
		for _, start := range []int{start, strings.LastIndexByte(d.base[:start], '\n')} {
			if start < previousEnd {
				continue
			}
			text := state[start+shift : max(start+shift, landed)]
			// An insertion hides nothing, so the typing may go on after it.
			if after, found := strings.CutPrefix(state[landed:], edit.Text); found && edit.Start == edit.End && landed >= start+shift {
				text += after[:strings.IndexByte(after, '\n')+1]
			}
			all = append(all, untouchedPart{start, text})
		}
		shift, previousEnd = shift+len(edit.Text)-(edit.End-edit.Start), edit.End
	}
	return all
}
