package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
)

const (
	// handshakeVersion is the last protocol that opens with initialize. It is
	// tried first, because older servers exit or hang on any other opening.
	handshakeVersion = "2025-11-25"
	maxMessageSize   = 32 << 20
	// grace is how long each step of a polite goodbye may take.
	grace = 500 * time.Millisecond
)

var errClosed = errors.New("it closed the connection")

func errOversized() error { return fmt.Errorf("it sent a message of over %d MB", maxMessageSize>>20) }

// A link is one session and the program or HTTP client under it.
type link struct {
	session *sdk.ClientSession
	carrier carrier
	ended   chan struct{}
	err     error // why it ended
}

// A carrier moves a session's messages.
type carrier interface {
	transport() sdk.Transport
	// hangUp makes all reads and writes end soon. It may be called repeatedly.
	hangUp()
	// blame follows hangUp, and replaces err if it knows the cause better.
	blame(err error) error
}

func connect(ctx context.Context, server Server, options Options, account *oauth.Account, handlers *sdk.ClientOptions) (*link, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "patchpal-lsp", Version: "1"}, handlers)
	for _, folder := range options.Roots {
		path := "/" + strings.TrimPrefix(filepath.ToSlash(folder), "/")                                               // C:/a is file:///C:/a
		client.AddRoots(&sdk.Root{URI: (&url.URL{Scheme: "file", Path: path}).String(), Name: filepath.Base(folder)}) //nolint:staticcheck // the newest MCP version deprecates roots, but the servers in use still ask for them
	}
	status := 0 // of the last attempt's last POST
	attempt := func(version string, eventStream bool) (*link, error) {
		carrier, err := server.open(options, account, eventStream)
		if err != nil {
			return nil, err
		}
		release := context.AfterFunc(ctx, carrier.hangUp)
		session, err := client.Connect(ctx, carrier.transport(), &sdk.ClientSessionOptions{ProtocolVersion: version})
		release()
		if err != nil {
			carrier.hangUp()
			if r, ok := carrier.(*remote); ok {
				status = int(r.status.Load())
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return nil, carrier.blame(err)
		}
		l := &link{session: session, carrier: carrier, ended: make(chan struct{})}
		go func() {
			defer close(l.ended)
			l.err = cmp.Or(session.Wait(), errClosed)
		}()
		return l, nil
	}
	l, err := attempt(handshakeVersion, false)
	unserved := status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
	// A server of the newest protocol may refuse the handshake with any error.
	if _, refused := errors.AsType[*jsonrpc.Error](err); unserved || refused && (server.Command != "" || status == http.StatusOK) {
		l, err = attempt("", false)
	}
	if err != nil && unserved {
		if old, failure := attempt(handshakeVersion, true); failure == nil || needsSignIn(failure) {
			return old, failure
		}
	}
	return l, err
}

// request runs send, which makes one request of the session, and words its failure.
func (l *link) request(ctx context.Context, send func() error) error {
	// No context ends a write to a program that has stopped reading.
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(2 * grace):
			l.carrier.hangUp()
		}
	})()
	err := send()
	if r, ok := l.carrier.(*remote); err != nil && ok && r.oversized.Swap(false) {
		err = errOversized()
	} else if errors.Is(err, io.EOF) {
		err = errClosed
	}
	return causeOf(ctx, err)
}

// close ends the link, and returns err with what is known of its cause.
func (l *link) close(err error) error {
	impatient := time.AfterFunc(grace, l.carrier.hangUp)
	defer impatient.Stop()
	l.session.Close()
	l.carrier.hangUp()
	<-l.ended
	return l.carrier.blame(err)
}

func (s Server) open(options Options, account *oauth.Account, eventStream bool) (carrier, error) {
	if s.Command != "" {
		return startProgram(s, options.Dir, options.Environ)
	}
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("it needs a command, or a url that starts with http:// or https://")
	}
	r := &remote{server: s, address: address, account: account, eventStream: eventStream, base: http.DefaultTransport.(*http.Transport).Clone()}
	r.alive, r.cancel = context.WithCancel(context.Background())
	return r, nil
}

// explain words an error on one line, without the keys that the settings may hold.
func (s Server) explain(err error) string {
	const shortestKey = 8
	text := err.Error()
	secrets := slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), []string{s.OAuth.Secret})
	if address, err := url.Parse(s.URL); err == nil {
		secrets = append(secrets, address.RawQuery, address.EscapedPath(), address.User.Username())
	}
	for _, secret := range secrets {
		if secret = strings.TrimPrefix(secret, "Bearer "); len(secret) >= shortestKey {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return fmt.Sprintf("%.1000s", strings.Join(strings.Fields(text), " "))
}
