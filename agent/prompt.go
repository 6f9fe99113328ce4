package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/history"
	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// MaxPrompt is the size of a prompt, in bytes, that hosts accept: more than any context window holds.
const MaxPrompt = 8 << 20

// A Prompt is a request of the user's.
type Prompt struct {
	ID          string // given by Send, to name the prompt while it is pending
	Text        string
	Focus       *Focus
	Images      []llm.Image
	Attachments []Attachment
	Mode        string // for this turn alone; "" is the session's
	Quick       bool   // an inline edit: one request, edit tools only
	Queue       bool   // wait for a running turn's end, and do not steer it
	// Retry goes on after a turn that failed, and sends no prompt again. The other fields are then ignored.
	Retry bool

	turn int // the number of the turn that it began
}

// Check returns why a front end must refuse the prompt, or nil.
func (p Prompt) Check() error {
	switch {
	case strings.TrimSpace(p.Text) == "" && len(p.Images) == 0:
		return errors.New("the prompt is empty")
	case len(p.Text) > MaxPrompt:
		return fmt.Errorf("the prompt is over %d MB", MaxPrompt>>20)
	case p.Mode != "" && !slices.Contains(policy.Modes(), p.Mode):
		return fmt.Errorf("there is no mode %q; they are: %s", p.Mode, strings.Join(policy.Modes(), ", "))
	}
	return nil
}

// canSteer reports whether the prompt is plain talk with the model. Only such a prompt
// can steer a running turn, and only the turn of such a prompt can be steered.
func (p Prompt) canSteer() bool {
	return !p.Quick && !p.IsCommand()
}

// slashWord splits a prompt such as "/commit the fix". The name is "" for any other prompt.
func (p Prompt) slashWord() (name, arguments string) {
	text := strings.TrimSpace(p.Text)
	if !strings.HasPrefix(text, "/") {
		return "", ""
	}
	for word := range strings.FieldsSeq(text) {
		return word[1:], strings.TrimSpace(text[len(word):])
	}
	return "", ""
}

// message returns the prompt's message, with this text.
func (p Prompt) message(text string) *llm.Message {
	return &llm.Message{Role: llm.User, Text: text, Typed: p.Text, Turn: p.turn, Images: p.Images}
}

// compose makes a prompt into a message that holds all that it points at: a skill, the selection and attached files.
func compose(ctx context.Context, w *worker, p Prompt) (*llm.Message, error) {
	parts := []string{p.Text}
	if name, arguments := p.slashWord(); name != "" {
		if skill := w.builtin.Skills().Find(name); skill != nil {
			parts[0] = w.builtin.SkillPrompt(skill, arguments, skillCommandRunner(ctx, w))
		} else if tools.IsMCP(name) {
			filled, err := w.turn.session.agent.MCP.Prompt(ctx, w.settings(), w.user, name, arguments)
			if err != nil {
				return nil, err
			}
			parts[0], p.Images = strings.TrimSpace(filled.Text+"\n"+filled.Footer), withImages(p.Images, filled.Images)
		}
	}
	if p.Focus != nil {
		parts = append(parts, describeFocus(ctx, w, p.Focus))
		if p.Focus.HasRange {
			parts = append(parts, w.folderInstructions(p.Focus.Path)...)
		}
	}
	for _, attachment := range p.Attachments {
		parts = append(parts, describeAttachment(ctx, w, attachment))
	}
	for _, name := range filesToAttach(w, p.Text) {
		attached := attach(ctx, w, name)
		heading := fmt.Sprintf("Attached, %s:\n", name)
		text := heading + textedit.CodeBlock(attached.Text)
		if len(attached.Images) == 0 && history.StillSays(w.sent(), heading, text) {
			text = "(" + name + " is as it was when it was last attached.)"
		}
		parts = append(parts, text)
		p.Images = slices.Concat(p.Images, attached.Images)
	}
	switch {
	case p.Quick:
		parts = append(parts, "Make this change now, with the edit tools, in this one reply. The text above is current.")
	case w.mode() == policy.ModePlan:
		parts = append(parts, planModeNote(w))
	}
	return p.message(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")), nil
}

// skillCommandRunner returns what runs the commands that a skill embeds, through the usual permissions.
// It is nil in a project that the user has refused to trust, and for a prompt whose turn is over.
func skillCommandRunner(ctx context.Context, w *worker) func(command string) string {
	if len(w.settings().Withheld) > 0 || w.turn.ctx.Err() != nil {
		return nil
	}
	return func(command string) string {
		arguments, _ := json.Marshal(map[string]string{"command": command})
		return w.callOwn(ctx, w.settings().Callable(w.builtInTools, nil), "run_shell", string(arguments)).Text
	}
}

// planModeNote tells the model how to work in plan mode: in full the first time, and then as a reminder.
func planModeNote(w *worker) string {
	if w.chooseTools(); w.tools.Find("submit_plan") == nil {
		return "(Plan mode: look and answer. Nothing can be changed in this turn.)"
	}
	if !w.history.FirstMention("plan mode") {
		return "(Plan mode: nothing can be changed. Answer a question; for a change, end with submit_plan.)"
	}
	return "(Plan mode: nothing can be changed. If this is a question, just answer it. If it asks for a change, first read the code " +
		"that it touches, and use ask_user for choices that only the user can make. Then call submit_plan with the goal, the approach, " +
		"and under \"## Steps\" numbered steps that name their files and end with how to check the result.)"
}
