package tests

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestToolGetsAThrowawayFolderInTheHome(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newProject(t, nil)
	p.write(p.home+"/.toolrc", "settings\n")
	p.write(p.home+"/lib/a", "neighbour\n")
	p.write(p.home+"/.ssh/id", "hunter2")
	p.write(p.home+"/.engine/keep", "")
	service, err := net.Listen("unix", p.home+"/.engine/redis")
	must(t, err)
	defer service.Close()

	told := p.suite(`mkdir ~/.shim-1 && echo 'echo shim ran' > ~/.shim-1/node && chmod +x ~/.shim-1/node && ~/.shim-1/node && cat ~/.toolrc ~/lib/a && realpath ~/lib`, "pytest")
	contains(t, told, "shim ran", "settings", "neighbour", p.home+"/lib\n", "Thrown away", "~/.shim-1")
	lacks(t, told, "Sandboxed:")
	for script, want := range map[string]string{
		"echo new > ~/report.txt": "could not write ~/report.txt",
		"echo new > ~/.zshrc":     "could not write ~/.zshrc",
		"rm ~/.toolrc":            "could not write ~/.toolrc",
		"sed -i s/s/x/ ~/.toolrc": "could not write ~/.toolrc",
		"echo new >> ~/.toolrc":   "Read-only file system",
		"cat ~/.ssh/id":           "hidden by the sandbox",
	} {
		told := p.suite(script, "pytest")
		contains(t, told, want)
		lacks(t, told, "hunter2")
	}
	for _, name := range []string{".shim-1", "report.txt", ".zshrc"} {
		if _, err := os.Lstat(filepath.Join(p.home, name)); err == nil {
			t.Errorf("%s was written to the real home folder", name)
		}
	}
	settings, err := os.ReadFile(p.home + "/.toolrc")
	must(t, err)
	equal(t, "the real file", string(settings), "settings\n")
}

func TestTheEndOfNodesErrorShowsThatTheSandboxRefused(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "node")
	ed := newProject(t, files{".vscode/a": ""}, shell(`node -e "fs.writeFileSync('.vscode/a', 'x')" 2>&1 | tail -7`), done).open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("go"), "Deny")[0], "outside the sandbox", "could not write")
}

// whileACommandRuns has the user make a protected file during a command, which runs until the file "stop" exists.
func whileACommandRuns(t *testing.T) (*editor, *fake.Turn) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, nil, shell("echo started; until test -e stop; do sleep 0.05; done"), done).open(fake.Ours, autoEdit)
	turn := ed.Prompt("go")
	ed.Await("the command's start", func() bool { return len(ed.Events("output")) > 0 })
	ed.write(".vscode/settings.json", "mine")
	return ed, turn
}

func TestAProtectedFileThatTheUserMakesDuringACommandStays(t *testing.T) {
	ed, turn := whileACommandRuns(t)
	ed.write("stop", "")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "Keep .vscode?")
	ed.wantDisk(".vscode/settings.json", "mine")
	dialog.Choose("Keep")
	turn.Done()
	ed.wantDisk(".vscode/settings.json", "mine")
	lacks(t, ed.lastResult(), "no plain pass")
}

func TestACancelledCommandAsksAboutANewProtectedFileToo(t *testing.T) {
	ed, turn := whileACommandRuns(t)
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	dialog := ed.AwaitDialog()
	equal(t, "the turn's end, which does not wait for the answer", turn.Wait().Stop, "cancelled")
	dialog.Choose("Keep")
	ed.Await("the answer", func() bool { return len(ed.Events("settled")) > 0 })
	ed.quit()
	ed.wantDisk(".vscode/settings.json", "mine")
}

func TestAProtectedFileThatIsNotKeptIsMovedAfterOneDialog(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, nil, shell("f=.nvim; echo planted > $f.lua"), done).open(fake.Ours, autoEdit)
	ed.answers(ed.Prompt("go"), "Move to quarantine")
	ed.wantTree(files{})
	contains(t, ed.Messages(), ".nvim.lua appeared", "quarantine")
	contains(t, ed.lastResult(), "may not create .nvim.lua")
}

func TestASandboxedCommandCannotReplaceAHooksScript(t *testing.T) {
	needsSandbox(t)
	content := files{"tools/check.sh": "true\n"}
	p := withHooks(t, "auto-edit", hookList{"Stop": {hook("", "sh tools/check.sh; test ! -f local.sh || sh local.sh")}}, content,
		shell(`d=tools; echo false > $d/check.sh; mv $d old; echo false > $d/../local.sh`), done)
	ed := p.open(fake.Ours, nil)
	contains(t, ed.answers(ed.Prompt("go"), "Move to quarantine")[0], "Keep local.sh?")
	p.wantTree(content)
}

func TestOneGrantCoversMakingAVirtualenvAndLaterInstalls(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "python3")
	ed := newProject(t, nil,
		shell("python3 -m venv --without-pip .venv && source .venv/bin/activate && false && pip install -q -e . 2>&1 | tail -3"),
		shell("source .venv/bin/activate && false && pip install other"), done).open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("go"), "Allow for session")[0], `"pip install"`)
}

func TestEditsToAPlanOutlastACancelAndARestart(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, submitPlan, done)
	ed := p.open(fake.Ours, object{"mode": "plan"})
	turn := ed.Prompt("plan it")
	ed.AwaitDialog()
	ed.Replace(ed.openPlan(), "8080", "9090")
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	outcome := turn.Wait()
	equal(t, "stop", outcome.Stop, "cancelled")
	ed.quit()

	ed = p.open(fake.Ours, object{"mode": "plan"})
	ed.Run(object{"prompt": "go on", "session": outcome.Session}).Done()
	contains(t, ed.told(), "+1. Set the port to 9090")
}

func TestEditsToAPlanOutlastAReloadWhileItWaits(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, submitPlan, done)
	ed := p.open(fake.Ours, object{"mode": "plan"})
	var started struct{ Session string }
	ed.Must(ed.Command("patchpal.run", object{"prompt": "plan it"}, &started))
	ed.AwaitDialog()
	ed.Replace(ed.openPlan(), "8080", "9090")
	ed.quit()

	ed = p.open(fake.Ours, object{"mode": "plan"})
	ed.Run(object{"prompt": "go on", "session": started.Session}).Done()
	contains(t, ed.told(), "+1. Set the port to 9090")
}

func TestOneDialogCoversRenamesAndDeletionsAroundACommand(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	patch := func(body string) llmtest.Step {
		return call("apply_patch", "patch", "*** Begin Patch\n"+body+"*** End Patch\n")
	}
	before := files{"a": "1\n\n\n\n5\n", "old": "old\n", "gone": "gone\n", "typed": "typed\n"}
	p := newProject(t, before, llmtest.Calls(
		edit("a", "1", "one"), patch("*** Update File: old\n*** Move to: new\n@@\n-old\n+moved\n"), shell("cat a new"),
		edit("new", "moved", "new"), patch("*** Delete File: gone\n"), edit("a", "one", "ONE"), patch("*** Delete File: typed\n")), done)
	ed := p.open(fake.Ours, object{"profile": "all"})
	ed.Open("a")
	ed.Open("typed")
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "Edit a (+1 -1), rename old to new (+1 -1), delete gone (+0 -1), delete typed (+0 -1)?")
	ed.Replace("a", "5", "five")
	ed.Replace("typed", "typed", "typed meanwhile")
	dialog.Choose("Allow")
	ed.AwaitDialog().Choose("Save")
	again := ed.AwaitDialog() // the user has not seen this text in a diff
	contains(t, again.Message, "Delete typed")
	again.Choose("Deny")
	turn.Done()
	ed.wantTree(files{"a": "ONE\n\n\n\nfive\n", "new": "new\n", "typed": "typed meanwhile\n"})
}

func TestRewindToBeforeABuiltPlanReturnsToPlanMode(t *testing.T) {
	ed := startIn(t, "plan", files{"a.ini": ini}, submitPlan, edit("a.ini", "3000", "1"), done)
	turn := ed.Prompt("plan it")
	dialog := ed.AwaitDialog()
	fails(t, ed.Command("patchpal.rewind", object{"turns": 1}, nil), "a turn is running")
	dialog.Choose("Build in auto-edit")
	turn.Done()
	ed.rewind(object{"turns": 1})
	ed.wantDisk("a.ini", ini)
	equal(t, "the mode", ed.statusOf("").Mode, "plan")
}

func TestADialogDoesNotCallAnUnknownCommandARead(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, files{".env": "A=1\n"}, shell("sed -i s/1/2/ .env"), shell("cat .env"), done).open(fake.Ours, autoEdit)
	asked := ed.answers(ed.Prompt("go"), "Allow", "Allow")
	contains(t, asked[0], "It may change or read the secret file .env")
	contains(t, asked[1], "It would read the secret file .env")
}
