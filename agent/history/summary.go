package history

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/textedit"
)

const summaryPrompt = `You summarise the earlier part of a coding session, for the agent that carries it on without it. ` +
	`State: the goal and constraints; decisions and their reasons; files read or changed, with what matters in them; ` +
	`commands run and their outcome; what the user denied or undid; the plan that the user approved, with each step that is not done; ` +
	`what subagents found; the skills in use, by name, with their rules that still apply; what is left to do. Be exact and brief.`

// minSummaryPart is the least text, in bytes, that one request for a summary carries.
const minSummaryPart = 4 << 10

// summarise asks the model for a summary. Messages that exceed the budget of one
// request go in parts, each with the summary so far.
func summarise(ask func(llm.Request) (string, error), messages []*llm.Message, budget int) (string, error) {
	summary, size := "", max(budget*BytesPerToken, minSummaryPart)
	for rest := asText(messages); rest != ""; {
		part := textedit.HeadBytes(rest, size)
		text := part
		if summary != "" {
			text = "Summary of what came before:\n" + textedit.Abridge(summary, size/3) + "\n\n" + part
		}
		answer, err := ask(llm.Request{System: summaryPrompt, Messages: []*llm.Message{{Role: llm.User, Text: text + "\n\nWrite the summary now."}}})
		if smaller := max(min(size, len(text))/2, minSummaryPart); errors.Is(err, llm.ErrOverflow) && smaller < size {
			size = smaller
			continue
		}
		if err != nil {
			return "", err
		}
		rest, summary = rest[len(part):], cmp.Or(answer, text)
	}
	return textedit.Abridge(summary, size/3), nil
}

// asText shortens ordinary calls and results. Plans, reports and skills stay whole, since no file holds them.
func asText(messages []*llm.Message) string {
	const perResult, perMessage = 600, 32 << 10
	lasting := map[string]bool{} // by call id
	for _, m := range messages {
		lasting[m.CallID] = isLasting(m)
	}
	sizeOf := func(callID string) int {
		if callID == "" || lasting[callID] {
			return perMessage
		}
		return perResult
	}
	var b strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&b, "[%s] %s\n", m.Role, textedit.Abridge(m.Text, sizeOf(m.CallID)))
		for _, call := range m.Calls {
			fmt.Fprintf(&b, "[call] %s %s\n", call.Name, textedit.Abridge(call.Arguments, sizeOf(call.ID)))
		}
	}
	return textedit.Readable(b.String())
}

// summaryMessage stands for all the messages that were summarised. The user's
// requests stay word for word; past the budget, the longest lose their middle.
func summaryMessage(replaced []*llm.Message, summary, todos string, budget int) *llm.Message {
	var requests []string
	var sizes []int
	for _, m := range replaced {
		if m.Typed != "" {
			requests, sizes = append(requests, m.Typed), append(sizes, len(m.Typed))
		}
	}
	share := fairShare(sizes, budget*BytesPerToken)
	for i := range requests {
		requests[i] = textedit.Abridge(requests[i], share)
	}
	typed := strings.Join(requests, "\n\n")
	text := "The earlier conversation was summarised.\n\nThe user's requests, in order:\n" + typed + "\n\nSummary:\n" + summary
	if todos != "" {
		text += "\n\nThe todo list:\n" + todos
	}
	return &llm.Message{Role: llm.User, Text: text, Typed: typed}
}
