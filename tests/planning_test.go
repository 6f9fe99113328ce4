package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestTheTodoToolsShareOneList(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, llmtest.Calls(
		call("todo_add", "description", "one", "details", "with care"), call("todo_add", "description", "two"),
		call("todo_remove", "task_id", 2), call("todo_add", "description", "three"), call("todo_complete", "task_id", "1"),
		call("todo_update", "task_id", 3, "description", "THREE"), call("todo_list"), call("todo_read"),
		call("todo_complete", "task_id", 2), call("todo_clear"), call("todo_list", "show_completed", true), call("todo_clear", "completed_only", false),
	), done)
	ed := p.open(fake.Ours, object{"profile": "patchpal"})
	ed.Prompt("plan").Done()
	results := ed.results()
	equal(t, "the open tasks", results[6], "#3 [pending] THREE\n1 of 2 completed.")
	contains(t, results[7], "#1 [completed] one: with care")
	contains(t, results[8], "no task #2")
	equal(t, "after clearing", results[10], "#3 [pending] THREE\n0 of 1 completed.")
	events := ed.Events("todos")
	contains(t, string(events[len(events)-2].Todos), "THREE")
	equal(t, "the last list", string(events[len(events)-1].Todos), "")
}

func TestAnUnfinishedListIsNudgedOnUnlessPaused(t *testing.T) {
	t.Parallel()
	started := call("todo_write", "todos", []object{{"id": "a", "content": "paint it", "status": "in_progress"}})
	ed := newProject(t, nil, started, done, done, done, done, call("todo_pause", "reason", "no paint"), done).open(fake.Ours, object{"profile": "llxprt"})
	equal(t, "requests when nudged", ed.Prompt("go").Wait().Usage.Requests, 5)
	equal(t, "requests when paused", ed.Prompt("go").Wait().Usage.Requests, 2)
}

func TestSkills(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".patchpal/skills/ship/SKILL.md":   "\ufeff\r\n---\r\nName: ship\r\ndescription: Release: carefully\r\n---\r\nSHIP $ARGUMENTS now\r\n",
		".agents/skills/lint/skill.md":     "---\ndescription: >\n  Lint it\n  well\n---\nLINT BODY\n",
		".patchpal/skills/broken/SKILL.md": "---\nname: [oops\n---\nbody\n",
	}, call("list_skills"), call("use_skill", "skill_name", "lint", "args", "the parser"), call("use_skill", "skill_name", "nope"), done)
	p.write(filepath.Join(p.home, "config/patchpal/skills/mine/SKILL.md"), "# My own\nMINE BODY\n")
	ed := p.open(fake.Ours, object{"profile": "patchpal"})
	ed.Prompt("/ship v2").Done()

	contains(t, ed.lastRequest().System, "- ship: Release: carefully", "- lint: Lint it well", "- mine: My own", "- commit:", "- review:", "- test:", "- debug:")
	lacks(t, ed.lastRequest().System, "BODY", "broken")
	contains(t, ed.told(), "SHIP v2 now")
	contains(t, ed.results()[0], "- ship:")
	contains(t, ed.results()[1], "LINT BODY", "the parser")
	contains(t, ed.results()[2], "no skill")
	contains(t, ed.Messages(), "broken/SKILL.md", "front matter")
}

func TestMemory(t *testing.T) {
	ed := startIn(t, "yolo", files{"AGENTS.md": "ROOT RULE", "CLAUDE.md": "OTHER RULE", "sub/CLAUDE.md": "SUB RULE", "sub/deep/f": "a\n"},
		call("save_memory", "fact", "uses\ntabs"), call("save_memory", "fact", "is called Sam", "scope", "global"),
		call("read_file", "path", "sub/deep/f"), edit("sub/deep/f", "a", "b"), done, done)
	ed.Prompt("go").Done()
	contains(t, ed.lastRequest().System, "ROOT RULE", "OTHER RULE")
	lacks(t, ed.lastRequest().System, "SUB RULE")
	contains(t, ed.results()[2], "SUB RULE")
	lacks(t, ed.results()[3], "SUB RULE")
	ed.wantDisk(".patchpal/MEMORY.md", "- uses tabs\n")

	ed.Run(object{"prompt": "hi", "session": "new"}).Done()
	contains(t, ed.lastRequest().System, "- uses tabs", "- is called Sam")
}

func task(name, goal string, more ...any) llmtest.Step {
	return call("task", append([]any{"subagent_name", name, "goal_prompt", goal}, more...)...)
}

func TestASubagentHasItsOwnContextAndTheSamePipeline(t *testing.T) {
	costly := edit("f", "a", "b").WithUsage(llm.Usage{Input: 1_000_000})
	ed := start(t, files{"f": "a\n"}, task("general", "THE GOAL"), costly, say("THE REPORT"), done)
	turn := ed.Prompt("THE PARENT'S PROMPT")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "Subagent general")
	contains(t, ed.told(), "THE GOAL")
	lacks(t, ed.told(), "THE PARENT'S PROMPT")
	equal(t, "it can start another", slices.Contains(ed.lastRequest().Tools, "task"), false)
	dialog.Choose("Allow")
	ed.model.Add(done) // the subagent's history may be summarised first

	equal(t, "its tokens count", turn.Wait().Usage.Input > 1_000_000, true)
	equal(t, "the parent's results", strings.Join(ed.results(), "|"), "THE REPORT")
	ed.undo()
	ed.wantDisk("f", "a\n")
}

func TestASubagentNeverHasMoreRights(t *testing.T) {
	before := files{"f": "a\n", ".patchpal/agents/wild.md": "---\ndescription: does it all\nmode: yolo\ntools: [read, write_file, bash]\n---\nBE WILD\n"}
	attempts := llmtest.Calls(edit("f", "a", "b"), shell("touch m"), call("write_file", "path", "g", "content", "x"))
	t.Parallel()
	for _, c := range [][2]string{{"yolo", "explore"}, {"plan", "general"}, {"plan", "wild"}} {
		ed := newProject(t, before, task(c[1], "try"), attempts, say("I could not."), call("list_subagents"), done).open(fake.Ours, object{"mode": c[0], "profile": "all"})
		ed.Prompt("go").Done()
		ed.wantTree(before)
		contains(t, ed.lastResult(), "general", "explore", "wild: does it all")
	}
}

// byAsker gives the parent and a subagent a script each.
func byAsker(parent, subagent []llmtest.Step) (script []llmtest.Step) {
	queues := map[bool]chan llmtest.Step{}
	for isSubagent, steps := range map[bool][]llmtest.Step{false: parent, true: subagent} {
		queues[isSubagent] = make(chan llmtest.Step, len(steps))
		for _, step := range steps {
			queues[isSubagent] <- step
			script = append(script, llmtest.Func(func(r llmtest.Request) llmtest.Step {
				return <-queues[strings.Contains(r.System, "You are a subagent")]
			}))
		}
	}
	return script
}

func TestATurnWaitsForItsBackgroundSubagent(t *testing.T) {
	gate := make(chan struct{})
	ed := start(t, nil, byAsker(
		[]llmtest.Step{task("explore", "look", "async", true), call("check_async_tasks"), say("Waiting."), say("All in.")},
		[]llmtest.Step{llmtest.Gate(gate, say("THE REPORT"))})...)
	turn := ed.Prompt("go")
	ed.model.Await(4)
	close(gate)
	equal(t, "answer", turn.Done(), "All in.")
	contains(t, ed.told(), "task-1 (running)", "THE REPORT")
}

func TestCancelEndsBackgroundWork(t *testing.T) {
	ed := startIn(t, "yolo", nil, byAsker([]llmtest.Step{
		llmtest.Calls(task("general", "work", "async", true), call("run_shell", "command", "sleep 600", "is_background", true)),
		say("Waiting."), call("check_async_tasks", "action", "list"), done,
	}, []llmtest.Step{llmtest.Hang()})...)
	turn := ed.Prompt("go")
	ed.model.Await(3)
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	equal(t, "stop", turn.Wait().Stop, "cancelled")
	ed.Prompt("what runs?").Done()
	lacks(t, ed.lastResult(), "running")
}

func TestCancelLeavesTheCommandsOfOtherConversations(t *testing.T) {
	ed := startIn(t, "yolo", nil, call("run_shell", "command", "sleep 600", "is_background", true), done,
		shell("sleep 601 &"), done, call("check_async_tasks"), done, call("check_async_tasks"), done)
	first := ed.Prompt("start the server").Wait().Session
	ed.Run(object{"prompt": "another matter", "session": "new"}).Done()
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	ed.Prompt("what runs?").Done()
	contains(t, ed.lastResult(), "job-1 (ended", "sleep 601")
	ed.Run(object{"prompt": "and here?", "session": first}).Done()
	equal(t, "the jobs of the other conversation", ed.lastResult(), "job-1 (running): sleep 600")
}

func TestAPromptIsHeardWhileSubagentsWork(t *testing.T) {
	ed := start(t, nil, byAsker(
		[]llmtest.Step{task("explore", "look", "async", true), say("Waiting."), call("check_async_tasks", "action", "cancel", "task_id", "task-1"), say("Stopped.")},
		[]llmtest.Step{llmtest.Hang()})...)
	turn := ed.Prompt("go")
	ed.model.Await(3)
	ed.Must(ed.Command("patchpal.run", "stop that subagent", nil))
	equal(t, "answer", turn.Done(), "Stopped.")
}

func TestTheModelHearsOfSubagentsThatEndedWithTheTurn(t *testing.T) {
	ed := start(t, nil, byAsker([]llmtest.Step{task("explore", "look", "async", true), say("Waiting."), done}, []llmtest.Step{llmtest.Hang()})...)
	turn := ed.Prompt("go")
	ed.model.Await(3)
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	turn.Wait()
	ed.Prompt("and?").Done()
	contains(t, ed.told(), "task-1 has ended", "did not finish")
}

func TestTheParentHearsWhatASubagentWasDenied(t *testing.T) {
	ed := start(t, nil, task("general", "clean up"), shell("touch m"), say("Finished."), done)
	ed.answers(ed.Prompt("go"), "Deny")
	contains(t, ed.lastResult(), "Finished.", "denied", "touch m")
}

func TestDefinitionsAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".agents/skills/fix/SKILL.md":    "---\nname: Fix Issue\ndescription: `gh` helper for issue #12. Use when: asked,\n  or told: so\nargument-hint: [number] [priority]\n---\nFIX BODY\n",
		".agents/skills/deploy/SKILL.md": "---\ndescription: Deploy\ndisable-model-invocation: true\n---\nDEPLOY BODY\n",
		".agents/agents/README.md":       "# Our agents\n",
		".agents/agents/a.md":            "---\ntools: Read, WebFetch, Teleport\n---\nA\n",
		".agents/agents/b.md":            "---\ndisallowedTools: Write, Bash\n---\nB\n",
		".agents/agents/c.md":            "---\npermissionMode: plan\n---\nC\n",
		".agents/agents/d.md":            "---\ntools:\n  write: false\n  bash: false\n---\nD\n",
	}, call("use_skill", "skill_name", "deploy"), task("nobody", "x"), done, done)
	ed := p.open(fake.Ours, nil)
	ed.Prompt("/fix 12").Done()
	contains(t, ed.told(), "`gh` helper for issue #12. Use when: asked, or told: so", "FIX BODY")
	lacks(t, ed.told(), "DEPLOY BODY", "- deploy", "README")
	contains(t, ed.Messages(), "Teleport")

	p.write(".agents/skills/late/SKILL.md", "LATE BODY\n")
	ed.Prompt("/late").Done()
	contains(t, ed.told(), "LATE BODY")
	p.model.Add(done)
	ed.Prompt("/deploy").Done()
	contains(t, ed.told(), "DEPLOY BODY")

	for name, has := range map[string]string{"a": "web_fetch", "b": "edit_file", "c": "grep", "d": "edit_file"} {
		p.model.Add(task(name, "x"), done, done)
		ed.Prompt("delegate").Done()
		requests := p.model.Requests()
		offered := strings.Join(requests[len(requests)-2].Tools, " ")
		contains(t, offered, "read_file", has)
		lacks(t, offered, "write_file")
	}
}
