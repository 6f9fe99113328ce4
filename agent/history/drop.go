package history

import (
	"slices"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/store"
)

const (
	dropAbove   = 50_000 // tokens in a request
	recentSteps = 20     // stay whole

	// What services charge for a token that they read from the cache and for one that
	// they write to it, as multiples of the plain price.
	cacheReadPrice, cacheWritePrice = 0.1, 1.25
)

// A step is a reply that makes calls, and their results.
type step struct {
	reply   *llm.Message
	results []*llm.Message
	follows bool // no other message lies between the step before and this one
}

func stepsOf(messages []*llm.Message) (steps []step) {
	for i, m := range messages {
		switch {
		case len(m.Calls) > 0:
			steps = append(steps, step{reply: m, follows: i > 0 && messages[i-1].Role == llm.Tool})
		case m.Role == llm.Tool && len(steps) > 0:
			last := &steps[len(steps)-1]
			last.results = append(last.results, m)
		}
	}
	return steps
}

// result returns nil for a call that has not ended yet.
func (s step) result(call llm.Call) *llm.Message {
	if i := slices.IndexFunc(s.results, func(m *llm.Message) bool { return m.CallID == call.ID }); i >= 0 {
		return s.results[i]
	}
	return nil
}

// isLasting reports whether a result must outlive its step.
func isLasting(result *llm.Message) bool {
	return result.Lasting || result.Typed != "" || result.Denied
}

// DropOldSteps replaces old calls and their output with a line each, if that pays.
//
// A drop changes the start of the request, so all that stays is written to the service's cache again.
// Nobody knows how many requests are still to come. So it waits until sending the old steps has cost
// as much as that rewrite would, which also makes the batches large.
func (h *History) DropOldSteps() {
	if h.Tokens() <= dropAbove {
		return
	}
	messages := h.Messages()
	steps := stepsOf(messages)
	old := droppable(steps)
	var saving, wasted int
	for i, s := range old {
		saving += s.saving
		wasted += s.saving * (len(old) - i) // it has been sent that often since it grew old
	}
	rewritten := estimate(messages...) - saving
	if saving <= 0 || float64(wasted)*cacheReadPrice < float64(rewritten)*(cacheWritePrice-cacheReadPrice) {
		return
	}
	drop := describeDrop(old)
	h.replace(drop.Apply(messages))
	h.record(store.Record{Drop: drop, Cost: &store.Spent{Context: h.Tokens()}})
}

// An oldStep goes whole, or if one of its results must stay, loses only the output of the others.
type oldStep struct {
	step
	stays  bool
	output []string // the ids of the calls whose output is worth dropping
	saving int      // about so many tokens
}

// droppable says what each step before the recent ones can lose.
func droppable(steps []step) []oldStep {
	const lineTokens = 30 // for what is left of a call
	split := max(len(steps)-recentSteps, 0)
	cited := map[string]bool{} // results that a recent one refers to
	for _, s := range steps[split:] {
		for _, m := range s.results {
			cited[m.SameAs] = true
		}
	}
	var snapshot *llm.Message // the latest, which outdates the others
	for _, s := range steps {
		for _, m := range s.results {
			if m.Snapshot {
				snapshot = m
			}
		}
	}
	old := make([]oldStep, split)
	for i, s := range steps[:split] {
		o := oldStep{step: s}
		for _, call := range s.reply.Calls {
			switch result := s.result(call); {
			case result == nil || cited[call.ID] || isLasting(result) || result == snapshot:
				o.stays = true
			case isBulky(result):
				o.output = append(o.output, call.ID)
				o.saving += estimate(result) - lineTokens
			}
		}
		if !o.stays {
			o.saving = estimate(s.reply) + estimate(s.results...) - len(s.reply.Text)/BytesPerToken - len(s.results)*lineTokens
		}
		old[i] = o
	}
	return old
}

// describeDrop gives each run of neighbouring steps one note.
func describeDrop(old []oldStep) *store.Drop {
	drop := &store.Drop{Results: map[string]string{}}
	for len(old) > 0 {
		n := 1
		if old[0].stays {
			for _, id := range old[0].output {
				drop.Results[id] = droppedOutput
			}
		} else {
			for n < len(old) && old[n].follows && !old[n].stays {
				n++
			}
			drop.Notes = append(drop.Notes, noteFor(old[:n]))
		}
		old = old[n:]
	}
	return drop
}
