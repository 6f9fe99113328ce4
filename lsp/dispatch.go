package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/host"
)

// A handler starts on the read loop, so it sees documents as they were when its
// message was sent. Before it waits for anything, it calls detach.
type handler func(ctx context.Context, params []byte) (any, error)

type detachKey struct{}

// detach lets the read loop go on while a request is handled.
func detach(ctx context.Context) { ctx.Value(detachKey{}).(func())() }

// begin returns the context of a request. The connection's own is pooled, so
// nothing may derive from it.
func (s *server) begin(pooled context.Context, id jsonrpc2.ID) (ctx context.Context, end func()) {
	ctx, cancel := context.WithCancel(s.life)
	s.requests.Store(id, cancel)
	return context.WithValue(ctx, detachKey{}, sync.OnceFunc(func() { jsonrpc2.Async(pooled) })), func() {
		s.requests.Delete(id)
		cancel()
	}
}

func (s *server) cancelRequest(params struct{ ID any }) {
	id := jsonrpc2.NewStringID(fmt.Sprint(params.ID))
	if number, ok := params.ID.(float64); ok {
		id = jsonrpc2.NewNumberID(int64(number))
	}
	if cancel, running := s.requests.Load(id); running {
		cancel.(context.CancelFunc)()
	}
}

func request[P any](handle func(context.Context, P) (any, error)) handler {
	return func(ctx context.Context, data []byte) (any, error) {
		var params P
		if text := string(data); text != "" && text != "[]" { // Lua sends [] for {}
			if err := json.Unmarshal(data, &params); err != nil {
				return nil, invalid("bad parameters: %v", err)
			}
		}
		return handle(ctx, params)
	}
}

func notification[P any](handle func(P)) handler {
	return request(func(_ context.Context, params P) (any, error) {
		handle(params)
		return nil, nil
	})
}

func invalid(format string, args ...any) error {
	return jsonrpc2.NewError(jsonrpc2.InvalidParams, fmt.Sprintf(format, args...))
}

func (s *server) handlerFor(method string) handler {
	switch method {
	case protocol.MethodInitialized:
		return notification(s.initialized)
	case protocol.MethodCancelRequest:
		return notification(s.cancelRequest)
	case protocol.MethodShutdown:
		return s.shutdown
	case protocol.MethodTextDocumentDidOpen:
		return notification(s.documents.DidOpen)
	case protocol.MethodTextDocumentDidChange:
		return notification(s.documents.DidChange)
	case protocol.MethodTextDocumentDidSave:
		return notification(s.didSave)
	case protocol.MethodTextDocumentDidClose:
		return notification(s.documents.DidClose)
	case protocol.MethodWorkspaceDidChangeConfiguration:
		return notification(s.didChangeConfiguration)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return notification(s.didChangeFolders)
	case protocol.MethodWindowWorkDoneProgressCancel:
		return notification(s.cancelProgress)
	case "patchpal/deleted":
		return notification(s.documents.DidDelete)
	case "patchpal/diagnostics":
		return notification(s.didDiagnose)
	case protocol.MethodTextDocumentCodeAction:
		return request(s.codeActions)
	case protocol.MethodTextDocumentDocumentSymbol:
		return request(s.documentSymbols)
	case protocol.MethodWorkspaceSymbol:
		return request(s.workspaceSymbols)
	case protocol.MethodWorkspaceExecuteCommand:
		return request(s.executeCommand)
	}
	return nil
}

// handle keeps the server alive whatever a message holds.
func (s *server) handle(ctx context.Context, req *jsonrpc2.Request) (result any, err error) {
	isCall := req.IsCall()
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", fault, debug.Stack())
			result, err = nil, jsonrpc2.NewError(jsonrpc2.InternalError, fmt.Sprint("internal error: ", fault))
		}
		switch _, coded := errors.AsType[*jsonrpc2.Error](err); {
		case !isCall:
			result, err = nil, nil // an error would end the connection
		case errors.Is(err, context.Canceled):
			result, err = nil, protocol.ErrRequestCancelled
		case err != nil && !coded:
			result, err = nil, jsonrpc2.NewError(requestFailed, host.Inert(ui.Visible(err.Error())))
		}
	}()
	handle := s.handlerFor(req.Method())
	switch {
	case req.Method() == protocol.MethodExit && s.shutDown:
		s.end(nil)
	case req.Method() == protocol.MethodExit:
		s.end(ErrNoShutdown)
	case req.Method() == protocol.MethodInitialize && s.agent == nil:
		return s.initialize(req.Params())
	case s.agent == nil:
		err = jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "initialize has not been called")
	case s.shutDown || req.Method() == protocol.MethodInitialize:
		err = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "initialize or shutdown has been called already")
	case handle == nil || isCall && strings.HasPrefix(req.Method(), "$/"):
		err = jsonrpc2.NewError(jsonrpc2.MethodNotFound, "unknown method "+req.Method())
	default:
		ctx, end := s.begin(ctx, req.ID())
		defer end()
		return handle(ctx, req.Params())
	}
	return nil, err
}

// requestFailed is LSP's code for a request that was understood and did not succeed.
const requestFailed jsonrpc2.Code = -32803
