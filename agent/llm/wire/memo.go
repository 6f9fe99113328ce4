package wire

import (
	"runtime"
	"sync"
	"weak"

	"patchpal-lsp/agent/llm"
)

// A Memo keeps a value for a message until the message is garbage collected.
// The zero Memo is ready for use, and is safe for concurrent use.
type Memo[V any] struct{ values sync.Map }

// Load returns the value that was stored for the message.
func (m *Memo[V]) Load(message *llm.Message) (value V, ok bool) {
	stored, _ := m.values.Load(weak.Make(message))
	value, ok = stored.(V)
	return value, ok
}

// Store keeps a value, which must not point to its message.
func (m *Memo[V]) Store(message *llm.Message, value V) {
	var key any = weak.Make(message)
	if _, replaced := m.values.Swap(key, value); !replaced {
		runtime.AddCleanup(message, m.values.Delete, key)
	}
}
