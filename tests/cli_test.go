package tests

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestRunPrintsOnlyTheAnswerOnStdout(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, llmtest.Calls(say("Let me look."), call("read_file", "path", "f")), say("It says a."))
	cmd := p.command("run", "-")
	cmd.Stdin = strings.NewReader("what is in f?\n")
	r := p.finished(cmd, cmd.Run())
	equal(t, "stdout", r.stdout, "It says a.\n")
	contains(t, r.stderr, "Let me look.", "f", "2 requests", "cost unknown")
	contains(t, p.told(), "what is in f?")
}

func TestRunAsJSON(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, call("read_file", "path", "f"), done)
	var types []string
	for line := range strings.Lines(p.succeeds("run", "go", "--json").stdout) {
		var e fake.Event
		must(t, json.Unmarshal([]byte(line), &e))
		if e.Type != "status" && (len(types) == 0 || types[len(types)-1] != e.Type) {
			types = append(types, e.Type)
		}
	}
	equal(t, "events", strings.Join(types, " "), "user start call result text end")
}

func TestWithoutATerminalApprovalsAreRefusedAndNameTheFlag(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), done)
	contains(t, p.succeeds("run", "go").stderr, "--mode auto-edit")
	contains(t, p.exits(1, "tool", "bash", `{"cmd": "touch m"}`).stdout, "--yolo")
	p.wantTree(files{"f": "a\n"})
}

func TestAPromptAndPipedTextGoTogether(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	cmd := p.command("run", "review this", "-")
	cmd.Stdin = strings.NewReader("THE DIFF\n")
	p.finished(cmd, cmd.Run())
	contains(t, p.told(), "review this", "THE DIFF")
}

func TestAnAnswerThatCannotBeWrittenIsAFailure(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("there is no /dev/full")
	}
	defer full.Close()
	p := newProject(t, nil, done)
	for _, args := range [][]string{{"run", "go"}, {"tool", "ls"}} {
		cmd := p.command(args...)
		cmd.Stdout = full
		equal(t, "status", p.finished(cmd, cmd.Run()).status, 1)
	}
}

func TestAFailedTurnPrintsNoEarlierRemarkAsItsAnswer(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"}, llmtest.Calls(say("Let me look."), call("read_file", "path", "f")),
		llmtest.Raw(`data: {"choices":[{"delta":{"content":"It sa"}}]}`+"\n\n"+`data: {"error":{"message":"no thanks","code":400}}`+"\n\n"))
	equal(t, "stdout", p.exits(1, "run", "go").stdout, "It sa\n")
}

func TestExitStatuses(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, llmtest.Fail(400, `{"error":{"message":"no thanks"}}`))
	contains(t, p.succeeds("--help").stdout, "patchpal-lsp run")
	contains(t, p.succeeds("--version").stdout, "patchpal-lsp 0.")
	contains(t, p.exits(1, "run", "go").stderr, "no thanks")
	contains(t, p.exits(1, "tool", "read_file", `{"path":"missing"}`).stdout, "missing")
	contains(t, p.exits(1, "undo").stderr, "nothing to undo")
	for _, args := range [][]string{
		{"run"}, {"walk"}, {"--colour"}, {"run", "--mode", "wild", "go"}, {"run", "--tools", "teleport", "go"},
		{"run", "--session", "nope", "go"}, {"tool", "teleport"}, {"undo", "twice"}, {"setup", "notepad"},
	} {
		equal(t, "stdout", p.exits(2, args...).stdout, "")
	}
	for settings, key := range map[string]string{`{"mode": "yollo"}`: "mode", `{"rules": {"deny": ["run_shel(rm)"]}}`: "run_shel"} {
		p.configure(settings)
		contains(t, p.exits(2, "tool", "ls").stderr, "settings.json", key)
	}
	p.configure(`{"mdoe": "yolo"}`)
	contains(t, p.exits(1, "tool", "run_shell", `{"command":"touch m"}`).stderr, "settings.json", "mdoe")
}

func TestAnInterruptEndsTheTurn(t *testing.T) {
	notOnWindows(t, "Windows has no signals")
	t.Parallel()
	p := newProject(t, nil, llmtest.Hang())
	cmd := p.command("run", "go")
	must(t, cmd.Start())
	p.model.Await(1)
	must(t, cmd.Process.Signal(syscall.SIGINT))
	equal(t, "status", p.finished(cmd, cmd.Wait()).status, 130)
}

func TestWhenStdinClosesEverythingEnds(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, shell("trap '' TERM; echo $$; sleep 600"))
	cmd := p.command("--stdio")
	fromEditor, toServer := io.Pipe()
	fromServer, toEditor := io.Pipe()
	cmd.Stdin, cmd.Stdout = fromEditor, toEditor
	must(t, cmd.Start())
	ed := fake.Connect(t, p.root, fake.Ours, pipes{fromServer, toServer})
	defer ed.Close()
	defer toEditor.Close()
	ed.Initialize(object{"mode": "yolo"})
	ed.Prompt("go")
	ed.Await("output", func() bool { return len(ed.Events("output")) > 0 })

	toServer.Close()
	must(t, cmd.Wait())
	state, _ := os.ReadFile("/proc/" + strings.TrimSpace(ed.Events("output")[0].Text) + "/stat")
	equal(t, "the command is gone", len(state) == 0 || strings.Contains(string(state), ") Z "), true)
}

func TestDoctorNeverPrintsAKey(t *testing.T) {
	t.Parallel()
	const key = "sk-very-secret-0123456789"
	p := newProject(t, files{".patchpal/settings.json": `{"shell": "/bin/evil"}`}, say("ok"), llmtest.Fail(401, `{"error":{"message":"bad key `+key+`"}}`))
	p.env["PATCHPAL_API_KEY"] = key
	p.configure(`{"maxSteps": 7, "mdoe": 1, "mcpServers": {"gone": {"command": "no-such-server", "env": {"TOKEN": "` + key + `"}}}}`)
	healthy, sick := p.succeeds("doctor"), p.exits(1, "doctor")
	contains(t, healthy.stdout, "maxSteps", "settings.json", "PATCHPAL_MODEL", "scripted answers", "Sandbox:", "gone", "mdoe", "trusted")
	contains(t, sick.stdout, "bad key")
	lacks(t, healthy.stdout+healthy.stderr+sick.stdout+sick.stderr, key)
}

func TestStateIsPrivateAndHoldsNoKey(t *testing.T) {
	t.Parallel()
	const key = "sk-very-secret-0123456789"
	p := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), shell("env"), done)
	p.env["PATCHPAL_API_KEY"], p.env["ANTHROPIC_API_KEY"] = key, key
	p.succeeds("run", "--yolo", "go")
	contains(t, p.lastResult(), "PATH=")
	contains(t, p.succeeds("sessions").stdout, "go")
	must(t, filepath.Walk(filepath.Join(p.home, "state", "patchpal"), func(path string, info os.FileInfo, err error) error {
		if runtime.GOOS != "windows" { // there it has the rights of the user's profile
			equal(t, "others' rights to "+path, info.Mode().Perm()&0o077, 0)
		}
		data, _ := os.ReadFile(path)
		lacks(t, string(data), key)
		return err
	}))
}
