package tests

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

func TestAReplyOfTooManyCallsRunsNone(t *testing.T) {
	flood := slices.Repeat([]llmtest.Step{call("write_file", "path", "a.txt", "content", "a")}, 257)
	ed := startIn(t, "auto-edit", nil, llmtest.Calls(flood...), done)
	outcome := ed.Prompt("go").Wait()
	equal(t, "stop", outcome.Stop, "limit")
	contains(t, outcome.Error, "257 calls", "256")
	ed.wantTree(files{})
	equal(t, "the next answer", ed.Prompt("again").Done(), "Done.")
}

func TestManySkillsDoNotFillTheContext(t *testing.T) {
	t.Parallel()
	skills := files{}
	for i := range 520 {
		skills[fmt.Sprintf(".agents/skills/s%03d/SKILL.md", i)] = strings.Repeat("word ", 100)
	}
	p := newProject(t, skills, done)
	contains(t, p.succeeds("run", "go").stderr, "over 500 skills")
	system := p.lastRequest().System
	contains(t, system, "- s000: word", "- s400\n")
	equal(t, "the prompt is under 40 KB", len(system) < 40<<10, true)
}

func TestASkillIsReadAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const skill = "---\nname: ship\ndescription: Ship it\n---\nRun make.\n"
	for _, text := range []string{
		"\uFEFF" + strings.ReplaceAll(skill, "\n", "\r\n"), strings.ReplaceAll(skill, "\n", "\r"), strings.ReplaceAll(skill, " ", "\u00a0"),
	} {
		p := newProject(t, files{".agents/skills/x/SKILL.md": text})
		contains(t, p.succeeds("tool", "list_skills").stdout, "- ship: Ship it")
	}
}

func TestAHugePromptIsRefusedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	cmd := p.command("run", "-")
	cmd.Stdin = strings.NewReader(strings.Repeat("x", 9<<20))
	contains(t, p.finished(cmd, cmd.Run()).stderr, "over 8 MB")
	equal(t, "requests", len(p.model.Requests()), 0)
}

func TestBackgroundJobsAreCounted(t *testing.T) {
	needs(t, "sleep")
	jobs := slices.Repeat([]llmtest.Step{call("run_shell", "command", "sleep 600", "is_background", true)}, 33)
	ed := startIn(t, "yolo", nil, llmtest.Calls(jobs...), done)
	ed.Prompt("go").Done()
	contains(t, ed.results()[31], "job-32")
	contains(t, ed.results()[32], "32 background jobs are running")
}

func TestBackgroundSubagentsAreCounted(t *testing.T) {
	tasks := slices.Repeat([]llmtest.Step{call("task", "subagent_name", "general", "goal_prompt", "wait", "async", true)}, 9)
	counted := make(chan struct{})
	release := sync.OnceFunc(func() { close(counted) })
	next := llmtest.Func(func(r llmtest.Request) llmtest.Step {
		if len(r.Messages) > 1 { // the parent has its results
			release()
		}
		return llmtest.Gate(counted, done)
	})
	ed := startIn(t, "yolo", nil, append([]llmtest.Step{llmtest.Calls(tasks...)}, slices.Repeat([]llmtest.Step{next}, 10)...)...)
	ed.Prompt("go").Done()
	contains(t, ed.results()[7], "task-8")
	contains(t, ed.results()[8], "8 subagents are running")
}

func TestOversizedArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.txt": "a"})
	many := slices.Repeat([]string{"x"}, 1001)
	for _, c := range []struct{ tool, arguments, want string }{
		{"read_file", arguments("path", strings.Repeat("a/", 3000)), "over 4096 bytes"},
		{"read_many_files", arguments("paths", many), "at most 1000 paths"},
		{"grep", arguments("pattern", "a", "glob", many), "at most 1000 globs"},
		{"read_file", `{"path":` + strings.Repeat("[", 11_000), "max depth"},
	} {
		contains(t, p.exits(1, "tool", c.tool, c.arguments).stdout, c.want)
	}
}

func TestTheUserHearsOfFilesThatWereNotAttached(t *testing.T) {
	t.Parallel()
	content, prompt := files{}, "read"
	for i := range 33 {
		content[fmt.Sprint("f", i)] = fmt.Sprintf("text %d.", i)
		prompt += fmt.Sprint(" @f", i)
	}
	p := newProject(t, content, done)
	contains(t, p.succeeds("run", prompt).stderr, "first 32 files")
	contains(t, p.told(), "text 31.")
	lacks(t, p.told(), "text 32.")
}

func TestUndoOfManyHunksNamesOnlyTheOneTypedOver(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "old %d.\nbetween %[1]d\n", i)
	}
	ed := startIn(t, "auto-edit", files{"a.txt": text.String()},
		call("edit_file", "path", "a.txt", "old_string", "old", "new_string", "new", "expected_replacements", 200), done)
	ed.Prompt("go").Done()
	ed.Replace("a.txt", "new 70.", "mine")
	ed.Replace("a.txt", "between 70", "mine too")
	ed.Replace("a.txt", "between 90", "this stays")
	fails(t, ed.Command("patchpal.undo", object{}, nil), "at line 141.")
	ed.does("patchpal.undo", forced)
	ed.wantText("a.txt", strings.Replace(text.String(), "between 90", "this stays", 1))
}

func TestOptionsThatWouldShareAButtonAreRefused(t *testing.T) {
	long := strings.Repeat("word ", 30)
	ed := start(t, nil, call("ask_user", "question", "Which?", "options", []string{long + "keep", long + "delete"}), done)
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "two options start alike")
}

func TestARefusalWithoutATerminalNamesTheLimit(t *testing.T) {
	t.Parallel()
	keys := files{}
	for i := range 401 {
		keys[fmt.Sprint(i, ".key")] = ""
	}
	contains(t, newProject(t, keys).exits(1, "tool", "run_shell", arguments("command", "grep -r x .")).stdout, "it would search 401 files")
}

func TestAListOfSyntaxErrorsSaysWhenItIsCut(t *testing.T) {
	const broken = "function f() { let = = 1 }\n"
	ed := startIn(t, "auto-edit", nil, call("write_file", "path", "a.js", "content", broken), call("write_file", "path", "b.js", "content", strings.Repeat(broken, 30)), done)
	ed.Prompt("go").Done()
	contains(t, ed.results()[0], "a.js:1:")
	lacks(t, ed.results()[0], "perhaps more")
	contains(t, ed.results()[1], "b.js:20:", "perhaps more")
}
