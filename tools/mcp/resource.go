package mcp

import (
	"cmp"
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Resource is a document that a server has listed.
type Resource struct {
	URI         string // may be a template, such as "issue://{id}"
	Description string
}

func resourceOf(r *sdk.Resource) Resource {
	return Resource{URI: r.URI, Description: cmp.Or(r.Description, r.Title, r.Name)}
}

func templateOf(t *sdk.ResourceTemplate) Resource {
	return Resource{URI: t.URITemplate, Description: cmp.Or(t.Description, t.Title, t.Name)}
}

// Read fetches a resource of the server, which need not have listed it.
func (o Offer) Read(ctx context.Context, uri string, caller Caller) (Result, error) {
	var contents []sdk.Content
	err := o.client.call(ctx, caller, func(ctx context.Context, session *sdk.ClientSession, _ string) error {
		reply, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return err
		}
		for _, part := range reply.Contents {
			contents = append(contents, &sdk.EmbeddedResource{Resource: part})
		}
		return nil
	})
	return resultOf(&sdk.CallToolResult{Content: contents}), err
}
