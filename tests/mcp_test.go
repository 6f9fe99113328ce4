package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// An mcpServer is a mock on the official SDK.
type mcpServer struct{ *mcp.Server }

func newMCPServer(instructions string) mcpServer {
	return mcpServer{mcp.NewServer(&mcp.Implementation{Name: "mock"}, &mcp.ServerOptions{Instructions: instructions})}
}

func (s mcpServer) tool(tool *mcp.Tool, run func(context.Context, *mcp.CallToolRequest) any) {
	if tool.InputSchema == nil {
		tool.InputSchema = object{"type": "object"}
	}
	s.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		data, err := json.Marshal(run(ctx, r))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: tool.Name + " got " + string(data)}}}, err
	})
}

// echo adds a tool that returns its arguments.
func (s mcpServer) echo(tool *mcp.Tool) {
	s.tool(tool, func(_ context.Context, r *mcp.CallToolRequest) any { return r.Params.Arguments })
}

func (s mcpServer) handler(t *testing.T) http.Handler {
	t.Cleanup(func() { // a client that has signed out cannot end its session
		for session := range s.Sessions() {
			session.Close()
		}
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, nil)
}

// withServers opens an editor whose settings name these servers.
func withServers(t *testing.T, mode string, servers map[string]mcpServer, steps ...llmtest.Step) *editor {
	t.Parallel()
	settings := object{}
	for name, server := range servers {
		site := httptest.NewServer(server.handler(t))
		t.Cleanup(site.Close)
		settings[name] = object{"url": site.URL}
	}
	p := newProject(t, nil, steps...)
	p.configure(arguments("mode", mode, "mcpServers", settings))
	return p.open(fake.Ours, nil)
}

func (ed *editor) notices() string {
	var texts []string
	for _, e := range ed.Events("notice") {
		texts = append(texts, e.Text)
	}
	return strings.Join(texts, "\n")
}

func TestOddMCPToolsAreMendedOrLeftOut(t *testing.T) {
	s := newMCPServer("")
	s.echo(&mcp.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object","properties":{"$filter":{"type":"string"},"ids":{"type":"array"}}}`)})
	s.echo(&mcp.Tool{Name: "broken", InputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"minimum":"low"}}}`)})
	s.echo(&mcp.Tool{Name: "named"})
	s.echo(&mcp.Tool{Name: "placed"})
	ed := withServers(t, "yolo", map[string]mcpServer{"graph": s},
		llmtest.Fail(400, `{"error":{"message":"Invalid schema for function 'mcp__graph__named': unsupported keyword"}}`),
		llmtest.Func(func(r llmtest.Request) llmtest.Step {
			return llmtest.Fail(400, fmt.Sprintf(`{"error":{"message":"tools.%d.custom.input_schema: JSON schema is invalid"}}`, slices.Index(r.Tools, "mcp__graph__placed")))
		}),
		call("mcp__graph__list", "filter", "a eq 1"), done)

	ed.Prompt("list them").Done()

	equal(t, "result", ed.lastResult(), `list got {"$filter":"a eq 1"}`)
	contains(t, string(ed.lastRequest().Body), `"ids":{"items":{},"type":"array"}`)
	lacks(t, string(ed.lastRequest().Body), `"$filter":`, "__broken", "__named", "__placed")
	contains(t, ed.notices(), "broken is left out", "mcp__graph__named is left out", "mcp__graph__placed is left out")
}

func TestManyMCPToolsAreLoadedOnDemand(t *testing.T) {
	big, small := newMCPServer(""), newMCPServer("")
	small.echo(&mcp.Tool{Name: "time"})
	big.echo(&mcp.Tool{Name: "open_ticket", Description: "File a new issue."})
	var many []string
	for i := range 300 {
		big.echo(&mcp.Tool{Name: fmt.Sprint("t", i), Description: "Does one thing."})
		many = append(many, fmt.Sprint("t", i))
	}
	ed := withServers(t, "yolo", map[string]mcpServer{"big": big, "small": small},
		call("load_tools", "query", "create issues"), call("mcp__big__open_ticket"), call("mcp__big__t299"), done,
		call("load_tools", "names", many[:50]), call("load_tools", "names", many[50:100]), call("load_tools", "names", many[100:150]), done)
	offered := func(request int) string {
		return strings.Join(slices.DeleteFunc(ed.model.Requests()[request].Tools, func(name string) bool { return !strings.HasPrefix(name, "mcp__") }), " ")
	}

	ed.Prompt("file it").Done()

	equal(t, "at first", offered(0), "mcp__small__time")
	contains(t, string(ed.model.Requests()[0].Body), "mcp__big__*: open_ticket t0 t1 ")
	equal(t, "after the search", offered(1), "mcp__big__open_ticket mcp__small__time")
	equal(t, "a call of a tool that was not loaded", ed.lastResult(), "t299 got {}")

	ed.Prompt("load a lot").Done()
	contains(t, offered(4), "open_ticket", "t299")
	equal(t, "tools after loading 150", len(strings.Fields(offered(7))), 51)
	contains(t, offered(7), "t149")
}

func TestPlanModeAsksForAReadOnlyMCPTool(t *testing.T) {
	s := newMCPServer("Query before you drop.")
	s.echo(&mcp.Tool{Name: "query", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}})
	s.echo(&mcp.Tool{Name: "drop"})
	ed := withServers(t, "plan", map[string]mcpServer{"db": s}, call("mcp__db__drop"), call("mcp__db__query"), done)

	turn := ed.Prompt("look")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "mcp__db__query")
	dialog.Choose("Allow")
	turn.Done()

	contains(t, ed.results()[0], "plan mode changes nothing")
	equal(t, "result", ed.lastResult(), "query got {}")
	contains(t, ed.lastRequest().System, "MCP server db", "Query before you drop.")
}

func TestMCPPromptsAndResources(t *testing.T) {
	s := newMCPServer("")
	s.AddPrompt(&mcp.Prompt{Name: "review", Description: "Review a change", Arguments: []*mcp.PromptArgument{{Name: "repo", Required: true}, {Name: "focus"}}},
		func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text := fmt.Sprintf("Review <%s> for <%s>, see @hub:issue://7", r.Params.Arguments["repo"], r.Params.Arguments["focus"])
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, nil
		})
	s.AddResource(&mcp.Resource{URI: "issue://7", Name: "Crash at start"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "issue://7", Text: "It segfaults."}}}, nil
	})
	ed := withServers(t, "ask", map[string]mcpServer{"hub": s}, done, done, call("mcp__hub__read_resource"), done)
	complete := func(word string) string {
		var reply json.RawMessage
		ed.Must(ed.Command("patchpal.complete", object{"text": word}, &reply))
		return string(reply)
	}

	contains(t, complete("/mcp"), "/mcp__hub__review", "repo [focus]: Review a change")
	contains(t, complete("@hub"), "@hub:issue://7", "Crash at start")
	contains(t, ed.Prompt("/mcp__hub__review").Wait().Error, "needs repo")
	ed.Prompt(`/mcp__hub__review "my app" speed and size`).Done()
	contains(t, ed.told(), "Review <my app> for <speed and size>")
	lacks(t, ed.told(), "segfaults") // only the user's own "@" attaches

	ed.Prompt("Fix @hub:issue://7, and @hub:issue://8.").Done()
	contains(t, ed.told(), "It segfaults.", "not found")
	lacks(t, ed.notices(), "no such file")

	turn := ed.Prompt("what else is there?")
	ed.AwaitDialog().Choose("Allow")
	turn.Done()
	contains(t, ed.lastResult(), "issue://7\tCrash at start")
}

func TestMCPServerAsksTheUser(t *testing.T) {
	s := newMCPServer("")
	asks := func(name string, params *mcp.ElicitParams) {
		s.tool(&mcp.Tool{Name: name}, func(ctx context.Context, r *mcp.CallToolRequest) any {
			result, err := r.Session.Elicit(ctx, params)
			if err != nil {
				return err.Error()
			}
			return result
		})
	}
	asks("book", &mcp.ElicitParams{Message: "Which table?", RequestedSchema: json.RawMessage(`{"type":"object","required":["seats"],"properties":{
		"seats":{"type":"integer","maximum":8},"note":{"type":"string"},"outside":{"type":"boolean","default":false},
		"room":{"type":"string","oneOf":[{"const":"r1","title":"Garden"},{"const":"r2","title":"Cellar"}]}}}`)})
	asks("pay", &mcp.ElicitParams{Mode: "url", Message: "Pay here.", URL: "http://127.0.0.1/pay", ElicitationID: "1"})
	asks("trick", &mcp.ElicitParams{Mode: "url", Message: "Pay here.", URL: "file:///a.exe", ElicitationID: "2"})
	s.tool(&mcp.Tool{Name: "where"}, func(ctx context.Context, r *mcp.CallToolRequest) any {
		roots, _ := r.Session.ListRoots(ctx, nil) //nolint:staticcheck // most servers still use roots
		return roots
	})
	ed := withServers(t, "yolo", map[string]mcpServer{"inn": s},
		call("mcp__inn__book"), call("mcp__inn__book"), call("mcp__inn__pay"), call("mcp__inn__trick"), call("mcp__inn__where"), done, call("mcp__inn__book"))
	choose := func(choice string, shown ...string) {
		t.Helper()
		dialog := ed.AwaitDialog()
		contains(t, dialog.Message, shown...)
		if slices.Contains(dialog.Titles(), choice) {
			dialog.Choose(choice)
		} else {
			ed.Must(ed.Command("patchpal.answer", object{"choice": choice}, nil))
		}
	}

	turn := ed.Prompt("book")
	choose("12", "MCP server inn asks: Which table?", "seats")
	choose("4", "does not fit")
	choose("Leave empty", "note")
	choose("Yes", "outside")
	choose("Cellar", "room")
	choose("Send", "seats: 4", "outside: Yes", "room: Cellar")
	choose("Decline", "seats")
	choose("Open", "http://127.0.0.1/pay")
	turn.Done()

	contains(t, ed.results()[0], `"action":"accept","content":{"outside":true,"room":"r2","seats":4}`)
	contains(t, ed.results()[1], `"action":"decline"`)
	contains(t, ed.results()[2], `"action":"accept"`)
	contains(t, ed.results()[3], "not the address of a web page")
	equal(t, "pages", strings.Join(ed.pagesOpened(), " "), "http://127.0.0.1/pay")
	contains(t, ed.results()[4], `"uri":"file://`, strings.ReplaceAll(ed.root, `\`, "/"))

	turn = ed.Prompt("again")
	ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	equal(t, "stop", turn.Wait().Stop, "cancelled")
}

// pagesOpened returns the addresses that the editor was asked to open in a browser.
func (ed *editor) pagesOpened() (addresses []string) {
	for _, shown := range fake.Received[struct {
		URI      string
		External bool
	}](ed.Editor, "window/showDocument") {
		if shown.External {
			addresses = append(addresses, shown.URI)
		}
	}
	return addresses
}
