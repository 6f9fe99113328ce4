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
	maxRepeats    = 4 // of one failing call, with no success in between
	maxTodoNudges = 3
)

// A guard notices a model that is stuck or has stopped too early.
type guard struct {
	replies    int
	failures   map[string]int
	textCalls  int
	todoNudges int
}

// checkRepeats ends a turn whose model keeps making the same failing call.
func (g *guard) checkRepeats(calls []llm.Call, results []*llm.Message) error {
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
	case len(offered) > 0 && looksLikeCall(reply.Message.Text, offered):
		if g.textCalls++; g.textCalls > 1 {
			return "", errors.New("the model writes tool calls as text, so they cannot run. Use a model that calls tools; " +
				"start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser")
		}
		return "Your tool call came as plain text and did not run. Make it again as a real tool call.", nil
	case todosOpen && g.todoNudges < maxTodoNudges:
		g.todoNudges++
		return "The todo list has items in progress. Go on with them, update the list, or call todo_pause with the reason.", nil
	case strings.TrimSpace(reply.Message.Text) == "" && g.replies == 1:
		return "", errors.New("the model sent an empty answer")
	}
	return "", nil
}

// looksLikeCall spots the forms in which open models write a call that their server failed to parse.
func looksLikeCall(text string, offered project.Toolset) bool {
	text = strings.TrimSpace(text)
	quoted := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") {
			quoted = !quoted
		}
		for _, mark := range []string{"<tool_call>", "<function=", "[TOOL_CALLS]", "<|python_tag|>"} {
			if before, _, found := strings.Cut(line, mark); found && !quoted && strings.Count(before, "`")%2 == 0 {
				return true
			}
		}
	}
	bare := strings.Join(strings.Fields(strings.TrimPrefix(text[:min(len(text), 120)], "```json")), "")
	name, found := strings.CutPrefix(bare, `{"name":"`)
	name, _, _ = strings.Cut(name, `"`)
	return found && offered.Find(name) != nil
}
