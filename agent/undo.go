package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/changes"
	"patchpal-lsp/agent/pipeline"
	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// UndoOptions say which turn to undo or redo, and how.
type UndoOptions struct {
	// Session is whose turn it is. For "", the current session is preferred, and then any of the project.
	Session string
	// Force goes on although later work would be lost. Without it the error is then a *changes.Blocked.
	Force bool
	// Skip makes an undo only forget the turn, to reach the one before.
	Skip bool
	// Ask offers force in a dialog, in place of the error.
	Ask bool
	// Announce puts the result into the chat, as a notice.
	Announce bool
}

var errBusy = errors.New("a turn is running; cancel it or let it end, then try again")

// Undo takes back all that the last turn changed, and nothing of the user's.
func (a *Agent) Undo(ctx context.Context, options UndoOptions) (changes.Result, error) {
	return a.whenIdle(ctx, "undo", options, (*Session).undo)
}

// Redo takes back the last undo, rewind or revert.
func (a *Agent) Redo(ctx context.Context, options UndoOptions) (changes.Result, error) {
	return a.whenIdle(ctx, "redo", options, (*Session).redo)
}

func (a *Agent) whenIdle(ctx context.Context, name string, options UndoOptions, do func(*Session, context.Context, UndoOptions) (changes.Result, error)) (changes.Result, error) {
	s, err := a.Session(options.Session)
	if err != nil {
		return changes.Result{}, err
	}
	defer s.Release()
	if s.Busy() {
		return changes.Result{}, errBusy
	}
	result, err := do(s, ctx, options)
	if err == nil && options.Announce {
		s.user.Emit(Event{Type: ui.NoticeEvent, Name: name, Text: result.Text})
	}
	return result, err
}

// ids returns the ids under which the session's changes are recorded.
func (s *Session) ids() []string {
	if s.copyOf != "" { // an editor has that conversation open
		return []string{s.ID, s.copyOf}
	}
	return []string{s.ID}
}

func (s *Session) undo(ctx context.Context, options UndoOptions) (changes.Result, error) {
	sessions := s.ids()
	if options.Session == "" {
		sessions = append(sessions, changes.AnySession)
	}
	if options.Skip {
		return s.agent.Changes.Skip(ctx, sessions)
	}
	result, err := s.offerForce(ctx, "Undo", options, func(force bool) (changes.Result, error) { return s.agent.Changes.Undo(ctx, sessions, force) })
	return result, errors.Join(err, s.agent.tellOf("an undo", result))
}

func (s *Session) redo(ctx context.Context, options UndoOptions) (changes.Result, error) {
	sessions := s.ids()
	if options.Session == "" {
		sessions = []string{changes.AnySession}
	}
	result, err := s.offerForce(ctx, "Redo", options, func(force bool) (changes.Result, error) { return s.agent.Changes.Redo(ctx, sessions, force) })
	return result, errors.Join(err, s.agent.tellOf("a redo", result))
}

// offerForce makes an attempt and, if only force would get it through, may ask whether to use that.
func (s *Session) offerForce(ctx context.Context, verb string, options UndoOptions, attempt func(force bool) (changes.Result, error)) (changes.Result, error) {
	result, err := attempt(options.Force)
	if blocked, ok := errors.AsType[*changes.Blocked](err); ok && options.Ask {
		anyway := verb + " anyway"
		question := ui.Dialog{Kind: ui.QuestionDialog, Message: blocked.Question, Choices: []string{anyway, "Cancel"}}
		if question.Detail = question.Message; s.user.Ask(ctx, question).Choice == anyway {
			return attempt(true)
		}
	}
	return result, err
}

// tellOf tells the current session, and those whose changes were taken back, of what the user did.
func (a *Agent) tellOf(what string, result changes.Result) (err error) {
	if len(result.Files) == 0 {
		return nil
	}
	for _, session := range slices.Compact(slices.Sorted(slices.Values(append(result.Sessions, a.Current().ID)))) {
		err = errors.Join(err, a.tell(session, "The user asked for "+what+". "+result.Text+" Read those files again before you edit them."))
	}
	return err
}

// tell leaves a note for a session, which another process may have open.
func (a *Agent) tell(session, note string) (err error) {
	if current := a.Current(); current.ID == session {
		current.Tell(note)
		return nil
	}
	for _, state := range a.Project.Stores() {
		err = errors.Join(err, state.LeaveNote(session, note))
	}
	return err
}

// Revert takes back changes that the user has picked in the review, and tells the sessions that made them.
func (a *Agent) Revert(ctx context.Context, choices []changes.Choice) error {
	const maxShown = 4 << 10
	canShow := func(f workspace.File) bool {
		return f.Exists && !workspace.IsBinary(f.Text) && a.Current().mayShow(f.Location)
	}
	bySession, err := a.Changes.Revert(ctx, choices)
	for session, reverted := range bySession {
		note := "The user reverted a part of your changes. Do not make it again unless they ask:\n"
		for _, c := range reverted {
			if !canShow(c.Before) || !canShow(c.After) {
				note += c.After.Name + " is as it was before.\n"
			} else if len(note) < maxShown {
				note += pipeline.Diffs([]workspace.Change{c})
			}
		}
		err = errors.Join(err, a.tell(session, textedit.HeadBytes(note, maxShown)))
	}
	return err
}

// mayShow reports whether the model may read a file unasked. A command can change one that it may not.
func (s *Session) mayShow(at workspace.Location) bool {
	rules := s.Choices.Policy()
	return rules.Decide("read_file", at.Need(need.Read)).Verdict == policy.Allow
}

// undoCommand is "/undo" and "/redo".
func undoCommand(do func(*Session, context.Context, UndoOptions) (changes.Result, error), words ...string) func(*Turn, string) (string, error) {
	return func(t *Turn, arguments string) (string, error) {
		word := strings.ToLower(strings.TrimLeft(arguments, "-"))
		if arguments != "" && !slices.Contains(words, word) {
			return "", fmt.Errorf("this command takes nothing, or %s, not %q", strings.Join(words, " or "), arguments)
		}
		result, err := do(t.session, t.ctx, UndoOptions{Force: word == "force", Skip: word == "skip", Ask: true})
		return result.Text, err
	}
}

// describeStaging returns what stands for $CHANGES in a skill: how to stage this conversation's changes alone.
func (s *Session) describeStaging() string {
	staging, err := s.agent.Changes.Staging(s.ids(), s.mayShow)
	var lines []string
	if err == nil && staging.Patch != "" {
		var path string
		path, err = s.saveToScratch("changes-*.patch", staging.Patch)
		lines = append(lines, fmt.Sprintf("`git apply --cached '%s'` stages this conversation's changes as they are now, and no others.", path))
	}
	if len(staging.Whole) > 0 {
		lines = append(lines, "It also changed these, which need `git add`: "+strings.Join(staging.Whole, ", ")+".")
	}
	if len(staging.Mixed) > 0 {
		lines = append(lines, "In these its changes cannot be parted from the user's, so ask before you stage them: "+strings.Join(staging.Mixed, ", ")+".")
	}
	switch {
	case err != nil:
		return "This conversation's changes could not be listed: " + err.Error() + "."
	case len(lines) == 0:
		return "This conversation has no unstaged changes."
	}
	return strings.Join(lines, "\n")
}

func (s *Session) saveToScratch(pattern, text string) (path string, err error) {
	file, err := s.Scratch.Create(pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
