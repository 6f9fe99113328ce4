package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
)

// A remote carries a session over HTTP.
type remote struct {
	server  Server
	address *url.URL
	account *oauth.Account // nil if the server cannot be signed in to
	base    *http.Transport
	alive   context.Context
	cancel  context.CancelFunc
	// eventStream selects the older HTTP+SSE transport, in which all replies come on one GET.
	eventStream bool

	status    atomic.Int32 // of the last POST
	oversized atomic.Bool
}

func (r *remote) transport() sdk.Transport {
	if r.eventStream {
		return r
	}
	return &sdk.StreamableClientTransport{Endpoint: r.server.URL, HTTPClient: &http.Client{Transport: r}, MaxEventSize: maxMessageSize}
}

// Connect opens the event stream, which must outlast the handshake's context.
func (r *remote) Connect(context.Context) (sdk.Connection, error) {
	return (&sdk.SSEClientTransport{Endpoint: r.server.URL, HTTPClient: &http.Client{Transport: r}, MaxEventSize: maxMessageSize}).Connect(r.alive)
}

// RoundTrip adds the configured headers, and keeps a redirect from taking them elsewhere.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; to.Host != r.address.Host || to.Scheme != r.address.Scheme {
		return nil, fmt.Errorf("it redirects to %s://%s; if that is right, set it as the url", to.Scheme, to.Host)
	}
	ctx, cancel := context.WithCancel(request.Context())
	forget := context.AfterFunc(r.alive, cancel)
	release := func() { forget(); cancel() }
	request = request.Clone(ctx)
	for name, value := range r.server.Headers {
		request.Header.Set(name, value)
	}
	response, err := r.send(request)
	if err != nil {
		release()
		return nil, err
	}
	if request.Method == http.MethodPost {
		r.status.Store(int32(response.StatusCode))
	}
	if request.Method != http.MethodGet { // a GET is the stream of notifications, which has no end
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageSize)
	}
	response.Body = watchedBody{response.Body, release, &r.oversized}
	return response, nil
}

// send adds the user's token. It turns a refusal that a sign-in would cure into
// an error, which fails that one request. The status itself would end the session.
func (r *remote) send(request *http.Request) (*http.Response, error) {
	if r.account == nil {
		return r.base.RoundTrip(request)
	}
	response, err := r.account.Send(r.base, request)
	if err != nil || request.Method != http.MethodPost && !r.eventStream {
		return response, err
	}
	// Where the settings give headers, a refusal that does not mention OAuth is about the key in them.
	if challenge := oauth.ChallengeOf(response); challenge != nil && (challenge.Bearer || len(r.server.Headers) == 0) {
		response.Body.Close()
		return nil, challenge
	}
	return response, nil
}

func (r *remote) hangUp() {
	r.cancel()
	r.base.CloseIdleConnections()
}

func (r *remote) blame(err error) error {
	switch status := r.status.Load(); {
	case err == nil, needsSignIn(err):
	case r.oversized.Load():
		return errOversized()
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%w; check its key", err)
	}
	return err
}

// A watchedBody notes that it was too long, since the SDK drops that cause.
type watchedBody struct {
	io.ReadCloser
	release   func()
	oversized *atomic.Bool
}

func (b watchedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		b.oversized.Store(true)
	}
	return n, err
}

func (b watchedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
