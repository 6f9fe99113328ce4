package agent

import (
	"fmt"
	"strings"

	"patchpal-lsp/agent/ui"
)

// A command is a prompt such as "/permissions" that the agent answers itself, in every front end.
type command struct {
	name, description string
	// run returns the answer, in Markdown.
	run func(t *Turn, arguments string) (string, error)
}

func commands() []command {
	return []command{
		{"permissions", "Show the permissions in force", permissionsCommand},
		{"undo", "Take back all that the last turn changed", undoCommand((*Session).undo, "force", "skip")},
		{"redo", "Take back the last undo, rewind or revert", undoCommand((*Session).redo, "force")},
		{"rewind", "Go back N turns, in the files and the conversation", rewindCommand},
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

func (t *Turn) runCommand(c *command, arguments string) (string, error) {
	text, err := c.run(t, arguments)
	if text != "" {
		t.session.user.Emit(Event{Type: ui.TextEvent, Text: text})
	}
	return text, err
}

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
