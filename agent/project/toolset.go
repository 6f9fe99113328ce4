package project

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/tools"
)

// A Toolset is the tools of one request.
type Toolset []Offer

// An Offer is a tool under the name that the model is given, which a profile may take from another agent.
type Offer struct {
	As string
	*tools.Tool
	// Deferred marks a tool that can be called, but that the model is not shown until it loads it.
	Deferred bool
}

// Find returns the tool that a call names, under any of its names, or nil.
func (set Toolset) Find(name string) *tools.Tool {
	name = tools.Canonical(name)
	if i := slices.IndexFunc(set, func(o Offer) bool { return o.Name == name }); i >= 0 {
		return set[i].Tool
	}
	if i := slices.IndexFunc(set, func(o Offer) bool { return o.Variant != nil && o.Variant.Name == name }); i >= 0 {
		return set[i].Variant
	}
	return nil
}

// Names returns the names that the model is given.
func (set Toolset) Names() []string {
	names := []string{}
	for _, o := range set {
		if !o.Deferred {
			names = append(names, o.As)
		}
	}
	return names
}

// loadToolNames works out the tools of the profile or the explicit list, and the limits that the list puts on the shell.
func (s *Settings) loadToolNames() {
	names := s.CoreTools
	if names == nil {
		if names = tools.Profile(s.Profile); names == nil {
			names = builtin.Names()
		}
	}
	wholeShell := false
	for _, entry := range slices.Concat(names, s.ExtraTools) {
		name, prefix, limited := strings.Cut(strings.TrimSuffix(entry, ")"), "(")
		isShell := tools.Canonical(name) == "run_shell"
		if limited && !isShell || !builtin.IsTool(name) {
			s.addProblem("coreTools", fmt.Errorf("there is no tool %q; `patchpal-lsp tool` lists them", entry), true)
			continue
		}
		if limited {
			s.policy.ShellOnly = append(s.policy.ShellOnly, prefix)
		}
		wholeShell = wholeShell || isShell && !limited
		if name == "ShellTool" || limited {
			name = "run_shell"
		}
		if !slices.Contains(s.toolNames, name) {
			s.toolNames = append(s.toolNames, name)
		}
	}
	if wholeShell {
		s.policy.ShellOnly = nil
	}
}

// Toolset picks the tools that the model is offered from the built-in ones and those of MCP servers.
// They are the same in every mode, so that a change of mode keeps the service's cache; the policy refuses what a mode forbids.
func (s *Settings) Toolset(builtIn, fromServers []*tools.Tool) Toolset {
	return s.pick(s.toolNames, builtIn, fromServers)
}

// Callable picks the tools that the user may call directly. A profile does not limit that, but a list of tools does.
func (s *Settings) Callable(builtIn, fromServers []*tools.Tool) Toolset {
	if s.CoreTools != nil {
		return s.Toolset(builtIn, fromServers)
	}
	return s.pick(builtin.Names(), builtIn, fromServers)
}

// ChosenTools returns the session's choice of tools, in the form that SetTools takes.
func (s *Settings) ChosenTools(fromServers []*tools.Tool) []string {
	names := s.Toolset(builtin.Catalog(), fromServers).Names()
	if at := slices.Index(names, "run_shell"); at >= 0 && s.policy.ShellOnly != nil {
		var limits []string
		for _, prefix := range s.policy.ShellOnly {
			limits = append(limits, "ShellTool("+prefix+")")
		}
		return slices.Replace(names, at, at+1, limits...)
	}
	return names
}

func (s *Settings) pick(names []string, builtIn, fromServers []*tools.Tool) (set Toolset) {
	for _, name := range names {
		if tool := tools.Find(builtIn, name); tool != nil {
			set = append(set, Offer{As: name, Tool: tool})
		}
	}
	namesMCPTools := slices.ContainsFunc(names, tools.IsMCP) // a list that names none leaves them all
	for _, tool := range fromServers {
		if !namesMCPTools || slices.Contains(names, tool.Name) {
			set = append(set, Offer{As: tool.Name, Tool: tool})
		}
	}
	return slices.DeleteFunc(set, func(o Offer) bool { return s.whyDisabled(o.Tool) != "" })
}

// Forbids reports whether a deny rule takes away a tool, or an MCP server's prompt.
func (s *Settings) Forbids(name string) bool { return s.policy.Forbids(name) }

// whyDisabled returns why a tool cannot be used at all, or "".
func (s *Settings) whyDisabled(tool *tools.Tool) string {
	switch {
	case tool.Effect == tools.Browses && !s.Web:
		return "the web is turned off"
	case s.policy.Forbids(tool.Name):
		return "a deny rule forbids it"
	case tool.Offered != nil && !tool.Offered(s.ToolOptions):
		return "its service needs a key, such as GEMINI_API_KEY"
	}
	return ""
}

// NotOffered returns the error for a call of a tool that is not in the set.
func (s *Settings) NotOffered(name string, set Toolset) error {
	enabled := "Use one of: " + strings.Join(set.Names(), ", ")
	if len(set) == 0 {
		enabled = "No tools are enabled"
	}
	tool := tools.Find(builtin.Catalog(), name)
	if tool == nil {
		return fmt.Errorf("unknown tool %.80q. %s", name, enabled)
	}
	if why := s.whyDisabled(tool); why != "" {
		return fmt.Errorf("%s is not enabled: %s. %s", name, why, enabled)
	}
	return fmt.Errorf("%s is not enabled. %s", name, enabled)
}
