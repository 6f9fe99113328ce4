package tools

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Models are trained on the tools of other agents: Claude Code, Codex, opencode, Gemini CLI and Pi.
// The tables here turn such a call into ours where it can mean only one thing.

// foreignTools maps other agents' names for a tool, in lower case, to ours. The documented names are in otherNames.
var foreignTools = map[string]string{
	"view_image": "read_file", "multiedit": "edit_file", "patch": "apply_patch",
	"shell": "run_shell", "shell_command": "run_shell", "exec_command": "run_shell",
	"grep": "grep", "grep_search": "grep", "ls": "ls", "list": "ls", "list_dir": "ls",
	"webfetch": "web_fetch", "websearch": "web_search",
	"todowrite": "todo_write", "write_todos": "todo_write", "update_plan": "todo_write", "todoread": "todo_list",
	"task": "task", "agent": "task", "skill": "use_skill", "activate_skill": "use_skill",
	"askuserquestion": "ask_user", "question": "ask_user", "exitplanmode": "submit_plan",
	"bashoutput": "check_async_tasks", "killshell": "check_async_tasks", "taskstop": "check_async_tasks",
}

// A synonym says what some parameters of other agents stand for.
type synonym struct {
	tools  string // our names of the tools, or names that they are called by; "" for all that have the parameter ours
	theirs string
	ours   string // "" if the parameter changes nothing here, and is dropped
	// convert returns the value for ours, or nil if it has no counterpart. Without it the value stays.
	convert func(value json.RawMessage, given arguments) any
}

// synonyms are applied in order. In each field, spaces separate the names.
var synonyms = []synonym{
	{"", "description explanation instruction justification", "", nil},
	{"", "file_path filePath absolute_path dir_path", "path", nil},
	{"", "max_results maxResults head_limit total_max_matches numResults", "limit", nil},
	{"", "file_glob include include_pattern globs", "glob", nil},
	{"", "oldText oldString old_str", "old_string", nil},
	{"", "newText newString new_str", "new_string", nil},
	{"", "replaceAll allow_multiple", "replace_all", nil},
	{"read_file", "start_line", "offset", nil},
	{"read_many_files", "include", "paths", nil},
	{"write_file", "content", "content", jsonFileText},
	{"apply_patch", "patch patchText input", "patch_content", nil},

	{"run_shell", "cmd", "command", nil},
	{"run_shell", "command", "command", commandLine},
	{"run_shell", "workdir cwd directory", "path", nil},
	{"Bash shell shell_command", "timeout", "timeout", millisecondsFrom(1000)},
	{"bash", "timeout", "timeout", millisecondsFrom(maxShellTimeout.Seconds() + 1)}, // Pi means seconds, opencode milliseconds
	{"run_shell", "timeout_ms", "timeout", millisecondsFrom(0)},
	{"run_shell", "timeout_seconds", "timeout", nil},
	{"run_shell", "run_in_background background", "is_background", nil},
	{"run_shell", "dangerouslyDisableSandbox with_escalated_permissions", "unsandboxed", nil},
	{"run_shell", "sandbox_permissions", "unsandboxed", oneOf{"require_escalated": true, "use_default": false}.convert},
	{"run_shell", "login prefix_rule yield_time_ms max_output_tokens", "", nil},
	{"run_shell", "tty", "", onlyIf("false")},
	{"run_shell", "shell", "", onlyIf("bash", "/bin/bash", "/usr/bin/bash")},

	{"grep", "-i ignoreCase", "ignore_case", nil},
	{"grep", "case_sensitive", "ignore_case", oneOf{"true": false, "false": true}.convert},
	{"grep", "fixed_strings", "literal", nil},
	{"grep", "-C", "context", nil},
	{"grep", "-A", "after", nil},
	{"grep", "-B", "before", nil},
	{"grep", "names_only", "output_mode", oneOf{"true": "files_with_matches", "false": "content"}.convert},
	{"grep", "type", "glob", fileTypes.convert},
	{"grep", "-n", "", nil},
	{"grep", "offset", "", onlyIf("0")},
	{"grep", "no_ignore", "", onlyIf("false")},
	{"find", "case_sensitive respect_git_ignore", "", onlyIf("true")},
	{"ast_grep ast_rewrite", "glob", "globs", nil},

	{"web_fetch", "prompt timeout", "", nil},
	{"todo_write", "plan", "todos", nil},
	{"todo_write", "todos", "todos", todoItems},
	{"use_skill", "skill name", "skill_name", nil},
	{"ask_user", "questions", "question", soleQuestion},
	{"task", "subagent_type agent_name", "subagent_name", nil},
	{"task", "prompt", "goal_prompt", nil},
	{"task", "run_in_background background", "async", nil},
	{"check_async_tasks", "bash_id shell_id", "task_id", nil},
	{"KillShell TaskStop", "task_id", "task_id", taskToCancel},
}

// fileTypes has ripgrep's names for the common types of file.
var fileTypes = oneOf{
	"c": "*.{c,h}", "cpp": "*.{cpp,cc,cxx,hpp,hh,hxx,h,inl}", "cs": "*.cs", "csharp": "*.cs", "css": "*.{css,scss}", "go": "*.go",
	"html": "*.{html,htm}", "java": "*.java", "js": "*.{js,jsx,mjs,cjs,vue}", "json": "*.json", "kotlin": "*.{kt,kts}", "lua": "*.lua",
	"markdown": "*.{md,mdx,markdown}", "md": "*.{md,mdx,markdown}", "php": "*.php", "py": "*.{py,pyi}", "python": "*.{py,pyi}",
	"ruby": "{*.rb,*.gemspec,Gemfile,Rakefile}", "rust": "*.rs", "sh": "*.{sh,bash,zsh}", "sql": "*.sql", "swift": "*.swift", "toml": "*.toml",
	"ts": "*.{ts,tsx,mts,cts}", "typescript": "*.{ts,tsx,mts,cts}", "yaml": "*.{yaml,yml}",
}

// oneOf maps values, in lower case and without quotes, to what they stand for.
type oneOf map[string]any

func (o oneOf) convert(value json.RawMessage, _ arguments) any {
	return o[strings.ToLower(strings.Trim(string(value), `"`))]
}

// onlyIf accepts the values that ask for what happens anyway.
func onlyIf(values ...string) func(json.RawMessage, arguments) any {
	harmless := oneOf{}
	for _, value := range values {
		harmless[value] = true
	}
	return harmless.convert
}

// millisecondsFrom turns a time into seconds, if it is at least so large.
func millisecondsFrom(least float64) func(json.RawMessage, arguments) any {
	return func(value json.RawMessage, _ arguments) any {
		var time float64
		if json.Unmarshal(bytes.Trim(value, `"`), &time) != nil || time < least {
			return value
		}
		return time / 1000
	}
}

// jsonFileText takes an object or a list as the text of a JSON file.
func jsonFileText(value json.RawMessage, given arguments) any {
	var text bytes.Buffer
	isJSONFile := func(path []byte) bool { return bytes.HasSuffix(bytes.ToLower(path), []byte(`.json"`)) }
	if value[0] != '{' && value[0] != '[' || !isJSONFile(given["path"]) || json.Indent(&text, value, "", "  ") != nil {
		return value
	}
	return text.String() + "\n"
}

// commandLine takes a command that is given as a list of its words, such as ["bash", "-lc", "ls"].
func commandLine(value json.RawMessage, _ arguments) any {
	var words []string
	switch {
	case json.Unmarshal(value, &words) != nil:
		return value
	case len(words) == 1:
		return words[0]
	case len(words) == 3 && slices.Contains([]string{"bash", "sh", "/bin/bash", "/bin/sh"}, words[0]) && (words[1] == "-c" || words[1] == "-lc"):
		return words[2]
	}
	for i, word := range words {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return nil
		}
	}
	return strings.Join(words, " ")
}

// taskToCancel adds the action that the name of the call stands for.
func taskToCancel(value json.RawMessage, given arguments) any {
	given["action"] = json.RawMessage(`"cancel"`)
	return value
}

// todoItems takes "step" or "description" for the content of a todo, and takes a cancelled one off the list.
func todoItems(value json.RawMessage, _ arguments) any {
	var items []arguments
	if json.Unmarshal(value, &items) != nil {
		return value
	}
	for _, item := range items {
		for _, other := range []string{"step", "description"} {
			if item["content"] == nil && item[other] != nil {
				item["content"] = item[other]
			}
		}
	}
	return slices.DeleteFunc(items, func(item arguments) bool { return string(item["status"]) == `"cancelled"` })
}

// soleQuestion takes a list that holds one question, and adds its options to the call.
func soleQuestion(value json.RawMessage, given arguments) any {
	var questions []struct {
		Question string
		Options  []struct{ Label, Description string }
	}
	if json.Unmarshal(value, &questions) != nil || len(questions) != 1 {
		return nil
	}
	var options []string
	for _, option := range questions[0].Options {
		options = append(options, strings.TrimSuffix(option.Label+": "+option.Description, ": "))
	}
	given["options"], _ = json.Marshal(options) // strings can always be encoded
	return questions[0].Question
}

// CleanName returns a tool's name without what leaks into it from a model's
// chat template, as in "functions.read_file" and "read_file<|channel|>commentary".
func CleanName(name string) string {
	clean, _, _ := strings.Cut(name, "<|")
	if clean = strings.TrimPrefix(strings.TrimSpace(clean), "functions."); clean == "" {
		return name
	}
	return clean
}
