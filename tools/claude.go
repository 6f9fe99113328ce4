package tools

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// Hooks are written for Claude Code's tools. This file is dialects.go in the other direction.

// A ClaudeCall is a call as Claude Code would have made it.
type ClaudeCall struct {
	Name  string
	Input map[string]any
}

// claudeTools has Claude Code's name for each of our tools that has a counterpart, but for those that edit.
var claudeTools = map[string]string{
	"read_file": "Read", "read_lines": "Read", "read_many_files": "Read", "ast_read_file": "Read", "code_structure": "Read",
	"run_shell": "Bash", "grep": "Grep", "ast_grep": "Grep", "find": "Glob", "ls": "LS",
	"web_fetch": "WebFetch", "google_web_fetch": "WebFetch",
	"web_search": "WebSearch", "google_web_search": "WebSearch", "exa_web_search": "WebSearch",
	"todo_write": "TodoWrite", "task": "Agent", "use_skill": "Skill", "ask_user": "AskUserQuestion", "submit_plan": "ExitPlanMode",
}

// ClaudeNames returns each name that a call can have after its translation, other than ours, and Task, the former name of Agent.
func ClaudeNames() []string {
	return slices.AppendSeq([]string{"Edit", "Write", "Task"}, maps.Values(claudeTools))
}

// claudeParameters has, by Claude Code's tool, its names for our parameters. Each is among the synonyms too.
var claudeParameters = map[string]map[string]string{
	"Read":  {"path": "file_path"},
	"Bash":  {"is_background": "run_in_background", "unsandboxed": "dangerouslyDisableSandbox"},
	"Grep":  {"ignore_case": "-i", "context": "-C", "limit": "head_limit"},
	"Agent": {"subagent_name": "subagent_type", "goal_prompt": "prompt", "async": "run_in_background"},
	"Skill": {"skill_name": "skill"},
}

// ownArguments returns a call's arguments under our own names, whichever the model used.
func ownArguments(tool *Tool, calledAs, raw string) map[string]any {
	given := arguments{}
	_ = json.Unmarshal([]byte(raw), &given) // the tool itself reports bad arguments
	var schema struct{ Properties arguments }
	if tool.Server == "" && json.Unmarshal(tool.Schema(), &schema) == nil {
		var parameters []parameter
		for name := range schema.Properties {
			parameters = append(parameters, parameter{name: name})
		}
		_ = given.translate([]string{tool.Name, calledAs}, parameters)
	}
	input := map[string]any{}
	for name, value := range given {
		var decoded any
		if json.Unmarshal(value, &decoded) == nil && decoded != nil {
			input[name] = decoded
		}
	}
	return input
}

// AsClaudeCalls translates a call that does not edit. It gives one Read for each file that is named, with an absolute path.
func AsClaudeCalls(tool *Tool, calledAs, raw string, files *workspace.Workspace) (calls []ClaudeCall) {
	name, input := cmp.Or(claudeTools[tool.Name], tool.Name), ownArguments(tool, calledAs, raw)
	for ours, theirs := range claudeParameters[name] {
		if value, given := input[ours]; given {
			delete(input, ours)
			input[theirs] = value
		}
	}
	if seconds, ok := input["timeout"].(float64); ok && name == "Bash" {
		input["timeout"] = max(seconds, 1) * 1000
	}
	if name != "Read" {
		return []ClaudeCall{{name, input}}
	}
	absolute := func(path any) string {
		text, _ := path.(string)
		at, _ := files.Resolve(text)
		return cmp.Or(at.Path, text)
	}
	paths, isList := input["paths"].([]any)
	for _, path := range paths {
		calls = append(calls, ClaudeCall{name, map[string]any{"file_path": absolute(path)}})
	}
	if !isList {
		input["file_path"] = absolute(cmp.Or(input["file_path"], input["paths"]))
		calls = append(calls, ClaudeCall{name, input})
	}
	return calls
}

// AsClaudeEdits translates the changes of any edit tool, as one Write or Edit for each file. So a hook
// that guards or formats files sees those of a patch too. A deletion is an Edit that removes all of the text.
func AsClaudeEdits(tool *Tool, calledAs, raw string, changes []workspace.Change) (calls []ClaudeCall) {
	given := ownArguments(tool, calledAs, raw)
	for _, whole := range changes {
		for _, change := range whole.Halves() {
			call := ClaudeCall{"Edit", map[string]any{"file_path": change.After.Path}}
			switch {
			case change.After.Exists && (tool.WritesWholeFile || !change.Before.Exists):
				call.Name, call.Input["content"] = "Write", change.After.Text
			case given["old_string"] != nil:
				call.Input["old_string"], call.Input["new_string"], call.Input["replace_all"] = given["old_string"], given["new_string"], given["replace_all"] == true
			default:
				call.Input["old_string"], call.Input["new_string"] = differingLines(change.Before.Text, change.After.Text)
			}
			calls = append(calls, call)
		}
	}
	return calls
}

// differingLines returns two texts without the lines that they share at the start and at the end.
func differingLines(before, after string) (string, string) {
	a, b := textedit.SplitLines(before), textedit.SplitLines(after)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, ""), strings.Join(b, "")
}
