package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"patchpal-lsp/tools/textedit"
)

const (
	// reloadLag is how long an editor may take to notice that a file has changed, and to reload its buffer.
	reloadLag = time.Second
	// typingPause is how long unsaved text must stay the same before it is replaced.
	typingPause = time.Second
)

// A WholeTextEditor is an editor that reports no buffers. It can only be asked for a file's
// whole text, and to replace that text. It is the Applier of a workspace that pulls from it.
type WholeTextEditor struct {
	// Read, if not nil, returns the text that the user sees.
	Read func(path string) (string, error)
	// Write, if not nil, replaces that text. Its error wraps ErrUnsure if it may have done so.
	Write func(path, text string) error
	// MaxText is the size in bytes of the largest text that the two can carry.
	MaxText int
	// Backup stores a copy of a file that the editor may save over, and returns the copy's path.
	Backup func(path string) (string, error)

	files *Workspace
}

// PullBuffersFrom makes the workspace ask an editor for a file's text whenever it loads the file.
// It must be called before any other use.
func (w *Workspace) PullBuffersFrom(editor WholeTextEditor) Applier {
	if editor.files = w; editor.Read != nil {
		w.ask = editor.read
	} else {
		editor.Write = nil // it would replace unsaved text that we cannot see
	}
	return editor
}

func (e WholeTextEditor) read(onDisk File) (text string, known bool) {
	if !e.carries(onDisk) {
		return "", false
	}
	text, err := e.Read(onDisk.Path)
	// Some editors answer with no text for a file that does not exist.
	return strings.TrimPrefix(text, "\ufeff"), err == nil && (onDisk.Exists || text != "")
}

// carries reports whether the editor can show a file's text as it is.
func (e WholeTextEditor) carries(f File) bool {
	return len(f.Text) <= e.MaxText && utf8.ValidString(f.Text) && !strings.ContainsRune(f.Text, 0) &&
		(f.Encoding == Plain || f.Encoding == UTF8BOM)
}

// keepsBytes reports whether any editor would save the file byte for byte. Editors differ in
// what they do with a byte order mark, with CR and with a missing final newline.
func (e WholeTextEditor) keepsBytes(f File) bool {
	return e.carries(f) && f.Encoding == Plain && !strings.Contains(f.Text, "\r") && strings.HasSuffix(f.Text, "\n")
}

// takes reports whether a change to a file without unsaved text goes through the editor, and not straight to the disk.
func (e WholeTextEditor) takes(c Change) bool {
	if e.Write == nil || c.Renames() || c.Before.Mode != c.After.Mode || !e.keepsBytes(c.After) {
		return false
	}
	if !c.Before.Exists {
		return !c.After.Outside // editors refuse files outside their project
	}
	// An editor that has not reloaded the file yet would merge our text with its old one.
	b, open := e.files.Buffer(c.Before.Path)
	return open && b.Text == c.Before.Text && e.keepsBytes(c.Before)
}

// Apply reads the file once more, since a write has no version to check, then writes it and reads it back.
func (e WholeTextEditor) Apply(ctx context.Context, c Change) ([]Change, error) {
	present, err := e.files.Load(c.Before.Location)
	switch {
	case err != nil:
		return nil, err
	case present.Text != c.Before.Text || present.Exists != c.Before.Exists:
		return nil, ErrStale
	case present.Unsaved && (e.Write == nil || !c.After.Exists || c.Renames() || c.Before.Mode != c.After.Mode || !e.carries(c.After)):
		return nil, errors.New("it has unsaved text, and this editor cannot be asked for that change; ask the user to save it")
	case present.Unsaved && e.files.lacksDiskChanges(present.Path):
		return nil, errors.New("it has unsaved text and has also changed on disk, and this editor would save one over the other; " +
			"ask the user to save or reload it")
	case !present.Unsaved && !e.takes(c):
		return Disk{}.Apply(ctx, c)
	case present.Unsaved:
		return e.writeUnsaved(ctx, c)
	}
	return e.write(c)
}

// writeUnsaved is write for a file that the user is working on, where a write can cost them text in two ways.
func (e WholeTextEditor) writeUnsaved(ctx context.Context, c Change) ([]Change, error) {
	// A keystroke between the last read and the write would be overwritten, so nothing is written while the user types.
	b, _ := e.files.Buffer(c.Before.Path)
	if wait := typingPause - time.Since(b.typedAt); wait > 0 {
		select {
		case <-time.After(wait):
			return nil, ErrStale
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if b.onDisk == "" {
		return e.write(c)
	}
	// The editor may save the buffer. If another program changed the file before we first saw
	// the buffer, that change looks like text that the user has replaced, and the save drops it.
	backup, err := e.Backup(c.Before.Path)
	if err != nil {
		return nil, fmt.Errorf("it has unsaved text, and its saved version could not be backed up: %w", err)
	}
	landed, err := e.write(c)
	if len(landed) > 0 && !e.files.isUnsaved(c.After.Path) {
		landed[0].Note = fmt.Sprintf("The editor saved %s with the user's unsaved text. The version that was on disk is kept at %s.", c.After.Name, backup)
	}
	return landed, err
}

// write replaces the text in the editor, and confirms it.
func (e WholeTextEditor) write(c Change) ([]Change, error) {
	if err := os.MkdirAll(filepath.Dir(c.After.Path), 0o777); err != nil {
		return nil, err
	}
	if err := e.Write(c.After.Path, c.After.Text); errors.Is(err, ErrUnsure) {
		return []Change{c}, err
	} else if err != nil {
		return nil, err
	}
	now, err := e.files.Load(c.After.Location)
	switch {
	case err != nil:
		return []Change{c}, err
	case now.Exists == c.Before.Exists && now.Text == c.Before.Text:
		return nil, errors.New("the editor said that it wrote the file, but its text did not change")
	case !now.Unsaved:
		c.After.Text = now.Text // with whatever the editor's formatter did when it saved
	case now.Text == c.After.Text:
		e.files.amend(now.Path, func(b *Buffer) { b.typedAt = time.Time{} })
	}
	return []Change{c}, nil
}

// Save is unsupported.
func (WholeTextEditor) Save(context.Context, []string) error { return errors.ErrUnsupported }

// Reload does nothing, since the editor watches its own files.
func (WholeTextEditor) Reload(context.Context) {}

// pull brings a file's buffer up to date, if buffers are pulled.
func (w *Workspace) pull(onDisk File) {
	if w.ask == nil || IsUntitled(onDisk.Path) {
		return
	}
	text, known := w.ask(onDisk)
	b, open := w.Buffer(onDisk.Path)
	// A text that we have not seen before may be unsaved work, or an earlier state of a file that has just changed again.
	for known && (!open || text != b.Text) && !showsAs(onDisk.Text, text) && changedWithin(onDisk.Path, reloadLag) {
		time.Sleep(reloadLag / 10)
		text, known = w.ask(onDisk)
	}
	switch {
	case !known && !b.touched:
		w.Close(onDisk.Path)
	case !known:
	case !open:
		w.Open(Buffer{Path: onDisk.Path, Text: text, typedAt: time.Now()})
	case text != b.Text:
		w.Update(onDisk.Path, text, b.Version+1)
		w.amend(onDisk.Path, func(b *Buffer) { b.typedAt = time.Now() })
	}
}

// lacksDiskChanges is Diverged for a pulled buffer. Its saves are not reported, so the
// change on disk may be the user's own, and the buffer then has it too.
func (w *Workspace) lacksDiskChanges(path string) bool {
	if !w.Diverged(path) {
		return false
	}
	b, _ := w.Buffer(path)
	disk, _ := readDisk(Location{Path: path})
	shown := NormalizeEOL(b.Text)
	merged, err := textedit.Merge(NormalizeEOL(b.onDisk), shown, NormalizeEOL(disk.Text))
	return err != nil || merged != shown
}

// Pull asks the editor about the first few of these files, if buffers are pulled, so that Unsaved knows of them.
func (w *Workspace) Pull(paths []string) {
	const maxFiles, maxBytes = 10, 1 << 20 // the editor opens a buffer for each
	if w.ask == nil {
		return
	}
	for _, path := range paths[:min(len(paths), maxFiles)] {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxBytes {
			_, _ = w.Load(w.Describe(path)) // a file that cannot be read has no buffer
		}
	}
}

// pullIfUnsaved asks again about a buffer that had unsaved work, which the user may have saved or dropped since.
func (w *Workspace) pullIfUnsaved(path string) {
	if b, _ := w.Buffer(path); w.ask != nil && b.touched {
		onDisk, _ := readDisk(Location{Path: path})
		w.pull(onDisk)
	}
}

func changedWithin(path string, period time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < period
}
