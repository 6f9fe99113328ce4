package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// longestCall ends a call even if it keeps reporting progress.
const longestCall = 2 * time.Hour

// A Tool is one that a server has listed.
type Tool struct {
	Server      string
	Name        string
	Description string
	Schema      json.RawMessage // always of an object, with properties

	client *client
}

// Call runs the tool. progress gets what the server reports until Call returns.
func (t Tool) Call(ctx context.Context, args json.RawMessage, progress func(string)) (Result, error) {
	c := t.client
	c.mu.Lock()
	link, problem := c.link, c.problem
	c.mu.Unlock()
	if link == nil {
		return Result{}, fmt.Errorf("MCP server %s is not connected: %s", c.name, problem)
	}

	bounded, stop := context.WithTimeoutCause(ctx, longestCall, fmt.Errorf("no result within %v", longestCall))
	defer stop()
	limited, cancel := context.WithCancelCause(bounded)
	defer cancel(nil)
	silence := time.AfterFunc(c.limits.call, func() { cancel(fmt.Errorf("no answer within %v", c.limits.call)) })
	defer silence.Stop()
	token := strconv.FormatInt(c.calls.Add(1), 10)
	defer c.watch(token, func(text string) {
		silence.Reset(c.limits.call)
		progress(text)
	})()

	params := &sdk.CallToolParams{Name: t.Name, Arguments: args}
	params.SetProgressToken(token)
	result, err := link.call(limited, params)
	refusal, _ := errors.AsType[*jsonrpc.Error](err)
	// Never sent again, even for an expired session: that error can also end a call that has begun.
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case refusal != nil && refusal.Code == jsonrpc.CodeInvalidParams:
		return Result{}, fmt.Errorf("MCP server %s refused the call: %s", c.name, c.server.explain(refusal))
	case err != nil:
		return Result{}, fmt.Errorf("MCP server %s failed: %s; the call may or may not have taken effect", c.name, c.server.explain(err))
	}
	return result, nil
}

// CallOnce connects to a server on HTTP for the sake of one call.
func CallOnce(ctx context.Context, server Server, tool string, args any) (Result, error) {
	var result Result
	link, err := connect(ctx, server, "", nil, &sdk.ClientOptions{})
	if err == nil {
		result, err = link.call(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
		err = link.close(err)
	}
	if err != nil {
		return Result{}, errors.New(server.explain(err))
	}
	return result, nil
}

func (l *link) call(ctx context.Context, params *sdk.CallToolParams) (Result, error) {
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
	reply, err := l.session.CallTool(ctx, params)
	if err == nil {
		return resultOf(reply), nil
	}
	if r, ok := l.carrier.(*remote); ok && r.oversized.Swap(false) {
		err = errOversized()
	} else if errors.Is(err, io.EOF) {
		err = errClosed
	}
	return Result{}, causeOf(ctx, err)
}

// watch passes on the progress that bears token, until the returned function is called.
func (c *client) watch(token string, progress func(string)) (stop func()) {
	var mu sync.Mutex
	c.watchers.Store(token, func(text string) {
		mu.Lock()
		defer mu.Unlock()
		progress(text)
	})
	return func() {
		c.watchers.Delete(token)
		mu.Lock()
		defer mu.Unlock()
		progress = func(string) {}
	}
}

func (c *client) relayProgress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	p := request.Params
	if p == nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	if watcher, ok := c.watchers.Load(token); ok {
		count := fmt.Sprint(p.Progress)
		if p.Total > 0 {
			count += fmt.Sprint(" of ", p.Total)
		}
		watcher.(func(string))(cmp.Or(p.Message, count) + "\n")
	}
}
