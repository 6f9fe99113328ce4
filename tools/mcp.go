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

	"patchpal-lsp/tools/mcp"
	"patchpal-lsp/tools/need"
)

const (
	mcpNameLength = 64 // the longest tool name that every model service takes
	mcpMaxImages  = 10 // in one result
)

// MCPTools returns the tools that the servers offer now, sorted by name.
func MCPTools(c *mcp.Clients) []*Tool {
	listed := c.Tools()
	uses := map[string]int{}
	for _, t := range listed {
		uses[mcpName(t)]++
	}
	var tools []*Tool
	for _, t := range listed {
		name := mcpName(t)
		if len(name) > mcpNameLength || uses[name] > 1 {
			// The suffix depends on nothing else in the list, so a grant never passes to another tool.
			sum := sha256.Sum256([]byte(t.Server + "\x00" + t.Name))
			name = fmt.Sprintf("%.*s_%x", mcpNameLength-9, name, sum[:4])
		}
		tools = append(tools, mcpTool(name, t))
	}
	slices.SortFunc(tools, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func mcpName(t mcp.Tool) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, "mcp__"+t.Server+"__"+t.Name)
}

func mcpTool(name string, t mcp.Tool) *Tool {
	plan := func(_ context.Context, env *Env, raw json.RawMessage) (Plan, error) {
		var args bytes.Buffer
		if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
			raw = []byte("{}")
		}
		if json.Compact(&args, raw) != nil || raw[0] != '{' {
			return Plan{}, errors.New("the arguments are not one JSON object; send the call again")
		}
		return Plan{
			Title: name + " " + args.String(),
			Needs: []*need.Need{{Kind: need.MCP, Tool: name}},
			Run: func(ctx context.Context, approval Approval) (Result, error) {
				reply, err := t.Call(ctx, args.Bytes(), approval.Progress)
				if err != nil {
					return Result{}, err
				}
				return mcpResult(env.Options, reply), nil
			},
		}, nil
	}
	return &Tool{Name: name, Description: t.Description, Effect: Acts, Schema: func() json.RawMessage { return t.Schema }, Plan: plan}
}

func mcpResult(options Options, reply mcp.Result) Result {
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
