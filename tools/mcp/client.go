package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools     = 1000    // of one server; also ends a list whose pages never do
	maxListBytes = 8 << 20 // of their descriptions and schemas
	// A server may crash, restart, or let a session expire. The pause before
	// each new try doubles, until a connection has lasted for the longest.
	firstPause, longestPause = 50 * time.Millisecond, time.Minute
)

// A client keeps the tools of one server up to date.
type client struct {
	name    string
	server  Server
	dir     string
	environ []string
	limits  timeLimits
	report  func(string)

	settleOnce sync.Once
	settled    chan struct{} // closed when Wait need not wait for this server
	changed    chan struct{} // holds a token when the list is out of date
	calls      atomic.Int64
	watchers   sync.Map // progress token -> func(string)

	mu      sync.Mutex
	link    *link
	tools   []Tool
	problem string
}

func (c *client) run(ctx context.Context) {
	listed, err := c.serve(ctx)
	for pause := firstPause; listed && pause < longestPause && ctx.Err() == nil; pause *= 2 {
		c.noteRetry(err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			continue
		}
		start := time.Now()
		var again bool
		if again, err = c.serve(ctx); again && time.Since(start) > longestPause {
			pause = firstPause
		}
	}
	problem := "closed"
	if ctx.Err() == nil {
		problem = c.server.explain(err)
	}
	c.mu.Lock()
	c.link, c.tools, c.problem = nil, nil, problem
	c.mu.Unlock()
	if ctx.Err() == nil {
		c.report(fmt.Sprintf("MCP server %s is left out: %s", c.name, problem))
	}
	c.settle(func() {})
}

func (c *client) noteRetry(err error) {
	problem := c.server.explain(err)
	c.mu.Lock()
	first := c.problem == ""
	c.link, c.problem = nil, problem+"; connecting again"
	c.mu.Unlock()
	if first && c.server.Command != "" { // on HTTP, sessions end all the time
		c.report(fmt.Sprintf("MCP server %s is started again: %s", c.name, problem))
	}
}

// serve holds one connection until it ends. It returns why, and whether it got as far as a list.
func (c *client) serve(ctx context.Context) (listed bool, err error) {
	handshake, cancel := c.withinAnswerTime(ctx)
	defer cancel()
	link, err := connect(handshake, c.server, c.dir, c.environ, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case c.changed <- struct{}{}:
			default:
			}
		},
		ProgressNotificationHandler: c.relayProgress,
	})
	if err != nil {
		return false, err
	}
	defer func() { err = link.close(err) }()
	if err := c.refresh(ctx, link); err != nil {
		return false, err
	}
	c.settle(func() {})
	for {
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-link.ended:
			return true, link.err
		case <-c.changed:
			if err := c.refresh(ctx, link); err != nil && ctx.Err() == nil {
				c.report(fmt.Sprintf("MCP server %s keeps its earlier tools: %s", c.name, c.server.explain(err)))
			}
		}
	}
}

func (c *client) refresh(ctx context.Context, link *link) error {
	ctx, cancel := c.withinAnswerTime(ctx)
	defer cancel()
	var tools []Tool
	size := 0
	params := &sdk.ListToolsParams{}
	for pages, more := 0, link.hasTools(); more; pages++ {
		page, err := link.session.ListTools(ctx, params)
		if err != nil {
			return fmt.Errorf("listing its tools: %w", causeOf(ctx, err))
		}
		for _, tool := range page.Tools {
			schema := objectSchema(tool.InputSchema)
			tools = append(tools, Tool{Server: c.name, Name: tool.Name, Description: tool.Description, Schema: schema, client: c})
			size += len(tool.Name) + len(tool.Description) + len(schema)
		}
		if len(tools) > maxTools || pages > maxTools || size > maxListBytes {
			return fmt.Errorf("it lists more than %d tools or pages, or over %d MB; set it to offer fewer", maxTools, maxListBytes>>20)
		}
		params, more = &sdk.ListToolsParams{Cursor: page.NextCursor}, page.NextCursor != ""
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link, c.problem, c.tools = link, "", slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name })
	return nil
}

func (c *client) withinAnswerTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.limits.answer, fmt.Errorf("no answer within %v", c.limits.answer))
}

// settle ends the wait for this server; first runs if it had not ended yet.
func (c *client) settle(first func()) {
	c.settleOnce.Do(func() {
		first()
		close(c.settled)
	})
}

func (c *client) status() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.problem != "":
		return c.problem
	case c.link == nil:
		return "no answer yet"
	case len(c.tools) == 1:
		return "1 tool"
	}
	return fmt.Sprintf("%d tools", len(c.tools))
}

// causeOf prefers the reason why ctx ended to an error that only says that it did.
func causeOf(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		if cause := context.Cause(ctx); cause != nil {
			return cause
		}
	}
	return err
}
