package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"
)

const (
	maxErrorBytes = 64 << 10
	// drainTime is how long a finished stream may take to end, so that its connection is kept.
	drainTime = 50 * time.Millisecond
)

// ErrStalled is wrapped by the error for a service that has gone silent.
var ErrStalled = errors.New("the service has sent nothing")

// NewClient returns a client that keeps its connections, and follows no
// redirect to another host, where the key would go too.
func NewClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 8
	transport.ReadBufferSize, transport.WriteBufferSize = 64<<10, 64<<10
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, past []*http.Request) error {
		first := past[0]
		if next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(past) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// An Exchange is one request and its reply, and the HTTP client that an SDK is
// given for it. The SDK encodes the settings; the exchange adds the Body,
// and reads errors and events in ways that the SDKs do not.
type Exchange struct {
	endpoint *Endpoint
	body     Body

	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  *time.Timer
	events *events
	err    error
}

// Begin starts an exchange, which the caller must Close.
func (e *Endpoint) Begin(ctx context.Context, body Body) *Exchange {
	x := &Exchange{endpoint: e, body: body}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.stall = time.AfterFunc(e.Stall, func() { x.cancel(fmt.Errorf("%w for %s", ErrStalled, e.Stall)) })
	return x
}

// Do sends the request. The body of its response holds only data events.
func (x *Exchange) Do(request *http.Request) (*http.Response, error) {
	response, err := x.send(request.WithContext(x.ctx))
	x.err = err
	return response, err
}

func (x *Exchange) send(request *http.Request) (*http.Response, error) {
	settings, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	buffers, err := x.body.Join(settings)
	if err != nil {
		return nil, err
	}
	request.Body, request.ContentLength = readerOf(buffers), 0
	request.GetBody = func() (io.ReadCloser, error) { return readerOf(buffers), nil }
	for _, buffer := range buffers {
		request.ContentLength += int64(len(buffer))
	}
	request.Header.Set("User-Agent", "patchpal-lsp")
	maps.Copy(request.Header, x.endpoint.Headers)
	// Lets net/http send it again at once if a kept connection proves dead. A nil header is not sent.
	request.Header["Idempotency-Key"] = nil

	response, err := x.endpoint.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, ResponseError(response)
	}
	x.events = newEvents(response.Body, func() { x.stall.Reset(x.endpoint.Stall) })
	response.Body = io.NopCloser(x.events)
	return response, nil
}

// ResponseError reads the error from a response whose status is not a success.
func ResponseError(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	e := ParseError(string(body))
	e.Status = response.StatusCode
	e.Final = e.Status >= http.StatusInternalServerError && response.Header.Get("X-Should-Retry") == "false"
	if wait := retryAfter(response.Header); wait > 0 {
		e.RetryAfter = wait
	}
	if target, err := response.Location(); err == nil {
		target.RawQuery = ""
		e.Message = "the address redirects to " + target.Redacted() + "; change baseURL if that is right"
	}
	return e
}

// Failure explains why the reply is unfinished. err is what the SDK made of it, if anything.
func (x *Exchange) Failure(err error) error {
	switch {
	case x.ctx.Err() != nil:
		return context.Cause(x.ctx)
	case x.err != nil:
		return x.err
	case x.events == nil:
		return &Error{Message: err.Error(), Final: true} // the SDK refused to send it
	}
	return x.events.failure()
}

// Done reports whether the stream has ended with [DONE].
func (x *Exchange) Done() bool { return x.events != nil && x.events.done }

// Close ends the exchange.
func (x *Exchange) Close() {
	if x.events != nil {
		x.events.alive = func() {}
		x.stall.Reset(drainTime)
		_, _ = io.Copy(io.Discard, x.events.body)
		x.events.body.Close()
	}
	x.stall.Stop()
	x.cancel(nil)
}
