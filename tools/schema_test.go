package tools_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/mcp"
)

func TestAnMCPToolGetsTheTypesOfItsSchema(t *testing.T) {
	const schema = `{"type":"object","properties":{"id":{"type":"integer"},"zip":{"type":"string"},"any":{},"either":{"type":["string","integer"]},
		"open":{"anyOf":[{"type":"boolean"},{"type":"null"}]},"rows":{"type":"array","items":{"type":"object","properties":{"n":{"type":"number"}}}}}}`
	server := sdk.NewServer(&sdk.Implementation{Name: "db"}, nil)
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(schema)}, func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(call.Params.Arguments)}}}, nil
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(listener.Close)
	clients := mcp.Start(map[string]mcp.Server{"db": {URL: listener.URL}}, mcp.Options{Report: func(problem string) { t.Error(problem) }})
	t.Cleanup(clients.Close)
	clients.Wait(t.Context())

	for sent, want := range map[string]string{
		`{"id":"890","zip":"890"}`:             `{"id":890,"zip":"890"}`,
		`{"id":"9007199254740993"}`:            `{"id":9007199254740993}`,
		`{"id":"1.5","any":"1","either":"1"}`:  `{"id":"1.5","any":"1","either":"1"}`,
		`{"open":"True","rows":[{"n":"1.5"}]}`: `{"open":true,"rows":[{"n":1.5}]}`,
		`{"rows":"[{\"n\":2}]"}`:               `{"rows":[{"n":2}]}`,
	} {
		plan, err := tools.MCPTools(clients.Offers(), nil)[0].Plan(t.Context(), tooltest.New(t, nil).Env, json.RawMessage(sent))
		if err != nil {
			t.Fatal(err)
		}
		if result, err := plan.Run(t.Context(), tools.Approval{Progress: func(string) {}}); err != nil || result.Text != want {
			t.Errorf("%s arrived as %s, %v; want %s", sent, result.Text, err, want)
		}
	}
}
