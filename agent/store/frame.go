package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A checkpoint file is a header line and then frames: the payload's length (8 bytes) and CRC-32 (4), and
// the payload. That is one of these kinds, then in format 2 a text of JSON, and then the changes, each
// as the file before and after. It is binary since JSON cannot hold a text or a path that is not UTF-8.
const (
	labelFrame   = 'L' // the Label, which comes first
	editFrame    = 'E' // a Step that is about to be applied
	amendFrame   = 'A' // changes that replace those of the last editFrame or recordFrame; it has no JSON
	changedFrame = 'S' // a Step that a command has made
	ignoredFrame = 'I' // the same for files that git ignores; its texts stand alone, so a reader can skip it

	recordFrame  = 'R' // format 1: changes that are about to be applied
	commandFrame = 'C' // format 1: the turn ran a command

	frameHead = 12
)

// lastTexts holds the text last stored for each path. The next one is stored
// as its difference from it, by the writer, and rebuilt from it, by the reader.
type lastTexts map[string]string

// appendFrame adds a frame. fields is what its JSON holds, or nil for a kind that has none.
func (last lastTexts) appendFrame(out []byte, kind byte, fields any, changes []workspace.Change) []byte {
	start := len(out)
	out = append(append(out, make([]byte, frameHead)...), kind)
	if fields != nil {
		encoded, _ := json.Marshal(fields) // a Label and a Step can always be encoded
		out = append(binary.AppendUvarint(out, uint64(len(encoded))), encoded...)
	}
	if kind == ignoredFrame {
		last = lastTexts{}
	}
	for _, change := range changes {
		out = last.appendFile(last.appendFile(out, change.Before), change.After)
	}
	seal(out[start:])
	return out
}

func (last lastTexts) appendStep(out []byte, step Step) []byte {
	kind := byte(editFrame)
	switch {
	case step.Ignored:
		kind = ignoredFrame
	case step.Command:
		kind = changedFrame
	}
	return last.appendFrame(out, kind, step, step.Changes)
}

func seal(frame []byte) {
	payload := frame[frameHead:]
	binary.LittleEndian.PutUint64(frame, uint64(len(payload)))
	binary.LittleEndian.PutUint32(frame[8:], crc32.ChecksumIEEE(payload))
}

func flagsOf(f *workspace.File) [5]*bool {
	return [...]*bool{&f.Exists, &f.Unsaved, &f.Outside, &f.Secret, &f.Protected}
}

func (last lastTexts) appendFile(out []byte, f workspace.File) []byte {
	var flags uint64
	for bit, set := range flagsOf(&f) {
		if *set {
			flags |= 1 << bit
		}
	}
	head, tail := textedit.CommonEnds(last[f.Path], f.Text)
	last[f.Path] = f.Text
	for _, number := range [...]uint64{flags, uint64(f.Mode), uint64(head), uint64(tail)} {
		out = binary.AppendUvarint(out, number)
	}
	for _, text := range [...]string{f.Path, f.Name, string(f.Encoding), f.Text[head : len(f.Text)-tail]} {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	return out
}

// readFrames fills in an entry, and reports whether the frames were sound. A torn last
// frame is no damage: its edit was never applied. whole is where the sound frames end.
func (e *Entry) readFrames(frames *io.SectionReader, part Part) (whole int64, sound bool) {
	last, lastEdit := lastTexts{}, -1
	for head := make([]byte, frameHead+1); ; {
		if _, err := frames.ReadAt(head, whole); err != nil {
			return whole, errors.Is(err, io.EOF)
		}
		start, size, kind := whole+frameHead, binary.LittleEndian.Uint64(head), head[frameHead]
		if size == 0 || size > uint64(frames.Size()-start) || part == LabelOnly && kind != labelFrame {
			return whole, true
		}
		if whole = start + int64(size); kind == ignoredFrame && part != Everything {
			continue
		}
		payload := make([]byte, size)
		if _, err := frames.ReadAt(payload, start); err != nil || crc32.ChecksumIEEE(payload) != binary.LittleEndian.Uint32(head[8:]) {
			return whole, false
		}
		r, step, texts := fields{rest: payload[1:]}, Step{}, last
		switch kind {
		case labelFrame:
			r.json(&e.Label)
		case commandFrame:
			e.UnrecordedCommands = true
		case ignoredFrame:
			texts = lastTexts{}
			fallthrough
		case editFrame, changedFrame:
			r.json(&step)
		}
		for len(r.rest) > 0 {
			step.Changes = append(step.Changes, workspace.Change{Before: r.file(texts), After: r.file(texts)})
		}
		switch {
		case r.failed:
			return whole, false
		case kind == amendFrame && lastEdit >= 0:
			e.Steps[lastEdit].Changes = step.Changes
		case kind == editFrame || kind == recordFrame:
			lastEdit, e.Steps = len(e.Steps), append(e.Steps, step)
		case kind == changedFrame || kind == ignoredFrame:
			e.Steps = append(e.Steps, step)
		case kind != labelFrame && kind != commandFrame:
			return whole, false
		}
	}
}

// fields reads a payload. After a failure it gives zero values.
type fields struct {
	rest   []byte
	failed bool
}

func (r *fields) number() uint64 {
	number, n := binary.Uvarint(r.rest)
	if n <= 0 {
		*r = fields{failed: true}
		return 0
	}
	r.rest = r.rest[n:]
	return number
}

func (r *fields) text() string {
	size := r.number()
	if size > uint64(len(r.rest)) {
		*r = fields{failed: true}
		return ""
	}
	text := string(r.rest[:size])
	r.rest = r.rest[size:]
	return text
}

func (r *fields) json(into any) {
	if json.Unmarshal([]byte(r.text()), into) != nil {
		*r = fields{failed: true}
	}
}

func (r *fields) file(last lastTexts) workspace.File {
	var f workspace.File
	flags, mode, head, tail := r.number(), r.number(), r.number(), r.number()
	for bit, set := range flagsOf(&f) {
		*set = flags&(1<<bit) != 0
	}
	f.Mode, f.Path, f.Name, f.Encoding = fs.FileMode(mode), r.text(), r.text(), workspace.Encoding(r.text())
	middle, base := r.text(), last[f.Path]
	size := uint64(len(base))
	if head > size || tail > size-head {
		*r = fields{failed: true}
		return f
	}
	f.Text = base[:head] + middle + base[size-tail:] // shares base's memory when nothing differs
	last[f.Path] = f.Text
	return f
}
