package tools_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/mcp"
	"patchpal-lsp/tools/need"
)

// mcpToolsOf serves tools that each return their reply, from a server called "db".
func mcpToolsOf(t *testing.T, replies map[string]*sdk.CallToolResult) []*tools.Tool {
	server := sdk.NewServer(&sdk.Implementation{Name: "db"}, nil)
	for name, reply := range replies {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return reply, nil })
	}
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(listener.Close)
	clients := mcp.Start(map[string]mcp.Server{"db": {URL: listener.URL}}, mcp.Options{Report: func(problem string) { t.Error(problem) }})
	t.Cleanup(clients.Close)
	clients.Wait(t.Context())
	return tools.MCPTools(clients.Offers(), nil)
}

func TestMCPNamesSuitEveryServiceAndDiffer(t *testing.T) {
	long := strings.Repeat("x", 100)
	offered := mcpToolsOf(t, map[string]*sdk.CallToolResult{"a.b": nil, "a_b": nil, "get-row": nil, long + "1": nil, long + "2": nil})
	if len(offered) != 5 || offered[2].Name != "mcp__db__get-row" {
		t.Fatalf("got %d tools", len(offered))
	}
	for i, tool := range offered {
		if !regexp.MustCompile(`^mcp__db__[\w-]{1,55}$`).MatchString(tool.Name) || i > 0 && tool.Name <= offered[i-1].Name {
			t.Errorf("tool %d is called %s", i, tool.Name)
		}
	}
	if none := tools.MCPTools(nil, nil); len(none) > 0 {
		t.Errorf("no servers gave %d tools", len(none))
	}
}

func TestMCPCall(t *testing.T) {
	offered := mcpToolsOf(t, map[string]*sdk.CallToolResult{
		"chart": {Content: []sdk.Content{
			&sdk.TextContent{Text: "Sales"},
			&sdk.ImageContent{MIMEType: "image/jpeg", Data: []byte(readTestPNG())},
			&sdk.ImageContent{MIMEType: "image/png", Data: []byte("broken")},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "db://rows", Text: "1,2"}},
		}},
		"drop": {IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: "read-only"}}},
		"sum":  {StructuredContent: map[string]int{"total": 3}},
	})
	env := tooltest.New(t, nil).Env
	query := strings.Repeat("select ", 500)
	run := func(tool *tools.Tool) tools.Result {
		plan, err := tool.Plan(t.Context(), env, json.RawMessage("{\n \"sql\": \""+query+"\"}"))
		if err != nil || plan.Title != tool.Name+` {"sql":"`+query+`"}` || tool.Effect != tools.Acts || *plan.Needs[0] != (need.Need{Kind: need.MCP, Tool: tool.Name}) {
			t.Fatalf("planned %+v, %v", plan, err)
		}
		result, err := plan.Run(t.Context(), tools.Approval{Progress: func(string) {}})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if got := run(offered[0]); got.Text != "Sales\n[resource db://rows]\n1,2" || len(got.Images) != 1 || got.Images[0].MediaType != "image/png" || !strings.Contains(got.Footer, "Image 2 is damaged") {
		t.Errorf("chart gave %+v", got)
	}
	if got := run(offered[1]); !got.Failed || got.Text != "read-only" {
		t.Errorf("drop gave %+v", got)
	}
	if got := run(offered[2]); got.Failed || got.Text != `{"total":3}` {
		t.Errorf("sum gave %+v", got)
	}
	env.Options.BlockImages = true
	if got := run(offered[0]); len(got.Images) > 0 {
		t.Error("a blocked image was passed on")
	}
	if _, err := offered[0].Plan(t.Context(), env, json.RawMessage(`[1]`)); err == nil {
		t.Error("a list was taken for arguments")
	}
}
