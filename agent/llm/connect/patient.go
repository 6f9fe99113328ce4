package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/wire"
)

const (
	maxRetries      = 5
	firstRetryDelay = 500 * time.Millisecond // doubles each time
	maxRetryAfter   = 5 * time.Minute        // a longer wait is the user's to decide
)

// patient is a wire that is tried again where that may help.
type patient struct {
	wire llm.Provider
	// responses, if there is one, takes over for good once the service has asked for it.
	responses llm.Provider
	moved     atomic.Bool

	target     target
	cuts       cutWatch
	firstDelay time.Duration

	// standIns replace messages that the service has refused, which would
	// otherwise fail each later request of their conversation.
	standIns  wire.Memo[*atomic.Pointer[llm.Message]]
	mended    atomic.Bool
	warnedCut atomic.Bool
}

func (p *patient) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := p.cuts.before(ctx, request); err != nil {
		return llm.Reply{}, err
	}
	history := request.Messages
	retries, stalls, rekeyed := 0, 0, false
	for {
		request.Messages = p.withStandIns(history)
		current, shown := p.wire, false
		if p.moved.Load() {
			current = p.responses
		}
		reply, err := current.Stream(ctx, request, func(delta llm.Delta) {
			shown = true
			emit(delta)
		})
		if err == nil {
			if err := p.cuts.after(request, reply.Usage); err != nil {
				emit(llm.Delta{Restart: true})
				return llm.Reply{}, err
			}
			if warning := p.target.cutWarning(request, reply.Usage); warning != "" && !p.warnedCut.Swap(true) {
				emit(llm.Delta{Notice: warning})
			}
			return reply, nil
		}
		if ctx.Err() != nil {
			return llm.Reply{}, ctx.Err()
		}
		if errors.Is(err, wire.ErrStalled) {
			stalls++
		}

		var wait time.Duration
		notice := ""
		kind := classify(err)
		if isRefused(err) && p.target.name == "local" { // our own server, which the next try revives
			kind = transient
		}
		switch {
		case kind == badKey && !rekeyed && p.target.key.expire():
			rekeyed = true
		case kind == needsResponses && p.responses != nil && current != p.responses:
			p.moved.Store(true)
		case kind == badOpaque && p.mend(history, withoutOpaque):
		case kind == badImage && p.mend(history, withoutImages):
			notice = fmt.Sprintf("%s refused an image (%s); going on without the images", p.target.title(), p.target.quote(err))
		case kind == transient && retries < maxRetries && stalls < 2:
			wait = p.firstDelay << retries
			wait -= rand.N(wait/4 + 1)
			if refusal, ok := errors.AsType[*wire.Error](err); ok {
				wait = cmp.Or(refusal.RetryAfter, wait)
			}
			if wait > maxRetryAfter {
				return llm.Reply{}, fmt.Errorf("%w; try again in %s, or switch models", p.target.explain(err), wait.Round(time.Second))
			}
			retries++
			notice = fmt.Sprintf("%s: %s; retry %d of %d in %s", p.target.title(), p.target.quote(err), retries, maxRetries, wait.Round(100*time.Millisecond))
		default:
			return llm.Reply{}, p.target.explain(err)
		}
		if shown {
			emit(llm.Delta{Restart: true})
		}
		if notice != "" {
			emit(llm.Delta{Notice: notice})
		}
		select {
		case <-ctx.Done():
			return llm.Reply{}, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (p *patient) slots(history []*llm.Message) []*atomic.Pointer[llm.Message] {
	return p.standIns.All(history, func(*llm.Message) *atomic.Pointer[llm.Message] { return new(atomic.Pointer[llm.Message]) })
}

func (p *patient) withStandIns(history []*llm.Message) []*llm.Message {
	if !p.mended.Load() {
		return history
	}
	messages := slices.Clone(history)
	for i, slot := range p.slots(history) {
		messages[i] = cmp.Or(slot.Load(), history[i])
	}
	return messages
}

// mend gives a stand-in to each message that change changes, and reports whether there was one.
func (p *patient) mend(history []*llm.Message, change func(*llm.Message) bool) (changed bool) {
	for i, slot := range p.slots(history) {
		if message := *cmp.Or(slot.Load(), history[i]); change(&message) {
			slot.Store(&message)
			p.mended.Store(true)
			changed = true
		}
	}
	return changed
}

func withoutOpaque(m *llm.Message) bool {
	had := m.Opaque != nil
	m.Opaque = nil
	return had
}

func withoutImages(m *llm.Message) bool {
	if len(m.Images) == 0 {
		return false
	}
	m.Images, m.Text = nil, m.Text+"\n[An image is left out here: the model service refused it.]"
	return true
}
