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
	maxRetries         = 5
	maxOverloadRetries = 11                     // about five minutes in all
	firstRetryDelay    = 500 * time.Millisecond // doubles each time, up to maxDelayFactor times as long
	maxDelayFactor     = 120
	maxRetryAfter      = 5 * time.Minute // a longer wait is the user's to decide
)

// A retrier sends a failed request again, changed if need be, when that may help.
type retrier struct {
	route      atomic.Pointer[route] // the last that has worked
	target     target
	guard      truncationGuard
	firstDelay time.Duration

	// replacements stand for messages that the service has refused, which would
	// otherwise fail each later request of their conversation.
	replacements                       wire.Memo[*llm.Message]
	warnedOfTruncation, warnedOfCredit atomic.Bool
}

// attempts is the state of one request across its tries.
type attempts struct {
	history         []*llm.Message
	route           *route
	affordable      int // if not 0, the longest reply that the account can pay for
	retries, stalls int
	renewedKey      bool
}

func (r *retrier) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if err := r.guard.before(ctx, request); err != nil {
		return llm.Reply{}, err
	}
	first := r.route.Load()
	a := &attempts{history: request.Messages, route: first}
	for {
		request.Messages = r.withReplacements(a.history)
		shown := false
		reply, err := a.route.limitedTo(a.affordable).Stream(ctx, request, func(delta llm.Delta) {
			shown = true
			emit(delta)
		})
		if err == nil {
			if a.route != first && r.route.CompareAndSwap(first, a.route) && first.Has(wire.CacheMark) && !a.route.Has(wire.CacheMark) {
				emit(llm.Delta{Notice: r.target.title() + " refuses cache marks, so each request is billed in full. If the gateway has Anthropic's own API, set api to messages"})
			}
			reply.OpaqueRefused = !slices.EqualFunc(a.history, request.Messages, func(a, b *llm.Message) bool { return a.Opaque == b.Opaque })
			return r.checkTruncation(request, reply, emit)
		}
		if ctx.Err() != nil {
			return llm.Reply{}, ctx.Err()
		}
		wait, notice, err := r.prepareRetry(a, err)
		if err != nil {
			return llm.Reply{}, err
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

func (r *retrier) checkTruncation(request llm.Request, reply llm.Reply, emit func(llm.Delta)) (llm.Reply, error) {
	if err := r.guard.after(request, reply.Usage); err != nil {
		emit(llm.Delta{Restart: true})
		return llm.Reply{}, err
	}
	if warning := r.target.truncationWarning(request, reply.Usage); warning != "" && !r.warnedOfTruncation.Swap(true) {
		emit(llm.Delta{Notice: warning})
	}
	return reply, nil
}

// prepareRetry changes what may have caused a failure, and returns how long to wait and
// what to tell the user. If no further try would help, it returns the error for the user.
func (r *retrier) prepareRetry(a *attempts, failure error) (wait time.Duration, notice string, err error) {
	t, kind := r.target, classify(failure)
	if isRefused(failure) && t.name == "local" { // our own server, which the next try restarts
		kind = transient
	}
	if errors.Is(failure, wire.ErrStalled) {
		a.stalls++
	}
	if adjusted := a.route.adjustedFor(failure, kind); adjusted != nil {
		a.route = adjusted
		return 0, "", nil
	}
	limit := maxRetries
	if kind == overloaded {
		kind, limit = transient, maxOverloadRetries
	}
	switch affordable := affordableTokens(failure); {
	case kind == badKey && !a.renewedKey && t.key.expire():
		a.renewedKey = true
	case kind == badOpaque && r.replace(a.history, withoutOpaque):
	case kind == badImage && r.replace(a.history, withoutImages):
		notice = fmt.Sprintf("%s refused an image (%s); going on without the images", t.title(), t.quote(failure))
	case affordable > 0 && affordable != a.affordable && a.retries < limit:
		a.affordable = affordable
		if a.retries++; !r.warnedOfCredit.Swap(true) {
			notice = fmt.Sprintf("%s: your credit is low, so replies are limited to %d tokens", t.title(), affordable)
		}
	case kind == transient && a.retries < limit && a.stalls < 2:
		wait = r.firstDelay * time.Duration(min(1<<a.retries, maxDelayFactor))
		wait -= rand.N(wait/4 + 1)
		if refusal, ok := errors.AsType[*wire.Error](failure); ok {
			wait = cmp.Or(refusal.RetryAfter, wait)
		}
		if wait > maxRetryAfter {
			return 0, "", fmt.Errorf("%w; try again in %s, or switch models", t.explain(failure), wait.Round(time.Second))
		}
		a.retries++
		notice = fmt.Sprintf("%s: %s; retry %d of %d in %s", t.title(), t.quote(failure), a.retries, limit, wait.Round(100*time.Millisecond))
	default:
		err = t.explain(failure)
	}
	return wait, notice, err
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
