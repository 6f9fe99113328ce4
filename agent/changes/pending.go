package changes

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Hunk is whole lines that the agent wrote, and in Text what stood there before.
type Hunk struct {
	textedit.Edit
	Session string       // its author
	marks   []store.Mark // one, unless a formatter has joined hunks
}

// ID names the hunk for as long as it is pending, also after a restart.
func (h Hunk) ID() string { return h.marks[0].String() }

// A pending is the changes to one path that are still to be reviewed.
type pending struct {
	origin workspace.File // whether the file existed before them, its mode and its encoding; it has no text
	file   workspace.File // as the last step left it, or as it has been followed to
	hunks  []Hunk         // they turn file.Text back into the earlier text

	// Of the last step.
	time, turn int64
	session    string
	top, head  string // its checkout, and the commit there

	// A rename is a deleted and a created file that name each other. The hunks of
	// the created one are then against the earlier text of the deleted one.
	partner  string
	oldPath  string // of the created one; it is kept when another file takes that name, and so ends the pair
	lastText string // what a deleted file held last
	// deletedIn is the turn that deleted the file. It is earlier than turn if the file was renamed, and then renamed again.
	deletedIn int64
}

func mark(time int64, parts ...string) store.Mark {
	return store.Mark{Time: time, Digest: workspace.Digest(strings.Join(parts, "\x00"))[:12]}
}

// fileMark stands for all changes to the path up to the last step.
func (p *pending) fileMark() store.Mark { return mark(p.time, p.file.Path) }

func (p *pending) deleted() bool { return p.origin.Exists && !p.file.Exists }
func (p *pending) created() bool { return !p.origin.Exists && p.file.Exists }

// formChanged reports whether the file's mode or encoding has changed.
func (p *pending) formChanged() bool {
	return p.origin.Exists && p.file.Exists && (modesDiffer(p.origin, p.file) || p.origin.Encoding != p.file.Encoding)
}

// empty reports whether nothing is left to review.
func (p *pending) empty() bool {
	switch {
	case p.deleted():
		return false
	case p.created():
		return len(p.hunks) == 0 && p.file.Text != "" && p.partner == ""
	}
	return !p.file.Exists || len(p.hunks) == 0 && !p.formChanged()
}

// without returns the text with some hunks reverted.
func (p *pending) without(hunks []Hunk) string { return textedit.Apply(p.file.Text, editsOf(hunks)) }

func editsOf(hunks []Hunk) []textedit.Edit {
	edits := make([]textedit.Edit, len(hunks))
	for i, h := range hunks {
		edits[i] = h.Edit
	}
	return edits
}

// hasLines reports whether the file's changes can be shown and reverted line by line.
func (p *pending) hasLines() bool {
	return isText(p.file) && p.origin.Mode.Type() == 0 && (len(p.hunks) != 1 || !workspace.IsBinary(p.hunks[0].Text))
}

// compare makes the hunks from an earlier text to the file's. Those that are among known keep their marks and authors.
func (p *pending) compare(earlier string, known map[[2]string][]Hunk) {
	edits := []textedit.Edit{{End: len(p.file.Text), Text: earlier}}
	if earlier == p.file.Text || isText(p.file) && p.origin.Mode.Type() == 0 && !workspace.IsBinary(earlier) {
		edits = textedit.Hunks(p.file.Text, earlier)
	}
	p.hunks = nil
	alike := map[[2]string]int{}
	for _, edit := range edits {
		edit.Text = strings.Clone(edit.Text) // or it would keep all of the earlier text in memory
		key := [2]string{edit.Text, p.file.Text[edit.Start:edit.End]}
		h := Hunk{Session: p.session}
		if n := alike[key]; n < len(known[key]) {
			h = known[key][n]
		} else {
			h.marks = []store.Mark{mark(p.time, p.file.Path, key[0], key[1], fmt.Sprint(n))}
		}
		alike[key]++
		h.Edit = edit
		p.hunks = append(p.hunks, h)
	}
}

// byText indexes the hunks by their old and new text.
func (p *pending) byText() map[[2]string][]Hunk {
	index := map[[2]string][]Hunk{}
	for _, h := range p.hunks {
		key := [2]string{h.Text, p.file.Text[h.Start:h.End]}
		index[key] = append(index[key], h)
	}
	return index
}

// dismiss drops the hunks that have been reviewed.
func (p *pending) dismiss(reviewed map[store.Mark]bool) {
	p.hunks = slices.DeleteFunc(slices.Clone(p.hunks), func(h Hunk) bool { return reviewed[h.marks[0]] })
}

// followed returns what is still pending in a later state of the file. A hunk
// that was typed over is the user's now, but one whose spacing alone has changed is not.
func (p pending) followed(present workspace.File) pending {
	switch {
	case present.Exists != p.file.Exists || present.Mode.Type() != p.file.Mode.Type() || present.Text != p.file.Text && (!p.hasLines() || !isText(present)):
		return pending{origin: formOf(present), file: present}
	case present.Text != p.file.Text:
		pieces := textedit.Pieces(p.file.Text, present.Text)
		p.hunks = shift(widen(p.hunks, pieces, p.file.Text), pieces, present.Text)
	}
	if p.origin.Exists && modesDiffer(p.file, present) {
		p.origin.Mode = present.Mode
	}
	if p.origin.Exists && p.file.Encoding != present.Encoding {
		p.origin.Encoding = present.Encoding
	}
	p.file = present
	return p
}

func formOf(f workspace.File) workspace.File {
	f.Text = ""
	return f
}

// widen drops the hunks that a piece has typed over, and grows the others until each piece is
// inside a hunk or outside all. A formatter may have joined a hunk's line with its neighbour.
func widen(hunks []Hunk, pieces []textedit.Piece, text string) (wide []Hunk) {
	reindents := textedit.Reindents(text, pieces)
	for _, h := range hunks {
		for len(pieces) > 0 && pieces[0].End < h.Start {
			pieces = pieces[1:]
		}
		start, end, typedOver := h.Start, h.End, false
		for _, piece := range pieces {
			if piece.Start > h.End {
				break
			}
			if piece.Start < h.End && h.Start < piece.End {
				start, end, typedOver = min(start, piece.Start), max(end, piece.End), typedOver || !piece.Spacing
			}
			// Lines that come back where they were removed are that hunk, undone.
			typedOver = typedOver || h.Start == h.End && piece.Edit == h.Edit
		}
		h.Edit = h.Reindented(text, reindents)
		switch last := len(wide) - 1; {
		case typedOver:
		case last >= 0 && start < wide[last].End: // the last one has grown over the start of this one
			joined := &wide[last]
			joined.Text = joined.Text[:len(joined.Text)-(joined.End-h.Start)] + h.Text + text[h.End:max(end, joined.End)]
			joined.End, joined.marks = max(end, joined.End), slices.Concat(joined.marks, h.marks)
		default:
			h.Edit = textedit.Edit{Start: start, End: end, Text: text[start:h.Start] + h.Text + text[h.End:end]}
			wide = append(wide, h)
		}
	}
	return wide
}

// shift moves widened hunks to the text that the pieces make.
func shift(hunks []Hunk, pieces []textedit.Piece, text string) (moved []Hunk) {
	by := 0
	pass := func(before func(textedit.Piece) bool) {
		for ; len(pieces) > 0 && before(pieces[0]); pieces = pieces[1:] {
			by += len(pieces[0].Text) - (pieces[0].End - pieces[0].Start)
		}
	}
	for _, h := range hunks {
		pass(func(piece textedit.Piece) bool { return piece.End <= h.Start })
		start := h.Start + by
		pass(func(piece textedit.Piece) bool { return piece.Start < h.End })
		if h.Start, h.End = start, h.End+by; text[h.Start:h.End] != h.Text {
			moved = append(moved, h)
		}
	}
	return moved
}

// uncommitted returns what is still pending after a commit that left the file as given.
func (p pending) uncommitted(committed workspace.File) pending {
	switch {
	case !committed.Exists && !p.file.Exists:
		return pending{file: p.file}
	case !committed.Exists || !p.file.Exists:
		return p
	}
	if strings.Contains(p.file.Text, "\r\n") && !strings.Contains(committed.Text, "\r") { // git converts them
		committed.Text = strings.ReplaceAll(committed.Text, "\n", "\r\n")
	}
	differences := textedit.Hunks(p.file.Text, committed.Text)
	p.hunks = slices.DeleteFunc(slices.Clone(p.hunks), func(h Hunk) bool { return !textedit.AnyMeets(differences, h.Edit, textedit.Edit.Touches) })
	if p.created() && p.partner == "" && len(p.hunks) > 0 {
		p.compare(committed.Text, nil)
	}
	p.origin, p.partner = formOf(p.file), ""
	return p
}
