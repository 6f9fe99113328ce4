package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// MaxPrompt is the size of a prompt, in bytes, that hosts accept: more than any context window holds.
const MaxPrompt = 8 << 20

// maxAttachments bounds the files that one prompt attaches with "@".
const maxAttachments = 32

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

// mentionedFiles returns the words after "@" that name something. A name with spaces stands in quotes.
func (c *conversation) mentionedFiles(text string) []string {
	files := c.turn.agent.files
	exists := func(name string) bool {
		at, err := files.Resolve(name)
		if _, open := files.Buffer(at.Path); err != nil || open {
			return open
		}
		_, err = os.Stat(at.Path)
		return err == nil && name != ""
	}
	var names []string
	for rest := " " + prose(text) + " "; len(names) <= maxAttachments; {
		before, after, found := strings.Cut(rest, "@")
		if rest = after; !found {
			break
		}
		if before == "" || !strings.ContainsAny(before[len(before)-1:], " \t\n(") {
			continue
		}
		name := after[:strings.IndexAny(after, " \t\r\n")]
		if quoted, ok := strings.CutPrefix(after, `"`); ok {
			name, _, _ = strings.Cut(quoted, `"`)
		}
		// Punctuation may follow, or a place in the file: ":12", "#L3-9".
		bare := strings.TrimRight(name, ".,;:!?)")
		if i := strings.LastIndexAny(bare, ":#"); i > 0 && strings.Trim(bare[i:], ":#L-0123456789") == "" {
			bare = bare[:i]
		}
		for _, candidate := range []string{name, bare} {
			if exists(candidate) {
				if !slices.Contains(names, candidate) {
					names = append(names, candidate)
				}
				break
			}
		}
	}
	return names
}

// attach reads a file or lists a folder through the pipeline, whatever the profile.
func (c *conversation) attach(ctx context.Context, name string) *llm.Message {
	at, _ := c.turn.agent.files.Resolve(name)
	c.pointAt(at)
	tool := builtin("read_file")
	if info, err := os.Stat(at.Path); err == nil && info.IsDir() {
		tool = builtin("ls")
	}
	arguments, _ := json.Marshal(map[string]string{"path": name})
	return c.ownCall(ctx, tool, string(arguments))
}

func (c *conversation) ownCall(ctx context.Context, tool *tools.Tool, arguments string) *llm.Message {
	offered := c.tools
	defer func() { c.tools = offered }()
	c.tools = toolset{{tool.Name, tool}}
	return c.callOne(ctx, tool.Name, arguments)
}

// pointAt takes the user's own mention of a file as consent to read it. A secret one still asks.
func (c *conversation) pointAt(at workspace.Location) {
	if !at.Secret {
		c.pointed = append(c.pointed, at.Need(need.Read))
	}
}
