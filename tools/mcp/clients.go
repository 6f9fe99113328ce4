// Package mcp is a client of Model Context Protocol servers, over stdio and
// streamable HTTP. It knows nothing of the agent's tools or of permissions.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"patchpal-lsp/tools/mcp/oauth"
)

// A Server is a program to start, or else an address to connect to.
type Server struct {
	Command string
	Args    []string
	Env     map[string]string
	Cwd     string // where Command runs: absolute, or relative to the usual folder
	URL     string
	Headers map[string]string
	OAuth   oauth.Client
}

// Options are what all servers share.
type Options struct {
	Dir     string   // where programs run
	Environ []string // what programs get, besides their own Env
	Roots   []string // the workspace's folders, for servers that ask
	// TokenDir holds the tokens of the user's sign-ins. Without it no server can be signed in to.
	TokenDir string
	// Report tells the user of a problem. It may be called from any goroutine until Close returns.
	Report func(problem string)
}

// timeLimits bound every wait for a server.
type timeLimits struct {
	firstLists time.Duration // from Start until Wait gives up
	answer     time.Duration // for the handshake and for each list; npx may have to download first
	call       time.Duration // for a result, counted from the last report of progress
}

// Clients are the connections to all configured servers. A nil *Clients has none.
type Clients struct {
	clients  []*client
	deadline time.Time
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start connects to the servers in the background.
func Start(servers map[string]Server, options Options) *Clients {
	return start(servers, options, timeLimits{firstLists: 10 * time.Second, answer: 2 * time.Minute, call: 5 * time.Minute})
}

func start(servers map[string]Server, options Options, limits timeLimits) *Clients {
	ctx, stop := context.WithCancel(context.Background())
	c := &Clients{deadline: time.Now().Add(limits.firstLists), stop: stop}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		one := &client{
			name: name, server: servers[name], options: options, account: servers[name].account(options.TokenDir), limits: limits,
			waitEnded: make(chan struct{}), changed: make(chan struct{}, 1), resume: make(chan chan struct{}), ended: make(chan struct{}),
		}
		c.clients = append(c.clients, one)
		c.running.Go(func() { one.run(ctx) })
	}
	return c
}

func (c *Clients) all() []*client {
	if c == nil {
		return nil
	}
	return c.clients
}

// Wait returns once every server has listed its tools or failed, and at the
// latest ten seconds after Start, so it may be called before every request.
func (c *Clients) Wait(ctx context.Context) {
	for _, one := range c.all() {
		select {
		case <-one.waitEnded:
		case <-ctx.Done():
			return
		case <-time.After(time.Until(c.deadline)):
			one.endWait(func() {
				one.options.Report(fmt.Sprintf("MCP server %s has not answered yet; its tools will be offered once it does", one.name))
			})
		}
	}
}

// Offers returns what each server offers now, sorted by the servers' names.
func (c *Clients) Offers() []Offer {
	var offers []Offer
	for _, one := range c.all() {
		one.mu.Lock()
		if one.offer.Server != "" {
			offers = append(offers, one.offer)
		}
		one.mu.Unlock()
	}
	return offers
}

// Status returns a line for each server. No line holds a key.
func (c *Clients) Status() []string {
	var lines []string
	for _, one := range c.all() {
		lines = append(lines, one.name+": "+one.status())
	}
	return lines
}

// Close ends the connections, and the programs with all that they started.
func (c *Clients) Close() {
	if c != nil {
		c.stop()
		c.running.Wait()
	}
}
