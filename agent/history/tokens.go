package history

import "patchpal-lsp/agent/llm"

// BytesPerToken is a cautious estimate for code and prose, used where the service has not counted.
const BytesPerToken = 4

// imageTokens is about what a scaled picture costs.
const imageTokens = 1500

// A tokenCount is the size of the next request, kept up to date as messages are added.
type tokenCount struct {
	total    int
	messages int // how many messages the total covers
	overhead int // the part of the total that is the system prompt and the tools
	cached   int // what the service last had in its cache

	// The total that the last compaction left, and the window that it aimed for.
	afterCompaction, compactedFor int
}

func (t *tokenCount) restart() { t.total, t.messages, t.cached = t.overhead, 0, 0 }

// Tokens returns the size of the next request: the service's last count, plus an estimate for what came since.
func (h *History) Tokens() int {
	messages := h.Messages()
	h.tokens.total += estimate(messages[h.tokens.messages:]...)
	h.tokens.messages = len(messages)
	return h.tokens.total
}

// Cached returns how many tokens of the next request the service probably has in its cache.
func (h *History) Cached() int { return h.tokens.cached }

// Overhead returns the tokens of the system prompt and the tools, as last set.
func (h *History) Overhead() int { return h.tokens.overhead }

// SetOverhead takes the size of the system prompt and the tools from a request.
func (h *History) SetOverhead(request llm.Request) {
	request.Messages = nil
	overhead := Estimate(request)
	h.tokens.total += overhead - h.tokens.overhead
	h.tokens.overhead = overhead
}

// Measured replaces the estimate with the service's count for a request and its reply.
func (h *History) Measured(used llm.Usage) {
	h.tokens.cached = used.Cached + used.CacheWrite
	// A count far below the estimate comes from a server that silently cuts the context.
	if estimated := h.Tokens(); used.Input > 0 && used.Input+used.Output > estimated/2 {
		h.tokens.total = used.Input + used.Output
	}
}

// Full reports whether the history should be compacted, to leave room for a reply.
// If the last compaction could not make that room, the next waits until there is more to gain.
func (h *History) Full(window int) bool {
	limit := window - min(window/5, 40_000)
	if h.tokens.compactedFor == window {
		limit = max(limit, h.tokens.afterCompaction+window/10)
	}
	return h.Tokens() > limit
}

// Estimate returns about how many tokens a request has.
func Estimate(request llm.Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size/BytesPerToken + estimate(request.Messages...)
}

func estimate(messages ...*llm.Message) (tokens int) {
	const perMessage = 4 // the role and the marks around the text
	for _, m := range messages {
		size := len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
		tokens += size/BytesPerToken + len(m.Images)*imageTokens + perMessage
	}
	return tokens
}

// typedTokens counts only the words that the user wrote.
func typedTokens(messages []*llm.Message) (tokens int) {
	for _, m := range messages {
		tokens += len(m.Typed) / BytesPerToken
	}
	return tokens
}
