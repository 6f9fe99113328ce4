package agent

import (
	"crypto/rand"
	"slices"
	"sync"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/workspace"
)

// bytesPerToken is a cautious guess for code and prose, used where a service has not counted.
const bytesPerToken = 4

// imageTokens is about what a scaled picture costs.
const imageTokens = 1500

// A history is what one model has been told. Only its turn's goroutine changes
// it; the lock is for those that look on.
type history struct {
	seen workspace.Seen

	mu       sync.Mutex
	messages []*llm.Message
	guides   []string // folders whose AGENTS.md has been shown

	images  bool            // some message may hold one
	callIDs map[string]bool // also of calls that were summarised, which the chat still shows

	frame   int // tokens of the system prompt and the tools
	counted int // messages that tokens covers
	tokens  int
	cached  int // tokens that the service last had in its cache
	// What the last compaction left, and of which window.
	compacted struct{ tokens, window int }
}

func (h *history) snapshot() []*llm.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.messages)
}

func (h *history) append(messages ...*llm.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.messages = append(h.messages, messages...)
	if h.callIDs == nil {
		h.callIDs = map[string]bool{}
	}
	for _, m := range messages {
		h.images = h.images || len(m.Images) > 0
		for _, call := range m.Calls {
			h.callIDs[call.ID] = true
		}
	}
}

// renameTakenCalls makes a new reply's ids unique. A wire knows only the messages that it was sent.
func (h *history) renameTakenCalls(reply *llm.Message) {
	for i, call := range reply.Calls {
		if h.callIDs[call.ID] {
			reply.Calls[i].ID = "call_" + rand.Text()[:16]
		}
	}
}

func (h *history) replace(messages []*llm.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.messages, h.guides, h.counted, h.tokens, h.cached = messages, nil, 0, h.frame, 0
}

// blockImages takes the images out, also those from before the setting.
func (h *history) blockImages() {
	if !h.images {
		return
	}
	messages := slices.Clone(h.snapshot())
	for i, m := range messages {
		if len(m.Images) > 0 {
			blocked := *m
			blocked.Text, blocked.Images = m.Text+"\n\n[An image was attached, but images are blocked by the settings.]", nil
			messages[i] = &blocked
		}
	}
	h.replace(messages)
	h.images = false
}

func (h *history) forgetGuides() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.guides = nil
}

// countFrame counts in what each request holds beside its messages.
func (h *history) countFrame(request llm.Request) {
	frame := estimateFrame(request)
	h.tokens, h.frame = h.tokens+frame-h.frame, frame
}

// full reports whether to compact, so as to leave room for a reply. Where the
// last try could not make that room, the next waits until there is more to gain.
func (h *history) full(window int) bool {
	most := window - min(window/5, 40_000)
	if h.compacted.window == window {
		most = max(most, h.compacted.tokens+window/10)
	}
	return h.size() > most
}

// size returns the tokens of the next request: the service's last count, and a
// guess for what has come since.
func (h *history) size() int {
	messages := h.snapshot()
	h.tokens += estimate(messages[h.counted:]...)
	h.counted = len(messages)
	return h.tokens
}

// measured takes the service's count for all of the history.
func (h *history) measured(used llm.Usage) {
	h.cached = used.Cached + used.CacheWrite
	// A count far below the guess comes from a server that cuts the context.
	if guess := h.size(); used.Input > 0 && used.Input+used.Output > guess/2 {
		h.tokens = used.Input + used.Output
	}
}

func estimate(messages ...*llm.Message) int {
	tokens := 0
	for _, m := range messages {
		size := len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
		tokens += size/bytesPerToken + len(m.Images)*imageTokens + 4
	}
	return tokens
}

func estimateFrame(request llm.Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size / bytesPerToken
}
