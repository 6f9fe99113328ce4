package store

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A checkpoint file is a header line and then frames: the payload's length (8
// bytes) and CRC-32 (4), and the payload, which starts with one of these kinds.
// It is binary since JSON cannot hold a text or a path that is not UTF-8.
const (
	recordFrame  = 'R' // changes that are about to be applied
	amendFrame   = 'A' // changes that replace those of the last record
	commandFrame = 'C' // the turn ran a command

	frameHead = 12
)

// lastTexts holds the text last stored for each path. The next one is stored
// as its difference from it, by the writer, and rebuilt from it, by the reader.
type lastTexts map[string]string

func (last lastTexts) appendFrame(out []byte, kind byte, changes []workspace.Change) []byte {
	start := len(out)
	out = append(append(out, make([]byte, frameHead)...), kind)
	for _, change := range changes {
		out = last.appendFile(last.appendFile(out, change.Before), change.After)
	}
	seal(out[start:])
	return out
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

// readFrames fills in a turn, and reports whether the frames were sound. A torn
// last frame is no damage: its edit was never applied.
func (t *Turn) readFrames(data []byte) bool {
	last := lastTexts{}
	recordStart := 0
	for len(data) >= frameHead {
		size, sum := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint32(data[8:])
		if data = data[frameHead:]; size > uint64(len(data)) || size == 0 {
			break
		}
		payload := data[:size]
		if data = data[size:]; crc32.ChecksumIEEE(payload) != sum {
			return false
		}
		switch payload[0] {
		case commandFrame:
			t.RanCommands = true
		case recordFrame:
			recordStart = len(t.Changes)
		case amendFrame:
			t.Changes = t.Changes[:recordStart]
		default:
			return false
		}
		for r := (fields{rest: payload[1:]}); len(r.rest) > 0; {
			t.Changes = append(t.Changes, workspace.Change{Before: r.file(last), After: r.file(last)})
			if r.failed {
				return false
			}
		}
	}
	return true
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
