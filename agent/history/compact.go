package history

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tools/textedit"
)

const (
	droppedOutput = "[This output was dropped to save room. Make the call again if you need it.]"
	cutOutput     = "\n[Cut to fit the context window. Ask for less at a time.]"

	minRoom = 1024 // tokens that the messages get, however small the window
)

// A Compaction says how to shorten a history.
type Compaction struct {
	ModelWindow int  // the model's context window, in tokens
	Window      int  // the window to fit: less than ModelWindow if the service has refused less
	Everything  bool // summarise all messages, even if they fit
	Todos       string
	// Ask sends a request for a summary to the model, and returns the answer.
	Ask func(llm.Request) (string, error)
}

// Compact brings the history down to about half of the room in the window. It first
// drops old tool output, then cuts the latest, and only then asks for a summary.
// It reports whether anything changed.
func (h *History) Compact(c Compaction) (bool, error) {
	messages, before, overhead := h.Messages(), h.Tokens(), h.Overhead()
	if !c.Everything && typedTokens(messages[len(messages)-1:]) > c.ModelWindow {
		return false, nil // no loss of history would make room for this prompt
	}
	// Where the service counts more tokens than we estimate, the room shrinks in proportion.
	room := max(c.Window*min(overhead+estimate(messages...), before)/before-overhead, minRoom)
	split := recentStart(messages, room/4)
	if c.Everything {
		split = len(messages)
	}
	older, recent := dropOutput(messages[:split]), messages[split:]
	tooLong := func() bool { return estimate(older...)+estimate(recent...) > room/2 }
	if tooLong() {
		recent = cutToFit(recent, room/3)
	}
	gain := estimate(older...) - min(typedTokens(older), room/3)
	if c.Everything || tooLong() && gain > room/6 {
		summary, err := summarise(c.Ask, messages[:split], room/2)
		if err != nil {
			return false, fmt.Errorf("the conversation could not be summarised: %w", err)
		}
		older = []*llm.Message{summaryMessage(older, summary, c.Todos, room/3)}
	}
	shorter := slices.Concat(older, recent)
	changed := !slices.Equal(shorter, messages)
	if changed {
		h.replace(shorter)
		h.record(store.Record{Reset: shorter, Cost: &store.Spent{Context: h.Tokens()}})
	}
	h.tokens.afterCompaction, h.tokens.compactedFor = h.Tokens(), c.ModelWindow
	return changed, nil
}

// recentStart returns where the latest messages that fit a budget begin. They
// hold at least the last exchange, and never part a call from its result.
func recentStart(messages []*llm.Message, budget int) int {
	start := len(messages)
	for i, m := range slices.Backward(messages) {
		if budget -= estimate(m); budget < 0 && start < len(messages) {
			break
		}
		if m.Role != llm.Tool {
			start = i
		}
	}
	return start
}

// dropOutput replaces tool results with a placeholder. It keeps short and lasting ones.
func dropOutput(messages []*llm.Message) []*llm.Message {
	shorter := slices.Clone(messages)
	for i, m := range shorter {
		if m.Role == llm.Tool && !isLasting(m) && isBulky(m) {
			shorter[i] = &llm.Message{Role: llm.Tool, CallID: m.CallID, Failed: m.Failed, Text: droppedOutput}
		}
	}
	return shorter
}

// isBulky reports whether a result is worth replacing with a line.
func isBulky(result *llm.Message) bool {
	return len(result.Text) > 4*len(droppedOutput) || len(result.Images) > 0
}

// cutToFit cuts the largest results and attachments, for when the last exchange alone is over the budget.
func cutToFit(messages []*llm.Message, budget int) []*llm.Message {
	sizes := make([]int, len(messages))
	for i, m := range messages {
		sizes[i] = estimate(m)
	}
	share := max(fairShare(sizes, budget), minRoom/8)
	shorter := slices.Clone(messages)
	for i, m := range messages {
		cut := *m
		if size := len(m.Typed) + share*BytesPerToken; len(m.Text) > size+len(cutOutput) {
			cut.Text = textedit.HeadBytes(m.Text, size) + cutOutput
		}
		if fit := max(share/imageTokens, 1); m.Role == llm.Tool && len(m.Images) > fit {
			cut.Images, cut.Text = m.Images[:fit], strings.TrimSuffix(cut.Text, cutOutput)+cutOutput
		}
		if m.Role != llm.Assistant && (cut.Text != m.Text || len(cut.Images) < len(m.Images)) {
			shorter[i] = &cut
		}
	}
	return shorter
}

// fairShare returns the highest cap on each size with which their sum fits a budget.
func fairShare(sizes []int, budget int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := budget / (len(sizes) - i); size > share {
			return share
		}
		budget -= size
	}
	return math.MaxInt32 / (2 * BytesPerToken)
}
