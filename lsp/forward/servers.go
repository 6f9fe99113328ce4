// Package forward asks the editor's other language servers, through a client that passes
// requests on to them. It turns their answers into those of semantic.Servers, and decides nothing about them.
package forward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/position"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// answerWait bounds the wait for one answer.
const answerWait = 30 * time.Second

// The requests that a server may or may not support.
const (
	definition     = "textDocument/definition"
	references     = "textDocument/references"
	implementation = "textDocument/implementation"
	hover          = "textDocument/hover"
	rename         = "textDocument/rename"
	prepareCalls   = "textDocument/prepareCallHierarchy"
	prepareTypes   = "textDocument/prepareTypeHierarchy"
	pullDiagnostic = "textDocument/diagnostic"
)

var methods = []string{definition, references, implementation, hover, rename, prepareCalls, prepareTypes, pullDiagnostic}

type object = map[string]any

// Servers implements semantic.Servers for one client.
type Servers struct {
	Call      func(ctx context.Context, method string, params, result any) error
	Notify    func(method string, params any)
	Files     *workspace.Workspace
	Documents *documents.Set
	Positions position.Rules // the client's; each server has an encoding of its own

	byPath     sync.Map // the []server of each file, as of its latest Load
	firstLoads sync.Map // the time.Time of the first Load for each file extension
	lastMain   sync.Map // the name of the server that last answered for each file extension
}

// A server is one entry in the reply to patchpal/servers.
type server struct {
	ID       int
	Name     string
	Encoding protocol.PositionEncodingKind
	Busy     bool
	Methods  []string
	Commands []string
}

// Load implements semantic.Servers.
func (s *Servers) Load(ctx context.Context, paths []string) (semantic.Status, error) {
	uris := make([]string, len(paths))
	for i, path := range paths {
		uris[i] = string(s.Documents.URI(path))
	}
	var byFile [][]server
	if err := s.call(ctx, "the editor", "patchpal/servers", object{"uris": uris, "methods": methods}, &byFile); err != nil {
		return semantic.Status{}, err
	}
	if len(byFile) != len(paths) {
		return semantic.Status{}, semantic.ErrNoServer
	}
	first, _ := s.firstLoads.LoadOrStore(filepath.Ext(paths[0]), time.Now())
	status := semantic.Status{FirstLoad: first.(time.Time)}
	for i, path := range paths {
		s.byPath.Store(path, byFile[i])
	}
	main, err := s.serverFor(paths[0], definition)
	if err == nil {
		s.lastMain.Store(filepath.Ext(paths[0]), main.Name)
	} else if main.Busy {
		status.Starting, err = true, nil
	}
	status.Name, status.Busy = main.Name, main.Busy
	return status, err
}

// ChangedOnDisk implements semantic.Servers. It leaves out edits of open files, which servers read from their buffers.
func (s *Servers) ChangedOnDisk(changes []workspace.Change) {
	var events []object
	for _, whole := range changes {
		for _, c := range whole.Halves() {
			kind := protocol.FileChangeTypeChanged
			switch _, open := s.Files.Buffer(c.After.Path); {
			case !c.After.Exists:
				kind = protocol.FileChangeTypeDeleted
			case !c.Before.Exists:
				kind = protocol.FileChangeTypeCreated
			case open:
				continue
			}
			if !workspace.IsUntitled(c.After.Path) {
				events = append(events, object{"uri": string(s.Documents.URI(c.After.Path)), "type": kind})
			}
		}
	}
	if len(events) > 0 {
		s.Notify("patchpal/changedOnDisk", wire.StdJSON(object{"changes": events}))
	}
}

func (s *Servers) serversOf(path string) []server {
	stored, _ := s.byPath.Load(path)
	servers, _ := stored.([]server)
	return servers
}

// serverFor returns the first of a file's servers that knows symbols, unlike a linter, and supports a method.
// A server that is still starting is returned with an error.
func (s *Servers) serverFor(path, method string) (server, error) {
	var starting server
	unsupported := false
	for _, one := range s.serversOf(path) {
		switch knowsSymbols := slices.Contains(one.Methods, definition); {
		case knowsSymbols && slices.Contains(one.Methods, method):
			return one, nil
		case knowsSymbols:
			unsupported = true
		case one.Busy:
			starting = one
		}
	}
	switch earlier, had := s.lastMain.Load(filepath.Ext(path)); {
	case unsupported:
		return server{}, semantic.ErrUnsupported
	case starting.Busy:
		return starting, fmt.Errorf("%s is still starting", starting.Name)
	case had:
		return server{}, fmt.Errorf("%s has stopped, or does not serve this file", earlier)
	}
	return server{}, semantic.ErrNoServer
}

// send passes one request to a server.
func (s *Servers) send(ctx context.Context, to server, method string, params, result any) error {
	return s.call(ctx, to.Name, "patchpal/forward", object{"server": to.ID, "method": method, "params": params}, result)
}

func (s *Servers) call(ctx context.Context, who, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	var raw json.RawMessage
	err := s.Call(ctx, method, wire.StdJSON(params), &raw)
	failure, failed := errors.AsType[*jsonrpc2.Error](err)
	switch {
	case failed && failure.Code == jsonrpc2.MethodNotFound:
		return semantic.ErrUnsupported
	case failed:
		return fmt.Errorf("%s: %s", who, textedit.HeadBytes(failure.Message, 1000))
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%s did not answer in time (%w)", who, ctx.Err())
	case err != nil || len(raw) == 0:
		return err
	}
	if err := json.Unmarshal(raw, result); err != nil {
		return fmt.Errorf("%s gave an answer that cannot be read: %w", who, err)
	}
	return nil
}

// An exchange is the requests of one question to one server. It reads each file that the answers name once.
type exchange struct {
	*Servers
	server server
	rules  position.Rules
	files  map[string]*mappedFile // by URI
}

type mappedFile struct {
	workspace.File
	*position.Mapper
}

// ask starts an exchange with a request about a point.
func (s *Servers) ask(ctx context.Context, method string, at semantic.Point, params object, result any) (*exchange, error) {
	to, err := s.serverFor(at.Path, method)
	if err != nil {
		return nil, err
	}
	x := &exchange{Servers: s, server: to, rules: s.Positions, files: map[string]*mappedFile{}}
	x.rules.Encoding = to.Encoding
	params["textDocument"], params["position"] = s.identify(at.Path), x.rules.Mapper(at.Text).Position(at.Offset)
	return x, s.send(ctx, to, method, params, result)
}

func (s *Servers) identify(path string) object { return object{"uri": string(s.Documents.URI(path))} }

// file returns the present text at a URI. It has no path if the URI names no file, and no text if it cannot be read.
func (x *exchange) file(uri string) *mappedFile {
	if x.files[uri] == nil {
		var file workspace.File
		if path := x.Documents.Path(uri); path != "" {
			file, _ = x.Files.Load(x.Files.Describe(path))
			file = file.WithLF()
		}
		x.files[uri] = &mappedFile{file, x.rules.Mapper(file.Text)}
	}
	return x.files[uri]
}
