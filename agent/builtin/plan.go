package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// The choices that the user has for a plan.
const (
	buildInAutoEdit = "Build in auto-edit"
	buildInAsk      = "Build in ask"
	keepPlanning    = "Keep planning"
)

// maxPlanBytes leaves room for the plan in one tool result.
const maxPlanBytes = 40 << 10

type submitPlanArgs struct {
	Plan string `json:"plan" jsonschema:"Markdown, with numbered steps"`
}

func (s *Session) planSubmitPlan(_ context.Context, env *tools.Env, args submitPlanArgs) (tools.Plan, error) {
	plan := strings.TrimSpace(args.Plan)
	switch {
	case s.Mode() != policy.ModePlan:
		return tools.Plan{}, errors.New("this is not plan mode, so no plan needs approval; do the work")
	case plan == "":
		return tools.Plan{}, errors.New("the plan is empty")
	case len(plan) > maxPlanBytes:
		return tools.Plan{}, fmt.Errorf("the plan is over %d KB; name the steps, and leave the code for later", maxPlanBytes>>10)
	}
	return tools.Plan{Title: "Propose a plan", Run: func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		answer, edited, err := s.reviewPlan(ctx, env, plan)
		if err != nil {
			return tools.Result{}, err
		}
		// The document is temporary, so the user's edits go into the result even after a cancel.
		if ctx.Err() != nil && edited == plan {
			return tools.Result{}, ctx.Err()
		}
		if mode := map[string]string{buildInAutoEdit: policy.ModeAutoEdit, buildInAsk: policy.ModeAsk}[answer.Choice]; mode != "" {
			return s.startBuilding(mode, plan, edited, answer.Reason)
		}
		return planNotApproved(answer, plan, edited), nil
	}}, nil
}

// reviewPlan shows the plan as a document, and returns the user's answer with the text as they left it.
func (s *Session) reviewPlan(ctx context.Context, env *tools.Env, plan string) (answer ui.Answer, edited string, err error) {
	file, err := env.Scratch.Create("plan-*.md")
	if err != nil {
		return answer, "", err
	}
	_, err = file.WriteString(plan + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return answer, "", err
	}
	s.User.Emit(ui.Event{Type: ui.TextEvent, Text: plan + "\n"})
	answer = s.User.Ask(ctx, ui.Dialog{
		Kind: ui.PlanDialog, Message: "Build this plan? You can edit it first.", Document: file.Name(),
		Choices: []string{buildInAutoEdit, buildInAsk, keepPlanning}, FreeText: true,
	})
	// Saving also brings in the last keystrokes. An editor that cannot save has sent its text as it was typed.
	if _, open := s.Files.Buffer(file.Name()); open && ctx.Err() == nil {
		_ = s.Editor.Save(ctx, []string{file.Name()})
	}
	document, err := s.Files.Load(s.Files.Describe(file.Name()))
	return answer, strings.TrimSpace(strings.ReplaceAll(document.WithLF().Text, "\r\n", "\n")), err
}

func (s *Session) startBuilding(mode, proposed, plan, words string) (tools.Result, error) {
	switch {
	case plan == "":
		return tools.Result{}, errors.New("the user emptied the plan, so there is nothing to build; ask them what they want")
	case len(plan) > tools.MaxResultBytes-1<<10:
		return tools.Result{}, errors.New("the user made the plan too long to be shown to you; ask them to shorten it, and submit yours again")
	}
	if err := s.SwitchMode(mode); err != nil {
		return tools.Result{}, err
	}
	text := "The user approved the plan"
	if plan != proposed {
		text += " after editing it, so follow their version and not yours"
	}
	text += ". Plan mode is over, and the mode is " + mode + ". Build it now."
	if list := stepsAsTodos(plan); len(list.Items) > 0 {
		s.Todos.set(list)
		text += fmt.Sprintf(" Its steps are the todo list, with the ids 1 to %d; keep that up to date.", len(list.Items))
	}
	// As the user's words, the plan outlasts compaction.
	approved := strings.TrimSpace("The approved plan:\n" + plan + "\n\n" + words)
	return tools.Result{Text: text + "\n\n" + approved, UserWords: approved}, nil
}

func planNotApproved(answer ui.Answer, proposed, edited string) tools.Result {
	var result tools.Result
	words := strings.TrimSpace(strings.TrimPrefix(answer.Choice, keepPlanning) + "\n" + answer.Reason)
	switch {
	case answer.Nobody:
		return tools.Result{Text: "Nobody is there to approve it. End your turn with the whole plan as your answer."}
	case words != "":
		result = tools.Result{Text: "Not approved yet. Revise the plan and submit it again. The user said: " + words, UserWords: "(On the plan) " + words}
	case edited != proposed:
		result.Text = "Not approved yet. Go on planning from the user's version."
	default:
		result.Text = "Not approved yet. End your turn, and wait for what the user wants changed."
	}
	if edited != proposed {
		diff := textedit.Unified("plan.md", proposed+"\n", edited+"\n")
		result.Text += "\nThey edited the plan:\n" + diff
		result.UserWords = strings.TrimSpace(result.UserWords + "\n(Edits to the plan)\n" + diff)
	}
	result.Images, result.Lasting = answerImages(answer), true // only the call holds the plan
	return result
}

// stepsAsTodos makes a todo of each step of a plan. The steps are the list items under a heading
// such as "Steps"; failing that, the first of these that the plan has: numbered headings,
// numbered items and check boxes, any list items.
func stepsAsTodos(plan string) (list todos) {
	item := regexp.MustCompile(`^ ?(?:(\d+[.)])|[-*+])\s+(?:\[([ xX])\]\s+)?(\S.*)`)
	heading := regexp.MustCompile(`(?i)^#+\s+(?:(?:step\s+)?\d+[.):]\s*(\S.*)|(.*))`)
	var underSteps, headings, numbered, all []ui.Todo
	inSteps := false
	for line := range strings.Lines(textedit.WithoutCodeBlocks(plan)) {
		line = strings.TrimRight(line, " \t\n")
		if match := heading.FindStringSubmatch(line); match != nil {
			inSteps = strings.HasSuffix(strings.ToLower(strings.Trim(match[2], "*: ")), "steps")
			if match[1] != "" {
				headings = append(headings, ui.Todo{Content: match[1], Status: pending})
			}
		}
		match := item.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		todo := ui.Todo{Content: strings.ReplaceAll(match[3], "**", ""), Status: pending}
		if strings.EqualFold(match[2], "x") {
			todo.Status = completed
		}
		if all = append(all, todo); inSteps {
			underSteps = append(underSteps, todo)
		}
		if match[1] != "" || match[2] != "" {
			numbered = append(numbered, todo)
		}
	}
	for _, steps := range [][]ui.Todo{underSteps, headings, numbered, all} {
		if len(list.Items) == 0 {
			list.Items = steps[:min(len(steps), maxTodos)]
		}
	}
	for i := range list.Items {
		list.Items[i].ID = list.nextID()
	}
	return list
}
