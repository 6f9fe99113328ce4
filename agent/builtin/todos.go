package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"patchpal-lsp/agent/ui"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/textedit"
)

// A todoID is a string, which a model may write as a number.
type todoID string

func (id *todoID) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*json.Number)(id))
	}
	err := json.Unmarshal(data, (*string)(id))
	*id = todoID(strings.TrimPrefix(string(*id), "#")) // as the list shows it
	return err
}

type (
	todoAddArgs struct {
		Description string `json:"description"`
		Details     string `json:"details,omitempty"`
	}
	todoListArgs struct {
		ShowCompleted *bool `json:"show_completed,omitempty"`
	}
	todoIDArgs struct {
		ID todoID `json:"task_id"`
	}
	todoUpdateArgs struct {
		ID          todoID  `json:"task_id"`
		Description string  `json:"description,omitempty"`
		Details     *string `json:"details,omitempty"`
	}
	todoClearArgs struct {
		CompletedOnly *bool `json:"completed_only,omitempty" jsonschema:"default true"`
	}
	todoWriteArgs struct {
		Todos []struct {
			ID      todoID `json:"id,omitempty"`
			Content string `json:"content"`
			Status  string `json:"status" enum:"pending,in_progress,completed"`
		} `json:"todos"`
	}
	todoPauseArgs struct {
		Reason string `json:"reason"`
	}
)

func (s *Session) todoTools() []*tools.Tool {
	return []*tools.Tool{
		todoTool(s, "todo_add", "Add a task to the todo list.", addTodo),
		todoTool(s, "todo_complete", "Mark a task as done.", completeTodo),
		todoTool(s, "todo_update", "Change a task's description or details.", updateTodo),
		todoTool(s, "todo_remove", "Remove a task.", removeTodo),
		todoTool(s, "todo_clear", "Remove the completed tasks, or all tasks.", clearTodos),
		todoTool(s, "todo_write", "Replace the todo list that the user sees. Use it for work of three steps or more.", writeTodos),
		tools.Define("todo_list", tools.Reads, "Show the todo list.", s.planShowTodos),
		tools.Define("todo_pause", tools.Arranges, "Stop working on the todo list, because something blocks it.", s.planPause),
	}
}

func (s *Session) planShowTodos(_ context.Context, env *tools.Env, args todoListArgs) (tools.Plan, error) {
	withCompleted := env.CalledAs == "todo_read" // in LLxprt Code that name means the whole list
	if args.ShowCompleted != nil {
		withCompleted = *args.ShowCompleted
	}
	return tools.Answer("Show todos", tools.Result{Text: s.Todos.get().describe(withCompleted)}), nil
}

func (s *Session) planPause(_ context.Context, _ *tools.Env, args todoPauseArgs) (tools.Plan, error) {
	return tools.Plan{Title: "Pause: " + args.Reason, Run: func(context.Context, tools.Approval) (tools.Result, error) {
		s.Paused = true
		return tools.Result{Text: "Paused: " + args.Reason}, nil
	}}, nil
}

// todoTool defines a tool that changes a copy of the list. The copy replaces the list when the plan runs.
func todoTool[A any](s *Session, name, description string, change func(*todos, A) (string, error)) *tools.Tool {
	return tools.Define(name, tools.Arranges, description, func(_ context.Context, _ *tools.Env, args A) (tools.Plan, error) {
		list := s.Todos.get()
		text, err := change(&list, args)
		if err == nil && len(list.Items) > maxTodos {
			err = fmt.Errorf("the list holds at most %d tasks", maxTodos)
		}
		_, whole := any(args).(todoWriteArgs)
		return tools.Plan{Title: "Update todos", Run: func(context.Context, tools.Approval) (tools.Result, error) {
			s.Todos.set(list)
			return tools.Result{Text: text, Snapshot: whole, Lasting: !whole}, nil
		}}, err
	})
}

func addTodo(l *todos, args todoAddArgs) (string, error) {
	if strings.TrimSpace(args.Description) == "" {
		return "", errors.New("the description is empty")
	}
	l.Items = append(l.Items, ui.Todo{ID: l.nextID(), Content: args.Description, Details: args.Details, Status: pending})
	return fmt.Sprintf("Added task #%d: %s", l.LastID, args.Description), nil
}

func completeTodo(l *todos, args todoIDArgs) (string, error) {
	t, err := l.find(args.ID)
	if err != nil {
		return "", err
	}
	t.Status = completed
	return fmt.Sprintf("Completed task #%s: %s", t.ID, t.Content), nil
}

func updateTodo(l *todos, args todoUpdateArgs) (string, error) {
	t, err := l.find(args.ID)
	if err != nil {
		return "", err
	}
	if args.Description == "" && args.Details == nil {
		return "", errors.New("give a description, details or both")
	}
	if args.Description != "" {
		t.Content = args.Description
	}
	if args.Details != nil {
		t.Details = *args.Details
	}
	return fmt.Sprintf("Updated task #%s: %s", t.ID, t.Content), nil
}

func removeTodo(l *todos, args todoIDArgs) (string, error) {
	if _, err := l.find(args.ID); err != nil {
		return "", err
	}
	l.Items = slices.DeleteFunc(l.Items, func(t ui.Todo) bool { return t.ID == string(args.ID) })
	return fmt.Sprintf("Removed task #%s.", args.ID), nil
}

func clearTodos(l *todos, args todoClearArgs) (string, error) {
	before := len(l.Items)
	all := args.CompletedOnly != nil && !*args.CompletedOnly
	l.Items = slices.DeleteFunc(l.Items, func(t ui.Todo) bool { return all || t.Status == completed })
	return fmt.Sprintf("Removed %s; %d left.", textedit.Plural(before-len(l.Items), "task"), len(l.Items)), nil
}

func writeTodos(l *todos, args todoWriteArgs) (string, error) {
	l.Items = nil
	for _, item := range args.Todos {
		if n, err := strconv.Atoi(string(item.ID)); err == nil {
			l.LastID = max(l.LastID, n)
		}
	}
	for _, item := range args.Todos[:min(len(args.Todos), maxTodos+1)] {
		t := ui.Todo{ID: string(item.ID), Content: item.Content, Status: strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(item.Status))}
		if t.Status == "" {
			t.Status = pending
		}
		switch {
		case t.Status != pending && t.Status != inProgress && t.Status != completed:
			return "", fmt.Errorf("a status is pending, in_progress or completed, not %q", item.Status)
		case strings.TrimSpace(t.Content) == "":
			return "", errors.New("a todo has no content")
		case slices.ContainsFunc(l.Items, func(other ui.Todo) bool { return other.ID == t.ID }):
			return "", fmt.Errorf("two todos have the id %q", t.ID)
		case t.ID == "":
			t.ID = l.nextID()
		}
		l.Items = append(l.Items, t)
	}
	return l.describe(true), nil
}
