package ui

import (
	"context"
	"fmt"
	"sync"
)

// A Channel is one session's way to the user. It labels events and dialogs with
// the session, and shows one dialog at a time. It is safe for concurrent use.
type Channel struct {
	host     Host
	session  string
	subagent string
	idPrefix string
	silent   bool // dialogs are denied unseen

	// A session and its subagents share these two.
	dialogSlot chan struct{} // full while a dialog waits; unlike a mutex, the wait for it can be cancelled
	warnings   *sync.Map     // the texts that WarnOnce has shown
}

// NewChannel returns the channel of the session with this id.
func NewChannel(host Host, session string) *Channel {
	return &Channel{host: host, session: session, dialogSlot: make(chan struct{}, 1), warnings: &sync.Map{}}
}

// ForSubagent returns a channel that also labels everything with a subagent's name.
// Its calls get ids that start with the id of the call that started it, so that they are unique.
func (c *Channel) ForSubagent(name, callID string) *Channel {
	sub := *c
	sub.subagent, sub.idPrefix = name, callID+"."
	return &sub
}

// WithoutDialogs returns a channel that denies every dialog without showing it.
func (c *Channel) WithoutDialogs() *Channel {
	silent := *c
	silent.silent = true
	return &silent
}

// IsWaiting reports whether a dialog of the session waits for the user.
func (c *Channel) IsWaiting() bool { return len(c.dialogSlot) > 0 }

// Emit reports an event.
func (c *Channel) Emit(e Event) {
	e.Session, e.Agent = c.session, c.subagent
	if e.ID != "" {
		e.ID = c.idPrefix + e.ID
	}
	c.host.Emit(e)
}

// Inform shows a notice.
func (c *Channel) Inform(format string, args ...any) {
	c.Emit(Event{Type: NoticeEvent, Text: fmt.Sprintf(format, args...)})
}

// Warn shows a notice that is marked as a warning.
func (c *Channel) Warn(format string, args ...any) {
	c.Emit(Event{Type: NoticeEvent, Text: fmt.Sprintf(format, args...), Failed: true})
}

// WarnOnce shows a warning that would otherwise come with every turn.
func (c *Channel) WarnOnce(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, shown := c.warnings.LoadOrStore(text, true); !shown {
		c.Warn("%s", text)
	}
}

// OpenBrowser shows a web page, if the host can.
func (c *Channel) OpenBrowser(ctx context.Context, address string) {
	if browser, ok := c.host.(Browser); ok {
		browser.OpenBrowser(ctx, address)
	}
}

// Ask shows a dialog, once no other dialog of the session waits.
func (c *Channel) Ask(ctx context.Context, d Dialog) (answer Answer) {
	c.Exclusively(ctx, func(ask func(Dialog) Answer) { answer = ask(d) })
	return answer
}

// Exclusively runs work while no other dialog of the session waits, unless ctx ends first.
// Work can thus check whether an earlier answer has made its own question needless.
func (c *Channel) Exclusively(ctx context.Context, work func(ask func(Dialog) Answer)) {
	if c.silent {
		return
	}
	select {
	case c.dialogSlot <- struct{}{}:
		defer func() { <-c.dialogSlot }()
	case <-ctx.Done():
		return
	}
	work(func(d Dialog) Answer {
		d.Session, d.Agent = c.session, c.subagent
		if d.Call != "" {
			d.Call = c.idPrefix + d.Call
		}
		if d.Agent != "" {
			d.Message = "Subagent " + d.Agent + " asks: " + d.Message
			if d.Heading != "" {
				d.Heading = "Subagent " + d.Agent + " asks: " + d.Heading
			}
		}
		answer := c.host.Ask(ctx, d)
		if ctx.Err() != nil {
			return Answer{} // an answer that comes after a cancellation does not count
		}
		return answer
	})
}
