package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
)

// longestCall ends a call even if it keeps reporting progress.
const longestCall = 2 * time.Hour

// A Caller is whom a server may address during a call. Either field may be nil.
type Caller struct {
	Progress func(text string)
	User     User
}

// A User answers a server's questions, and signs in to it.
type User interface {
	// Ask returns the choice or the typed text. It returns "" if there is no answer, as when ctx ends.
	Ask(ctx context.Context, question Question) string
	// OpenBrowser shows a web page, if that is possible. The user has been shown its address.
	OpenBrowser(ctx context.Context, address string)
}

// A Question is one dialog.
type Question struct {
	Text     string
	Choices  []string
	FreeText bool // any answer will do
	Number   bool // a typed number is the answer itself, and never the place of a choice
}

// A sender makes one request of a session.
type sender func(ctx context.Context, session *sdk.ClientSession, progressToken string) error

// call makes a request on behalf of a caller, and words its failure for the model.
func (c *client) call(ctx context.Context, caller Caller, send sender) error {
	c.mu.Lock()
	link, problem := c.link, c.problem
	c.mu.Unlock()
	if link == nil {
		return fmt.Errorf("MCP server %s is not connected: %s", c.name, problem)
	}
	err := c.attempt(ctx, link, caller, send)
	// Only a request that was turned away at the door is sent again. Any other
	// error, even an expired session, can also end a call that has begun.
	if challenge, locked := errors.AsType[*oauth.Challenge](err); locked && caller.User != nil {
		if err := c.offerSignIn(ctx, challenge, caller.User); err != nil {
			return fmt.Errorf("MCP server %s refused the call: %s", c.name, c.explain(err))
		}
		err = c.attempt(ctx, link, caller, send)
	}
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		return nil
	case needsSignIn(err):
		return fmt.Errorf("MCP server %s refused the call: %s", c.name, c.explain(err))
	case refusal != nil && refusal.Code == sdk.CodeURLElicitationRequired && caller.User != nil:
		return c.visitFirst(ctx, refusal, caller.User)
	case refusal != nil && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == resourceNotFound):
		return fmt.Errorf("MCP server %s refused the call: %s", c.name, c.explain(refusal))
	}
	return fmt.Errorf("MCP server %s failed: %s; the call may or may not have taken effect", c.name, c.explain(err))
}

// resourceNotFound is the error code for a missing resource, before the protocol of July 2026.
const resourceNotFound = -32002

func (c *client) attempt(ctx context.Context, link *link, caller Caller, send sender) error {
	ctx, stop := context.WithTimeoutCause(ctx, longestCall, fmt.Errorf("no result within %v", longestCall))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	running := &runningCall{Caller: caller, ctx: ctx, patience: c.limits.call}
	running.silence = time.AfterFunc(c.limits.call, func() { cancel(fmt.Errorf("no answer within %v", c.limits.call)) })
	c.calls.add(running)
	defer func() {
		cancel(nil) // ends a dialog that is still open
		c.calls.remove(running)
		running.silence.Stop()
	}()
	return link.request(ctx, func() error { return send(ctx, link.session, running.token) })
}

// A runningCall is a request that waits for its result.
type runningCall struct {
	Caller
	ctx      context.Context
	token    string // the server's reports of progress bear it
	silence  *time.Timer
	patience time.Duration  // how long the server may be silent
	asking   sync.Mutex     // lets one form at a time reach the user
	users    sync.WaitGroup // the handlers that are addressing the caller
}

// calls are the running calls of one server, oldest first.
type calls struct {
	mu      sync.Mutex
	count   int
	running []*runningCall
}

func (cs *calls) add(call *runningCall) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.count++
	call.token, cs.running = strconv.Itoa(cs.count), append(cs.running, call)
}

// remove returns once nothing addresses the caller any more.
func (cs *calls) remove(call *runningCall) {
	cs.mu.Lock()
	cs.running = slices.DeleteFunc(cs.running, func(other *runningCall) bool { return other == call })
	cs.mu.Unlock()
	call.users.Wait()
}

// with passes the newest call that matches to use, if there is one.
func (cs *calls) with(matches func(*runningCall) bool, use func(*runningCall)) {
	cs.mu.Lock()
	for _, call := range slices.Backward(cs.running) {
		if matches(call) {
			call.users.Add(1)
			cs.mu.Unlock()
			defer call.users.Done()
			use(call)
			return
		}
	}
	cs.mu.Unlock()
}

func (cs *calls) relayProgress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	p := request.Params
	if p == nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	cs.with(func(call *runningCall) bool { return call.token == token }, func(call *runningCall) {
		call.silence.Reset(call.patience)
		count := fmt.Sprint(p.Progress)
		if p.Total > 0 {
			count += fmt.Sprint(" of ", p.Total)
		}
		if call.Progress != nil {
			call.Progress(cmp.Or(p.Message, count) + "\n")
		}
	})
}
