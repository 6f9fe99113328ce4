package agent

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
)

// A toolset is the tools of one request, under the names that the model is given.
type toolset []offer

type offer struct {
	name string
	*tools.Tool
}

// toolset returns the tools called names that the settings and the mode leave.
func (s *setup) toolset(names []string, mode string, fromServers []*tools.Tool) toolset {
	var set toolset
	for _, name := range names {
		if tool := builtin(name); tool != nil {
			set = append(set, offer{name, tool})
		}
	}
	// A list that names no MCP tool leaves them all.
	picked := slices.ContainsFunc(names, func(name string) bool { return tools.IsMCP(name) })
	for _, tool := range fromServers {
		if !picked || slices.Contains(names, tool.Name) {
			set = append(set, offer{tool.Name, tool})
		}
	}
	return slices.DeleteFunc(set, func(o offer) bool { return s.withholds(o.Tool, mode) != "" })
}

// withholds returns why a tool cannot be used at all, or "".
func (s *setup) withholds(tool *tools.Tool, mode string) string {
	switch {
	case tool.Effect == tools.Browses && !s.Web:
		return "the web is turned off"
	case mode == policy.ModePlan && (tool.Effect == tools.Edits || tool.Effect == tools.Acts):
		return "plan mode changes nothing"
	case s.policy.Forbids(tool.Name):
		return "a deny rule forbids it"
	case tool.Offered != nil && !tool.Offered(s.options):
		return "its service needs a key, such as GEMINI_API_KEY"
	}
	return ""
}

// find returns the tool that a call names, under any of its names.
func (set toolset) find(name string) *tools.Tool {
	name = tools.Canonical(name)
	for _, o := range set {
		if o.Name == name {
			return o.Tool
		}
	}
	return nil
}

func (set toolset) names() []string {
	names := []string{}
	for _, o := range set {
		names = append(names, o.name)
	}
	return names
}

// ActiveTools returns the tools that the next request will offer, in the form
// that SetTools takes: a limited shell is listed with its limits.
func (a *Agent) ActiveTools() []string {
	s := a.setup.Load()
	names := s.toolset(s.offered, s.Mode, a.servers.tools()).names()
	if at := slices.Index(names, "run_shell"); at >= 0 && s.policy.ShellOnly != nil {
		var limits []string
		for _, prefix := range s.policy.ShellOnly {
			limits = append(limits, "ShellTool("+prefix+")")
		}
		return slices.Replace(names, at, at+1, limits...)
	}
	return names
}

// chooseTools settles the tools of the next request.
func (c *conversation) chooseTools() {
	s := c.turn.agent.setup.Load()
	c.tools = s.toolset(s.offered, c.mode(), c.turn.agent.servers.tools())
	if c.accepts != nil {
		c.tools = slices.DeleteFunc(c.tools, func(o offer) bool { return !c.accepts(o.Tool) })
	}
}

func (c *conversation) toolSpecs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(c.tools))
	for i, o := range c.tools {
		specs[i] = llm.ToolSpec{Name: o.name, Description: o.Description, Schema: o.Schema()}
		if o.Name == "task" {
			specs[i].Description += listing(c.turn.session.briefing().subagents)
		}
	}
	return specs
}

// unavailable says why a call cannot be made.
func (c *conversation) unavailable(name string) error {
	enabled := "Use one of: " + strings.Join(c.tools.names(), ", ")
	if len(c.tools) == 0 {
		enabled = "No tools are enabled"
	}
	tool := builtin(name)
	if tool == nil {
		return fmt.Errorf("unknown tool %.80q. %s", name, enabled)
	}
	if why := c.turn.agent.setup.Load().withholds(tool, c.mode()); why != "" {
		return fmt.Errorf("%s is not enabled: %s. %s", name, why, enabled)
	}
	return fmt.Errorf("%s is not enabled. %s", name, enabled)
}
