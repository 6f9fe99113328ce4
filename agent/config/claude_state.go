package config

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
)

// maxClaudeStateSize is larger than the limit for settings, since Claude Code keeps its caches in the same file.
const maxClaudeStateSize = 32 << 20

// claudeState is the part of ~/.claude.json that holds the servers added with "claude mcp add".
type claudeState struct {
	at      place
	Servers map[string]json.RawMessage `json:"mcpServers"`
}

// readClaudeState returns the user's servers, with those for the project's folders over those for all.
// It also turns off the servers that the user has disabled for these folders. The innermost folder comes first.
func (l *loader) readClaudeState(dirs Dirs, folders []string) claudeState {
	state := claudeState{at: place{dirs.Home, ".claude.json", true}, Servers: map[string]json.RawMessage{}}
	if dirs.Claude != filepath.Join(dirs.Home, ".claude") {
		state.at.folder = dirs.Claude
	}
	if state.at.folder == "" {
		return state
	}
	type scope struct {
		MCPServers                                 map[string]json.RawMessage
		DisabledMCPServers, DisabledMCPJSONServers []string
	}
	var file struct {
		scope
		Projects map[string]scope
	}
	l.begin(state.at.path())
	data, err := readSource(l.source, maxClaudeStateSize)
	if err == nil {
		err = json.Unmarshal(decodeText(data), &file)
	}
	if err != nil && !isAbsent(err) {
		l.warn("", "its MCP servers are not used: "+cause(err))
	}
	maps.Copy(state.Servers, file.MCPServers)
	for _, folder := range slices.Backward(folders) {
		project := file.Projects[filepath.ToSlash(folder)]
		maps.Copy(state.Servers, project.MCPServers)
		for _, name := range slices.Concat(project.DisabledMCPServers, project.DisabledMCPJSONServers) {
			l.namedServers[name] = true
		}
	}
	return state
}

func (l *loader) applyClaudeState(state claudeState) {
	if len(state.Servers) > 0 {
		l.begin(state.at.path())
		data, _ := json.Marshal(state) // it was JSON a moment ago
		l.applyData(state.at, data, len(l.Problems), l.mcpFile)
	}
}
