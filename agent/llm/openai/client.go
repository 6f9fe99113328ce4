// Package openai speaks Chat Completions and Responses, to OpenAI and to the
// many services that imitate it. It knows those services only by their quirks.
package openai

import (
	"context"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm/wire"
)

// begin starts an exchange, and returns a client that sends through it.
func begin(ctx context.Context, e *wire.Endpoint, list string, members wire.Body) (*sdk.Client, *wire.Exchange, error) {
	key, err := e.Key(ctx)
	if err != nil {
		return nil, nil, err
	}
	exchange := e.Begin(ctx, list, members)
	config := sdk.DefaultConfig(key)
	config.BaseURL, config.HTTPClient = e.BaseURL, exchange
	return sdk.NewClientWithConfig(config), exchange, nil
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

func errGivenUp(cause string) error {
	return &wire.Error{Message: "the service gave up on the reply (" + cause + ")"}
}
