package host

import (
	"context"
	"strings"
	"sync"
	"time"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/lsp/wire"
)

const (
	// batchInterval keeps streamed text from flooding the editor.
	batchInterval = 33 * time.Millisecond
	// maxBatchOutput is how much of a command's latest output one batch carries.
	maxBatchOutput = 32 << 10
)

type event struct {
	ui.Event
	Dialog *dialogView `json:"dialog,omitempty"`

	more []byte // the text of later events that were joined to this one
}

// Events gathers events into batches of patchpal/event.
type Events struct {
	client     Client
	afterBatch func()
	wake       chan struct{}
	sending    sync.Mutex // keeps batches in order

	mu      sync.Mutex
	pending []event
}

func (q *Events) add(e event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n := len(q.pending); n > 0 && e.IsStreamed() {
		if last := &q.pending[n-1]; last.Type == e.Type && last.Session == e.Session && last.ID == e.ID {
			last.more = append(last.more, e.Text...)
			if e.Type == ui.OutputEvent && len(last.more) > 2*maxBatchOutput {
				last.Text, last.more = "…", append(last.more[:0], last.more[len(last.more)-maxBatchOutput:]...)
			}
			return
		}
	}
	q.pending = append(q.pending, e)
	q.Wake()
}

// Wake asks for a batch soon. It does not wait, so the read loop may call it.
func (q *Events) Wake() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// Run sends batches until ctx ends: at once after a quiet spell, and then at intervals.
func (q *Events) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-q.wake:
			q.Flush()
		case <-ctx.Done():
		}
		select {
		case <-time.After(batchInterval):
		case <-ctx.Done():
		}
	}
}

// Flush sends the events so far, so that whatever is sent next follows them.
func (q *Events) Flush() {
	q.sending.Lock()
	defer q.sending.Unlock()
	q.mu.Lock()
	events := q.pending
	q.pending = nil
	q.mu.Unlock()
	for i := range events {
		events[i].Text += strings.ToValidUTF8(string(events[i].more), "")
	}
	if len(events) > 0 {
		q.client.Notify("patchpal/event", wire.StdJSON(map[string]any{"events": events}))
	}
	q.afterBatch()
}
