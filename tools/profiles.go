package tools

import (
	"cmp"
	"strings"
)

// otherNames pairs what other agents call a tool with our name for it.
var otherNames = [][2]string{
	{"read", "read_file"},
	{"read_line_range", "read_lines"},
	{"write", "write_file"},
	{"edit", "edit_file"},
	{"replace", "edit_file"},
	{"bash", "run_shell"},
	{"run_shell_command", "run_shell"},
	{"ShellTool", "run_shell"},
	{"search_file_content", "grep"},
	{"glob", "find"},
	{"list_directory", "ls"},
	{"direct_web_fetch", "web_fetch"},
	{"todo_read", "todo_list"},
}

// Canonical returns our name for a tool that another agent calls name.
func Canonical(name string) string {
	for _, pair := range otherNames {
		if strings.EqualFold(pair[0], name) {
			return pair[1]
		}
	}
	return cmp.Or(foreignTools[strings.ToLower(name)], name)
}

// IsMCP reports whether a name is of the form mcp__SERVER__TOOL, or the start of one.
func IsMCP(name string) bool { return strings.HasPrefix(name, "mcp__") }

// OtherNames returns what other agents call one of our tools.
func OtherNames(name string) (others []string) {
	for _, pair := range otherNames {
		if pair[1] == name {
			others = append(others, pair[0])
		}
	}
	return others
}

// Profile returns the names under which a profile offers its tools. For "all"
// it returns nil.
func Profile(name string) []string {
	var names string
	switch name {
	case "default":
		names = `read_file write_file edit_file apply_patch run_shell grep find code_structure
			get_repo_map ast_grep ast_rewrite structural_analysis rename_symbol diagnostics web_search web_fetch todo_write use_skill
			ask_user submit_plan save_memory task check_async_tasks`
	case "minimal":
		names = `read_file read_lines write_file edit_file run_shell web_search web_fetch`
	case "patchpal":
		names = `read_file read_lines write_file edit_file run_shell code_structure get_repo_map web_search web_fetch
			todo_add todo_list todo_complete todo_update todo_remove todo_clear list_skills use_skill ask_user`
	case "pi":
		names = `read bash edit write`
	case "llxprt":
		names = `read_file read_line_range read_many_files write_file replace ast_edit insert_at_line delete_line_range
			apply_patch glob list_directory search_file_content ast_grep structural_analysis ast_read_file
			run_shell_command google_web_search exa_web_search direct_web_fetch google_web_fetch codesearch
			save_memory task list_subagents check_async_tasks todo_read todo_write todo_pause`
	default:
		return nil
	}
	return strings.Fields(names)
}
