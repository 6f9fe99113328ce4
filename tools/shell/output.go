package shell

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"unicode/utf8"

	"patchpal-lsp/tools/workspace"
)

const (
	// The end of the output that a result shows. It is a little under the size
	// at which any result is cut, so that nothing is cut twice.
	tailBytes = 48 << 10
	tailLines = 1950
	// maxSaved caps the file that holds longer output from its start.
	maxSaved = 64 << 20
	// maxProgress is the most that one progress report carries.
	maxProgress = 16 << 10
)

// An output collects what a command prints, in constant memory.
type output struct {
	scratch *workspace.Scratch

	mu       sync.Mutex
	cleaner  cleaner
	tail     []byte
	size     int64 // of all cleaned text
	lines    int
	reported int64 // how much of it progress has passed
	long     bool
	file     *os.File
	saved    int64
	saveErr  error
	dropped  string // why nothing is kept
}

func (o *output) Write(piece []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped != "" {
		return len(piece), nil
	}
	if len(o.tail) > 4*tailBytes {
		o.tail = append(o.tail[:0], lastBytes(o.tail, tailBytes+utf8.UTFMax)...)
	}
	o.grow(o.cleaner.append(o.tail, piece))
	return len(piece), nil
}

// grow takes the tail with new text at its end.
func (o *output) grow(tail []byte) {
	added := tail[len(o.tail):]
	o.tail = tail
	o.size += int64(len(added))
	o.lines += bytes.Count(added, []byte{'\n'})
	if !o.long && (o.size > tailBytes || o.lines > tailLines) {
		o.long, added = true, tail
		o.file, o.saveErr = o.scratch.Create("output-*.txt")
	}
	if o.long && o.saveErr == nil && o.saved < maxSaved {
		var n int
		n, o.saveErr = o.file.Write(added[:min(int64(len(added)), maxSaved-o.saved)])
		o.saved += int64(n)
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.grow(o.cleaner.finish(o.tail))
	if o.file != nil {
		o.file.Close()
	}
}

// kept returns all that could still be shown of the output.
func (o *output) kept() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var saved []byte
	if o.file != nil {
		saved, _ = os.ReadFile(o.file.Name())
	}
	return string(append(saved, o.tail...))
}

// drop discards the output, and all that follows.
func (o *output) drop(why string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropped, o.tail, o.reported = why, nil, o.size
	if o.file != nil {
		_ = os.Truncate(o.file.Name(), 0) // it is ours, and exists
	}
}

// fresh returns the text since its last call, or the end of it.
func (o *output) fresh() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	unseen := o.size - o.reported
	o.reported = o.size
	if unseen > maxProgress {
		return "\n[...]\n" + string(lastBytes(o.tail, maxProgress))
	}
	return string(lastBytes(o.tail, int(unseen)))
}

// end returns the end of the output and, if that is not all, a note on the rest.
func (o *output) end() (text, note string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped != "" {
		return "", o.dropped
	}
	if !o.long {
		return string(o.tail), ""
	}
	tail := lastBytes(o.tail, tailBytes)
	if _, whole, _ := bytes.Cut(tail, []byte{'\n'}); len(tail) < len(o.tail) && len(whole) > tailBytes/2 {
		tail = whole
	}
	for extra := bytes.Count(tail, []byte{'\n'}) - tailLines; extra > 0; extra-- {
		_, tail, _ = bytes.Cut(tail, []byte{'\n'})
	}
	note = fmt.Sprintf("The output was cut: this is the end of %d lines, %d bytes. ", o.lines, o.size)
	switch {
	case o.saveErr != nil:
		note += "The rest could not be saved: " + o.saveErr.Error()
	case o.saved < o.size:
		note += fmt.Sprintf("The first %d MB are in %s", maxSaved>>20, o.file.Name())
	default:
		note += "All of it is in " + o.file.Name()
	}
	return string(tail), note
}

// lastBytes returns at most n bytes from the end of text, in whole characters.
func lastBytes(text []byte, n int) []byte {
	text = text[max(len(text)-n, 0):]
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}
