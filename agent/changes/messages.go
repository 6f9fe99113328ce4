package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// An action is a way of taking entries back, with the words for it.
type action struct{ verb, past, participle string }

var (
	undoing   = action{"Undo", "Undid", "undone"}
	redoing   = action{"Redo", "Redid", "redone"}
	rewinding = action{"Rewind", "Undid", "undone"}
)

// risks returns the reasons, as sentences, why a plan should not be carried out unless forced.
func (action) risks(entries []found, p *plan, obstacles []string) (risks []string) {
	for _, e := range entries {
		for _, step := range e.Steps {
			if step.Branch != "" {
				// Conflicts and names would be about the other branch's files, and only distract.
				return []string{fmt.Sprintf("The turn %s. No branch or commit is moved back, so only the files would change.", step.Branch)}
			}
		}
	}
	if len(p.conflicts) > 0 {
		risks = append(risks, "Later work would be lost: "+listed(p.conflicts, "; ")+".")
	}
	if len(p.unsure) > 0 {
		risks = append(risks, "These files changed while a command ran, and the changes may be yours: "+listed(p.unsure, ", ")+".")
	}
	if len(obstacles) > 0 {
		risks = append(risks, "Some of it is out of reach: "+listed(obstacles, "; ")+".")
	}
	return risks
}

func (a action) blocked(entries []found, risks []string) error {
	wayBack := "a redo"
	if a == redoing {
		wayBack = "an undo"
	}
	why := strings.Join(risks, " ")
	return &Blocked{
		Question: fmt.Sprintf("%s %s anyway? %s", a.verb, turnNames(entries), why),
		text: fmt.Sprintf("nothing was %s. %s %s with force to %s %s anyway; %s brings back what that overwrites",
			a.participle, why, a.verb, strings.ToLower(a.verb), turnNames(entries), wayBack),
	}
}

// nothingToDo tells the user why an undo, redo or rewind would change no file. Turns that can
// be restored stay in the record of changes, so that the same command can be tried again.
func (a action) nothingToDo(entries []found, obstacles []string) (Result, error) {
	switch {
	case len(obstacles) > 0:
		return Result{}, fmt.Errorf("nothing was %s, since %s is out of reach: %s", a.participle, turnNames(entries), listed(obstacles, "; "))
	case a == rewinding:
		return Result{Text: "No file had to change." + describeLost(entries), Files: []string{}}, nil
	case a == redoing:
		return Result{}, fmt.Errorf("nothing was redone: the files already have %s", turnNames(entries))
	case !isRestorable(entries[0].Entry):
		return Result{}, fmt.Errorf("nothing was undone: %s changed only files that undo cannot restore.%s Undo again to reach the turn before",
			turnNames(entries), describeLost(entries))
	}
	return Result{}, fmt.Errorf("nothing was undone: the changes of %s are not in the files now. They may be stashed, reverted, "+
		"or unsaved in an editor. Undo with skip to reach the turn before", turnNames(entries))
}

func (a action) failed(result Result, landed []workspace.Change, err error) (Result, error) {
	if len(landed) == 0 {
		return Result{}, fmt.Errorf("nothing was %s: %w", a.participle, err)
	}
	result.Files = names(landed)
	result.Text = fmt.Sprintf("It failed, and may have reached only %s.", listed(result.Files, ", "))
	return result, fmt.Errorf("%s %s again to finish it: %w", result.Text, a.verb, err)
}

// describeLost returns a sentence, with a space before it, on the changed files of which there is no copy; or "" if there are none.
func describeLost(entries []found) string {
	var lost []string
	for _, e := range entries {
		for _, step := range e.Steps {
			lost = append(lost, step.Lost...)
		}
	}
	if len(lost) == 0 {
		return ""
	}
	slices.Sort(lost)
	return " These stay as they are, since no copy is kept of secrets, very large files, build folders or what a command changes outside the workspace: " +
		listed(slices.Compact(lost), ", ") + "."
}

// done words a success, with all that it did not take back.
func (a action) done(entries []found, files []string, p *plan, obstacles []string) string {
	text := fmt.Sprintf("%s %s: %s.", a.past, turnNames(entries), cmp.Or(listed(files, ", "), "no file had to change"))
	var movedHead, unrecorded, killed bool
	for _, e := range entries {
		unrecorded = unrecorded || e.UnrecordedCommands
		for _, step := range e.Steps {
			killed = killed || step.Killed
			movedHead = movedHead || step.Committed || step.Branch != ""
		}
	}
	if len(p.conflicts) > 0 {
		text += " Later work was overwritten: " + listed(p.conflicts, "; ") + "."
	}
	if len(p.absent) > 0 && a != redoing {
		text += " Its changes to " + listed(p.absent, ", ") + " were not there. If they are stashed, or unsaved in an editor, undo again once they are back."
	}
	if len(obstacles) > 0 {
		text += " Some of it was out of reach: " + listed(obstacles, "; ") + "."
	}
	text += describeLost(entries)
	if movedHead {
		text += " Branches and commits stay as they are."
	}
	if killed {
		text += " PatchPal was killed during one of its commands. Files that this created stay, and so do its changes to files that git can restore."
	}
	if unrecorded {
		text += " An earlier version recorded this turn, and what its commands changed stays."
	}
	return text
}
