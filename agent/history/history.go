// Package history holds the messages that one model has been sent, counts their
// tokens, and shortens them, to save money and to fit a context window. It runs no tool and asks no user.
package history

import (
	"crypto/rand"
	"slices"
	"sync"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/workspace"
)

// A History belongs to a session or to a subagent. Only the goroutine of its turn
// changes the messages or counts tokens; Messages and FirstMention are safe from any other.
type History struct {
	// Seen has each file as this model last saw it.
	Seen workspace.Seen

	record func(store.Record)

	mu        sync.Mutex
	messages  []*llm.Message
	mentioned map[string]bool

	callIDs map[string]bool // also of calls that were summarised, since the chat still shows those
	tokens  tokenCount
}

// New returns a history that starts with some messages, and passes each later change to record.
func New(messages []*llm.Message, record func(store.Record)) *History {
	h := &History{record: record, messages: messages, mentioned: map[string]bool{}, callIDs: map[string]bool{}}
	for _, m := range messages {
		for _, call := range m.Calls {
			h.callIDs[call.ID] = true
		}
	}
	return h
}

// Messages returns the messages so far. Neither they nor the slice may be changed.
func (h *History) Messages() []*llm.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.messages)
}

// Append adds a message. A call in it whose id is taken gets a new one, which a
// wire cannot ensure, since it knows only the messages that it was sent.
func (h *History) Append(m *llm.Message) {
	for i, call := range m.Calls {
		if h.callIDs[call.ID] {
			m.Calls[i].ID = "call_" + rand.Text()[:16]
		}
		h.callIDs[m.Calls[i].ID] = true
	}
	h.mu.Lock()
	h.messages = append(h.messages, m)
	h.mu.Unlock()
	h.record(store.Record{Message: m})
}

// AppendText adds a message that we write in the user's role, such as a note or a nudge.
func (h *History) AppendText(text string) { h.Append(&llm.Message{Role: llm.User, Text: text}) }

// ForRequest returns the messages to send now. From here on, the model has seen every result in them.
func (h *History) ForRequest() []*llm.Message {
	if digests := h.Seen.Advance(); len(digests) > 0 {
		h.record(store.Record{Seen: digests})
	}
	return h.Messages()
}

// FirstMention reports whether a topic, such as a folder's instructions, is new to the
// messages, and notes that it no longer is. Compaction forgets all topics.
func (h *History) FirstMention(topic string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	known := h.mentioned[topic]
	h.mentioned[topic] = true
	return !known
}

// ForgetMentions makes every topic new again, for a request that leaves out the earlier messages.
func (h *History) ForgetMentions() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.mentioned)
}

// BlockImages replaces each image with a placeholder. The stored session keeps them.
func (h *History) BlockImages() {
	hasImage := func(m *llm.Message) bool { return len(m.Images) > 0 }
	if !slices.ContainsFunc(h.Messages(), hasImage) {
		return
	}
	messages := slices.Clone(h.Messages())
	for i, m := range messages {
		if hasImage(m) {
			blocked := *m
			blocked.Text, blocked.Images = m.Text+"\n\n[An image was attached, but images are blocked by the settings.]", nil
			messages[i] = &blocked
		}
	}
	h.replace(messages)
}

// DropOpaque takes the signed reasoning off all messages, also in the stored session.
// A service that has refused it once would refuse it again after each restart.
func (h *History) DropOpaque() {
	h.mu.Lock()
	h.messages = llm.WithoutOpaque(h.messages)
	h.mu.Unlock()
	h.record(store.Record{DropOpaque: true})
}

func (h *History) replace(messages []*llm.Message) {
	h.mu.Lock()
	h.messages = messages
	h.mu.Unlock()
	h.ForgetMentions()
	h.tokens.restart()
}
