// Package wire is what the three wire formats (chat, responses and messages)
// share: caching encoded messages, sending a request, reading events, and
// assembling a reply. It knows no service's format, and nothing of settings or retries.
package wire

import (
	"context"
	"net/http"
	"time"
)

// An Endpoint is one model at one address.
type Endpoint struct {
	BaseURL string
	Model   string // as the service names it
	Maker   string // the wire format and model; only opaque data with this llm.Opaque.Maker is sent back
	Effort  string // the reasoning effort; if empty, the service chooses
	// MaxOutput is the longest reply to ask for, in tokens; 0 leaves it to the wire format.
	MaxOutput int
	Headers   http.Header // are added to each request, and replace the SDK's
	Key       func(context.Context) (string, error)
	Client    *http.Client
	Stall     time.Duration // how long the service may send nothing before the request fails
	Quirks    Quirks
}

// Quirks are the ways in which a service or a model differs from others on its wire.
type Quirks uint

// The quirks.
const (
	// CacheKey: the cache is routed by prompt_cache_key.
	CacheKey Quirks = 1 << iota
	// CacheMark: the history is cached only if its last block has cache_control. This is Claude anywhere but at Anthropic.
	CacheMark
	// AutoCache: on messages, the service moves a top-level cache_control to the last block by itself.
	AutoCache
	// Reasons: the model reasons by default, and can be asked to show it.
	Reasons
	// NeverReasons: the service rejects any reasoning parameter.
	NeverReasons
	// ThinkingBudget: a Claude model from before adaptive thinking.
	ThinkingBudget
	// EffortObject: the effort goes in reasoning.effort.
	EffortObject
	// NeedsReasoning: each assistant message has reasoning_content, even an empty one.
	NeedsReasoning
	// RejectsReasoning: reasoning must not be sent back in a field of its own.
	RejectsReasoning
	// ThinkingContent: reasoning comes as a part of the content, and goes back there.
	ThinkingContent
	// NeedsSignature: the first call of each reply has a thought signature.
	NeedsSignature
	// ShortIDs: the service accepts a tool call's id only if it is exactly nine letters or digits.
	ShortIDs
	// PlainIDs: the service accepts only letters, digits, "_" and "-" in a tool call's id.
	PlainIDs
	// NoUserAfterTool: an assistant message must stand between a tool result and a user message.
	NoUserAfterTool
	// Alternates: two user messages in a row must be joined.
	Alternates
	// NoStreamOptions: usage is always reported, and stream_options is rejected.
	NoStreamOptions
	// NeedsMaxOutput: on chat, a reply is cut at a few thousand tokens unless more are asked for.
	NeedsMaxOutput
	// CompletionTokens: on chat, the limit on a reply is called max_completion_tokens, not max_tokens.
	CompletionTokens
	// LongOutput: on messages, the model can write 64,000 tokens.
	LongOutput
	// ReasoningSummary: on responses, reasoning is shown only if a summary is asked for.
	ReasoningSummary
	// EagerInput: a call's arguments are streamed only with eager_input_streaming. Without it, a large write is silent for minutes.
	EagerInput
	// BearerKey: on messages, the key goes in Authorization, not in X-Api-Key.
	BearerKey
)

// Has reports whether the endpoint has the quirk.
func (e *Endpoint) Has(quirk Quirks) bool { return e.Quirks&quirk != 0 }
