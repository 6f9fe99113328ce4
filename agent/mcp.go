package agent

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/agent/config"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/mcp"
)

// mcpServers runs the MCP servers of the settings, from the first turn on.
type mcpServers struct {
	mu      sync.Mutex
	started map[string]config.MCPServer
	clients *mcp.Clients
}

// startServers starts the servers if their settings are new, and waits a bounded time for their tools.
func (a *Agent) startServers(ctx context.Context, s *project.Settings) {
	m := &a.servers
	m.mu.Lock()
	if len(s.MCPServers)+len(m.started) > 0 && !reflect.DeepEqual(s.MCPServers, m.started) {
		if m.clients != nil {
			a.work.run(m.clients.Close)
		}
		servers := map[string]mcp.Server{}
		for name, server := range s.MCPServers {
			servers[name] = mcp.Server{Command: server.Command, Args: server.Args, Env: server.Env, Cwd: server.Cwd, URL: server.URL, Headers: server.Headers}
		}
		environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return slices.Contains(s.ToolOptions.Shell.ModelKeys, strings.ToUpper(name)) // Windows finds a key in any case
		})
		m.started = s.MCPServers
		m.clients = mcp.Start(servers, a.Project.Files.Root(), environ, func(problem string) {
			a.Current().user.Warn("%s", problem) // the servers outlive the session that started them
		})
	}
	m.mu.Unlock()
	if clients := m.running(); clients != nil {
		clients.Wait(ctx)
	}
}

func (m *mcpServers) running() *mcp.Clients {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.clients
}

func (m *mcpServers) tools() []*tools.Tool {
	if clients := m.running(); clients != nil {
		return tools.MCPTools(clients)
	}
	return nil
}

func (m *mcpServers) close() {
	if clients := m.running(); clients != nil {
		clients.Close()
	}
}
