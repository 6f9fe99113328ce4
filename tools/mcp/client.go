package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
	"patchpal-lsp/tools/textedit"
)

// A server may crash, restart, or let a session expire. The pause before each
// new try doubles, until a connection has lasted for the longest.
const firstPause, longestPause = 50 * time.Millisecond, time.Minute

// A client stays connected to one server, and keeps its Offer up to date.
type client struct {
	name    string
	server  Server
	options Options
	account *oauth.Account // nil for a server that cannot be signed in to
	limits  timeLimits

	endWaitOnce sync.Once
	waitEnded   chan struct{} // closed when Wait need not wait for this server
	changed     chan struct{} // holds a token when the lists are out of date
	// resume ends the wait for a sign-in. The channel that it carries is closed once the new attempt has an outcome.
	resume chan chan struct{}
	ended  chan struct{} // closed when the client has given up
	calls  calls

	mu        sync.Mutex
	link      *link
	offer     Offer
	problem   string
	challenge *oauth.Challenge // set while the server waits for a sign-in
	offered   bool             // the user has been offered that sign-in
}

func (c *client) run(ctx context.Context) {
	defer close(c.ended)
	endWait := func() { c.endWait(func() {}) }
	for {
		err := c.stayConnected(ctx, endWait)
		challenge, locked := errors.AsType[*oauth.Challenge](err)
		problem := c.explain(err)
		if ctx.Err() != nil {
			problem = "closed"
		}
		c.mu.Lock()
		c.link, c.offer, c.problem, c.challenge = nil, Offer{}, problem, challenge
		c.mu.Unlock()
		if ctx.Err() == nil && !locked { // SignIn reports those
			c.reportLeftOut(problem)
		}
		if endWait(); !locked {
			return
		}
		select {
		case done := <-c.resume:
			endWait = sync.OnceFunc(func() { close(done) })
		case <-ctx.Done():
			return
		}
	}
}

// stayConnected returns why it gave up. It calls ready after each first list.
func (c *client) stayConnected(ctx context.Context, ready func()) error {
	listed, err := c.serve(ctx, ready)
	for pause := firstPause; listed && pause < longestPause && ctx.Err() == nil && !needsSignIn(err); pause *= 2 {
		c.noteRetry(err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			continue
		}
		start := time.Now()
		var again bool
		if again, err = c.serve(ctx, ready); again && time.Since(start) > longestPause {
			pause = firstPause
		}
	}
	return err
}

func (c *client) reportLeftOut(problem string) {
	c.options.Report(fmt.Sprintf("MCP server %s is left out: %s", c.name, problem))
}

// explain is Server.explain, with the next step where that is to sign in.
func (c *client) explain(err error) string {
	if needsSignIn(err) {
		return "it needs you to sign in; run `patchpal-lsp login " + c.name + "`"
	}
	return c.server.explain(err)
}

func (c *client) noteRetry(err error) {
	problem := c.server.explain(err)
	c.mu.Lock()
	first := c.problem == ""
	c.link, c.problem = nil, problem+"; connecting again"
	c.mu.Unlock()
	if first && c.server.Command != "" { // on HTTP, sessions end all the time
		c.options.Report(fmt.Sprintf("MCP server %s is started again: %s", c.name, problem))
	}
}

// serve holds one connection until it ends. It returns why, and whether it got as far as a list.
func (c *client) serve(ctx context.Context, ready func()) (listed bool, err error) {
	handshake, cancel := c.withinAnswerTime(ctx)
	defer cancel()
	link, err := connect(handshake, c.server, c.options, c.account, c.sdkOptions())
	if err != nil {
		return false, err
	}
	defer func() { err = link.close(err) }()
	if err := c.refresh(ctx, link); err != nil {
		return false, err
	}
	ready()
	for {
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-link.ended:
			return true, link.err
		case <-c.changed:
			if err := c.refresh(ctx, link); err != nil && ctx.Err() == nil {
				c.options.Report(fmt.Sprintf("MCP server %s keeps its earlier tools: %s", c.name, c.explain(err)))
			}
		}
	}
}

func (c *client) sdkOptions() *sdk.ClientOptions {
	changed := func() {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	return &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{
			RootsV2:     &sdk.RootCapabilities{}, //nolint:staticcheck // the newest MCP version deprecates roots, but the servers in use still ask for them
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: c.calls.relayProgress,
		ElicitationHandler:          c.elicit,
	}
}

func (c *client) withinAnswerTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.limits.answer, fmt.Errorf("no answer within %v", c.limits.answer))
}

// endWait lets Wait go on without this server. It calls first, unless the wait had ended already.
func (c *client) endWait(first func()) {
	c.endWaitOnce.Do(func() {
		first()
		close(c.waitEnded)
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
	}
	status := textedit.Plural(len(c.offer.Tools), "tool")
	if n := len(c.offer.Prompts); n > 0 {
		status += ", " + textedit.Plural(n, "prompt")
	}
	if n := len(c.offer.Resources); n > 0 {
		status += ", " + textedit.Plural(n, "resource")
	}
	return strings.Join(append([]string{status}, c.offer.leftOut...), "; ")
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
