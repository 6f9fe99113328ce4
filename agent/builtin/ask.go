package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
)

const (
	// maxOptions bounds the choices of one question, since each becomes a button.
	maxOptions = 20
	// optionLead is how many characters of an option a button shows. Editors answer with the
	// button's text, so options must differ within that many.
	optionLead = 100
)

type askUserArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" jsonschema:"answers to pick from"`
}

func (s *Session) planAskUser(_ context.Context, _ *tools.Env, args askUserArgs) (tools.Plan, error) {
	if strings.TrimSpace(args.Question) == "" {
		return tools.Plan{}, errors.New("the question is empty")
	}
	if len(args.Options) > maxOptions {
		return tools.Plan{}, fmt.Errorf("give at most %d options", maxOptions)
	}
	options := slices.DeleteFunc(args.Options, func(option string) bool { return strings.TrimSpace(option) == "" })
	byLead := map[string]string{}
	for _, option := range options {
		lead, _ := ui.OneLine(option, optionLead)
		if other, taken := byLead[lead]; taken && other != option {
			return tools.Plan{}, fmt.Errorf("two options start alike; make them differ within %d characters, and put the rest in the question", optionLead)
		}
		byLead[lead] = option
	}
	dialog := ui.Dialog{Kind: ui.QuestionDialog, Message: args.Question, Choices: options, FreeText: true, ByModel: true}
	return tools.Plan{Title: "Ask: " + args.Question, Run: func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		answer := s.User.Ask(ctx, dialog)
		if answer.Later {
			return tools.Result{Text: "The user will answer in their next message, so end your turn with the question."}, nil
		}
		if answer.Choice == "" && len(answer.Images) == 0 {
			return tools.Result{}, errors.New(strings.TrimSuffix("the user gave no answer: "+answer.Reason, ": "))
		}
		words := strings.TrimSpace(answer.Choice + "\n" + answer.Reason)
		return tools.Result{Text: "The user answered: " + words, UserWords: "(Asked: " + args.Question + ") " + words, Images: answerImages(answer)}, nil
	}}, nil
}

func answerImages(answer ui.Answer) (images []tools.Image) {
	for _, image := range answer.Images {
		images = append(images, tools.Image(image))
	}
	return images
}
