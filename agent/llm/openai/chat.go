package openai

import (
	"bytes"
	"cmp"
	"context"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// Chat is a model behind Chat Completions.
type Chat struct {
	*wire.Endpoint
	cache wire.Cache
}

// longReply, in tokens, holds a large file and the reasoning before it.
const longReply = 16_384

// Stream implements llm.Provider.
func (c *Chat) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	body, err := c.body(request)
	if err != nil {
		return llm.Reply{}, err
	}
	client, exchange, err := begin(ctx, c.Endpoint, body)
	if err != nil {
		return llm.Reply{}, err
	}
	defer exchange.Close()

	// No temperature is sent, nor a length limit unless it is needed: services disagree on both.
	settings := sdk.ChatCompletionRequest{Model: c.Model}
	limit := c.MaxOutput
	if c.Has(wire.NeedsMaxOutput) {
		limit = cmp.Or(limit, longReply)
	}
	if c.Has(wire.CompletionTokens) {
		settings.MaxCompletionTokens = limit
	} else {
		settings.MaxTokens = limit //nolint:staticcheck // only OpenAI has replaced this field
	}
	if !c.Has(wire.EffortObject | wire.NeverReasons) {
		settings.ReasoningEffort = c.Effort
	}
	if !c.Has(wire.NoStreamOptions) {
		settings.StreamOptions = &sdk.StreamOptions{IncludeUsage: true}
	}
	stream, err := client.CreateChatCompletionStream(ctx, settings)
	if err != nil {
		return llm.Reply{}, exchange.Failure(err)
	}
	reply := chatReply{Draft: wire.Draft{Emit: emit}}
	for {
		chunk, err := stream.RecvRaw()
		if err != nil {
			if reply.finished || reply.started && exchange.Done() {
				reply.content.flush(&reply.Draft)
				reply.storeReasoning(c.Endpoint)
				return reply.Reply(c.Maker, request.Messages), nil
			}
			return llm.Reply{}, exchange.Failure(err)
		}
		if err := cmp.Or(reply.take(gjson.ParseBytes(chunk)), reply.CheckSize()); err != nil {
			return llm.Reply{}, err
		}
	}
}

// RenderOnlyBody returns a request that makes Ollama show the prompt as the model would get it, without running the model.
func (c *Chat) RenderOnlyBody(request llm.Request) ([]byte, error) {
	body, err := c.body(request)
	if err != nil {
		return nil, err
	}
	settings, err := wire.Marshal(wire.Fields{"model": c.Model, "max_tokens": 1, "_debug_render_only": true})
	if err != nil {
		return nil, err
	}
	buffers, err := body.Join(settings)
	return bytes.Join(buffers, nil), err
}
