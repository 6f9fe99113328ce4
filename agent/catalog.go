package agent

import (
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools"
)

var catalog struct {
	once  sync.Once
	tools []*tools.Tool
}

// Tools returns every built-in tool.
func Tools() []*tools.Tool {
	catalog.once.Do(func() {
		catalog.tools = slices.Concat(tools.Builtin(), todoTools(), skillTools(), taskTools(),
			[]*tools.Tool{diagnosticsTool(), askUserTool(), saveMemoryTool()})
	})
	return catalog.tools
}

// ToolNames returns our name for each built-in tool.
func ToolNames() []string {
	var names []string
	for _, tool := range Tools() {
		names = append(names, tool.Name)
	}
	return names
}

// IsTool reports whether a name is a built-in tool's, or could be an MCP tool's.
func IsTool(name string) bool { return builtin(name) != nil || tools.IsMCP(name) }

func builtin(name string) *tools.Tool {
	name = tools.Canonical(name)
	for _, tool := range Tools() {
		if tool.Name == name {
			return tool
		}
	}
	return nil
}

// ruleToolName returns our name for a tool as a rule or a subagent spells it, or "".
func ruleToolName(name string) string {
	if tools.IsMCP(name) {
		return name
	}
	for _, spelling := range []string{name, strings.ToLower(name)} {
		if tool := builtin(spelling); tool != nil {
			return tool.Name
		}
	}
	return ""
}
