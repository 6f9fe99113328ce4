package history

import (
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
)

const sameResult = "[Unchanged: the result is exactly that of your last such call, above.]"

// WithoutRepeat returns the result of a call that only reads, or a line in its place if the same call
// last gave the same text and that is still in the messages. A model that asks again right after that
// line evidently cannot use it, and gets the text.
func (h *History) WithoutRepeat(call llm.Call, result *llm.Message) *llm.Message {
	if !isBulky(result) || result.Failed || len(result.Images) > 0 || isLasting(result) {
		return result
	}
	steps := stepsOf(h.Messages())
	for i, s := range slices.Backward(steps) {
		for _, earlier := range slices.Backward(s.reply.Calls) {
			if earlier.Name != call.Name || earlier.Arguments != call.Arguments {
				continue
			}
			switch last := s.result(earlier); {
			case last == nil || last.SameAs != "" && i < len(steps)-2:
			case last.Text == result.Text:
				return &llm.Message{Role: llm.Tool, CallID: call.ID, Text: sameResult, SameAs: earlier.ID}
			default:
				return result
			}
		}
	}
	return result
}

// StillSays reports whether the latest message in the user's role that has a topic, such as
// a label or a file's heading, also has this text. If so, the text need not be sent again.
func StillSays(messages []*llm.Message, topic, text string) bool {
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.User && strings.Contains(m.Text, topic) {
			return strings.Contains(m.Text, text)
		}
	}
	return false
}
