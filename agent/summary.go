package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/llm/connect"
	"patchpal-lsp/tools/textedit"
)

const summaryPrompt = `You summarise the earlier part of a coding session, for the agent that carries it on without it. ` +
	`State: the goal and constraints; decisions and their reasons; files read or changed, with what matters in them; ` +
	`commands run and their outcome; what the user denied or undid; what is left to do. Be exact and brief.`

// minSummaryPart is the least of a transcript, in bytes, that one request is given.
const minSummaryPart = 4 << 10

// summarise asks the model for a summary, in as many parts as the budget of one request needs.
func (c *conversation) summarise(ctx context.Context, model *connect.Model, messages []*llm.Message, budget int) (string, error) {
	c.emit(Event{Type: NoticeEvent, Text: "Summarising the conversation to make room."})
	summary, size := "", max(budget*bytesPerToken, minSummaryPart)
	for rest := transcript(messages); rest != ""; {
		if err := c.turn.checkCost(); err != nil {
			return "", err
		}
		part := headBytes(rest, size)
		text := part
		if summary != "" {
			text = "Summary of what came before:\n" + abridge(summary, size/3) + "\n\n" + part
		}
		request := llm.Request{System: summaryPrompt, Messages: []*llm.Message{{Role: llm.User, Text: text + "\n\nWrite the summary now."}}}
		reply, err := c.send(ctx, model, request, func(d llm.Delta) { c.show(llm.Delta{Notice: d.Notice}) })
		if smaller := max(min(size, len(text))/2, minSummaryPart); errors.Is(err, llm.ErrOverflow) && smaller < size {
			size = smaller
			continue
		}
		if err != nil {
			return "", err
		}
		c.turn.session.record(c.turn.charge(model, reply.Usage))
		if rest, summary = rest[len(part):], strings.TrimSpace(reply.Message.Text); summary == "" {
			c.turn.session.warnOnce("The model wrote no summary, so only the start and the end of the earlier conversation are kept, with your requests.")
			summary = text
		}
	}
	return abridge(summary, size/3), nil
}

func transcript(messages []*llm.Message) string {
	const perResult, perMessage = 600, 32 << 10
	var b strings.Builder
	for _, m := range messages {
		size := perMessage
		if m.Role == llm.Tool {
			size = perResult
		}
		fmt.Fprintf(&b, "[%s] %s\n", m.Role, abridge(m.Text, size))
		for _, call := range m.Calls {
			fmt.Fprintf(&b, "[call] %s %s\n", call.Name, abridge(call.Arguments, perResult))
		}
	}
	return textedit.Readable(b.String())
}

// opening is the message that stands for all that was summarised. The user's
// requests stay word for word; past the budget, the longest lose their middle.
func (c *conversation) opening(replaced []*llm.Message, summary string, budget int) *llm.Message {
	var requests []string
	var sizes []int
	for _, m := range replaced {
		if m.Typed != "" {
			requests, sizes = append(requests, m.Typed), append(sizes, len(m.Typed))
		}
	}
	share := fairShare(sizes, budget*bytesPerToken)
	for i := range requests {
		requests[i] = abridge(requests[i], share)
	}
	typed := strings.Join(requests, "\n\n")
	text := "The earlier conversation was summarised.\n\nThe user's requests, in order:\n" + typed + "\n\nSummary:\n" + summary
	if todos := c.turn.session.todoList(); len(todos.Items) > 0 && c.subagent == nil {
		text += "\n\nThe todo list:\n" + todos.describe(true)
	}
	return &llm.Message{Role: llm.User, Text: text, Typed: typed}
}
