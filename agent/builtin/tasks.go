package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools"
)

type taskArgs struct {
	Name  string `json:"subagent_name"`
	Goal  string `json:"goal_prompt" jsonschema:"the whole job; it sees nothing else"`
	Async bool   `json:"async,omitempty" jsonschema:"run it in the background"`
}

func (s *Session) taskTools() []*tools.Tool {
	return []*tools.Tool{
		tools.Define("task", tools.Delegates, "Give a job to a subagent and get its report.", s.planTask),
		tools.Define("check_async_tasks", tools.Arranges, "List, peek at or cancel background subagents and commands.", s.planCheckTasks),
		tools.Define("list_subagents", tools.Reads, "List the subagents that task can start.",
			func(context.Context, *tools.Env, struct{}) (tools.Plan, error) {
				return tools.Answer("List subagents", tools.Result{Text: s.Subagents().Listing()}), nil
			}),
	}
}

func (s *Session) planTask(_ context.Context, env *tools.Env, args taskArgs) (tools.Plan, error) {
	subagents := s.Subagents()
	definition := cmp.Or(subagents.Find(args.Name), subagents.Find(strings.TrimSuffix(args.Name, "-purpose"))) // Claude Code's "general-purpose"
	if definition == nil {
		return tools.Plan{}, fmt.Errorf("there is no subagent %q. The subagents are:\n%s", args.Name, subagents.Listing())
	}
	if strings.TrimSpace(args.Goal) == "" {
		return tools.Plan{}, errors.New("goal_prompt is empty")
	}
	title := "Subagent " + definition.Name + ": " + args.Goal
	return tools.Plan{Title: title, Run: func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		subagent := s.NewSubagent(definition, args.Goal, env.CallID)
		if !args.Async || s.Background == nil {
			report, err := subagent.Run(ctx)
			return tools.Result{Text: report, Lasting: true}, err
		}
		id, err := s.Background.start(ctx, subagent, title)
		if err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: "Started " + id + ". Its report comes when you stop, or from check_async_tasks."}, nil
	}}, nil
}

type checkTasksArgs struct {
	ID     string `json:"task_id,omitempty"`
	Action string `json:"action,omitempty" enum:"list,peek,cancel"`
}

func (s *Session) planCheckTasks(_ context.Context, env *tools.Env, args checkTasksArgs) (tools.Plan, error) {
	action := args.Action
	switch {
	case action == "list", action == "" && args.ID == "":
		action, args.ID = "list", ""
	case action == "":
		action = "peek"
	case action != "peek" && action != "cancel":
		return tools.Plan{}, fmt.Errorf("the action is list, peek or cancel, not %q", action)
	case args.ID == "":
		return tools.Plan{}, fmt.Errorf("%s needs a task_id", action)
	}
	var known []*task
	if s.Background != nil {
		known = s.Background.tasks
	}
	run := func(context.Context, tools.Approval) (result tools.Result, err error) {
		i := slices.IndexFunc(known, func(t *task) bool { return t.id == args.ID })
		switch {
		case action == "list":
			result.Text = listTasks(known, env)
		case i >= 0:
			result.Text, result.Lasting = known[i].check(action == "cancel"), true // unlike a job's output, a report is given once
		case action == "cancel":
			if err = env.Jobs.Cancel(args.ID); err == nil {
				result.Text = "Cancelled " + args.ID + "."
			}
		default:
			result.Text, err = env.Jobs.Peek(args.ID)
		}
		return result, err
	}
	return tools.Plan{Title: strings.TrimSpace("Background tasks: " + action + " " + args.ID), Run: run}, nil
}

func listTasks(known []*task, env *tools.Env) string {
	var lines []string
	for _, t := range known {
		state := "running"
		if t.finished() {
			state = "ended"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", t.id, state, t.title))
	}
	for _, job := range env.Jobs.List() {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", job.ID, job.State, job.Command))
	}
	if len(lines) == 0 {
		return "There are no background tasks."
	}
	return strings.Join(lines, "\n")
}
