package mcp

import (
	"context"
	"encoding/json"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tools/mcp/schema"
)

// A Tool is one that a server has listed.
type Tool struct {
	Server      string
	Name        string
	Description string
	Schema      json.RawMessage // mended, so that every model service takes it
	ReadOnly    bool            // by the server's own word

	mended *schema.Mended
	client *client
}

// Call runs the tool with arguments that follow its Schema.
func (t Tool) Call(ctx context.Context, args json.RawMessage, caller Caller) (Result, error) {
	params := &sdk.CallToolParams{Name: t.Name, Arguments: t.mended.Restore(args)}
	var result Result
	err := t.client.call(ctx, caller, func(ctx context.Context, session *sdk.ClientSession, progressToken string) error {
		params.SetProgressToken(progressToken)
		reply, err := session.CallTool(ctx, params)
		if err == nil {
			result = resultOf(reply)
		}
		return err
	})
	return result, err
}

// CallOnce connects to a server on HTTP for the sake of one call.
func CallOnce(ctx context.Context, server Server, tool string, args any) (Result, error) {
	var reply *sdk.CallToolResult
	link, err := connect(ctx, server, Options{}, nil, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if err == nil {
		err = link.close(link.request(ctx, func() (err error) {
			reply, err = link.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
			return err
		}))
	}
	if err != nil {
		return Result{}, errors.New(server.explain(err))
	}
	return resultOf(reply), nil
}
