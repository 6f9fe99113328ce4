// Package transcript keeps what the user saw of a session, so that a chat that is
// reopened, or opened in the middle of a reply, looks as it did live. It knows
// nothing of front ends, and does not change what the model is sent.
package transcript

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
)

// maxOutput is how much of a running command's latest output a reopened chat shows.
const maxOutput = 8 << 10

// A Transcript is a ui.Host that stores a session's events on their way to the real host.
// It is safe for concurrent use.
type Transcript struct {
	host  ui.Host
	store func(store.Record)

	// mu is held while an event is passed on, so that Replay neither misses nor repeats one.
	mu     sync.Mutex
	reply  []*streamed       // the text and reasoning that are streaming in, not yet stored
	held   []ui.Event        // what would have split that reply
	output map[string]string // of the calls that are running, by id
}

type streamed struct {
	ui.Event
	text strings.Builder
}

func (s *streamed) joined() ui.Event {
	e := s.Event
	e.Text = s.text.String()
	return e
}

// New returns a transcript that passes events to a host, and their records to store.
func New(host ui.Host, store func(store.Record)) *Transcript {
	return &Transcript{host: host, store: store, output: map[string]string{}}
}

// Ask passes a dialog on. Dialogs are not stored: a call's result shows how its dialog ended.
func (t *Transcript) Ask(ctx context.Context, d ui.Dialog) ui.Answer {
	t.mu.Lock()
	t.endReply() // the call that asks may be among the events that are held
	t.mu.Unlock()
	return t.host.Ask(ctx, d)
}

// OpenBrowser passes a web page on, if the host can show one.
func (t *Transcript) OpenBrowser(ctx context.Context, address string) {
	if browser, ok := t.host.(ui.Browser); ok {
		browser.OpenBrowser(ctx, address)
	}
}

// Emit passes an event on, and stores it unless it only tells the present state.
func (t *Transcript) Emit(e ui.Event) {
	if !t.record(e) {
		t.host.Emit(e)
	}
}

// EndReply notes that the model has stopped writing, so that nothing more is held back.
func (t *Transcript) EndReply() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endReply()
}

// record reports whether it has dealt with the event. It leaves to its caller the events on
// which a host may act at once, such as by sending the next prompt.
func (t *Transcript) record(e ui.Event) (passedOn bool) {
	if e.IsState() {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case len(t.reply) > 0 && (e.Agent != "" || e.Type == ui.NoticeEvent):
		// Shown now, it would cut the reply in two, perhaps in the middle of a code block.
		if e.Type != ui.OutputEvent {
			t.held = append(t.held, e)
		}
		return true
	case e.Type == ui.TextEvent || e.Type == ui.ReasoningEvent:
		if n := len(t.reply); n == 0 || t.reply[n-1].Type != e.Type {
			t.reply = append(t.reply, &streamed{Event: e})
		}
		t.reply[len(t.reply)-1].text.WriteString(e.Text)
	case e.Type == ui.RestartEvent:
		t.reply = nil
	case e.Type == ui.OutputEvent:
		t.output[e.ID] = textedit.TailBytes(t.output[e.ID]+e.Text, maxOutput)
	default:
		t.endReply()
		t.save(e)
	}
	if e.Type == ui.EndEvent {
		return false
	}
	t.host.Emit(e)
	return true
}

// endReply needs t.mu.
func (t *Transcript) endReply() {
	for _, part := range t.reply {
		t.save(part.joined())
	}
	for _, e := range t.held {
		t.save(e)
		t.host.Emit(e)
	}
	t.reply, t.held = nil, nil
}

// save needs t.mu.
func (t *Transcript) save(e ui.Event) {
	if e.Type == ui.ResultEvent {
		delete(t.output, e.ID)
	}
	e.Session = ""                // a copy of the session has another id
	encoded, _ := json.Marshal(e) // an event has only strings, numbers and bytes
	t.store(store.Record{Event: encoded})
}
