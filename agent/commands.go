package agent

import (
	"context"
	"fmt"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
)

// A command is a prompt such as "/cost" that the agent answers itself, in every front end.
// It has one of two functions, each of which returns the answer in Markdown.
type command struct {
	name, description string
	// inTurn needs the history or the files to itself, and so waits for a running turn.
	inTurn func(t *Turn, arguments string) (string, error)
	// atOnce runs even beside a turn, and even if the settings have errors.
	atOnce func(ctx context.Context, s *Session, arguments string) (string, error)
}

func commands() []command {
	return []command{
		{name: "help", description: "List the commands and skills", atOnce: helpCommand},
		{name: "new", description: "Start a new conversation", atOnce: newCommand},
		{name: "model", description: "Show the models, or change to the one named", atOnce: modelCommand},
		{name: "mode", description: "Show the mode, or change to ask, auto-edit, plan or yolo", atOnce: modeCommand},
		{name: "cost", description: "Show what this conversation has cost", atOnce: costCommand},
		{name: "compact", description: "Summarise the conversation, to make room", inTurn: compactCommand},
		{name: "permissions", description: "Show the permissions in force", inTurn: permissionsCommand},
		{name: "undo", description: "Take back all that the last turn changed", inTurn: undoCommand((*Session).undo, "force", "skip")},
		{name: "redo", description: "Take back the last undo, rewind or revert", inTurn: undoCommand((*Session).redo, "force")},
		{name: "rewind", description: "Go back N turns, in the files and the conversation", inTurn: rewindCommand},
	}
}

// findCommand returns the command that a prompt is, or nil.
func findCommand(p Prompt) (_ *command, arguments string) {
	name, arguments := p.slashWord()
	for _, c := range commands() {
		if strings.EqualFold(c.name, name) {
			return &c, arguments
		}
	}
	return nil, ""
}

// IsCommand reports whether the agent answers the prompt itself, so that it is no answer to a question of the model's.
func (p Prompt) IsCommand() bool {
	c, _ := findCommand(p)
	return c != nil
}

// runCommand is the job of a turn whose prompt is a command.
func (t *Turn) runCommand(c *command, arguments string) (text string, err error) {
	t.session.showPrompt(Prompt{Text: t.prompt.Text}) // a command uses no file or selection
	if c.atOnce != nil {
		t.session.user.Emit(Event{Type: ui.StartEvent})
		text, err = c.atOnce(t.ctx, t.session, arguments)
	} else if err = t.begin(); err == nil {
		text, err = c.inTurn(t, arguments)
	}
	if text != "" {
		t.session.user.Emit(Event{Type: ui.TextEvent, Name: c.name, Text: text})
	}
	return text, err
}

// runBeside runs a command while another turn is under way. Its answer is a notice, so as not to mix with the model's.
func (t *Turn) runBeside(c *command, arguments string) {
	defer close(t.done)
	defer t.cancel()
	text, err := c.atOnce(t.ctx, t.session, arguments)
	t.outcome = Outcome{Session: t.session.ID, Text: text, Stop: Done}
	if err != nil {
		t.outcome.Stop, t.outcome.Error = Failed, err.Error()
		t.session.user.Warn("%v", err)
	} else if text != "" {
		t.session.user.Inform("%s", text)
	}
}

func helpCommand(ctx context.Context, s *Session, _ string) (string, error) {
	completions, err := s.agent.Complete(ctx, "/")
	var b strings.Builder
	b.WriteString("Say what you want. `@path` attaches a file, and a message that you send during a turn steers it.\n\n")
	for _, c := range completions {
		fmt.Fprintf(&b, "- `%s`: %s\n", c.Label, c.Detail)
	}
	return b.String(), err
}

func newCommand(_ context.Context, s *Session, arguments string) (string, error) {
	next, err := s.agent.Session(NewSession)
	if err != nil {
		return "", err
	}
	next.MakeCurrent()
	err = next.Replay()
	if arguments != "" {
		next.user.Emit(Event{Type: ui.DraftEvent, Text: arguments})
	}
	return "", err
}

func modelCommand(ctx context.Context, s *Session, name string) (string, error) {
	if name != "" {
		if err := s.SetModel(name); err != nil {
			return "", err
		}
		return "The model is now " + name + ".", nil
	}
	text := "No model has been chosen yet."
	if model := s.Status().Model; model != "" {
		text = "The model is " + model + "."
	}
	text += " Change it with `/model NAME`.\n"
	for _, choice := range s.ModelChoices(ctx) {
		text += "\n- `" + choice + "`"
	}
	return text, nil
}

func modeCommand(_ context.Context, s *Session, mode string) (string, error) {
	if mode == "" {
		return fmt.Sprintf("The mode is %s. Change it with `/mode` and one of: %s.", s.Status().Mode, strings.Join(policy.Modes(), ", ")), nil
	}
	if err := s.SetMode(mode); err != nil {
		return "", err
	}
	return "The mode is now " + s.Status().Mode + ".", nil
}

func costCommand(_ context.Context, s *Session, _ string) (string, error) {
	return "This conversation so far: " + s.meter.usage().String() + ".", nil
}

func compactCommand(t *Turn, _ string) (string, error) { return "", t.compact() }

func permissionsCommand(t *Turn, arguments string) (string, error) {
	if arguments != "" {
		grant, ok := strings.CutPrefix(arguments, "revoke ")
		if !ok {
			return "", fmt.Errorf("/permissions takes nothing, or \"revoke GRANT\", not %q", arguments)
		}
		if err := t.session.Choices.Revoke(strings.Trim(grant, " `")); err != nil {
			return "", err
		}
	}
	return t.session.Choices.DescribePermissions(), nil
}
