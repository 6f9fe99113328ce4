package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/oauth"
)

// The outcomes of an elicitation, as the protocol names them.
const (
	accepted  = "accept"
	declined  = "decline"
	dismissed = "cancel"
)

const (
	declineChoice = "Decline"
	openChoice    = "Open"
)

// elicit puts a server's question to the user of its newest call, since the
// protocol does not say which call it belongs to. Between calls nobody is asked.
func (c *client) elicit(ctx context.Context, request *sdk.ElicitRequest) (result *sdk.ElicitResult, err error) {
	result = &sdk.ElicitResult{Action: dismissed}
	c.calls.with(func(call *runningCall) bool { return call.User != nil }, func(call *runningCall) {
		call.asking.Lock()
		defer call.asking.Unlock()
		call.silence.Stop() // the server is waiting for us
		defer call.silence.Reset(call.patience)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(call.ctx, cancel)()
		if request.Params.Mode == "url" {
			result.Action, err = c.visit(ctx, request.Params, call.User)
		} else {
			result, err = fillForm(ctx, c.asks(request.Params), request.Params.RequestedSchema, call.User)
		}
	})
	return result, err
}

func (c *client) asks(params *sdk.ElicitParams) string {
	return fmt.Sprintf("The MCP server %s asks: %.4000s", c.name, params.Message)
}

// visit opens the page on which a server takes what must not pass through us, such as a password.
func (c *client) visit(ctx context.Context, params *sdk.ElicitParams, user User) (action string, err error) {
	page, err := oauth.WebAddress(params.URL)
	if err != nil {
		return dismissed, err
	}
	text := fmt.Sprintf("%s | Open this page on %+q? %s", c.asks(params), page.Hostname(), page)
	switch user.Ask(ctx, Question{Text: text, Choices: []string{openChoice, declineChoice}}) {
	case openChoice:
		user.OpenBrowser(ctx, page.String())
		return accepted, nil
	case declineChoice:
		return declined, nil
	}
	return dismissed, nil
}

// visitFirst handles the refusal of a call that needs the user to visit pages first. It returns what the model is told.
func (c *client) visitFirst(ctx context.Context, refusal *jsonrpc.Error, user User) error {
	var data struct{ Elicitations []sdk.ElicitParams }
	opened := json.Unmarshal(refusal.Data, &data) == nil && len(data.Elicitations) > 0
	for i := 0; opened && i < len(data.Elicitations); i++ {
		action, _ := c.visit(ctx, &data.Elicitations[i], user)
		opened = action == accepted
	}
	if !opened {
		return fmt.Errorf("MCP server %s refused the call, and the user did not open the page that it requires: %s", c.name, c.explain(refusal))
	}
	return fmt.Errorf("MCP server %s needs the user to finish a step in the browser, which is now open; call again when they say that it is done", c.name)
}
