package fake

import (
	"encoding/json"
	"slices"
)

// A LanguageServer is another server in the editor, whose answers a test scripts.
type LanguageServer struct {
	Lacks  []string    // the methods that it does not support
	Busy   func() bool // may be nil
	Answer func(Request) (any, error)
}

// A Request is one that the editor has passed on.
type Request struct {
	Method       string
	TextDocument struct{ URI string }
	Position     Position
	NewName      string
}

// Path returns the file that the request is about.
func (r Request) Path() string { return pathOf(r.TextDocument.URI) }

type serversParams struct{ URIs, Methods []string }

type forwardParams struct {
	Method string
	Params json.RawMessage
}

func (e *Editor) listServers(params serversParams) [][]Object {
	e.editing.Lock()
	for _, uri := range params.URIs {
		e.load(pathOf(uri), true)
	}
	e.sync()
	server := e.hooks.LanguageServer
	e.editing.Unlock()
	servers := []Object{}
	if server != nil {
		methods := slices.DeleteFunc(params.Methods, func(method string) bool { return slices.Contains(server.Lacks, method) })
		servers = append(servers, Object{"id": 1, "name": "scripted-ls", "encoding": e.encoding(), "methods": methods, "busy": server.Busy != nil && server.Busy()})
	}
	return slices.Repeat([][]Object{servers}, len(params.URIs))
}

func (e *Editor) forward(params forwardParams) (any, error) {
	e.editing.Lock()
	server := e.hooks.LanguageServer
	e.editing.Unlock()
	request := decode[Request](params.Params)
	request.Method = params.Method
	defer e.Sync()
	return server.Answer(request)
}

// IsLoaded reports whether the editor has a buffer for a file.
func (e *Editor) IsLoaded(name string) bool {
	e.editing.Lock()
	defer e.editing.Unlock()
	return e.buffers[e.Path(name)] != nil
}

// Offset returns the byte offset of a position in a text.
func (e *Editor) Offset(text string, p Position) int { return e.offset(text, p) }

// RangeAt returns the range between two byte offsets of a text.
func (e *Editor) RangeAt(text string, start, end int) Range {
	return Range{e.position(text, start), e.position(text, end)}
}
