package workspace

import (
	"context"
	"maps"
	"slices"
	"time"
)

// A Buffer is an editor's copy of a file, as last synced.
type Buffer struct {
	Path     string
	Text     string
	Version  int32
	Language string // the editor's language id
	// Unreported marks a buffer that the editor loaded for an edit of ours and
	// does not sync. Its text is the one that we sent, and its version counts our edits.
	Unreported bool

	saved   string // Text when it was last known to hold no unsaved work
	onDisk  string // the file's text at that moment
	hadFile bool   // a file was there when the buffer was opened
	touched bool   // Text may have changed since

	typedAt time.Time // when a pulled buffer was first seen with this text; zero if we wrote it
}

// Open starts to track a buffer. Paths of buffers are canonical.
func (w *Workspace) Open(b Buffer) {
	disk, _ := readDisk(Location{Path: b.Path})
	b.saved, b.onDisk, b.hadFile, b.touched = disk.Text, disk.Text, disk.Exists, true
	if !b.Unreported && showsAs(disk.Text, b.Text) {
		b.saved, b.touched = b.Text, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, open := w.buffers[b.Path]; !open || known.Unreported || !b.Unreported {
		w.buffers[b.Path] = b
	}
}

// Update records a buffer's new text.
func (w *Workspace) Update(path, text string, version int32) {
	mayMatchDisk := false
	w.amend(path, func(b *Buffer) {
		mayMatchDisk = !b.touched || text == b.saved // as after a reload, a revert or an undo
		b.Text, b.Version, b.touched = text, version, true
	})
	// Compare now: once the file has changed again or gone, the text would pass for unsaved work.
	if mayMatchDisk {
		w.isUnsaved(path)
	}
}

// MarkSaved records that the editor wrote the buffer to its file, if the file
// bears that out. Editors also report the saving of a copy, and a save that
// later typing has overtaken.
func (w *Workspace) MarkSaved(path string) {
	b, _ := w.Buffer(path)
	if disk, _ := readDisk(Location{Path: path}); showsAs(disk.Text, b.Text) {
		w.markClean(b, disk)
	}
}

// AssumeWritten reports whether the file of a buffer has come to hold an edit's text, and then takes the buffer
// to hold it too, unless the editor has said otherwise since. Later ranges would else be for the old text.
func (w *Workspace) AssumeWritten(b Buffer, text string) bool {
	if disk, _ := readDisk(Location{Path: b.Path}); disk.Text != text || text == b.onDisk {
		return false
	}
	w.amend(b.Path, func(now *Buffer) {
		if now.Version == b.Version && now.Text == b.Text {
			now.Text, now.saved, now.onDisk, now.touched = text, text, text, false
		}
	})
	return true
}

// Distrust forgets a buffer that the editor does not report.
func (w *Workspace) Distrust(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.buffers[path].Unreported {
		delete(w.buffers, path)
	}
}

// IsOnDisk reports whether text is what an editor would show of the file at a path.
func IsOnDisk(path, text string) bool {
	disk, _ := readDisk(Location{Path: path})
	return showsAs(disk.Text, text)
}

// MarkDeleted records that a file is gone, although the editor may keep its buffer.
func (w *Workspace) MarkDeleted(path string) {
	w.Distrust(path)
	b, _ := w.Buffer(path)
	w.markClean(b, File{})
}

func (w *Workspace) markClean(b Buffer, disk File) {
	w.amend(b.Path, func(now *Buffer) { now.saved, now.onDisk, now.touched = b.Text, disk.Text, now.Text != b.Text })
}

// Close forgets a buffer.
func (w *Workspace) Close(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.buffers, path)
}

// Buffer returns the open buffer of a path.
func (w *Workspace) Buffer(path string) (Buffer, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b, ok := w.buffers[path]
	return b, ok
}

// OpenPaths returns the paths of all open buffers, sorted.
func (w *Workspace) OpenPaths() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(maps.Keys(w.buffers))
}

// Unsaved returns the buffers whose text the disk lacks, sorted by path.
func (w *Workspace) Unsaved() []Buffer {
	var unsaved []Buffer
	for _, path := range w.OpenPaths() {
		w.pullIfUnsaved(path)
		if b, open := w.Buffer(path); open && w.isUnsaved(path) {
			unsaved = append(unsaved, b)
		}
	}
	return unsaved
}

func (w *Workspace) isUnsaved(path string) bool {
	b, _ := w.Buffer(path)
	if !b.touched {
		return false
	}
	disk, _ := readDisk(Location{Path: path})
	return w.dirty(b, disk)
}

// Diverged reports whether another program changed a file while its buffer held unsaved work.
func (w *Workspace) Diverged(path string) bool {
	b, _ := w.Buffer(path)
	disk, _ := readDisk(Location{Path: path})
	return disk.Exists && disk.Text != b.onDisk && w.dirty(b, disk)
}

// savePoll is how often AwaitSaved looks at the files.
const savePoll = 200 * time.Millisecond

// AwaitSaved reports whether these buffers came to hold no unsaved work before ctx ended.
func (w *Workspace) AwaitSaved(ctx context.Context, paths []string) bool {
	// It polls, since not every editor reports a save, and none reports an undo back to the saved text.
	for slices.ContainsFunc(paths, func(path string) bool { w.pullIfUnsaved(path); return w.isUnsaved(path) }) {
		select {
		case <-time.After(savePoll):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// dirty reports whether b holds unsaved work. LSP has no word for a reload: it
// shows as a change that makes the buffer look like a file that has changed too.
func (w *Workspace) dirty(b Buffer, disk File) bool {
	diskChanged := disk.Text != b.onDisk
	switch {
	case !b.touched:
		return false
	case b.Unreported && (diskChanged || b.hadFile && !disk.Exists):
		w.Distrust(b.Path)
		return false
	case !disk.Exists && b.Text == b.saved: // it holds nothing that the user has not saved
	case diskChanged && !showsAs(disk.Text, b.Text), !diskChanged && b.Text != b.saved:
		return true
	}
	w.markClean(b, disk)
	return false
}

func (w *Workspace) amend(path string, change func(*Buffer)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b, ok := w.buffers[path]; ok {
		change(&b)
		w.buffers[path] = b
	}
}
