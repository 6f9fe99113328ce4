package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
)

// TestEverythingServer talks to npm's @modelcontextprotocol/server-everything.
func TestEverythingServer(t *testing.T) {
	command := os.Getenv("PATCHPAL_TEST_MCP_EVERYTHING")
	if command == "" {
		t.Skip("set PATCHPAL_TEST_MCP_EVERYTHING to the path of mcp-server-everything")
	}
	c := Start(map[string]Server{"e": {Command: command}}, Options{
		Roots: []string{t.TempDir()}, Environ: []string{"PATH=" + os.Getenv("PATH")}, Report: func(problem string) { t.Error(problem) },
	})
	defer c.Close()
	c.Wait(t.Context())
	t.Log(c.Status(), names(c))

	wantIn(t, call(t, c, "e/get-sum", `{"a":2,"b":3}`), "5")
	wantIn(t, call(t, c, "e/get-resource-links", `{"count":2}`), "[resource ")
	wantIn(t, call(t, c, "e/get-structured-content", `{"location":"Chicago"}`), "temperature")
	wantIn(t, call(t, c, "e/get-roots-list", `{}`), "file://")
	offer := c.Offers()[0]
	wantIn(t, offer.Instructions, "Everything")
	if resource, err := offer.Read(t.Context(), offer.Resources[0].URI, Caller{}); err != nil || len(resource.Text) < 100 {
		t.Errorf("the first resource is %q, %v", resource.Text, err)
	}
	prompt := offer.Prompts[slices.IndexFunc(offer.Prompts, func(p Prompt) bool { return p.Name == "args-prompt" })]
	filled, err := prompt.Get(t.Context(), `state=Ohio "New Albany"`, Caller{})
	wantIn(t, fmt.Sprint(filled.Text, err), "New Albany, Ohio")
	form, err := named(c, "e/trigger-elicitation-request").Call(t.Context(), json.RawMessage(`{}`), Caller{User: hastyUser{}})
	wantIn(t, fmt.Sprint(form.Text, err), `"name": "Ada"`)
	run := func(name, args string) (result Result, steps int) {
		result, err := named(c, name).Call(t.Context(), json.RawMessage(args), Caller{Progress: func(string) { steps++ }})
		if err != nil {
			t.Fatal(err)
		}
		return result, steps
	}
	if result, _ := run("e/get-tiny-image", `{}`); len(result.Images) != 1 || string(result.Images[0][1:4]) != "PNG" {
		t.Errorf("got %d images", len(result.Images))
	}
	if result, _ := run("e/get-sum", `{"a":"two"}`); !result.Failed {
		t.Errorf("bad arguments gave %q", result.Text)
	}
	if _, steps := run("e/trigger-long-running-operation", `{"duration":1,"steps":4}`); steps < 3 {
		t.Errorf("saw %d steps of progress", steps)
	}
}

// A hastyUser takes the first choice, and types only where they must.
type hastyUser struct{ User }

func (hastyUser) Ask(_ context.Context, q Question) string {
	if q.Choices[0] == declineChoice {
		return "Ada"
	}
	return q.Choices[0]
}
