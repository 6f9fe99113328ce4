// Package fake is an editor for tests. It speaks LSP to a server over a pipe,
// keeps buffers of its own, and can take on the habits of real editors. It
// shares no code with the server's side of the protocol.
package fake

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
)

// patience bounds every wait, so that a test fails and does not hang.
const patience = 60 * time.Second

// A Reporter is told when something is not as expected. A testing.TB is one.
type Reporter interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Object is a JSON object.
type Object = map[string]any

// Habits are the ways in which editors differ.
type Habits struct {
	Name     string // in clientInfo
	Encoding string // of positions; "" is UTF-16
	Extended bool   // it is one of our clients
	FullSync bool   // it sends whole texts
	// Lag holds didChange back until shortly after an applyEdit has been answered.
	Lag bool
	// SkipsStale says "applied" of a stale edit that it skipped, and never checks version 0.
	SkipsStale bool
	// FromZero starts the versions of a buffer at 0.
	FromZero bool
	// WritesSilently saves each edit, and reports neither the edit nor the save.
	WritesSilently bool
	// OneEnding gives a buffer one kind of line ending.
	OneEnding bool
	// Lines puts text that is inserted past the last line on lines of its own, with an empty one after its final newline.
	Lines bool
	// HidesCR holds a CRLF file with LF, and puts a CR before each LF when it saves.
	HidesCR bool
	// RenameSaves writes a buffer when it renames its file.
	RenameSaves bool
	// Detached never reports the buffers that an edit or typing loads.
	Detached  bool
	NoDialogs bool
	// EscapesDrive spells the drive C: as c%3A.
	EscapesDrive bool
	// Forwards passes requests on to Hooks.LanguageServer.
	Forwards bool
	Bare     bool // it announces no capabilities
}

// The editors that tests imitate.
var (
	Ours   = Habits{Name: "ours", Extended: true, OneEnding: true, EscapesDrive: true}
	Neovim = Habits{Name: "Neovim", Lag: true, SkipsStale: true, FromZero: true, Lines: true, RenameSaves: true}
	VSCode = Habits{Name: "Visual Studio Code", Lag: true, FullSync: true, OneEnding: true, EscapesDrive: true}
	Helix  = Habits{Name: "helix", Encoding: "utf-8", FromZero: true, NoDialogs: true}
)

// An Editor is one client.
type Editor struct {
	Habits
	Root string
	// Patience lengthens the wait for a reply, for a person or a real model.
	Patience time.Duration

	t       Reporter
	conn    jsonrpc2.Conn
	dialogs chan *Dialog
	closed  chan struct{}

	// editing is held while buffers change or sync, so that changes are sent in order.
	editing sync.Mutex
	buffers map[string]*buffer // by path
	hooks   Hooks

	mu       sync.Mutex
	received []Message
	news     chan struct{} // closed by the next message
}

// Hooks let a test step into the handling of a request.
type Hooks struct {
	// BeforeEdit runs when an applyEdit has come, before the editor looks at it.
	BeforeEdit func()
	// Edit may drop ranges from an edit, and give the reply.
	Edit func(name string, ranges int) (apply int, applied bool)
	// AfterEdit is the user typing over old, before the edit has been reported.
	AfterEdit func() (old, new string)
	// OnSave changes the text that is saved, as a formatter does.
	OnSave func(text string) string
	// FailSaves makes each save that the server asks for fail.
	FailSaves bool
	// LanguageServer is the editor's other server, for all files.
	LanguageServer *LanguageServer
}

// A Message is a request or notification from the server.
type Message struct {
	Method string
	Params json.RawMessage
}

type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// Connect returns an editor that has not sent initialize yet.
func Connect(t Reporter, root string, habits Habits, server io.ReadWriteCloser) *Editor {
	e := &Editor{
		Habits: habits, Root: root, t: t, buffers: map[string]*buffer{},
		dialogs: make(chan *Dialog, 64), closed: make(chan struct{}), news: make(chan struct{}),
	}
	e.conn = jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(server), jsonrpc2.WithCodec(codec{}))
	e.conn.Go(context.Background(), e.handle)
	return e
}

// Initialize opens the root, if there is one, with these settings.
func (e *Editor) Initialize(settings Object) Object {
	capabilities := Object{
		"general":   Object{"positionEncodings": []string{e.encoding()}},
		"window":    Object{"workDoneProgress": true},
		"workspace": Object{"applyEdit": true, "workspaceEdit": Object{"documentChanges": true, "resourceOperations": []string{"create", "rename", "delete"}}},
		"textDocument": Object{
			"codeAction":     Object{"codeActionLiteralSupport": Object{}},
			"documentSymbol": Object{"hierarchicalDocumentSymbolSupport": true},
		},
	}
	if e.Bare {
		capabilities = Object{}
	}
	if e.Extended {
		capabilities["experimental"] = Object{"patchpal": Object{"version": 1, "forward": e.Forwards}}
	}
	params := Object{"clientInfo": Object{"name": e.Name}, "capabilities": capabilities, "initializationOptions": settings}
	if e.Root != "" {
		params["workspaceFolders"] = []Object{{"uri": e.URI(""), "name": "root"}}
	}
	var result Object
	e.Must(e.Call("initialize", params, &result))
	e.Notify("initialized", Object{})
	return result
}

// Close ends the connection, as an editor that is killed does.
func (e *Editor) Close() {
	select {
	case <-e.closed:
	default:
		close(e.closed)
		_ = e.conn.Close()
	}
}

// Must fails the test on an error.
func (e *Editor) Must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("%v", err)
	}
}

// Call sends a request.
func (e *Editor) Call(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), max(patience, e.Patience))
	defer cancel()
	_, err := e.conn.Call(ctx, method, params, result)
	return err
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	_ = e.conn.Notify(context.Background(), method, params) // a test that closed the connection expects this
}

// Command executes a command with one argument.
func (e *Editor) Command(name string, argument, result any) error {
	return e.Call("workspace/executeCommand", Object{"command": name, "arguments": []any{argument}}, result)
}

// Path returns the path of a name in the root.
func (e *Editor) Path(name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, "untitled:") {
		return name
	}
	return filepath.Join(e.Root, name)
}

// URI returns the URI of a name in the root.
func (e *Editor) URI(name string) string {
	if strings.HasPrefix(name, "untitled:") {
		return name
	}
	path := filepath.ToSlash(e.Path(name))
	drive := filepath.VolumeName(path)
	rest := (&url.URL{Path: path[len(drive):]}).EscapedPath()
	switch {
	case drive == "":
		return "file://" + rest
	case strings.HasPrefix(path, "//") && e.EscapesDrive:
		return "file:" + filepath.ToSlash(drive) + rest
	case strings.HasPrefix(path, "//"):
		return "file://" + filepath.ToSlash(drive) + rest
	case e.EscapesDrive:
		return "file:///" + strings.ToLower(drive[:1]) + "%3A" + rest
	}
	return "file:///" + drive + rest
}

func pathOf(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" {
		path := strings.TrimPrefix(parsed.Path, "/")
		if drive := filepath.VolumeName(path); drive != "" {
			return filepath.FromSlash(strings.ToUpper(drive) + path[len(drive):])
		}
		if parsed.Host != "" {
			parsed.Path = "//" + parsed.Host + parsed.Path
		}
		return filepath.FromSlash(parsed.Path)
	}
	return uri
}

func (e *Editor) handle(ctx context.Context, req *jsonrpc2.Request) (any, error) {
	m := Message{Method: strings.Clone(req.Method()), Params: append(json.RawMessage{}, req.Params()...)}
	e.mu.Lock()
	e.received = append(e.received, m)
	close(e.news)
	e.news = make(chan struct{})
	e.mu.Unlock()
	if !req.IsCall() {
		return nil, nil
	}
	jsonrpc2.Async(ctx)
	switch m.Method {
	case "workspace/applyEdit":
		return e.applyEdit(decode[applyEditParams](m.Params)), nil
	case "window/showMessageRequest":
		return e.showDialog(decode[Dialog](m.Params))
	case "window/showDocument":
		return Object{"success": true}, nil
	case "patchpal/save":
		return e.saveFiles(decode[saveParams](m.Params)), nil
	case "patchpal/willWrite":
		e.Sync()
	case "patchpal/reload":
		e.reload()
	case "patchpal/servers":
		return e.listServers(decode[serversParams](m.Params)), nil
	case "patchpal/forward":
		return e.forward(decode[forwardParams](m.Params))
	case "patchpal/input":
		return Object{"text": TypedAnswer}, nil
	}
	return nil, nil
}

// TypedAnswer is what the user types when asked for text.
const TypedAnswer = "my own words"

func decode[T any](data json.RawMessage) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

// Received returns the parameters of each message with this method so far.
func Received[T any](e *Editor, method string) (all []T) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range e.received {
		if m.Method == method {
			all = append(all, decode[T](m.Params))
		}
	}
	return all
}

// Forget drops the messages so far.
func (e *Editor) Forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.received = nil
}

// Await checks a condition after each message from the server, until it holds.
func (e *Editor) Await(what string, holds func() bool) {
	e.t.Helper()
	deadline := time.After(patience)
	for {
		e.mu.Lock()
		news := e.news
		e.mu.Unlock()
		if holds() {
			return
		}
		select {
		case <-news:
		case <-deadline:
			e.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
