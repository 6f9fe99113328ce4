package connect

import (
	"errors"
	"net/http"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/anthropic"
	"patchpal-lsp/agent/llm/openai"
	"patchpal-lsp/agent/llm/wire"
)

// A route is one way to send a model's requests: a wire format, and a set of
// quirks. It never changes. When a service refuses one, another is made.
type route struct {
	llm.Provider
	wire.Endpoint
	api, name string
	apiIsSet  bool // by the user, so it is kept
}

// ready returns the route with a Provider for its present fields.
func (r route) ready() *route {
	r.Maker = r.api + " " + r.name
	switch r.api {
	case responsesAPI:
		r.Provider = &openai.Responses{Endpoint: &r.Endpoint}
	case messagesAPI:
		r.Quirks |= wire.PlainIDs
		r.Provider = &anthropic.Messages{Endpoint: &r.Endpoint}
	default:
		r.Provider = &openai.Chat{Endpoint: &r.Endpoint}
	}
	return &r
}

// limitedTo returns a route that asks for at most so many tokens, or this one if tokens is 0.
func (r *route) limitedTo(tokens int) *route {
	if tokens == 0 {
		return r
	}
	limited := *r
	limited.MaxOutput = tokens
	return limited.ready()
}

// adjustedFor returns a route without what the service has refused, or nil if the failure is not of that sort.
func (r route) adjustedFor(failure error, kind kind) *route {
	refusal, ok := errors.AsType[*wire.Error](failure)
	if !ok {
		return nil
	}
	names := func(field string) bool { return strings.Contains(refusal.Message, field) }
	invalid := kind == final && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity)
	switch {
	case kind == needsResponses && r.api == chatAPI && !r.apiIsSet:
		r.api = responsesAPI
	case r.Has(wire.NeedsMaxOutput) && (refusal.Status == http.StatusRequestEntityTooLarge || names("max_completion_tokens")):
		// Groq's free plan counts the limit against its tokens per minute, and a small model allows fewer.
		r.Quirks &^= wire.NeedsMaxOutput
	case r.Has(wire.ReasoningSummary) && names("reasoning summar"): // OpenAI shows them only to verified organisations
		r.Quirks &^= wire.ReasoningSummary
	case r.Has(wire.EagerInput) && names("eager_input_streaming"):
		r.Quirks &^= wire.EagerInput
	case r.Has(wire.CacheMark|wire.AutoCache) && (names("cache_control") || invalid && r.api == chatAPI):
		// On chat a mark turns a text into a list of parts, which a gateway may refuse in any words.
		r.Quirks &^= wire.CacheMark | wire.AutoCache
	default:
		return nil
	}
	return r.ready()
}
