package mcpservers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools"
)

// A refusal is a tool's definition that one model's service does not take.
type refusal struct{ model, tool, schema string }

// toolInError finds how a service points at a tool: by its name as OpenAI does, or by
// its place, as in Anthropic's "tools.12.custom" and Gemini's "function_declarations[12]".
var toolInError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)schema for (?:function|tool) ['"]?(mcp__[\w-]+)|(?:tools\[0\]\.function_?declarations|tools)[.\[](\d+)`)
})

// NoteRefusal looks whether a request has failed over the definition of an MCP tool. It
// returns the tool's name, and Refused is true of it from then on. For any other error it returns "".
func (s *Servers) NoteRefusal(model string, request llm.Request, err error) string {
	if err == nil || !strings.Contains(err.Error(), " 400 ") && !strings.Contains(err.Error(), " 422 ") {
		return ""
	}
	match := toolInError().FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	i, noPlace := strconv.Atoi(match[2])
	if noPlace != nil {
		i = slices.IndexFunc(request.Tools, func(spec llm.ToolSpec) bool { return spec.Name == match[1] })
	}
	if i < 0 || i >= len(request.Tools) || !tools.IsMCP(request.Tools[i].Name) {
		return ""
	}
	s.refused.Store(refusal{model, request.Tools[i].Name, string(request.Tools[i].Schema)}, true)
	return request.Tools[i].Name
}

// Refused reports whether a model's service has refused a tool as it is defined now.
func (s *Servers) Refused(model string, tool *tools.Tool) bool {
	if tool.Server == "" {
		return false
	}
	_, refused := s.refused.Load(refusal{model, tool.Name, string(tool.Schema())})
	return refused
}
