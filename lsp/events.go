package lsp

import (
	"context"
	"strings"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"patchpal-lsp/agent"
	"patchpal-lsp/lsp/wire"
)

const (
	// batchInterval keeps a stream of deltas from flooding the editor.
	batchInterval = 33 * time.Millisecond
	// maxBatchOutput is how much of a command's latest output one batch carries.
	maxBatchOutput = 32 << 10
)

// host is the editor, as the agent sees it.
type host struct{ *server }

func (h host) Ask(ctx context.Context, d agent.Dialog) agent.Answer { return h.ask(ctx, d) }

func (h host) Emit(e agent.Event) {
	h.reportProgress(e)
	h.emit(e)
}

type event struct {
	agent.Event
	Dialog *dialogView `json:"dialog,omitempty"`

	more []byte // text that is still being joined
}

// An eventQueue gathers events for our own clients.
type eventQueue struct {
	wake    chan struct{}
	sending sync.Mutex // keeps batches in order

	mu     sync.Mutex
	events []event
}

func (s *server) emit(e agent.Event) {
	switch {
	case s.client.extended:
		if e.Session == "" {
			current, _ := s.agent.Session("")
			e.Session = current.ID
		}
		s.events.add(event{Event: e})
	case e.Type == agent.NoticeEvent && e.Failed:
		s.showMessage(protocol.MessageTypeWarning, e.Text)
	case e.Type == agent.NoticeEvent:
		s.showMessage(protocol.MessageTypeInfo, e.Text)
	}
}

func (q *eventQueue) add(e event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	streams := e.Type == agent.TextEvent || e.Type == agent.ReasoningEvent || e.Type == agent.OutputEvent
	if n := len(q.events); n > 0 && streams {
		if last := &q.events[n-1]; last.Type == e.Type && last.Session == e.Session && last.ID == e.ID {
			last.more = append(last.more, e.Text...)
			if e.Type == agent.OutputEvent && len(last.more) > 2*maxBatchOutput {
				last.Text, last.more = "…", append(last.more[:0], last.more[len(last.more)-maxBatchOutput:]...)
			}
			return
		}
	}
	q.events = append(q.events, e)
	q.rouse()
}

func (q *eventQueue) rouse() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// pump sends what has gathered, at once after a quiet spell and then at intervals.
func (s *server) pump() {
	for s.life.Err() == nil {
		select {
		case <-s.events.wake:
			s.flush()
		case <-s.life.Done():
		}
		select {
		case <-time.After(batchInterval):
		case <-s.life.Done():
		}
	}
}

// flush sends the events so far, so that whatever is sent next follows them.
func (s *server) flush() {
	q := &s.events
	q.sending.Lock()
	defer q.sending.Unlock()
	q.mu.Lock()
	events := q.events
	q.events = nil
	q.mu.Unlock()
	for i := range events {
		events[i].Text += strings.ToValidUTF8(string(events[i].more), "")
	}
	if len(events) > 0 {
		s.notify("patchpal/event", wire.StdJSON(map[string]any{"events": events}))
	}
	if s.client.extended {
		s.publishHunks()
	}
}
