// Package wire frames and encodes the JSON-RPC messages of LSP. It knows no method.
package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// The sizes, in bytes, of a message's whole header and of its content.
const (
	maxHeader  = 8 << 10
	maxContent = 1 << 30
)

// ErrNotLSP ends a connection whose input has no valid header.
var ErrNotLSP = errors.New("the input is not LSP")

// A Stream carries messages. It does its own reading, since the library's takes
// a header of any size, and ends the connection at content that is not JSON-RPC.
type Stream struct {
	frameWriter
	in      *bufio.Reader
	ended   func()
	content []byte // reused
}

type frameWriter interface {
	jsonrpc2.Stream
	WriteFrame(context.Context, []byte) (int64, error)
}

// New returns a stream that calls ended as soon as its input ends. The
// connection would report that only after the running requests have returned.
func New(in io.ReadCloser, out io.Writer, ended func()) *Stream {
	stream := jsonrpc2.NewHeaderStream(struct {
		io.ReadCloser
		io.Writer
	}{in, out})
	return &Stream{frameWriter: stream.(frameWriter), in: bufio.NewReaderSize(in, maxHeader), ended: ended}
}

// ReadFrame returns the next message that can be understood, and answers the others.
func (w *Stream) ReadFrame(ctx context.Context) ([]byte, int64, error) {
	for {
		charset, err := w.read()
		if err != nil {
			w.ended()
			return nil, 0, err
		}
		var id jsonrpc2.ID
		if _, err = jsonrpc2.ScanMessageView(w.content); err == nil {
			if charset == "utf-8" || charset == "utf8" {
				return w.content, int64(len(w.content)), nil
			}
			err = jsonrpc2.NewError(jsonrpc2.ParseError, "the charset must be utf-8, not "+charset)
			if message, _ := jsonrpc2.DecodeMessage(w.content); message != nil {
				if call, ok := message.(*jsonrpc2.Call); ok {
					id = call.ID()
				}
			}
		}
		if _, err = w.WriteFrame(ctx, jsonrpc2.AppendResponse(nil, id, nil, err)); err != nil {
			return nil, 0, err
		}
	}
}

// read takes one message's content into w.content.
func (w *Stream) read() (charset string, err error) {
	length, charset, err := readHeader(w.in)
	if err != nil {
		return "", err
	}
	w.content = slices.Grow(w.content[:0], length)[:length]
	if _, err = io.ReadFull(w.in, w.content); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return charset, err
}

func readHeader(in *bufio.Reader) (length int, charset string, err error) {
	length = -1
	for size := 0; ; {
		line, err := in.ReadSlice('\n')
		size += len(line)
		field := strings.TrimRight(string(line), "\r\n")
		name, value, isField := strings.Cut(field, ":")
		switch {
		case size > maxHeader || errors.Is(err, bufio.ErrBufferFull):
			return 0, "", fmt.Errorf("%w: a header is over %d KB", ErrNotLSP, maxHeader>>10)
		case errors.Is(err, io.EOF) && size > 0:
			return 0, "", io.ErrUnexpectedEOF
		case err != nil:
			return 0, "", err
		case field == "" && length < 0:
			return 0, "", fmt.Errorf("%w: a header has no Content-Length", ErrNotLSP)
		case field == "":
			return length, cmp.Or(charset, "utf-8"), nil
		case !isField:
			return 0, "", fmt.Errorf("%w: %.40q is no header field", ErrNotLSP, field)
		case strings.EqualFold(name, "Content-Length"):
			if length, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || length < 0 || length > maxContent {
				return 0, "", fmt.Errorf("%w: Content-Length is %.40q, and must be a number of bytes up to %d GB", ErrNotLSP, strings.TrimSpace(value), maxContent>>30)
			}
		case strings.EqualFold(name, "Content-Type"):
			_, params, _ := mime.ParseMediaType(value)
			charset = strings.ToLower(params["charset"])
		}
	}
}

// Codec writes with the protocol's encoder. It reads with the standard one,
// which leaves URIs as the client spelled them.
type Codec struct{}

// Marshal passes raw JSON through.
func (Codec) Marshal(v any) ([]byte, error) {
	if raw, ok := v.(json.RawMessage); ok {
		return raw, nil
	}
	return protocol.Marshal(v)
}

// Unmarshal is the standard decoder.
func (Codec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// StdJSON encodes one of our own types with encoding/json, whose tags the protocol's encoder does not all follow.
func StdJSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
