package tests

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/agent/builtin"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tools"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

const shapes = "package shapes\n\nfunc Area() int {\n\treturn Side() * 2\n}\n\nfunc Side() int { return 7 }\n"

// A sample is one call of a tool, after a todo has been added, and what its result holds.
type sample struct {
	args []any
	want string
}

func samples(site string) map[string]sample {
	type a = []any
	const file = "shapes.go"
	replacement := sample{a{"path", file, "old_string", "* 2", "new_string", "* 3"}, "+\treturn Side() * 3"}
	return map[string]sample{
		"read_file":           {a{"path", file}, shapes},
		"read_lines":          {a{"path", file, "start_line", 4, "end_line", 4}, "return Side() * 2"},
		"read_many_files":     {a{"paths", a{"*.go"}}, "func Side()"},
		"write_file":          {a{"path", file, "content", strings.Replace(shapes, "7", "8", 1)}, "+func Side() int { return 8 }"},
		"edit_file":           replacement,
		"ast_edit":            replacement,
		"insert_at_line":      {a{"path", file, "line_number", 3, "content", "// Area is doubled."}, "+// Area is doubled."},
		"delete_line_range":   {a{"path", file, "start_line", 6, "end_line", 7}, "-func Side()"},
		"apply_patch":         {a{"path", file, "patch_content", "@@\n-\treturn Side() * 2\n+\treturn Side() * 3\n"}, replacement.want},
		"run_shell":           {a{"command", "echo $((6 * 7)) | tee made"}, "42"},
		"grep":                {a{"pattern", `return \d`}, "shapes.go:7:func Side"},
		"find":                {a{"pattern", "*.go"}, file},
		"ls":                  {nil, file},
		"code_structure":      {a{"path", file}, "func Area() int"},
		"get_repo_map":        {nil, "func Side() int"},
		"ast_read_file":       {a{"path", file, "offset", 4, "limit", 1}, "func Side() int"},
		"ast_grep":            {a{"pattern", "$A * $B", "language", "go"}, "shapes.go:4:"},
		"ast_rewrite":         {a{"pattern", "$A * $B", "rewrite", "$B * $A"}, "+\treturn 2 * Side()"},
		"structural_analysis": {a{"mode", "callers", "symbol", "Side"}, "Area"},
		"rename_symbol":       {a{"path", file, "symbol", "Side", "new_name", "Edge"}, "+\treturn Edge() * 2"},
		"diagnostics":         {a{"path", file}, "syntax only: shapes.go"},
		"web_search":          {a{"query", "bees"}, "About bees"},
		"web_fetch":           {a{"url", site + "/page"}, "# Manual"},
		"exa_web_search":      {a{"query", "bees"}, "web_search_exa got"},
		"codesearch":          {a{"query", "bees"}, "get_code_context_exa got"},
		"google_web_search":   {a{"query", "bees"}, "bees"},
		"google_web_fetch":    {a{"prompt", "sum up " + site + "/page"}, "sum up"},
		"todo_add":            {a{"description", "second"}, "#2"},
		"todo_list":           {nil, "#1 [pending] first"},
		"todo_complete":       {a{"task_id", 1}, "Completed task #1"},
		"todo_update":         {a{"task_id", 1, "description", "renamed"}, "#1: renamed"},
		"todo_remove":         {a{"task_id", 1}, "Removed task #1"},
		"todo_clear":          {a{"completed_only", false}, "Removed 1 task"},
		"todo_write":          {a{"todos", []object{{"id": "x", "content": "only", "status": "completed"}}}, "#x [completed] only\n1 of 1"},
		"todo_pause":          {a{"reason", "stuck"}, "Paused: stuck"},
		"list_skills":         {nil, "- commit:"},
		"use_skill":           {a{"skill_name", "debug"}, "Reproduce"},
		"ask_user":            {a{"question", "Tea?", "options", a{"Allow"}}, "answered: Allow"},
		"submit_plan":         {a{"plan", "1. Look."}, "not plan mode"},
		"save_memory":         {a{"fact", "likes tea"}, ".patchpal/MEMORY.md"},
		"task":                {a{"subagent_name", "explore", "goal_prompt", "look"}, "Done."},
		"list_subagents":      {nil, "explore"},
		"check_async_tasks":   {nil, "no background tasks"},
	}
}

// sampled opens a project whose model makes a tool's sample call under some name.
func sampled(t *testing.T, tool *tools.Tool, name string, settings object) (*editor, sample) {
	site := webServices(t)
	s, known := samples(site)[tool.Name]
	if !known {
		t.Fatalf("%s needs a sample", tool.Name)
	}
	p := newProject(t, files{"shapes.go": shapes}, llmtest.Calls(call("todo_add", "description", "first"), call(name, s.args...)), done, done)
	p.env["GEMINI_API_KEY"] = "test-key"
	settings["coreTools"] = []string{"todo_add", name}
	settings["webAddresses"] = object{"duckduckgo": site + "/duckduckgo", "exa": site + "/mcp", "gemini": site + "/gemini"}
	if tool.NeedsLanguageServers {
		return p.withToyServer(settings, nil), s
	}
	return p.open(fake.Ours, settings), s
}

func TestEveryNameOfEveryToolWorks(t *testing.T) {
	t.Parallel()
	others := 0
	for _, tool := range builtin.Catalog() {
		for _, name := range append(tools.OtherNames(tool.Name), tool.Name) {
			if name == "ShellTool" { // a name for settings only
				continue
			}
			if name != tool.Name {
				others++
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				ed, s := sampled(t, tool, name, object{"mode": "yolo"})
				turn := ed.Prompt("go")
				if name == "ask_user" {
					ed.AwaitDialog().Choose("Allow")
				}
				turn.Done()
				contains(t, ed.lastResult()+ed.diffs(), s.want)
				equal(t, "it is offered under that name", slices.Contains(ed.model.Requests()[0].Tools, name), true)
			})
		}
	}
	equal(t, "other names", others, 12)
	equal(t, "tools", len(builtin.Catalog()), len(samples("")))
}

func TestARefusalLeavesBuffersAndDiskAsTheyWere(t *testing.T) {
	t.Parallel()
	for _, tool := range builtin.Catalog() {
		t.Run(tool.Name, func(t *testing.T) {
			t.Parallel()
			ed, _ := sampled(t, tool, tool.Name, object{})
			ed.Open("shapes.go")
			turn := ed.Prompt("go")
			if tool.Effect != tools.Reads && tool.Effect != tools.Arranges && tool.Name != "task" || tool.Name == "ask_user" {
				dialog := ed.AwaitDialog()
				ed.wantTree(files{"shapes.go": shapes}) // planning has had no effect
				dialog.Choose("Deny")
			}
			turn.Done()
			ed.wantTree(files{"shapes.go": shapes})
			ed.wantText("shapes.go", shapes)
		})
	}
}

func TestEachEditToolWorksOnUnsavedTextAndIsUndone(t *testing.T) {
	t.Parallel()
	for _, tool := range builtin.Catalog() {
		if tool.Effect != tools.Edits {
			continue
		}
		t.Run(tool.Name, func(t *testing.T) {
			t.Parallel()
			ed, s := sampled(t, tool, tool.Name, object{"mode": "auto-edit"})
			ed.write("shapes.go", "package old\n")
			ed.Replace("shapes.go", "package old\n", shapes)
			ed.Prompt("go").Done()
			contains(t, ed.diffs(), s.want)
			equal(t, "the buffer changed", ed.Text("shapes.go") != shapes, true)
			ed.undo()
			ed.wantText("shapes.go", shapes)
			ed.wantDisk("shapes.go", "package old\n")
		})
	}
}

func TestProfilesAndListsOfferExactlyTheirTools(t *testing.T) {
	t.Parallel()
	const five = "read_file read_lines write_file edit_file run_shell"
	for _, c := range []struct {
		flags, env, want string
		budget           int // bytes of system prompt and schemas
	}{
		{want: "read_file write_file edit_file run_shell apply_patch grep find code_structure get_repo_map ast_grep ast_rewrite structural_analysis diagnostics web_search web_fetch " +
			"todo_write use_skill ask_user submit_plan save_memory task check_async_tasks", budget: 12_000},
		{env: "PATCHPAL_MINIMAL_TOOLS=true", want: five + " web_search web_fetch"},
		{flags: "--profile minimal", env: "PATCHPAL_ENABLE_WEB=false", want: five, budget: 2_600},
		{flags: "--profile patchpal", want: five + " web_search web_fetch code_structure get_repo_map todo_add todo_list todo_complete " +
			"todo_update todo_remove todo_clear list_skills use_skill ask_user"},
		{flags: "--profile pi", want: "read bash edit write"},
		{flags: "--profile pi --tools +grep,+ls", want: "read bash edit write grep ls"},
		{flags: "--profile pi --mode plan", want: "read bash edit write"},
		{flags: "--profile llxprt", env: "GEMINI_API_KEY=test-key", want: "read_file read_line_range read_many_files write_file replace ast_edit " +
			"insert_at_line delete_line_range apply_patch glob list_directory search_file_content ast_grep structural_analysis ast_read_file " +
			"run_shell_command google_web_search exa_web_search direct_web_fetch google_web_fetch codesearch save_memory task list_subagents " +
			"check_async_tasks todo_read todo_write todo_pause"},
		{flags: "--profile all", env: "GEMINI_API_KEY=test-key", want: strings.Replace(strings.Join(slices.Collect(maps.Keys(samples(""))), " "), "rename_symbol", "", 1)},
		{flags: "--tools read,glob,google_web_search", want: "read glob"},
		{env: "PATCHPAL_ENABLED_TOOLS=read_file,grep", want: "read_file grep"},
		{flags: "--no-tools"},
	} {
		p := newProject(t, nil, done)
		if name, value, found := strings.Cut(c.env, "="); found {
			p.env[name] = value
		}
		p.succeeds(append([]string{"run", "go"}, strings.Fields(c.flags)...)...)
		sorted := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }
		equal(t, "the tools of "+c.flags+c.env, sorted(p.lastRequest().Tools), sorted(strings.Fields(c.want)))

		var body struct{ Tools json.RawMessage }
		must(t, json.Unmarshal(p.lastRequest().Body, &body))
		if size := len(body.Tools) + len(p.lastRequest().System); c.budget > 0 && size > c.budget {
			t.Errorf("%q offers %d bytes, over its %d", c.flags, size, c.budget)
		}
	}
}

func TestTheShellCanBeLimitedAndToolsChangeWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, shell("touch ok one"), shell("touch ok; touch other"), call("read_file", "path", "f"), done, call("read", "path", "f"), done)
	ed := p.open(fake.Ours, object{"mode": "yolo", "coreTools": []string{"ShellTool(touch ok)"}})
	ed.Prompt("go").Done()
	ed.wantTree(files{"f": "a\n", "ok": "", "one": ""})
	contains(t, ed.lastResult(), "not enabled")

	fails(t, ed.Command("patchpal.setTools", object{"tools": []string{"teleport"}}, nil), "teleport")
	ed.Must(ed.Command("patchpal.setTools", object{"tools": []string{"read_file"}}, nil))
	ed.Prompt("again").Done()
	equal(t, "the read", ed.lastResult(), "a\n")
}

func TestTheToolReferenceIsCurrent(t *testing.T) {
	const path, begin, end = "../docs/tools.md", "<!-- generated: go test ./tests -run Reference -update -->\n", "<!-- end -->\n"
	var table strings.Builder
	table.WriteString("| Tool (other names) | Parameters | What the model is told | Profiles |\n|---|---|---|---|\n")
	for _, tool := range builtin.Catalog() {
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		must(t, json.Unmarshal(tool.Schema(), &schema))
		var parameters, profiles []string
		place := func(name string) int { return strings.Index(string(tool.Schema()), `"`+name+`":{`) }
		for _, name := range slices.SortedFunc(maps.Keys(schema.Properties), func(a, b string) int { return cmp.Compare(place(a), place(b)) }) {
			if slices.Contains(schema.Required, name) {
				name += "*"
			}
			parameters = append(parameters, "`"+name+"`")
		}
		for _, profile := range []string{"default", "minimal", "patchpal", "pi", "llxprt"} {
			if slices.ContainsFunc(tools.Profile(profile), func(name string) bool { return tools.Canonical(name) == tool.Name }) {
				profiles = append(profiles, profile)
			}
		}
		name := "`" + tool.Name + "`"
		if others := tools.OtherNames(tool.Name); len(others) > 0 {
			name += " (`" + strings.Join(others, "`, `") + "`)"
		}
		description := strings.NewReplacer("*", `\*`, "$", `\$`, "|", `\|`).Replace(tool.Description)
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", name, strings.Join(parameters, ", "), description, strings.Join(profiles, ", "))
	}

	page, err := os.ReadFile(path)
	must(t, err)
	before, _, _ := strings.Cut(string(page), begin)
	_, after, _ := strings.Cut(string(page), end)
	want := before + begin + table.String() + end + after
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	} else if string(page) != want {
		t.Errorf("%s is out of date; run this test with -update", path)
	}
}
