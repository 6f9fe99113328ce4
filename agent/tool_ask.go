package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools"
)

const (
	maxOptions = 20
	// optionLead is how many characters of an option any button shows. An editor answers with those alone.
	optionLead = 100
)

type askUserArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty"`
}

func askUserTool() *tools.Tool {
	return tools.Define("ask_user", tools.Arranges, "Ask the user something that only they can decide.", planAskUser)
}

func planAskUser(ctx context.Context, _ *tools.Env, args askUserArgs) (tools.Plan, error) {
	if strings.TrimSpace(args.Question) == "" {
		return tools.Plan{}, errors.New("the question is empty")
	}
	if len(args.Options) > maxOptions {
		return tools.Plan{}, fmt.Errorf("give at most %d options", maxOptions)
	}
	options := slices.DeleteFunc(args.Options, func(option string) bool { return strings.TrimSpace(option) == "" })
	byLead := map[string]string{}
	for _, option := range options {
		lead, _ := OneLine(option, optionLead)
		if other, taken := byLead[lead]; taken && other != option {
			return tools.Plan{}, fmt.Errorf("two options start alike; make them differ within %d characters, and put the rest in the question", optionLead)
		}
		byLead[lead] = option
	}
	dialog := Dialog{Kind: QuestionDialog, Message: args.Question, Choices: options, FreeText: true}
	return tools.Plan{Title: "Ask: " + args.Question, Run: func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		k := callOf(ctx)
		answer := k.ask(ctx, dialog)
		if answer.Choice == "" {
			return tools.Result{}, errors.New(strings.TrimSuffix("the user gave no answer: "+answer.Reason, ": "))
		}
		words := strings.TrimSpace(answer.Choice + "\n" + answer.Reason)
		k.typed = "(Asked: " + args.Question + ") " + words
		return tools.Result{Text: "The user answered: " + words}, nil
	}}, nil
}
