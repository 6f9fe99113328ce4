package workspace

import (
	"os"
	"time"
)

// reloadLag is how long an editor may take to notice that a file has changed, and to reload its buffer.
const reloadLag = time.Second

// PullBuffersFrom is for an editor that reports no buffers, but tells a file's text when it is
// asked. The workspace then asks whenever it loads a file. It must be called before any other use.
func (w *Workspace) PullBuffersFrom(ask func(onDisk File) (text string, known bool)) { w.ask = ask }

// pull brings a file's buffer up to date, if buffers are pulled.
func (w *Workspace) pull(onDisk File) {
	if w.ask == nil || IsUntitled(onDisk.Path) {
		return
	}
	text, known := w.ask(onDisk)
	b, open := w.Buffer(onDisk.Path)
	// At first sight, a buffer that has not been reloaded yet looks the same as unsaved work.
	for known && !open && !showsAs(onDisk.Text, text) && changedWithin(onDisk.Path, reloadLag) {
		time.Sleep(reloadLag / 10)
		text, known = w.ask(onDisk)
	}
	switch {
	case !known:
	case !open:
		w.Open(Buffer{Path: onDisk.Path, Text: text})
	case text != b.Text:
		w.Update(onDisk.Path, text, b.Version+1)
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
