// Package openai speaks Chat Completions and Responses, to OpenAI and to the
// many services that imitate it. It knows those services only by their quirks.
package openai

import (
	"context"
	"encoding/base64"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// begin starts an exchange, and returns a client that sends through it.
func begin(ctx context.Context, e *wire.Endpoint, body wire.Body) (*sdk.Client, *wire.Exchange, error) {
	key, err := e.Key(ctx)
	if err != nil {
		return nil, nil, err
	}
	exchange := e.Begin(ctx, body)
	config := sdk.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = e.BaseURL, exchange
	return sdk.NewClientWithConfig(config), exchange, nil
}

func function(spec llm.ToolSpec) sdk.FunctionDefinition {
	return sdk.FunctionDefinition{Name: spec.Name, Description: spec.Description, Parameters: spec.Schema}
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// text returns a string as it is, an object as JSON, and null as nothing.
func text(value gjson.Result) string {
	if value.Type == gjson.JSON {
		return value.Raw
	}
	return value.Str
}

// maxCacheKeyBytes is OpenAI's limit on prompt_cache_key.
const maxCacheKeyBytes = 64

func cacheKey(e *wire.Endpoint, session string) string {
	if !e.Has(wire.CacheKey) {
		return ""
	}
	return session[:min(len(session), maxCacheKeyBytes)]
}

func errFiltered() error {
	return &wire.Error{Message: "the service's content filter stopped the reply; reword the request", Final: true}
}

func errAborted(cause string) error {
	return &wire.Error{Message: "the service gave up on the reply (" + cause + ")"}
}
