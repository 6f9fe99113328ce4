package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
)

// MaxPrompt is the size of a prompt, in bytes, that hosts accept: more than any context window holds.
const MaxPrompt = 8 << 20

const permissionsCommand = "permissions"

// A Prompt is a request of the user's.
type Prompt struct {
	Text   string
	Focus  *Focus
	Images []llm.Image
	Mode   string // for this turn alone; "" follows the settings
	Quick  bool   // an inline edit: one request, edit tools only
	Queue  bool   // wait for a running turn's end, and do not steer it
}

func (p Prompt) takesSteering() bool {
	name, _ := p.slashCommand()
	return !p.Quick && name != permissionsCommand
}

// slashCommand splits a prompt such as "/commit the fix".
func (p Prompt) slashCommand() (name, arguments string) {
	text := strings.TrimSpace(p.Text)
	if words := strings.Fields(text); len(words) > 0 && strings.HasPrefix(text, "/") {
		return words[0][1:], strings.TrimSpace(text[len(words[0]):])
	}
	return "", ""
}

// compose makes a prompt into a message that holds all that it points at.
func (c *conversation) compose(ctx context.Context, p Prompt) *llm.Message {
	parts := []string{p.Text}
	if name, arguments := p.slashCommand(); name != "" {
		if skill := c.turn.session.freshBriefing().skill(name); skill != nil {
			parts[0] = skill.instructions(arguments)
		}
	}
	if p.Focus != nil {
		parts = append(parts, c.describeFocus(ctx, p.Focus))
	}
	for i, name := range c.mentionedFiles(p.Text) {
		if i == maxAttachments {
			c.emit(Event{Type: NoticeEvent, Failed: true, Text: fmt.Sprintf("Only the first %d files were attached; the model can read the others.", maxAttachments)})
			break
		}
		attached := c.attach(ctx, name)
		parts = append(parts, fmt.Sprintf("Attached, %s:\n%s", name, fence(attached.Text)))
		p.Images = slices.Concat(p.Images, attached.Images)
	}
	switch {
	case p.Quick:
		parts = append(parts, "Make this change now, with the edit tools, in this one reply. The text above is current.")
	case c.mode() == policy.ModePlan:
		parts = append(parts, "(Plan mode: look and answer. Nothing can be changed in this turn.)")
	}
	return p.message(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"))
}

// message returns the prompt's message, with this text.
func (p Prompt) message(text string) *llm.Message {
	return &llm.Message{Role: llm.User, Text: text, Typed: p.Text, Images: p.Images}
}
