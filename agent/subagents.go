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
	return tools.Plan{Title: title, Run: func(ctx context.Context, _ tools.Leave) (tools.Result, error) {
		c := &conversation{turn: k.turn, history: &history{}, subagent: sub, callPrefix: k.request.ID + ".", accepts: sub.accepts}
		c.add(&llm.Message{Role: llm.User, Text: args.Goal, Typed: args.Goal})
		if args.Async && !k.turn.single {
			return k.turn.startTask(c, title)
		}
		report, err := c.delegated(ctx)
		return tools.Result{Text: report}, err
	}}, nil
}

// delegated runs a subagent. Its caller hears of each denial, so as not to try the same itself.
func (c *conversation) delegated(ctx context.Context) (report string, err error) {
	report, err = c.loop(ctx)
	if len(c.denials) > 0 && ctx.Err() == nil {
		report += "\n\nThe user denied these calls; do not reach the same end another way:\n- " + strings.Join(c.denials, "\n- ")
	}
	return strings.TrimSpace(report), err
}

// accepts leaves out subagents of its own, and what belongs to the user's conversation.
func (d *definition) accepts(tool *tools.Tool) bool {
	if tool.Name == "task" || tool.Name == "list_subagents" || strings.HasPrefix(tool.Name, "todo_") {
		return false
	}
	names := func(name string) bool { return name == tool.Name || strings.HasPrefix(tool.Name, name+"__") }
	if tool.Effect == tools.Edits && tool.Name != "write_file" && slices.Contains(d.Without, "edit_file") {
		return false
	}
	return !slices.ContainsFunc(d.Without, names) && (d.Tools == nil || slices.ContainsFunc(d.Tools, names))
}
