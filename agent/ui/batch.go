package ui

import (
	"context"
	"strings"
	"sync"
	"time"
)

const (
	// batchInterval keeps streamed text from flooding an editor.
	batchInterval = 33 * time.Millisecond
	// maxBatchOutput is how much of a command's latest output one batch carries.
	maxBatchOutput = 32 << 10
)

// A Batcher gathers events for a host, and joins the pieces of streamed text. It is safe for concurrent use.
type Batcher struct {
	send    func([]Event)
	wake    chan struct{}
	sending sync.Mutex // keeps batches in order

	mu      sync.Mutex
	pending []joinedEvent
}

type joinedEvent struct {
	Event
	more []byte // the text of later events that were joined to this one
}

// NewBatcher returns a batcher that calls send with one batch at a time. A batch may be empty.
func NewBatcher(send func([]Event)) *Batcher {
	return &Batcher{send: send, wake: make(chan struct{}, 1)}
}

// Add puts an event in the next batch. It does not wait.
func (b *Batcher) Add(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.pending); n > 0 && e.IsStreamed() {
		if last := &b.pending[n-1]; last.Type == e.Type && last.Session == e.Session && last.ID == e.ID {
			last.more = append(last.more, e.Text...)
			if e.Type == OutputEvent && len(last.more) > 2*maxBatchOutput {
				last.Text, last.more = "…", append(last.more[:0], last.more[len(last.more)-maxBatchOutput:]...)
			}
			return
		}
	}
	b.pending = append(b.pending, joinedEvent{Event: e})
	b.Wake()
}

// Wake asks for a batch soon. It does not wait, so a server's read loop may call it.
func (b *Batcher) Wake() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Run sends batches until ctx ends: at once after a quiet spell, and then at intervals.
func (b *Batcher) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-b.wake:
			b.Flush()
		case <-ctx.Done():
		}
		select {
		case <-time.After(batchInterval):
		case <-ctx.Done():
		}
	}
}

// Flush sends the events so far, so that whatever is sent next follows them.
func (b *Batcher) Flush() {
	b.sending.Lock()
	defer b.sending.Unlock()
	b.mu.Lock()
	pending := b.pending
	b.pending = nil
	b.mu.Unlock()
	events := make([]Event, len(pending))
	for i, e := range pending {
		e.Text += strings.ToValidUTF8(string(e.more), "")
		events[i] = e.Event
	}
	b.send(events)
}
