package wire

import (
	"bytes"
	"io"
	"maps"
	"net"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient accepts what models and files may hold. Bytes that are not UTF-8 become U+FFFD.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Valid reports whether data is one JSON value, nested at most 10,000 deep.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(lenient) }

// Marshal gives the same bytes for the same value each time, which a service's prompt cache needs.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, lenient, json.Deterministic(true))
}

// Fields are members of a JSON object.
type Fields = map[string]any

// Extended is a value of an SDK's type, with fields that the type lacks or omits when they are empty.
type Extended struct {
	Value any
	Extra Fields
}

// MarshalJSON implements json.Marshaler.
func (e Extended) MarshalJSON() ([]byte, error) {
	encoded, err := Marshal(e.Value)
	if err != nil || len(e.Extra) == 0 {
		return encoded, err
	}
	fields, err := SplitFields(encoded)
	if err != nil {
		return nil, err
	}
	maps.Copy(fields, e.Extra)
	return Marshal(fields)
}

// SplitFields parses a JSON object. It leaves each field's value encoded, so that the order within it is kept.
func SplitFields(object []byte) (Fields, error) {
	var encoded map[string]jsontext.Value
	err := json.Unmarshal(object, &encoded, lenient)
	fields := Fields{}
	for name, value := range encoded {
		fields[name] = value
	}
	return fields, err
}

// A Body is what a request holds besides the settings that the SDK encodes.
type Body struct {
	Extra       Fields   // settings that the SDK's type lacks
	Tools       []byte   // from Cache.Tools
	HistoryName string   // "messages" or "input"
	History     [][]byte // from Cache.History
}

// Join returns the whole request as a list of buffers. The tools and the history
// are not copied or parsed again, which would be most of the work of a step.
func (b Body) Join(settings []byte) (net.Buffers, error) {
	fields, err := SplitFields(settings)
	if err != nil {
		return nil, err
	}
	delete(fields, b.HistoryName)
	maps.Copy(fields, b.Extra)
	if settings, err = Marshal(fields); err != nil {
		return nil, err
	}
	buffers := net.Buffers{bytes.TrimSuffix(settings, []byte("}"))}
	if b.Tools != nil {
		buffers = append(buffers, []byte(`,"tools":`), b.Tools)
	}
	buffers = append(buffers, []byte(`,"`+b.HistoryName+`":[`))
	for i, elements := range b.History {
		if i > 0 {
			buffers = append(buffers, []byte(","))
		}
		buffers = append(buffers, elements)
	}
	return append(buffers, []byte("]}")), nil
}

// readerOf reads the buffers without using them up.
func readerOf(buffers net.Buffers) io.ReadCloser {
	buffers = slices.Clone(buffers)
	return io.NopCloser(&buffers)
}
