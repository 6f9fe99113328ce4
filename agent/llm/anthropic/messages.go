// Package anthropic speaks the Messages API, to Anthropic and to servers that
// imitate it. It knows its models only by their quirks.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/tidwall/gjson"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

// The API requires a limit on the reply. Every current model allows the first, and current Claude models the second.
const usualMaxOutput, longMaxOutput = 32_000, 64_000

// minThinkingBudget is the smallest that the API takes.
const minThinkingBudget = 1024

// Messages is a model behind the Messages API.
type Messages struct {
	*wire.Endpoint
	cache wire.Cache
}

// Stream implements llm.Provider.
func (m *Messages) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	key, err := m.Key(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	body, err := m.body(request)
	if err != nil {
		return llm.Reply{}, err
	}
	exchange := m.Begin(ctx, body)
	defer exchange.Close()

	// Unlike sdk.NewClient, a bare service takes no key or address from the environment.
	var response *http.Response
	service := sdk.NewMessageService(option.WithBaseURL(strings.TrimSuffix(m.BaseURL, "/v1")),
		option.WithHTTPClient(exchange), option.WithMaxRetries(0), option.WithResponseInto(&response))
	if key != "" && m.Has(wire.BearerKey) {
		service.Options = append(service.Options, option.WithAuthToken(key))
	} else if key != "" {
		service.Options = append(service.Options, option.WithAPIKey(key))
	}
	typed := service.NewStreaming(ctx, m.settings(request))
	defer typed.Close()
	if err := typed.Err(); err != nil {
		return llm.Reply{}, exchange.Failure(err)
	}
	// Events are read untyped, since servers that imitate this API leave out fields or change their types.
	events := ssestream.NewDecoder(response)
	reply := reply{Draft: wire.Draft{Emit: emit}, blocks: map[int64]*block{}}
	for !reply.stopped && events.Next() {
		if err := cmp.Or(reply.take(gjson.ParseBytes(events.Event().Data)), reply.CheckSize()); err != nil {
			return llm.Reply{}, err
		}
	}
	if !reply.stopped && !reply.finished {
		return llm.Reply{}, exchange.Failure(events.Err())
	}
	return reply.Reply(m.Maker, request.Messages), nil
}

func (m *Messages) settings(request llm.Request) sdk.MessageNewParams {
	settings := sdk.MessageNewParams{Model: m.Model, MaxTokens: int64(cmp.Or(m.MaxOutput, usualMaxOutput))}
	if m.Has(wire.LongOutput) {
		settings.MaxTokens = int64(cmp.Or(m.MaxOutput, longMaxOutput))
	}
	if m.Has(wire.AutoCache) {
		settings.CacheControl = sdk.NewCacheControlEphemeralParam()
	}
	if !wire.Blank(request.System) {
		settings.System = []sdk.TextBlockParam{{Text: request.System}}
		if m.Has(wire.AutoCache | wire.CacheMark) { // so that a new or compacted conversation also starts from the cache
			settings.System[0].CacheControl = sdk.NewCacheControlEphemeralParam()
		}
	}
	switch {
	case m.Effort == "none" && !m.Has(wire.Reasons): // the newest models cannot turn thinking off
		settings.Thinking.OfDisabled = new(sdk.NewThinkingConfigDisabledParam())
	case m.Has(wire.ThinkingBudget):
		if m.Effort != "" && settings.MaxTokens >= 2*minThinkingBudget && !midTurnWithoutThinking(m.Maker, request.Messages) {
			settings.Thinking = sdk.ThinkingConfigParamOfEnabled(min(budget(m.Effort), settings.MaxTokens/2))
		}
	case m.Effort != "" || m.Has(wire.Reasons):
		settings.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
		settings.OutputConfig.Effort = sdk.OutputConfigEffort(strings.NewReplacer("none", "low", "minimal", "low").Replace(m.Effort))
	}
	return settings
}

func budget(effort string) int64 {
	switch effort {
	case "minimal", "low":
		return 2048
	case "medium":
		return 8192
	}
	return 24_576
}

// midTurnWithoutThinking reports whether the turn under way was begun without
// thinking, for example by another model. The API then rejects a thinking budget.
func midTurnWithoutThinking(maker string, messages []*llm.Message) (without bool) {
	for i := len(messages) - 1; i >= 0 && messages[i].Role != llm.User; i-- {
		if m := messages[i]; m.Role == llm.Assistant {
			without = m.Opaque == nil || m.Opaque.Maker != maker
		}
	}
	return without
}
