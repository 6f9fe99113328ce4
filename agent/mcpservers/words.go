package mcpservers

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/mcp"
)

// Prompt has a server fill in the prompt that a command such as "/mcp__github__review 42" names.
func (s *Servers) Prompt(ctx context.Context, settings *project.Settings, user *ui.Channel, name, arguments string) (tools.Result, error) {
	for _, offer := range s.running().Offers() {
		for _, prompt := range offer.Prompts {
			if own := tools.MCPName(offer.Server, prompt.Name); !strings.EqualFold(own, name) {
				continue
			} else if settings.Forbids(own) {
				return tools.Result{}, fmt.Errorf("a deny rule forbids /%s", own)
			}
			reply, err := prompt.Get(ctx, arguments, mcp.Caller{User: dialogs{user}})
			if err != nil {
				return tools.Result{}, err
			}
			if strings.TrimSpace(reply.Text) == "" && len(reply.Images) == 0 {
				return tools.Result{}, fmt.Errorf("MCP server %s gave an empty prompt", offer.Server)
			}
			return tools.MCPResult(settings.ToolOptions, reply), nil
		}
	}
	return tools.Result{}, fmt.Errorf("no connected MCP server has the prompt /%.100s", name)
}

// Resource returns the tool that reads what a word such as "github:issue://42" names, and
// the resource's address. The tool is nil if the word does not start with a server's name.
func (s *Servers) Resource(word string, user *ui.Channel) (tool *tools.Tool, uri string) {
	for _, offer := range s.running().Offers() {
		if uri, ok := strings.CutPrefix(word, offer.Server+":"); ok && strings.Contains(uri, ":") {
			if !slices.ContainsFunc(offer.Resources, func(r mcp.Resource) bool { return r.URI == uri }) {
				uri = strings.TrimRight(uri, ".,;:!?)，。") // the sentence goes on
			}
			return tools.MCPResourceTool(offer, dialogs{user}), uri
		}
	}
	return nil, ""
}

// Commands yields the name and the description of each prompt.
func (s *Servers) Commands() iter.Seq2[string, string] {
	return func(yield func(name, description string) bool) {
		for _, offer := range s.running().Offers() {
			for _, prompt := range offer.Prompts {
				description := prompt.Description
				if usage := prompt.Usage(); usage != "" {
					description = usage + ": " + description
				}
				if !yield(tools.MCPName(offer.Server, prompt.Name), oneLine(description)) {
					return
				}
			}
		}
	}
}

// Mentions yields the word that names each resource after an "@", and its description.
func (s *Servers) Mentions() iter.Seq2[string, string] {
	return func(yield func(word, description string) bool) {
		for _, offer := range s.running().Offers() {
			for _, resource := range offer.Resources {
				if !yield(offer.Server+":"+resource.URI, oneLine(resource.Description)) {
					return
				}
			}
		}
	}
}

func oneLine(description string) string {
	line, _ := ui.OneLine(strings.Join(strings.Fields(description), " "), 150)
	return line
}
