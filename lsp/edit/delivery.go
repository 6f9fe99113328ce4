package edit

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A delivery is one change on its way to one document.
type delivery struct {
	change  workspace.Change // in the form that the buffer holds text in
	found   workspace.File   // as it was loaded
	buffer  workspace.Buffer
	synced  bool   // the editor reports this document's text
	base    string // the text that the ranges were computed for
	hidesCR bool   // the editor loaded the file for this edit, and holds it with LF

	positions position.Rules
	edits     []textedit.Edit
	ranges    []protocol.TextEdit // the edits, as sent

	refusal error // if the editor said that it did not apply them
	watch   *documents.Watch
}

// prepare checks that a change still starts from the present, and picks the text to compute
// ranges for: the one that the client last synced. The caller ends its watch.
func (e *Editor) prepare(ctx context.Context, c workspace.Change) (*delivery, error) {
	path := c.Before.Path
	if b, open := e.files.Buffer(path); open && e.client.Extended && c.Before.Exists && b.Text != c.Before.Text && !c.Before.Unsaved {
		e.reload(ctx, e.documents.URI(path))
	}
	d := &delivery{change: c, found: c.Before, base: c.Before.Text, positions: e.client.Positions, watch: e.documents.Watch(path)}
	b, open := e.files.Buffer(path)
	present, err := e.files.Load(c.Before.Location)
	if now, _ := e.files.Buffer(path); err == nil && (now.Text != b.Text || present.Text != c.Before.Text || present.Unsaved != c.Before.Unsaved) {
		err = workspace.ErrStale
	}
	if open {
		d.buffer, d.synced, d.base = b, !b.Unreported, b.Text
	}
	return d, err
}

// fitToBuffer puts a change to a saved file into the form that its buffer holds text in.
// It reports false if saving that buffer would not make the change.
func (d *delivery) fitToBuffer() (fits bool) {
	if !d.synced || d.found.Unsaved {
		return true
	}
	d.change.Before.Text, _ = d.buffer.Show(d.change.Before.Text)
	d.change.After.Text, fits = d.buffer.Show(d.change.After.Text)
	return fits && d.change.After.Text != d.base
}

func (d *delivery) computeRanges(addsNewline bool) error {
	d.edits = textedit.Edits(d.base, d.change.After.Text)
	m := d.positions.Mapper(d.base)
	for _, edit := range d.edits {
		if !utf8.ValidString(edit.Text) {
			return errors.New("an editor cannot be sent bytes that are not UTF-8, and the file has unsaved text; save it, and try again")
		}
		if addsNewline && edit.Start == len(d.base) {
			edit = beforeFinalNewline(d.base, edit)
		}
		d.ranges = append(d.ranges, protocol.TextEdit{Range: m.Range(edit.Start, edit.End), NewText: edit.Text})
	}
	if d.base == "" && !d.synced {
		d.ranges[0].Range.End.Line = 1 // to Neovim an empty file has one line, which must go
	}
	return nil
}

// beforeFinalNewline moves lines that are appended to the end of the last line.
// Past it, Neovim would add an empty line as well.
func beforeFinalNewline(text string, appended textedit.Edit) textedit.Edit {
	for _, eol := range []string{"\r\n", "\n"} {
		if lines, ends := strings.CutSuffix(appended.Text, eol); ends && strings.HasSuffix(text, eol) {
			at := len(text) - len(eol)
			return textedit.Edit{Start: at, End: at, Text: eol + lines}
		}
	}
	return appended
}

// creates reports whether the editor has neither a file nor a buffer to edit.
func (d *delivery) creates() bool { return !d.change.Before.Exists && !d.synced }

// failed returns the error of a delivery, with its change if that may have landed all the same.
func (d *delivery) failed(err error) ([]workspace.Change, error) {
	if errors.Is(err, workspace.ErrUnsure) {
		return []workspace.Change{d.change}, err
	}
	return nil, err
}

// staleOr asks for another try if the document has moved on, and else returns failure.
func (e *Editor) staleOr(d *delivery, failure error) error {
	b, open := e.files.Buffer(d.change.Before.Path)
	present, err := e.files.Load(d.change.Before.Location)
	moved := open && (b.Text != d.base || d.synced && b.Version != d.buffer.Version) || d.synced && !open
	if moved || err == nil && (present.Text != d.found.Text || present.Exists != d.found.Exists) {
		return workspace.ErrStale
	}
	return failure
}
