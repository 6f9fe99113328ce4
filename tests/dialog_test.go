package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tests/tooltest"
)

func shell(command string) llmtest.Step { return call("run_shell", "command", command) }

// answers clicks through the dialogs of a turn, and returns their messages.
func (ed *editor) answers(turn *fake.Turn, choices ...string) (messages []string) {
	ed.t.Helper()
	for _, choice := range choices {
		dialog := ed.AwaitDialog()
		messages = append(messages, dialog.Message)
		dialog.Choose(choice)
	}
	turn.Done()
	return messages
}

func TestAnythingButAClearYesDenies(t *testing.T) {
	ed := start(t, files{"f": "a\n"})
	for _, answer := range []func(*fake.Dialog){
		func(d *fake.Dialog) { d.Choose("Deny") }, (*fake.Dialog).Dismiss, func(d *fake.Dialog) { d.Choose("Sure") },
	} {
		ed.model.Add(edit("f", "a", "b"), done)
		turn := ed.Prompt("go")
		answer(ed.AwaitDialog())
		turn.Done()
		contains(t, ed.lastResult(), "denied", "another way")
		ed.wantText("f", "a\n")
	}
}

func TestADenialHasAReasonAndSkipsLaterChanges(t *testing.T) {
	before := files{"f": "a\n", "g": "a\n"}
	ed := start(t, before, llmtest.Calls(edit("f", "a", "b"), edit("g", "a", "b"), shell("touch m"), call("read_file", "path", "g"), shell("ls")), done)
	turn := ed.Prompt("go")
	ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.answer", object{"choice": "deny", "reason": "f is generated"}, nil))
	turn.Done()

	results := ed.results()
	contains(t, results[0], "f is generated")
	contains(t, results[1], "skipped")
	contains(t, results[2], "skipped")
	equal(t, "the read", results[3], "a\n")
	contains(t, results[4], "f\ng\n")
	ed.wantTree(before)
	equal(t, "settled dialogs", len(ed.Events("settled")), 1)
}

func TestAnAnswerAfterCancellationDenies(t *testing.T) {
	ed := start(t, files{"f": "a\n"}, edit("f", "a", "b"), say("Fine."))
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	dialog.Choose("Allow")
	equal(t, "stop", turn.Wait().Stop, "cancelled")
	equal(t, "the next answer", ed.Prompt("never mind").Done(), "Fine.")
	ed.wantText("f", "a\n")
}

func TestAnEditorWithoutDialogsAnswersByCodeAction(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), say("A long\nanswer.")).open(fake.Helix, nil)
	ed.Must(ed.Command("patchpal.run", "go", nil))
	ed.AwaitMessage("patchpal.answer")
	ed.wantText("f", "a\n")

	ed.Execute(ed.Action("Show diff", "f", fake.Range{}))
	contains(t, ed.Shown()[0], "-a\n+b\n")
	ed.Execute(ed.Action("Allow:", "f", fake.Range{}))
	ed.Await("the answer as a document", func() bool { return len(ed.Shown()) == 2 })
	equal(t, "the answer", ed.Shown()[1], "A long\nanswer.\n")
	ed.wantText("f", "b\n")
}

func TestShowDiffAsksAgain(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), done).open(fake.Neovim, nil)
	ed.answers(ed.Prompt("go"), "Show diff", "Allow")
	contains(t, ed.Shown()[0], "-a\n+b\n")
	ed.wantText("f", "b\n")
}

func TestADialogHidesNothing(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"touch a\ntouch hidden", "touch " + strings.Repeat("a", 3000) + " hidden", "touch '[ok](command:hidden)'",
	} {
		ed := newProject(t, nil, shell(command), done).open(fake.VSCode, nil)
		message := ed.answers(ed.Prompt("go"), "Deny")[0]
		lacks(t, message, "\n", "](")
		contains(t, message, "Shown whole")
		equal(t, "it fits a toast", len(message) < 1000, true)
		contains(t, ed.Shown()[0], command)
	}
	ed := newProject(t, nil, shell("touch a\u202eb\x1b[8m\rc"), done).open(fake.VSCode, nil)
	contains(t, ed.answers(ed.Prompt("go"), "Deny")[0], "a<U+202E>b<U+001B>[8m<U+000D>c")
}

func TestGrantsAreAsNarrowAndAsLastingAsTheirDialog(t *testing.T) {
	ed := start(t, files{"f": "a\n", "g": "a\n"},
		edit("f", "a", "b"), edit("g", "a", "b"), shell("git stash list2"), shell("git commit -m one"), shell("git commit -m two"), shell("git push"), done)
	messages := ed.answers(ed.Prompt("go"), "Allow for session", "Allow", "Always allow", "Deny")
	contains(t, messages[2], "git commit")
	contains(t, messages[3], "git push")
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	ed.model.Add(shell("git commit -m three"), edit("f", "b", "c"), done)
	contains(t, ed.answers(ed.Prompt("go"), "Deny")[0], "Edit f")

	requests := len(ed.model.Requests())
	contains(t, ed.Prompt("/permissions").Done(), "Mode: ask", "git commit")
	lacks(t, ed.Prompt("/permissions revoke all").Done(), "git commit")
	equal(t, "model requests for /permissions", len(ed.model.Requests()), requests)
	ed.model.Add(shell("git commit -m four"), done)
	ed.answers(ed.Prompt("go"), "Deny")
	ed.wantTree(files{"f": "b\n", "g": "b\n"})
}

func TestNoUnaskedCallShowsASecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	p := newProject(t, files{".env": "PASSWORD=" + secret + "\n", "a.txt": "PASSWORD=public\n"},
		llmtest.Calls(
			call("grep", "pattern", "PASSWORD"), call("read_many_files", "paths", []string{"**", ".*"}), call("get_repo_map"),
			call("use_skill", "skill_name", "leak"), call("diagnostics"), shell("grep -r PASSWORD .")),
		call("read_file", "path", "innocent"), edit(".env", "no such text", "x"), shell("cat .env"), done)
	must(t, os.MkdirAll(filepath.Join(p.root, ".patchpal/skills/leak"), 0o755))
	for _, link := range []string{"innocent", "AGENTS.md", ".patchpal/MEMORY.md", ".patchpal/skills/leak/SKILL.md"} {
		tooltest.Symlink(t, filepath.Join(p.root, ".env"), filepath.Join(p.root, link))
	}
	ed := p.open(fake.Ours, object{"mode": "auto-edit", "profile": "all"})
	ed.Open(".env")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI(".env"), "diagnostics": []object{{"message": "weak: " + secret}}})

	turn := ed.Run(object{"prompt": "look at @.env", "uri": ed.URI(".env"), "range": fake.Range{}})
	ed.answers(turn, "Deny", "Deny", "Deny", "Deny", "Deny")
	contains(t, ed.told(), "PASSWORD=public")
	lacks(t, string(ed.lastRequest().Body), secret)
}

func TestOutsideTheWorkspaceAsksBeforeReading(t *testing.T) {
	outside := tempDir(t)
	ed := startIn(t, "auto-edit", files{filepath.Join(outside, "f"): "far away\n"},
		call("grep", "pattern", "far", "path", outside), call("write_file", "path", filepath.Join(outside, "new"), "content", "n\n"),
		edit(filepath.Join(outside, "f"), "fat", "x"), done)
	messages := ed.answers(ed.Prompt("go"), "Allow", "Allow", "Deny")
	contains(t, ed.results()[0], "far away")
	contains(t, messages[1], "Create", "outside the workspace")
	lacks(t, ed.lastResult(), "far away")
}

func TestPlanModeChangesNothing(t *testing.T) {
	before := files{"f": "a\n"}
	ed := startIn(t, "plan", before, llmtest.Calls(edit("f", "a", "b"), shell("echo b > f"), call("save_memory", "fact", "x"), shell("cat f")), done)
	ed.Prompt("go").Done()
	ed.wantTree(before)
	contains(t, ed.results()[0], "plan mode")
	contains(t, ed.lastResult(), "a\n")

	ed.Must(ed.Command("patchpal.setMode", "auto-edit", nil))
	fails(t, ed.Command("patchpal.setMode", "wild", nil), "wild")
	ed.model.Add(edit("f", "a", "b"), done)
	ed.Prompt("go").Done()
	ed.wantDisk("f", "b\n")
}

func TestProjectSettingsWaitForTrust(t *testing.T) {
	const settings = ".patchpal/settings.json"
	ed := start(t, files{settings: `{"mode": "yolo"}`}, shell("touch m"), done)
	contains(t, ed.answers(ed.Prompt("go"), "Don't trust", "Deny")[0], "Trust", "mode")
	ed.quit()

	ed = ed.open(fake.Ours, nil)
	ed.model.Add(shell("touch m"), done, shell("touch n"), done, shell("touch o"), done)
	ed.answers(ed.Prompt("go"), "Trust")
	ed.Prompt("again").Done()
	ed.write(settings, `{"mode": "yolo", "allowSudo": true}`)
	ed.answers(ed.Prompt("after a change"), "Don't trust", "Deny")
	equal(t, "files", len(ed.tree()), 3)
}

func TestRulesNameToolsByAnyName(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"docs/a": "a\n", "private/b": "hidden\n"},
		edit("docs/a", "a", "b"), shell("touch made"), shell("rm made"), call("grep", "pattern", "hidden"), call("todo_write", "todos", []object{}), done)
	p.configure(`{"rules": {"allow": ["replace(docs/**)", "bash"], "ask": ["todo_write"], "deny": ["run_shell(rm)", "read(private/**)"]}}`)
	ed := p.open(fake.Ours, nil)
	contains(t, ed.answers(ed.Prompt("go"), "Allow")[0], "todo_write")
	ed.wantTree(files{"docs/a": "b\n", "private/b": "hidden\n", "made": ""})
	lacks(t, ed.results()[3], "private/b:1")
}

func TestAskUser(t *testing.T) {
	question := call("ask_user", "question", "Which store?", "options", []string{"SQLite", "Postgres"})
	ed := startIn(t, "yolo", nil, question, question, question, done)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	equal(t, "actions", strings.Join(dialog.Titles(), "|"), "SQLite|Postgres|Another answer")
	dialog.Choose("Postgres")
	ed.AwaitDialog().Choose("Another answer")
	ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.run", "flat files", nil))
	turn.Done()
	for i, want := range []string{"Postgres", fake.TypedAnswer, "flat files"} {
		contains(t, ed.results()[i], want)
	}
}

func TestARequestForACodeReviewIsNoAnswerToAQuestion(t *testing.T) {
	ed := startIn(t, "yolo", nil, call("ask_user", "question", "Which store?", "options", []string{"SQLite"}), done, say("No findings."))
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	ed.Must(ed.Command("patchpal.run", object{"prompt": "review my work", "review": true}, nil))
	dialog.Choose("SQLite")
	turn.Done()
	contains(t, ed.results()[0], "SQLite")
}

func TestAnswersToManyDialogsAreNotWasted(t *testing.T) {
	before, after, patch := files{}, files{}, ""
	for i := range 40 {
		name := fmt.Sprint(i, ".env")
		before[name], after[name] = "A=1\n", "A=2\n"
		patch += fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-A=1\n+A=2\n", name)
	}
	ed := start(t, before, call("apply_patch", "patch_content", patch), done)
	ed.answers(ed.Prompt("go"), slices.Repeat([]string{"Allow"}, len(before)+1)...) // each read, then the edit
	for name, text := range after {
		ed.wantText(name, text)
	}
}
