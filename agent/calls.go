package agent

import (
	"encoding/json"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools"
)

// mendCalls cleans the names of a reply's calls, replaces OpenAI's "parallel" wrapper by the calls in it, and makes a patch a call
// of apply_patch. That happens before the reply is stored, so that the model does not learn the habit from its history.
func mendCalls(m *llm.Message, root string) {
	var calls []llm.Call
	for _, call := range m.Calls {
		call.Name = tools.CleanName(call.Name)
		if inner := unwrapParallel(call); inner != nil {
			calls = append(calls, inner...)
		} else {
			calls = append(calls, call)
		}
	}
	for i, call := range calls {
		if arguments, ok := tools.AsPatchCall(call.Name, call.Arguments, root); ok && !call.Cut {
			calls[i].Name, calls[i].Arguments = "apply_patch", arguments
		}
	}
	m.Calls = calls
}

// unwrapParallel returns the calls in a wrapper, or nil for any other call. The history makes their ids unique.
func unwrapParallel(call llm.Call) (calls []llm.Call) {
	var wrapper struct {
		Uses []struct {
			Name       string          `json:"recipient_name"`
			Parameters json.RawMessage `json:"parameters"`
		} `json:"tool_uses"`
	}
	if call.Name != "parallel" && call.Name != "multi_tool_use.parallel" || call.Cut || json.Unmarshal([]byte(call.Arguments), &wrapper) != nil {
		return nil
	}
	for _, use := range wrapper.Uses {
		if use.Name == "" {
			return nil
		}
		calls = append(calls, llm.Call{ID: call.ID, Name: tools.CleanName(use.Name), Arguments: string(use.Parameters)})
	}
	return calls
}
