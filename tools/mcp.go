package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/mcp"
	"patchpal-lsp/tools/need"
)

const (
	mcpNameLength = 64 // the longest tool name that every model service takes
	mcpMaxImages  = 10 // in one result
)

// MCPTools returns the tools of the servers' offers, sorted by name. user answers
// what a server asks during a call, and may be nil.
func MCPTools(offers []mcp.Offer, user mcp.User) []*Tool {
	uses := map[string]int{}
	for _, offer := range offers {
		for _, t := range offer.Tools {
			uses[MCPName(t.Server, t.Name)]++
		}
	}
	var tools []*Tool
	for _, offer := range offers {
		for _, t := range offer.Tools {
			name := MCPName(t.Server, t.Name)
			if len(name) > mcpNameLength || uses[name] > 1 {
				name = hashedMCPName(t.Server, t.Name)
			}
			tool := &Tool{Name: name, Description: t.Description, Server: t.Server, Schema: func() json.RawMessage { return t.Schema }}
			tools = append(tools, withMCPCall(tool, t.ReadOnly, user, t.Call))
		}
		if reader := MCPResourceTool(offer, user); len(offer.Resources) > 0 && uses[reader.Name] == 0 {
			tools = append(tools, reader)
		}
	}
	slices.SortFunc(tools, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

// MCPName returns the name of a server's tool or prompt, in the characters that every model service takes.
func MCPName(server, name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, "mcp__"+server+"__"+name)
}

// hashedMCPName depends on nothing else in the list, so a grant never passes to another tool.
func hashedMCPName(server, name string) string {
	sum := sha256.Sum256([]byte(server + "\x00" + name))
	return fmt.Sprintf("%.*s_%x", mcpNameLength-9, MCPName(server, name), sum[:4])
}

type readResourceArgs struct {
	URI string `json:"uri,omitempty"`
}

// MCPResourceTool returns the tool that lists and reads a server's resources.
func MCPResourceTool(offer mcp.Offer, user mcp.User) *Tool {
	const name = "read_resource"
	tool := &Tool{
		Name: MCPName(offer.Server, name), Server: offer.Server, Schema: sync.OnceValue(schemaOf[readResourceArgs]),
		Description: "Read a resource of this MCP server. Without uri, list them.",
	}
	if len(tool.Name) > mcpNameLength {
		tool.Name = hashedMCPName(offer.Server, name)
	}
	return withMCPCall(tool, true, user, func(ctx context.Context, raw json.RawMessage, caller mcp.Caller) (mcp.Result, error) {
		var args readResourceArgs
		if err := decodeArguments(raw, &args); err != nil {
			return mcp.Result{}, err
		}
		if args.URI != "" {
			return offer.Read(ctx, args.URI, caller)
		}
		var list strings.Builder
		for _, resource := range offer.Resources {
			fmt.Fprintf(&list, "%s\t%.200s\n", resource.URI, resource.Description)
		}
		return mcp.Result{Text: list.String()}, nil
	})
}

// withMCPCall completes a tool whose work is a request to a server.
func withMCPCall(tool *Tool, readOnly bool, user mcp.User, call func(context.Context, json.RawMessage, mcp.Caller) (mcp.Result, error)) *Tool {
	tool.Effect = Acts
	tool.Plan = func(_ context.Context, env *Env, raw json.RawMessage) (Plan, error) {
		var args bytes.Buffer
		if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
			raw = []byte("{}")
		}
		if json.Compact(&args, fitToSchema(raw, tool.Schema())) != nil || raw[0] != '{' {
			return Plan{}, errors.New("the arguments are not one JSON object; send the call again")
		}
		return Plan{
			Title: tool.Name + " " + args.String(),
			Needs: []*need.Need{{Kind: need.MCP, Tool: tool.Name, ReadOnly: readOnly}},
			Run: func(ctx context.Context, approval Approval) (Result, error) {
				reply, err := call(ctx, args.Bytes(), mcp.Caller{Progress: approval.Progress, User: user})
				if err != nil {
					return Result{}, err
				}
				return MCPResult(env.Options, reply), nil
			},
		}, nil
	}
	return tool
}

// MCPResult turns a server's reply into what a model can take.
func MCPResult(options Options, reply mcp.Result) Result {
	result := Result{Text: reply.Text, Failed: reply.Failed}
	var remarks []string
	for i, data := range reply.Images {
		if i == mcpMaxImages {
			remarks = append(remarks, fmt.Sprintf("%d more images were left out.", len(reply.Images)-i))
			break
		}
		shown, err := imageResult(options, fmt.Sprint("Image ", i+1), string(data))
		if err != nil {
			shown.Text = err.Error()
		}
		remarks, result.Images = append(remarks, shown.Text), append(result.Images, shown.Images...)
	}
	if result.Footer = strings.Join(remarks, "\n"); result.Text == "" && result.Footer == "" {
		result.Text = "The tool returned nothing."
	}
	return result
}
