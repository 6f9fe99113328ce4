// Package llm is the agent's view of a model service: messages in, a streamed
// reply out. The wire formats are in the packages below it.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// A Provider is one model behind one wire format. It is safe for concurrent use.
type Provider interface {
	// Stream sends the request and passes each piece of the reply to emit, on
	// the caller's goroutine. An unfinished reply is an error.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Reply, error)
}

// ErrOverflow is wrapped by the error for a request that exceeds the context window.
var ErrOverflow = errors.New("the conversation exceeds the model's context window")

// A Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a conversation. It never changes once it has been
// sent, since its encoded form is cached by its pointer: change a copy.
// Sessions store it as JSON.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`

	// Typed is the part of a user message that the user wrote. It is not sent.
	Typed string `json:"typed,omitempty"`
	// Turn is the number, from 1, of the turn that this prompt began. Wires ignore it.
	Turn int `json:"turn,omitzero"`

	// For Assistant.
	Calls     []Call  `json:"calls,omitempty"`
	Reasoning string  `json:"reasoning,omitempty"`
	Opaque    *Opaque `json:"opaque,omitempty"`

	// For Tool.
	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Denied marks a call that the user refused, and SameAs names the call whose result this one only refers to. Neither is sent.
	Denied bool   `json:"denied,omitempty"`
	SameAs string `json:"sameAs,omitempty"`
	// When old output is dropped, a Lasting result stays, and so does the latest Snapshot. Neither mark is sent.
	Lasting  bool `json:"lasting,omitempty"`
	Snapshot bool `json:"snapshot,omitempty"`
}

// Opaque is what a service wants back unchanged with its reply, such as signed
// reasoning. Only the model that made it is ever shown it.
type Opaque struct {
	Maker string `json:"maker"` // the wire format and the model, such as "chat groq/x"
	Parts []Part `json:"parts"` // in the order of the reply
}

// WithoutOpaque returns the messages with a copy in place of each that has Opaque data.
func WithoutOpaque(messages []*Message) []*Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		if m != nil && m.Opaque != nil {
			messages[i] = new(*m)
			messages[i].Opaque = nil
		}
	}
	return messages
}

// A Part is a stretch of a reply: the next Text bytes of its text, its next
// call, or neither. Only the wire format's package reads Data.
type Part struct {
	Text int             `json:"text,omitempty"`
	Call bool            `json:"call,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// An Image is a picture in a user message or a tool result.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// A Call is the model's request to use a tool. Its id is unique in the conversation.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, valid or not
	// Cut marks a call that the length limit ended. It must not be run.
	Cut bool `json:"cut,omitempty"`
}

// A ToolSpec offers a tool to the model.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Request is all that the model is shown.
type Request struct {
	Session  string // names the conversation, for services that route their cache by it
	System   string
	Tools    []ToolSpec
	Messages []*Message
}

// A Delta is one piece of a streamed reply.
type Delta struct {
	Text      string
	Reasoning string
	// Notice tells the user of a wait or a warning. It is no part of the reply.
	Notice string
	// Restart discards the pieces so far: the request is being sent again.
	Restart bool
	// SameRequest, with Restart, says that no new request is made: what was shown
	// as text has turned out to be reasoning, and comes again as that.
	SameRequest bool
}

// A Reply is a finished answer.
type Reply struct {
	Message *Message
	Usage   Usage
	Cut     bool // the length limit ended it
	// OpaqueRefused says that the service took the history only without its Opaque
	// data. The caller should drop that for good, or each restart meets the refusal again.
	OpaqueRefused bool
}

// Usage counts the tokens of a request. It is zero if the service reports none.
type Usage struct {
	Input      int // all of the prompt, cached or not
	Cached     int // of Input, read from the cache
	CacheWrite int // of Input, written to the cache
	Output     int
	Dollars    float64 // what the service says that it charged; 0 if it does not say
}
