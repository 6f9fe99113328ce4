package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func serverKeys() []string {
	return []string{"command", "args", "env", "envFile", "cwd", "url", "httpUrl", "serverUrl", "headers", "oauth", "disabled", "enabled", "type", "timeout", "description"}
}

// servers lays MCP servers over those in force. An entry replaces its namesake
// whole, so that one source's headers never go to another's address.
func (l *loader) servers(path string, n node) map[string]MCPServer {
	servers := map[string]MCPServer{}
	maps.Copy(servers, l.MCPServers)
	for _, m := range l.members(path, n, nil) {
		delete(servers, m.name)
		l.namedServers[m.name] = l.namedServers[m.name] || !l.untrusted
		if server, usable := l.server(join(path, m.name), m.node); usable {
			servers[m.name] = server
		}
	}
	return servers
}

func (l *loader) server(path string, n node) (server MCPServer, usable bool) {
	mark, unanswered := len(l.Problems), len(l.Unanswered)
	broken := func() bool { return slices.ContainsFunc(l.Problems[mark:], func(p Problem) bool { return p.Fatal }) }
	var unset []string
	expanded := func(m member) (string, error) {
		s, err := asVariable(m)
		return l.expand(s, &unset), err
	}
	off, envFile := false, ""
	for _, m := range l.members(path, n, serverKeys()) {
		var err error
		switch m.name {
		case "command":
			server.Command, err = expanded(m)
			server.Command = l.expandHome(strings.TrimSpace(server.Command))
		case "cwd":
			server.Cwd, err = expanded(m)
			server.Cwd = l.expandHome(server.Cwd)
		case "url", "httpUrl", "serverUrl":
			server.URL, err = expanded(m)
			server.URL = strings.TrimSpace(server.URL)
		case "args":
			items, ok := m.node.(list)
			if !ok && !isEmpty(m.node) {
				err = wanted("a list", m.node)
			}
			server.Args = nil
			for _, item := range items {
				arg, bad := expanded(member{m.name, item})
				server.Args, err = append(server.Args, arg), cmp.Or(err, bad)
			}
		case "env":
			server.Env = entries(l, join(path, m.name), m.node, nil, server.Env, expanded)
		case "envFile":
			envFile, err = expanded(m)
		case "headers":
			server.Headers = entries(l, join(path, m.name), m.node, nil, server.Headers, expanded)
		case "oauth":
			server.OAuth = l.oauthClient(join(path, m.name), m.node, expanded)
		case "disabled", "enabled":
			var on bool
			on, err = asBool(m)
			off = off || on == (m.name == "disabled")
		}
		if err != nil {
			l.fail(join(path, m.name), err.Error())
		}
	}
	switch {
	case off || broken():
		l.Unanswered = l.Unanswered[:unanswered]
		return server, false
	case len(unset) > 0 && l.untrusted:
		l.withhold("mcpServers")
		return server, false
	case slices.ContainsFunc(l.Unanswered, func(i Input) bool { return slices.Contains(unset, i.Variable()) }): // the user is about to be asked
		return server, false
	case len(unset) > 0:
		// With nothing in its place, "${DIR}/" would hand a server the whole disk.
		l.warn(path, fmt.Sprintf("not started: set %s, or give a default as in ${%s:-value}", strings.Join(union(unset, nil), ", "), unset[0]))
		return server, false
	}
	if err := server.check(); err != nil {
		l.fail(path, err.Error())
		return server, false
	}
	if envFile != "" && !l.untrusted {
		var err error
		if server.Env, err = l.withEnvFile(envFile, server.Env); err != nil {
			l.warn(path, "not started: "+err.Error())
			return server, false
		}
	}
	if l.folder != "" && !filepath.IsAbs(server.Cwd) {
		server.Cwd = filepath.Join(l.folder, server.Cwd)
	}
	return server, true
}

func oauthKeys() []string { return []string{"clientId", "clientSecret", "callbackPort"} }

func (l *loader) oauthClient(path string, n node, expanded func(member) (string, error)) (client OAuthClient) {
	for _, m := range l.members(path, n, oauthKeys()) {
		text, err := expanded(m)
		switch m.name {
		case "clientId":
			client.ID = text
		case "clientSecret":
			client.Secret = text
		case "callbackPort":
			port, bad := strconv.ParseUint(text, 10, 16)
			if client.CallbackPort = int(port); bad != nil {
				err = wanted("a port number", m.node)
			}
		}
		if err != nil {
			l.fail(join(path, m.name), err.Error())
		}
	}
	return client
}

func (s MCPServer) check() error {
	if (s.Command == "") == (s.URL == "") {
		return errors.New(`needs either "command" or "url"`)
	}
	if s.URL != "" {
		return checkAddress(s.URL)
	}
	return nil
}
