package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
)

// buried puts a word in the middle of a text that is too long for an ordinary result in a request for a summary.
func buried(word string) string {
	filler := strings.Repeat("Some words. ", 100)
	return filler + word + " " + filler
}

func TestASummaryIsWrittenFromTheWholePlanAndReports(t *testing.T) {
	ed := startIn(t, "plan", files{"f": buried("IN-THE-FILE")},
		call("task", "subagent_name", "explore", "goal_prompt", "look"), say(buried("IN-THE-REPORT")),
		call("read_file", "path", "f"), call("submit_plan", "plan", buried("IN-THE-PLAN")+"\n## Steps\n1. Do it\n"), done, say("A summary."))
	turn := ed.Prompt("plan it")
	ed.AwaitDialog().Choose("Build in ask")
	turn.Done()
	ed.Must(ed.Command("patchpal.compact", object{}, nil))
	equal(t, "summaries", ed.summaries(), 1)
	contains(t, ed.told(), "IN-THE-REPORT", "IN-THE-PLAN")
	lacks(t, ed.told(), "IN-THE-FILE")
}

func TestCompactionDropsWhatCanBeReadAgainAndKeepsAReport(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": strings.Repeat("IN-THE-FILE and more\n", 2000)},
		call("task", "subagent_name", "explore", "goal_prompt", "look"), say(buried("IN-THE-REPORT")),
		call("read_file", "path", "f"), done, overflow, done)
	ed.Prompt("go").Done()
	ed.Prompt("go on").Done()
	equal(t, "summaries", ed.summaries(), 0)
	contains(t, ed.told(), "IN-THE-REPORT")
	lacks(t, ed.told(), "IN-THE-FILE")
}

func TestOutdatedTodoListsAndOldOutputOfJobsAreDropped(t *testing.T) {
	t.Parallel()
	list := func(text string) []object { return []object{{"content": buried(text), "status": "pending"}} }
	p := newProject(t, files{"log": buried("JOB-OUTPUT")},
		call("todo_write", "todos", list("OLD-LIST")), call("todo_write", "todos", list("NEW-LIST")),
		call("run_shell", "command", "cat log; touch printed", "is_background", true),
		call("run_shell", "command", "until [ -e printed ]; do sleep 0.01; done"), call("check_async_tasks", "task_id", "job-1"), done)
	p.configure(`{"contextWindow": 1000000, "mode": "yolo"}`)
	ed := p.open(fake.Ours, nil)
	ed.Prompt("begin").Done()
	contains(t, ed.lastResult(), "JOB-OUTPUT")
	p.longTask(0, 40)
	ed.Prompt("the long task").Done()
	contains(t, p.told(), "NEW-LIST", "a list that you have since replaced")
	lacks(t, p.told(), "OLD-LIST", "JOB-OUTPUT")
}
