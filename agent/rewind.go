package agent

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/textedit"
)

// The parts that a rewind can be limited to.
const (
	OnlyFiles        = "files"
	OnlyConversation = "conversation"
)

// RewindOptions say how far to go back, and in what.
type RewindOptions struct {
	Turns int    // how many turns; 1 is the last
	Turn  int    // or else the number of the earliest turn to go, as in its user event
	Only  string // "", OnlyFiles or OnlyConversation
	Force bool
	ask   bool
}

// Rewound says what a rewind did.
type Rewound struct {
	changes.Result
	Prompt string `json:"prompt"`           // of the earliest turn that went, for the user to edit
	Branch string `json:"branch,omitempty"` // the session that holds the conversation as it was
}

// Rewind goes back to just before an earlier prompt, in the files and in the conversation.
func (s *Session) Rewind(ctx context.Context, options RewindOptions) (rewound Rewound, err error) {
	if s.Busy() {
		return rewound, errBusy
	}
	outcome := s.do(ctx, func(t *Turn) (string, error) {
		rewound, err = t.rewind(options)
		return "", nil // the caller reports a failure
	})
	return rewound, errors.Join(err, outcome.Err())
}

func (t *Turn) rewind(options RewindOptions) (rewound Rewound, err error) {
	s := t.session
	turns, err := t.state.log.Turns()
	if err != nil {
		return rewound, err
	}
	if turns, err = options.choose(turns); err != nil {
		return rewound, err
	}
	rewound.Files = []string{}
	if first := turns[0].Prompt; first != nil {
		rewound.Prompt = first.Typed
	}
	if options.Only != OnlyConversation {
		var began []int64
		for _, turn := range turns {
			began = append(began, turn.Began)
		}
		rewound.Result, err = s.offerForce(t.ctx, "Rewind", UndoOptions{Force: options.Force, Ask: options.ask}, func(force bool) (changes.Result, error) {
			return s.agent.Changes.Rewind(t.ctx, s.ids(), began, force)
		})
		if err != nil || options.Only == OnlyFiles {
			return rewound, errors.Join(err, s.agent.tellOf("a rewind", rewound.Result))
		}
	}
	stored, branch, err := t.state.log.CutBack(turns[0])
	if err != nil {
		return rewound, errors.Join(fmt.Errorf("the conversation was not rewound: %w", err), s.agent.tellOf("a rewind", rewound.Result))
	}
	t.state = newSessionState(t.state.log, stored, s.user)
	s.mu.Lock()
	s.state = t.state
	s.mu.Unlock()
	s.meter.restore(stored.Spent)
	if options.Only == OnlyConversation {
		s.Tell("The user took back their later prompts, but the files stay as those left them. Read a file again before you edit it.")
	}
	rewound.Branch = branch
	rewound.Text = strings.TrimSpace(fmt.Sprintf("Went back %s. The conversation as it was is now %s. %s", textedit.Plural(len(turns), "turn"), branch, rewound.Text))
	if turns[0].Planning { // the plan's approval has been taken back too
		err = t.switchMode(policy.ModePlan)
	}
	if s.agent.inEditor { // a terminal cannot redraw its past, and would print it again
		err = errors.Join(err, s.Replay())
	}
	s.user.Emit(Event{Type: ui.DraftEvent, Text: rewound.Prompt})
	return rewound, err
}

// choose returns the turns that are to go.
func (o RewindOptions) choose(turns []store.TurnStart) ([]store.TurnStart, error) {
	count := o.Turns
	if o.Turn > 0 {
		count = len(turns) - o.Turn + 1
	}
	switch {
	case o.Only != "" && o.Only != OnlyFiles && o.Only != OnlyConversation:
		return nil, fmt.Errorf("a rewind can be of only the %s or only the %s, not %q", OnlyFiles, OnlyConversation, o.Only)
	case len(turns) == 0:
		return nil, errors.New("this conversation has no turn to rewind")
	case count < 1 || count > len(turns):
		return nil, fmt.Errorf("this conversation has %s; go back from 1 to %d", textedit.Plural(len(turns), "turn"), len(turns))
	}
	turns = turns[len(turns)-count:]
	if turns[0].Began == 0 && o.Only != OnlyConversation {
		return nil, errors.New("an earlier version recorded that turn, and did not note which changes are its own; undo turn by turn, and rewind only the conversation")
	}
	return turns, nil
}

// rewindCommand is "/rewind [N] [files|conversation] [force]".
func rewindCommand(t *Turn, arguments string) (string, error) {
	options := RewindOptions{Turns: 1, ask: true}
	for word := range strings.FieldsSeq(strings.ToLower(arguments)) {
		if count, err := strconv.Atoi(word); err == nil {
			options.Turns = count
		} else if word = strings.TrimLeft(word, "-"); word == "force" {
			options.Force = true
		} else {
			options.Only = word
		}
	}
	rewound, err := t.rewind(options)
	if err != nil || rewound.Branch == "" {
		return rewound.Text, err
	}
	return rewound.Text + "\n\nThe prompt was:\n" + textedit.CodeBlock(rewound.Prompt), nil
}
