package fake

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"
)

const bom = "\ufeff"

type buffer struct {
	path     string
	text     string
	saved    string
	version  int
	hasBOM   bool
	hidesCR  bool
	reported bool
	pending  []Object // changes that have not been sent
}

// A Position counts in the editor's encoding.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is half open.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

func (e *Editor) encoding() string {
	if e.Encoding == "" {
		return "utf-16"
	}
	return e.Encoding
}

func (e *Editor) units(text string) int {
	switch e.encoding() {
	case "utf-8":
		return len(text)
	case "utf-32":
		return len([]rune(text))
	}
	return len(utf16.Encode([]rune(text)))
}

func (e *Editor) position(text string, offset int) Position {
	before := text[:offset]
	return Position{strings.Count(before, "\n"), e.units(before[strings.LastIndexByte(before, '\n')+1:])}
}

func (e *Editor) offset(text string, p Position) int {
	lines := strings.SplitAfterN(text, "\n", p.Line+2)
	if p.Line >= len(lines) {
		return len(text)
	}
	start, line := 0, strings.TrimRight(lines[p.Line], "\r\n")
	for _, earlier := range lines[:p.Line] {
		start += len(earlier)
	}
	units := 0
	for i, r := range line {
		if units >= p.Character {
			return start + i
		}
		units += e.units(string(r))
	}
	return start + len(line)
}

// shown returns what the editor makes of a file.
func (e *Editor) shown(path string) (text string, hasBOM bool) {
	data, _ := os.ReadFile(path)
	text, hasBOM = strings.CutPrefix(string([]rune(string(data))), bom)
	if e.OneEnding && strings.Count(text, "\r\n")*2 != strings.Count(text, "\n")+strings.Count(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	if e.HidesCR {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text, hasBOM
}

func (e *Editor) load(path string, report bool) *buffer {
	b := e.buffers[path]
	if b == nil {
		b = &buffer{path: path, version: 1}
		if e.FromZero {
			b.version = 0
		}
		b.text, b.hasBOM = e.shown(path)
		b.hidesCR = e.HidesCR && strings.Contains(e.Disk(path), "\r\n")
		b.saved, e.buffers[path] = b.text, b
	}
	if report && !b.reported {
		b.reported, b.pending = true, nil
		e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": e.URI(path), "version": b.version, "text": b.text, "languageId": ""}})
	}
	return b
}

func (e *Editor) splice(b *buffer, start, end int, text string) {
	b.pending = append(b.pending, Object{"range": Range{e.position(b.text, start), e.position(b.text, end)}, "text": text})
	b.text = b.text[:start] + text + b.text[end:]
	b.version++
}

func (e *Editor) sync() {
	for _, b := range e.buffers {
		if len(b.pending) > 0 && b.reported {
			if e.FullSync {
				b.pending = []Object{{"text": b.text, "range": nil}}
			}
			e.Notify("textDocument/didChange", Object{"textDocument": Object{"uri": e.URI(b.path), "version": b.version}, "contentChanges": b.pending})
		}
		b.pending = nil
	}
}

// Sync sends the changes that have been held back.
func (e *Editor) Sync() {
	e.editing.Lock()
	defer e.editing.Unlock()
	e.sync()
}

// SetHooks replaces the hooks.
func (e *Editor) SetHooks(hooks Hooks) {
	e.editing.Lock()
	defer e.editing.Unlock()
	e.hooks = hooks
}

// Open shows a file, or an untitled document.
func (e *Editor) Open(name string) {
	e.editing.Lock()
	defer e.editing.Unlock()
	e.load(e.Path(name), true)
}

// Discard is the user closing a file without saving it.
func (e *Editor) Discard(name string) {
	e.editing.Lock()
	defer e.editing.Unlock()
	e.forget(e.Path(name))
}

func (e *Editor) forget(path string) {
	if b := e.buffers[path]; b != nil && b.reported {
		e.Notify("textDocument/didClose", Object{"textDocument": Object{"uri": e.URI(path)}})
	}
	delete(e.buffers, path)
}

// Replace is the user typing over the first occurrence of old, or at the start for "".
func (e *Editor) Replace(name, old, new string) {
	e.ReplaceUnsent(name, old, new)
	e.Sync()
}

// ReplaceUnsent is Replace in the instant before the editor tells the server.
func (e *Editor) ReplaceUnsent(name, old, new string) {
	e.editing.Lock()
	defer e.editing.Unlock()
	b := e.load(e.Path(name), !e.Detached)
	i := strings.Index(b.text, old)
	if i < 0 {
		e.t.Errorf("%s has no %q to type over: %q", name, old, b.text)
		return
	}
	e.splice(b, i, i+len(old), new)
}

// TypeWithinHook is the user typing at a file's start, after the editor has
// checked an edit. It is for Hooks.Edit, which it takes off.
func (e *Editor) TypeWithinHook(name, text string) {
	e.hooks.Edit = nil
	e.splice(e.buffers[e.Path(name)], 0, 0, text)
}

// Text returns what the user sees of a file: its buffer, or else the disk.
func (e *Editor) Text(name string) string {
	e.editing.Lock()
	defer e.editing.Unlock()
	if b := e.buffers[e.Path(name)]; b != nil {
		return b.text
	}
	return e.Disk(name)
}

// Missing is what Disk gives for a file that is not there.
const Missing = "(no such file)"

// Disk returns a file's bytes.
func (e *Editor) Disk(name string) string {
	data, err := os.ReadFile(e.Path(name))
	if err != nil {
		return Missing
	}
	return string(data)
}

// Range returns where a text first stands in a file.
func (e *Editor) Range(name, part string) Range {
	text := e.Text(name)
	i := strings.Index(text, part)
	return Range{e.position(text, i), e.position(text, i+len(part))}
}

// Slice returns a range of a file's text.
func (e *Editor) Slice(name string, r Range) string {
	text := e.Text(name)
	return text[e.offset(text, r.Start):e.offset(text, r.End)]
}

// SaveAll is the user saving every changed buffer.
func (e *Editor) SaveAll() {
	e.editing.Lock()
	defer e.editing.Unlock()
	for _, b := range e.buffers {
		if b.text != b.saved {
			e.Must(e.save(b))
		}
	}
}

func (e *Editor) save(b *buffer) error {
	if e.hooks.OnSave != nil {
		e.splice(b, 0, len(b.text), e.hooks.OnSave(b.text))
	}
	data := b.text
	if b.hidesCR {
		data = strings.ReplaceAll(data, "\n", "\r\n")
	}
	if b.hasBOM {
		data = bom + data
	}
	if err := os.WriteFile(b.path, []byte(data), 0o644); err != nil {
		return err
	}
	b.saved = b.text
	if e.sync(); b.reported {
		e.Notify("textDocument/didSave", Object{"textDocument": Object{"uri": e.URI(b.path)}})
	}
	return nil
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

type saveParams struct {
	Files []struct{ URI, SHA256 string }
}

func (e *Editor) saveFiles(params saveParams) Object {
	e.editing.Lock()
	defer e.editing.Unlock()
	defer e.sync()
	files := []Object{}
	for _, f := range params.Files {
		b := e.load(pathOf(f.URI), true)
		files = append(files, Object{"uri": f.URI, "saved": !e.hooks.FailSaves && (f.SHA256 == "" || f.SHA256 == digest(b.text)) && e.save(b) == nil})
	}
	return Object{"files": files}
}

func (e *Editor) reload() {
	e.editing.Lock()
	defer e.editing.Unlock()
	defer e.sync()
	for _, b := range e.buffers {
		if text, _ := e.shown(b.path); b.text == b.saved && text != b.text {
			e.splice(b, 0, len(b.text), text)
			b.saved = text
		}
	}
}
