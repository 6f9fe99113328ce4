package wire

import (
	"bytes"
	"encoding/base64"
	"io"
	"net"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"patchpal-lsp/agent/llm"
)

// A Body is JSON in pieces, which are sent as they are.
type Body struct{ pieces net.Buffers }

// Add appends a piece. The caller must not change it afterwards.
func (b *Body) Add(piece []byte) { b.pieces = append(b.pieces, piece) }

// Text appends punctuation.
func (b *Body) Text(text string) { b.Add([]byte(text)) }

// CutSuffix takes suffix off the last piece, and reports whether it was there.
func (b *Body) CutSuffix(suffix string) (found bool) {
	last := &b.pieces[len(b.pieces)-1]
	*last, found = bytes.CutSuffix(*last, []byte(suffix))
	return found
}

// Bytes joins the pieces, for the rare request that is not streamed.
func (b *Body) Bytes() []byte { return bytes.Join(b.pieces, nil) }

func (b *Body) size() (size int64) {
	for _, piece := range b.pieces {
		size += int64(len(piece))
	}
	return size
}

func (b *Body) open() (io.ReadCloser, error) {
	pieces := slices.Clone(b.pieces) // reading consumes the list
	return io.NopCloser(&pieces), nil
}

// Valid reports whether data is one JSON value, nested at most 10,000 deep.
func Valid(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// JSON is encoded text under construction.
type JSON []byte

// Raw appends text that is JSON already.
func (j JSON) Raw(text string) JSON { return append(j, text...) }

// String appends a quoted string. Bytes that are not UTF-8 become U+FFFD.
func (j JSON) String(text string) JSON {
	j, _ = jsontext.AppendQuote(slices.Grow(j, len(text)+len(text)/8+8), text)
	return j
}

// Comma parts the next element of a list from the last, if there is one.
func (j JSON) Comma() JSON {
	if len(j) == 0 || j[len(j)-1] == '[' {
		return j
	}
	return append(j, ',')
}

// Base64 appends data as a quoted string that starts with prefix.
func (j JSON) Base64(prefix string, data []byte) JSON {
	j = j.String(prefix)
	return append(base64.StdEncoding.AppendEncode(j[:len(j)-1], data), '"')
}

// DataURL appends an image as a quoted data: address.
func (j JSON) DataURL(image llm.Image) JSON {
	return j.Base64("data:"+image.MediaType+";base64,", image.Data)
}

// Tools appends the member "tools", unless there are none: each is its name,
// description and schema, between open and end.
func (j JSON) Tools(tools []llm.ToolSpec, open, schemaKey, end string) JSON {
	if len(tools) == 0 {
		return j
	}
	j = j.Raw(`,"tools":[`)
	for _, tool := range tools {
		j = j.Comma().Raw(open).Raw(`"name":`).String(tool.Name).Raw(`,"description":`).String(tool.Description)
		j = j.Raw(",").String(schemaKey).Raw(":")
		if len(tool.Schema) == 0 {
			j = j.Raw(`{"type":"object","properties":{}}`)
		}
		j = append(j, tool.Schema...).Raw(end)
	}
	return j.Raw("]")
}
