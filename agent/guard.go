package agent

import (
	"errors"
	"fmt"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/agent/project"
	"patchpal-lsp/agent/ui"
)

const (
	maxRepeats = 4 // of one failing call, with no success in between
	// maxTodoNudges is how often in one turn a model that stops with todos in progress is asked to go on.
	maxTodoNudges = 3
)

// A guard notices a model that is stuck or has stopped too early.
type guard struct {
	replies    int
	failures   map[string]int
	textCalls  int // since the last real call
	todoNudges int
}

// checkRepeats ends a turn whose model keeps making the same failing call.
func (g *guard) checkRepeats(calls []llm.Call, results []*llm.Message) error {
	g.textCalls = 0
	counted := map[string]bool{}
	for i, call := range calls {
		key := call.Name + call.Arguments
		if !results[i].Failed {
			g.failures = nil
			continue
		}
		if g.failures == nil {
			g.failures = map[string]int{}
		}
		if !counted[key] {
			counted[key] = true
			g.failures[key]++
		}
		if g.failures[key] >= maxRepeats {
			why, _ := ui.OneLine(results[i].Text, 200)
			return fmt.Errorf("stopped, since the model repeated the same failing %s call %d times: %s", call.Name, maxRepeats, why)
		}
	}
	return nil
}

// nudge returns what to tell a model that stopped without having finished, or "".
func (g *guard) nudge(reply llm.Reply, offered project.Toolset, todosOpen bool) (string, error) {
	switch {
	case reply.Cut:
		return "", limitError("the answer was cut off by the model's length limit; send another prompt to go on")
	case len(offered) > 0 && wroteCallAsText(reply.Message, offered):
		if g.textCalls++; g.textCalls > 1 {
			return "", errors.New("the model writes tool calls as text, in its answer or its reasoning, so they cannot run. Use a model that calls tools; " +
				"start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser")
		}
		return "Your tool call came as plain text or in your reasoning, and did not run. Make it again as a real tool call. " +
			"If you only meant to show it, give your answer again and say so after it.", nil
	case todosOpen && g.todoNudges < maxTodoNudges:
		g.todoNudges++
		return "The todo list has items in progress. Go on with them, update the list, or call todo_pause with the reason.", nil
	case strings.TrimSpace(reply.Message.Text) == "" && g.replies == 1:
		return "", errors.New("the model sent an empty answer")
	}
	return "", nil
}
