package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools"
)

type taskArgs struct {
	Name  string `json:"subagent_name"`
	Goal  string `json:"goal_prompt" jsonschema:"the whole job; it sees nothing else"`
	Async bool   `json:"async,omitempty"`
}

func taskTools() []*tools.Tool {
	return []*tools.Tool{
		tools.Define("task", tools.Runs, "Give a job to a subagent and get its report.", planTask),
		tools.Define("check_async_tasks", tools.Arranges, "List, peek at or cancel background subagents and commands.", planCheckTasks),
		tools.Define("list_subagents", tools.Reads, "List the subagents that task can start.",
			func(ctx context.Context, _ *tools.Env, _ struct{}) (tools.Plan, error) {
				return tools.Answer("List subagents", tools.Result{Text: strings.TrimSpace(listing(callOf(ctx).turn.session.briefing().subagents))}), nil
			}),
	}
}

func planTask(ctx context.Context, _ *tools.Env, args taskArgs) (tools.Plan, error) {
	k := callOf(ctx)
	brief := k.turn.session.briefing()
	i := slices.IndexFunc(brief.subagents, func(s *definition) bool { return strings.EqualFold(s.Name, args.Name) })
	if i < 0 {
		return tools.Plan{}, fmt.Errorf("there is no subagent %q. The subagents are:%s", args.Name, listing(brief.subagents))
	}
	if strings.TrimSpace(args.Goal) == "" {
		return tools.Plan{}, errors.New("goal_prompt is empty")
	}
	sub := brief.subagents[i]
	title := "Subagent " + sub.Name + ": " + args.Goal
	return tools.Plan{Title: title, Run: func(ctx context.Context, _ tools.Approval) (tools.Result, error) {
		c := &conversation{turn: k.turn, history: &history{}, subagent: sub, callPrefix: k.request.ID + ".", accepts: sub.accepts}
		c.add(&llm.Message{Role: llm.User, Text: args.Goal, Typed: args.Goal})
		if args.Async && !k.turn.single {
			return k.turn.startTask(c, title)
		}
		report, err := c.delegated(ctx)
		return tools.Result{Text: report}, err
	}}, nil
}

type checkTasksArgs struct {
	ID     string `json:"task_id,omitempty"`
	Action string `json:"action,omitempty" jsonschema:"list, peek or cancel"`
}

func planCheckTasks(ctx context.Context, env *tools.Env, args checkTasksArgs) (tools.Plan, error) {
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
	if k := callOf(ctx); k.subagent == nil {
		known = k.turn.tasks.list()
	}
	run := func(context.Context, tools.Approval) (result tools.Result, err error) {
		i := slices.IndexFunc(known, func(t *task) bool { return t.id == args.ID })
		switch {
		case action == "list":
			result.Text = listTasks(known, env)
		case i >= 0:
			result.Text = known[i].check(action == "cancel")
		case action == "cancel":
			if err = env.Shell.Cancel(args.ID); err == nil {
				result.Text = "Cancelled " + args.ID + "."
			}
		default:
			result.Keep = tools.KeepTail
			result.Text, err = env.Shell.Peek(args.ID)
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
	for _, job := range env.Shell.Jobs() {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", job.ID, job.State, job.Command))
	}
	if len(lines) == 0 {
		return "There are no background tasks."
	}
	return strings.Join(lines, "\n")
}

// check returns a task's report, or else what it has done so far.
func (t *task) check(cancel bool) string {
	if cancel {
		t.cancel()
		<-t.done
	}
	if t.finished() {
		t.reported = true
		return t.id + " has ended:\n" + t.report
	}
	text := t.id + " is running. To wait for its report, end your reply. Its calls so far:"
	for _, m := range t.history.snapshot() {
		for _, call := range m.Calls {
			text += "\n- " + plainTitle(call)
		}
	}
	return text
}
