// Package lsp is the language server. With its subpackages it alone knows LSP: it
// turns documents into workspace buffers, commands into prompts, and the
// agent's edits and questions into requests to the editor.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"patchpal-lsp/agent"
	"patchpal-lsp/agent/config"
	"patchpal-lsp/lsp/documents"
	"patchpal-lsp/lsp/host"
	"patchpal-lsp/lsp/wire"
	"patchpal-lsp/tools/workspace"
)

// Options configure a server.
type Options struct {
	Version string
	Flags   config.Flags
	Getenv  func(string) string // nil is the process's environment
}

// cancelGrace bounds the wait for an editor once nothing depends on its answer.
const cancelGrace = 2 * time.Second

// ErrNoShutdown is returned by Serve for an exit that no shutdown preceded.
var ErrNoShutdown = errors.New("the client sent exit without shutdown")

// A server is one connection to one editor.
type server struct {
	options  Options
	conn     jsonrpc2.Conn
	life     context.Context // ends with the input
	end      context.CancelCauseFunc
	workers  sync.WaitGroup
	requests sync.Map // jsonrpc2.ID to the context.CancelFunc of each that runs

	// Set by initialize, on the read loop, before anything else runs.
	client    client
	agent     *agent.Agent
	host      *host.Host
	documents *documents.Set
	shutDown  bool

	files    *workspace.Workspace
	review   review
	findings findings
}

// Serve speaks LSP until the input ends, the client exits or ctx is cancelled.
// When it returns, every turn and child process has ended.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	s := &server{options: options, files: workspace.New()}
	s.life, s.end = context.WithCancelCause(ctx)

	// Reading stdin and writing stdout cannot be interrupted, but these pipes can.
	input, feed := io.Pipe()
	drain, output := io.Pipe()
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	context.AfterFunc(writing, func() { drain.Close() })
	giveUpSoon := func() { time.AfterFunc(cancelGrace, stopWriting) } // on a client that has stopped reading
	go func() {
		_, err := io.Copy(feed, in)
		feed.CloseWithError(err)
		giveUpSoon()
	}()
	go func() {
		_, err := io.Copy(out, drain)
		drain.CloseWithError(err)
		stopWriting()
	}()
	s.conn = jsonrpc2.NewConn(wire.New(input, output, func() { s.end(nil) }), jsonrpc2.WithCodec(wire.Codec{}))
	s.conn.Go(context.WithoutCancel(ctx), s.handle)

	select {
	case <-s.life.Done():
	case <-s.conn.Done():
	}
	s.end(nil)
	feed.Close()
	giveUpSoon()
	<-s.conn.Done()
	if s.agent != nil {
		s.agent.Close()
		defer s.host.Close()
	}
	s.workers.Wait()
	output.Close()
	<-writing.Done()
	if cause := context.Cause(s.life); errors.Is(cause, ErrNoShutdown) {
		return cause
	}
	if err := s.conn.Err(); errors.Is(err, wire.ErrNotLSP) {
		return fmt.Errorf("%w; see --help", err)
	}
	return s.conn.Err()
}

// call sends a request. It must not be made from the read loop.
func (s *server) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	return protocol.Call(ctx, s.conn, method, params, result)
}

// notify has nobody to tell of a failure: the connection is gone then.
func (s *server) notify(method string, params any) { _ = s.conn.Notify(s.life, method, params) }

// text returns the document at a URI as the editor shows it, or would show it once opened.
func (s *server) text(uri string) (documents.Document, error) {
	if doc, open := s.documents.Find(uri); open {
		return doc, nil
	}
	path := s.documents.Path(uri)
	if path == "" {
		return documents.Document{}, invalid("%q is neither a file nor an untitled document", uri)
	}
	file, err := s.files.Load(s.files.Describe(path))
	return documents.Document{URI: uri, Path: path, Text: file.Text}, err
}
