package workspace

import (
	"strings"

	"patchpal-lsp/tools/textedit"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// An Encoding is a file's byte order mark. Nothing else is guessed: the bytes
// of a file without one are its text, UTF-8 or not.
type Encoding string

// The encodings, by the names that checkpoints store.
const (
	Plain   Encoding = ""
	UTF8BOM Encoding = "utf-8-bom"
	UTF16LE Encoding = "utf-16le"
	UTF16BE Encoding = "utf-16be"
)

// ByteOrderMark is the mark in UTF-8.
const ByteOrderMark = "\uFEFF"

// binaryProbe is how much of a file is searched for a NUL, as git does.
const binaryProbe = 8000

// Decode splits a file's bytes into its text and its encoding. Encode gives
// the same bytes back, so damaged UTF-16 is left as it is.
func Decode(data string) (string, Encoding) {
	enc := UTF16LE
	switch {
	case strings.HasPrefix(data, ByteOrderMark):
		return data[len(ByteOrderMark):], UTF8BOM
	case strings.HasPrefix(data, "\xfe\xff"):
		enc = UTF16BE
	case !strings.HasPrefix(data, "\xff\xfe"):
		return data, Plain
	}
	text, err := enc.utf16().NewDecoder().String(data[2:])
	if err != nil || enc.Encode(text) != data {
		return data, Plain
	}
	return text, enc
}

// Encode returns the bytes that store text.
func (e Encoding) Encode(text string) string {
	switch e {
	case UTF8BOM:
		return ByteOrderMark + text
	case UTF16LE, UTF16BE:
		data, _ := e.utf16().NewEncoder().String(ByteOrderMark + text) // UTF-16 can hold any text
		return data
	}
	return text
}

func (e Encoding) utf16() encoding.Encoding {
	if e == UTF16BE {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// IsBinary reports whether decoded text is really the content of a binary file.
func IsBinary(text string) bool {
	return strings.IndexByte(text[:min(len(text), binaryProbe)], 0) >= 0
}

// WithLF returns the file as tools get it: lines that end in CR alone end in
// LF, so that all count them as editors do. A commit puts the CRs back.
func (f File) WithLF() File {
	if textedit.OnlyCR(f.Text) && !IsBinary(f.Text) {
		f.Text, f.CRAsLF = textedit.WithLF(f.Text), true
	}
	return f
}

// Verbatim undoes WithLF.
func (f File) Verbatim() File {
	if f.CRAsLF {
		f.Text, f.CRAsLF = textedit.WithCR(f.Text), false
	}
	return f
}
