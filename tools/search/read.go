package search

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"unsafe"

	"patchpal-lsp/tools/notebook"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	// pieceSize is how much is read at a time. It stays in a core's cache.
	pieceSize = 128 << 10
	// maxHeld bounds what is held at once: a line for Grep, a file for Scan or in UTF-16.
	maxHeld = 64 << 20
)

// A reader reads one file after another into the same memory.
type reader struct {
	buffer []byte
	stamp  stamp // of the last file, from before its content was read
}

// read hands a file's decoded text to use: all at once if whole is set, and
// else in pieces of complete lines, until use returns false. A notebook's text
// is its cells, so that line numbers agree with those of a read.
func (r *reader) read(path string, whole bool, use func(text []byte, last bool) bool) omission {
	f, current, err := openFile(path)
	if err != nil {
		return omissionOf(err)
	}
	defer f.Close()
	r.stamp = current
	if r.buffer == nil {
		r.buffer = make([]byte, pieceSize)
	}
	left, filled, last := current.size, 0, false
	fill := func(size int) {
		if size > len(r.buffer) {
			r.buffer = append(make([]byte, 0, max(size, 2*len(r.buffer))), r.buffer[:filled]...)
			r.buffer = r.buffer[:cap(r.buffer)]
		}
		for filled < size && !last {
			var n int
			n, err = f.Read(r.buffer[filled:size])
			filled, left = filled+n, left-int64(n)
			// Knowing the size saves the last read, which would only report the end of the file.
			last = err != nil || left == 0
		}
	}
	failed := func() bool { return err != nil && !errors.Is(err, io.EOF) }

	fill(pieceSize)
	head := asString(r.buffer[:filled])
	wide := len(head) >= 2 && (head[:2] == "\xff\xfe" || head[:2] == "\xfe\xff")
	if !wide && workspace.IsBinary(head) {
		return notText
	}
	if !last && (whole || wide || notebook.Is(path) || textedit.OnlyCR(head) && current.size < maxHeld) {
		if current.size >= maxHeld {
			return tooLarge
		}
		fill(int(current.size))
		last = true
	}
	text, _ := workspace.Decode(asString(r.buffer[:filled]))
	if wide && workspace.IsBinary(text) {
		return notText
	}
	if last {
		text = notebook.Shown(path, textedit.WithLF(text))
	}
	for !last {
		end := bytes.LastIndexByte(asBytes(text), '\n') + 1
		if end > 0 && !use(asBytes(text[:end]), false) {
			return included
		}
		if filled = copy(r.buffer, text[end:]); filled >= maxHeld {
			return tooLarge
		}
		fill(min(max(pieceSize, 2*filled), maxHeld))
		text = asString(r.buffer[:filled])
	}
	if failed() {
		return unreadable
	}
	use(asBytes(text), true)
	return included
}

func omissionOf(err error) omission {
	if errors.Is(err, fs.ErrNotExist) {
		return irrelevant
	}
	return unreadable
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// asBytes returns bytes that must not be changed.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
