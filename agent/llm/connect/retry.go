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

// A retrier sends a failed request again, changed if need be, when that may help.
type retrier struct {
	wire llm.Provider
	// responses, if not nil, is used instead of wire once the service has asked for the Responses API.
	responses     llm.Provider
	usesResponses atomic.Bool

	target     target
	guard      truncationGuard
	firstDelay time.Duration

	// replacements stand for messages that the service has refused, which would
	// otherwise fail each later request of their conversation.
	replacements       wire.Memo[*llm.Message]
	warnedOfTruncation atomic.Bool
}

func (r *retrier) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := r.guard.before(ctx, request); err != nil {
		return llm.Reply{}, err
	}
	history := request.Messages
	retries, stalls, rekeyed := 0, 0, false
	for {
		request.Messages = r.withReplacements(history)
		current, shown := r.wire, false
		if r.usesResponses.Load() {
			current = r.responses
		}
		reply, err := current.Stream(ctx, request, func(delta llm.Delta) {
			shown = true
			emit(delta)
		})
		if err == nil {
			if err := r.guard.after(request, reply.Usage); err != nil {
				emit(llm.Delta{Restart: true})
				return llm.Reply{}, err
			}
			if warning := r.target.truncationWarning(request, reply.Usage); warning != "" && !r.warnedOfTruncation.Swap(true) {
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
		if isRefused(err) && r.target.name == "local" { // our own server, which the next try restarts
			kind = transient
		}
		switch {
		case kind == badKey && !rekeyed && r.target.key.expire():
			rekeyed = true
		case kind == needsResponses && r.responses != nil && current != r.responses:
			r.usesResponses.Store(true)
		case kind == badOpaque && r.replace(history, withoutOpaque):
		case kind == badImage && r.replace(history, withoutImages):
			notice = fmt.Sprintf("%s refused an image (%s); going on without the images", r.target.title(), r.target.quote(err))
		case kind == transient && retries < maxRetries && stalls < 2:
			wait = r.firstDelay << retries
			wait -= rand.N(wait/4 + 1)
			if refusal, ok := errors.AsType[*wire.Error](err); ok {
				wait = cmp.Or(refusal.RetryAfter, wait)
			}
			if wait > maxRetryAfter {
				return llm.Reply{}, fmt.Errorf("%w; try again in %s, or switch models", r.target.explain(err), wait.Round(time.Second))
			}
			retries++
			notice = fmt.Sprintf("%s: %s; retry %d of %d in %s", r.target.title(), r.target.quote(err), retries, maxRetries, wait.Round(100*time.Millisecond))
		default:
			return llm.Reply{}, r.target.explain(err)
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

func (r *retrier) withReplacements(history []*llm.Message) []*llm.Message {
	messages := slices.Clone(history)
	for i, message := range history {
		if replacement, ok := r.replacements.Load(message); ok {
			messages[i] = replacement
		}
	}
	return messages
}

// replace applies change to a copy of each message, and reports whether it changed any.
func (r *retrier) replace(history []*llm.Message, change func(*llm.Message) bool) (changed bool) {
	for i, current := range r.withReplacements(history) {
		if message := *current; change(&message) {
			r.replacements.Store(history[i], &message)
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
