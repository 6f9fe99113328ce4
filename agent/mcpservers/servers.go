// Package mcpservers joins the MCP servers of the settings to the agent: their
// tools, instructions, prompts and resources, and their questions to the user.
// It knows nothing of the protocol, or of how a turn runs.
package mcpservers

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/mcp"
	"patchpal-lsp/tools/mcp/oauth"
	"patchpal-lsp/tools/textedit"
)

// maxInstructions is how many bytes of one server's instructions ride in each request.
const maxInstructions = 4 << 10

// Servers runs the MCP servers of one project. Nothing runs before Start.
type Servers struct {
	project *project.Project
	warn    func(problem string)
	closing sync.WaitGroup // of the clients that newer settings have replaced
	refused sync.Map       // the set of refusals; see NoteRefusal

	mu      sync.Mutex
	started map[string]config.MCPServer
	roots   []string
	clients *mcp.Clients
	closed  bool
}

// New returns the servers of a project. warn may be called from any goroutine until Close returns.
func New(p *project.Project, warn func(problem string)) *Servers {
	return &Servers{project: p, warn: warn}
}

// Start starts the servers if their settings or the workspace's folders are new. It does not wait for them.
func (s *Servers) Start(settings *project.Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	roots := s.project.Files.Roots()
	if s.closed || len(settings.MCPServers)+len(s.started) == 0 || reflect.DeepEqual(settings.MCPServers, s.started) && slices.Equal(roots, s.roots) {
		return
	}
	s.closing.Go(s.clients.Close)
	servers := map[string]mcp.Server{}
	for name, server := range settings.MCPServers {
		servers[name] = serverOf(server)
	}
	s.started, s.roots, s.clients = settings.MCPServers, roots, mcp.Start(servers, s.options(settings))
}

// Connect starts the servers, and waits a bounded time for their lists. It offers
// the user, unless that is nil, to sign in to those that require it.
func (s *Servers) Connect(ctx context.Context, settings *project.Settings, user *ui.Channel) {
	s.Start(settings)
	clients := s.running()
	if clients.Wait(ctx); user != nil {
		clients.SignIn(ctx, dialogs{user})
	}
}

func serverOf(s config.MCPServer) mcp.Server {
	return mcp.Server{Command: s.Command, Args: s.Args, Env: s.Env, Cwd: s.Cwd, URL: s.URL, Headers: s.Headers, OAuth: oauth.Client(s.OAuth)}
}

func (s *Servers) options(settings *project.Settings) mcp.Options {
	options := mcp.Options{Dir: s.project.Files.Root(), Roots: s.project.Files.Roots(), Report: s.warn}
	options.Environ = settings.Environ()
	if state := s.project.Dirs.State; state != "" {
		options.TokenDir = filepath.Join(state, "mcp")
	}
	return options
}

func (s *Servers) running() *mcp.Clients {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients
}

// Tools returns the tools that the servers offer now. Their questions go to user.
func (s *Servers) Tools(user *ui.Channel) []*tools.Tool {
	return tools.MCPTools(s.running().Offers(), dialogs{user})
}

// Instructions returns, for the system prompt, what the servers that have tools in a set say about using them.
func (s *Servers) Instructions(set project.Toolset) string {
	var text strings.Builder
	for _, offer := range s.running().Offers() {
		if offer.Instructions != "" && slices.ContainsFunc(set, func(o project.Offer) bool { return o.Server == offer.Server }) {
			fmt.Fprintf(&text, "\n\nThe MCP server %s says this about its own tools:\n%s", offer.Server, textedit.Abridge(offer.Instructions, maxInstructions))
		}
	}
	return text.String()
}

// Status returns a line for each server.
func (s *Servers) Status() []string { return s.running().Status() }

// Login signs in to a server, and returns its status. show must get the user to the address.
func (s *Servers) Login(ctx context.Context, settings *project.Settings, name string, show func(address string)) (string, error) {
	server, err := find(settings, name)
	if err != nil {
		return "", err
	}
	return mcp.Login(ctx, name, server, s.options(settings), show)
}

// Logout forgets the user's sign-in to a server.
func (s *Servers) Logout(settings *project.Settings, name string) error {
	server, err := find(settings, name)
	if err != nil {
		return err
	}
	return mcp.Logout(server, s.options(settings))
}

func find(settings *project.Settings, name string) (mcp.Server, error) {
	if server, ok := settings.MCPServers[name]; ok {
		return serverOf(server), nil
	}
	hint := ""
	if len(settings.MCPServers) > 0 {
		hint = "; the settings name " + strings.Join(slices.Sorted(maps.Keys(settings.MCPServers)), ", ")
	}
	if slices.Contains(settings.Withheld, "mcpServers") {
		hint += "; the project's own servers need --trust"
	}
	return mcp.Server{}, fmt.Errorf("there is no MCP server %q%s", name, hint)
}

// Close ends the servers.
func (s *Servers) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.running().Close()
	s.closing.Wait()
}

// dialogs puts a server's questions to the user of one session.
type dialogs struct{ *ui.Channel }

func (d dialogs) Ask(ctx context.Context, q mcp.Question) string {
	return d.Channel.Ask(ctx, ui.Dialog{Kind: ui.QuestionDialog, Message: q.Text, Choices: q.Choices, FreeText: q.FreeText, Number: q.Number}).Choice
}
