package store

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"unsafe"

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

// pieces are bytes to write, one slice after another, so that a large text need not be copied first.
type pieces [][]byte

// maxCopiedText is the size up to which copying a text costs less than writing it by itself.
const maxCopiedText = 64 << 10

func (p *pieces) number(n uint64) { (*p)[len(*p)-1] = binary.AppendUvarint((*p)[len(*p)-1], n) }

func (p *pieces) text(text string) {
	if p.number(uint64(len(text))); len(text) <= maxCopiedText {
		(*p)[len(*p)-1] = append((*p)[len(*p)-1], text...)
	} else {
		*p = append(*p, unsafe.Slice(unsafe.StringData(text), len(text)), nil)
	}
}

// appendFrame adds a frame. fields is what its JSON holds, or nil for a kind that has none.
func (last lastTexts) appendFrame(out pieces, kind byte, fields any, changes []workspace.Change) pieces {
	frame := pieces{append(make([]byte, frameHead), kind)}
	if fields != nil {
		encoded, _ := json.Marshal(fields) // a Label and a Step can always be encoded
		frame.text(string(encoded))
	}
	if kind == ignoredFrame {
		last = lastTexts{}
	}
	for _, change := range changes {
		last.appendFile(&frame, change.Before)
		last.appendFile(&frame, change.After)
	}
	seal(frame)
	return append(out, frame...)
}

func (last lastTexts) appendStep(out pieces, step Step) pieces {
	kind := byte(editFrame)
	switch {
	case step.Ignored:
		kind = ignoredFrame
	case step.Command:
		kind = changedFrame
	}
	return last.appendFrame(out, kind, step, step.Changes)
}

// seal fills in the head of a frame.
func seal(frame pieces) {
	size, sum := len(frame[0])-frameHead, crc32.ChecksumIEEE(frame[0][frameHead:])
	for _, piece := range frame[1:] {
		size, sum = size+len(piece), crc32.Update(sum, crc32.IEEETable, piece)
	}
	binary.LittleEndian.PutUint64(frame[0], uint64(size))
	binary.LittleEndian.PutUint32(frame[0][8:], sum)
}

func flagsOf(f *workspace.File) [5]*bool {
	return [...]*bool{&f.Exists, &f.Unsaved, &f.Outside, &f.Secret, &f.Protected}
}

func (last lastTexts) appendFile(out *pieces, f workspace.File) {
	var flags uint64
	for bit, set := range flagsOf(&f) {
		if *set {
			flags |= 1 << bit
		}
	}
	head, tail := textedit.CommonEnds(last[f.Path], f.Text)
	last[f.Path] = f.Text
	for _, number := range [...]uint64{flags, uint64(f.Mode), uint64(head), uint64(tail)} {
		out.number(number)
	}
	for _, text := range [...]string{f.Path, f.Name, string(f.Encoding), f.Text[head : len(f.Text)-tail]} {
		out.text(text)
	}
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
		sum := crc32.NewIEEE()
		payload := io.TeeReader(io.NewSectionReader(frames, start, int64(size)), sum)
		r, step, texts := fields{from: bufio.NewReader(payload), left: size}, Step{}, last
		_, _ = r.ReadByte() // the kind, which is known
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
		for r.left > 0 {
			step.Changes = append(step.Changes, workspace.Change{Before: r.file(texts), After: r.file(texts)})
		}
		switch {
		case r.failed || sum.Sum32() != binary.LittleEndian.Uint32(head[8:]):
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
	from   *bufio.Reader
	left   uint64 // bytes
	failed bool
}

func (r *fields) ReadByte() (byte, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	r.left--
	return r.from.ReadByte()
}

func (r *fields) number() uint64 {
	number, err := binary.ReadUvarint(r)
	if err != nil {
		*r = fields{failed: true}
		return 0
	}
	return number
}

func (r *fields) text() string { return r.textBetween("", "", "") }

// textBetween reads the middle of a text of the file at path, and returns the whole.
func (r *fields) textBetween(path, head, tail string) string {
	middle := r.number()
	if r.failed || middle > r.left {
		*r = fields{failed: true}
		return ""
	}
	r.left -= middle
	size := len(head) + int(middle) + len(tail)
	text, err := workspace.ReadText(path, size, io.MultiReader(strings.NewReader(head), io.LimitReader(r.from, int64(middle)), strings.NewReader(tail)))
	if err != nil || len(text) != size {
		*r = fields{failed: true}
	}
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
	base := last[f.Path]
	size := uint64(len(base))
	if head > size || tail > size-head {
		*r = fields{failed: true}
		return f
	}
	if f.Text = r.textBetween(f.Path, base[:head], base[size-tail:]); f.Text == base {
		f.Text = base // one copy is enough
	}
	last[f.Path] = f.Text
	return f
}
