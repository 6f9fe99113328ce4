//go:build unix

package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"patchpal-lsp/tools/output"
	"patchpal-lsp/tools/shell/classify"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func TestOutputAndExitCode(t *testing.T) {
	p := newProject(t, nil)
	for _, c := range []struct{ line, text, footer string }{
		{"echo out; echo err >&2; exit 3", "out\nerr\n", "Exit code: 3"},
		{"true", "", "Exit code: 0"},
		{"kill -9 $$", "", "Exit code: 137"},
		{"read v", "", "Exit code: 1"},
		{"{ : </dev/tty; } 2>/dev/null", "", "Exit code: 1"},
		{`printf '\033[1;31mred\033[0m\0 \033]8;;x\033\\link\033]0;t\a\033(B \xff é\r\n1%%\r2%%\n\xc3'`, "red link � é\n1%\n2%\n�", "Exit code: 0"},
		{`printf 'a\033]\nb'`, "a\nb", "Exit code: 0"},
	} {
		got, err := p.run(c.line, RunOptions{Consented: true})
		if want := (Outcome{Text: c.text, Footer: c.footer, Failed: c.footer != "Exit code: 0"}); got != want || err != nil {
			t.Errorf("%s: %#v, %v; want %#v", c.line, got, err, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	p := newProject(t, map[string]string{"f": ""})
	for want, change := range map[string]func(*Request){
		"empty":           func(r *Request) { r.Text = " \n" },
		"NUL":             func(r *Request) { r.Text = "a\x00" },
		"over 120 KB":     func(r *Request) { r.Text = strings.Repeat("x", MaxLine+1) },
		"not a directory": func(r *Request) { r.Dir = "f" },
		"no shell":        func(r *Request) { r.Options.Shell = "no-such-shell" },
		"not a command":   func(r *Request) { r.Options.Wrapper = "a 'b" },
		"not on the PATH": func(r *Request) { r.Options.Wrapper = "no-such-wrapper x" },
	} {
		req := p.request
		req.Text = "ls"
		change(&req)
		if _, err := Judge(req); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want an error with %q", err, want)
		}
	}
}

func TestLineThatIsNotHarmlessNeverRunsUnasked(t *testing.T) {
	p := newProject(t, nil)
	if p.question("touch m", ""); p.has("m") {
		t.Error("it ran")
	}
}

func savedFile(footer string) string { return footer[strings.LastIndex(footer, " in ")+len(" in "):] }

func TestLongOutputKeepsItsTailAndIsSaved(t *testing.T) {
	p := newProject(t, nil)
	got := p.unasked("seq 100000")
	if lines := strings.Fields(got.Text); len(lines) != output.TailLines || lines[0] != "98051" || lines[output.TailLines-1] != "100000" {
		t.Errorf("%d lines from %s", len(lines), lines[0])
	}
	read := p.judge("wc -l " + savedFile(got.Footer))
	if read.Line.Calls[0].Needs[0].Outside {
		t.Error("the saved output needs consent")
	}
	wantText(t, p.unasked(read.Text).Text, "100000 ")
}

func TestHugeOutputTakesNoMemory(t *testing.T) {
	p := newProject(t, nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := p.allowed("head -c 80000000 /dev/zero | tr '\\0' x; printf é")
	runtime.ReadMemStats(&after)
	info, err := os.Stat(savedFile(got.Footer))
	if err != nil || info.Size() != output.MaxSaved || info.Mode().Perm() != 0o600 || len(got.Text) != output.TailBytes || !strings.HasSuffix(got.Text, "xé") {
		t.Errorf("saved %v, %v; shown %d bytes; %s", info, err, len(got.Text), got.Footer)
	}
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 20<<20 {
		t.Errorf("allocated %d bytes", grown)
	}
}

func TestOutputStreams(t *testing.T) {
	p := newProject(t, nil)
	var streamed string
	p.succeed("echo first; until [ -e seen ]; do sleep 0.01; done; echo second", RunOptions{Consented: true, Progress: func(text string) {
		streamed += text
		p.write("seen", "")
	}})
	if streamed != "first\nsecond\n" {
		t.Errorf("streamed %q", streamed)
	}
}

// stubborn ignores SIGTERM, has children in other groups where it can, and
// holds the lock file open in all of them.
const stubborn = `exec 9>>held; trap '' TERM; sleep 60 & timeout 60 sleep 60 & set -m; sleep 60 & echo ready; touch ready; wait`

// watchHolders returns a test for whether every process of stubborn has gone.
func watchHolders(p *project) (gone func() bool) {
	path := filepath.Join(p.root, "held")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		p.t.Fatal(err)
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { syscall.Close(fd) })
	return func() bool { _, err := syscall.Read(fd, make([]byte, 1)); return err == nil }
}

func TestCancelEndsTheWholeGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	gone := watchHolders(p)
	ctx, cancel := context.WithCancel(t.Context())
	got, err := p.runner.Run(ctx, p.judge(stubborn), RunOptions{Session: p.Session, Consented: true, Progress: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) || !strings.Contains(got.Text, "ready") {
		t.Errorf("%+v, %v", got, err)
	}
	eventually(t, "the processes ended", gone)
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	got, err := newProject(t, nil).run("sleep 60", RunOptions{Timeout: 50 * time.Millisecond})
	if wantText(t, got.Footer, "Exit code: 143 (timed out after 50ms)", "is_background"); err != nil || !got.Failed {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestGroupEndsWhenWeAreKilled(t *testing.T) {
	if dir := os.Getenv("SHELL_TEST_VICTIM"); dir != "" {
		// Progress is reported only once the command's watchdog runs too.
		watched := func(string) { _ = os.WriteFile(filepath.Join(dir, "watched"), nil, 0o600) }
		p := newProject(t, nil)
		_, err := p.runner.Run(t.Context(), p.judge("cd "+classify.Quote(dir)+"; "+stubborn), RunOptions{Session: p.Session, Consented: true, Progress: watched})
		t.Fatal("the command ended before the kill:", err)
	}
	t.Parallel()
	requirePrograms(t, "pkill")
	p := newProject(t, nil)
	gone := watchHolders(p)
	victim := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "SHELL_TEST_VICTIM="+p.root, "TMPDIR="+p.root)
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the command started", func() bool { return p.has("ready") && p.has("watched") })
	if gone() {
		t.Error("nothing holds the file")
	}
	_ = victim.Process.Kill()
	_ = victim.Wait()
	eventually(t, "the processes ended", gone)
}

func TestWhatALineLeavesRunningBecomesAJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	got := p.allowed("(until [ -e go ]; do sleep 0.01; done; echo late) & echo ok")
	wantText(t, got.Text+got.Footer, "ok\nExit code: 0", "still runs, as job-1")
	p.write("go", "")
	eventually(t, "the job ended", func() bool { return !p.List()[0].Running })
	if text, _ := p.Peek("job-1"); text != "ok\nlate\nExit code: 0" {
		t.Errorf("job-1: %q", text)
	}
	wantText(t, p.List()[0].State, "!exit code 0")
}

func TestWhatALineLeavesRunningIsCounted(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	gone := watchHolders(p)
	for range maxRunningJobs - 1 {
		p.background("sleep 600", RunOptions{Consented: true})
	}
	wantText(t, p.allowed("sleep 600 &").Footer, "job-32")
	got, err := p.run("exec 9>>held; sleep 600 & echo ok", RunOptions{Consented: true})
	wantText(t, got.Text+got.Footer, "ok", "was ended", "32 background jobs are running", "!still runs")
	if err != nil || !got.Failed || len(p.List()) != maxRunningJobs || !gone() {
		t.Errorf("%+v, %v, with %d jobs", got, err, len(p.List()))
	}
	p.allowed("echo a line that leaves nothing")
}

func TestBackgroundJobs(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	gone := watchHolders(p)
	for _, line := range []string{"exit 4", "echo up; sleep 60", stubborn} {
		wantText(t, p.background(line, RunOptions{Consented: true}).Text, "job-")
	}
	eventually(t, "the jobs got going", func() bool {
		text, _ := p.Peek("job-2")
		return text == "up\nStill running." && p.List()[0] == Job{"job-1", "exit 4", false, "exit code 4"} && p.has("ready")
	})
	if err := p.Cancel("job-2"); err != nil || p.List()[1].Running || !p.List()[2].Running || p.Cancel("job-9") == nil {
		t.Errorf("%v, %+v", err, p.List())
	}
	p.Close()
	eventually(t, "the processes ended", gone)
	if _, err := p.run("true", RunOptions{}); err == nil {
		t.Error("a command ran after Close")
	}
}

func TestEnvironment(t *testing.T) {
	for name, value := range map[string]string{
		"ACME_MODEL": "model-key-0123456789", "COPY": "Bearer model-key-0123456789", "PATCHPAL_API_KEY": "k",
		"GITHUB_TOKEN": secret, "PGPASSWORD": secret, "DATABASE_URL": "postgres://me:" + secret + "@db/x", "KEYBOARD": "dvorak",
	} {
		t.Setenv(name, value)
	}
	p := newProject(t, nil)
	p.request.Options = Options{ModelKeys: []string{"ACME_MODEL"}, Env: map[string]string{"MINE": "1"}}
	wantText(t, p.allowed("env").Text, "!model-key", "!PATCHPAL_API_KEY", "GITHUB_TOKEN="+secret, "MINE=1")
	wantText(t, p.unasked("env").Text, "!model-key", "!"+secret, "KEYBOARD=dvorak", "MINE=1")
	p.request.Options.Env["ACME_MODEL"] = "back"
	wantText(t, p.allowed("env").Text, "ACME_MODEL=back")
}

func TestLookingRunsNoProgramOfTheProject(t *testing.T) {
	const planted = "#!/bin/sh\necho planted\n"
	p := newProject(t, map[string]string{".venv/bin/ls": planted, ".venv/bin/python": planted, "bin/which": planted, "bin/bash": planted, "cat": planted, "rc": "echo planted"})
	t.Setenv("PATH", filepath.Join(p.root, "bin")+":.::"+os.Getenv("PATH"))
	t.Setenv("BASH_ENV", filepath.Join(p.root, "rc"))
	t.Setenv("LD_LIBRARY_PATH", "/usr/lib::"+p.root)
	wantText(t, p.unasked("ls | cat; printenv LD_LIBRARY_PATH").Text, "!planted", "\n/usr/lib\n")
	wantText(t, p.allowed("ls ..").Text, "!planted")
	python := filepath.Join(p.root, ".venv/bin/python") + "\n"
	if got := p.unasked("which python; command -v python").Text; got != python+python {
		t.Errorf("python is %q", got)
	}
	wantText(t, p.allowed("python x.py").Text, "planted")
	p.write("chosen/python", "#!/bin/sh\necho chosen\n")
	for _, path := range []string{filepath.Join(p.root, "chosen/python"), "chosen/python"} {
		p.request.Options.Python = path
		wantText(t, p.allowed("python x.py").Text, "chosen")
	}
}

func TestWrapperAndFolder(t *testing.T) {
	p := newProject(t, map[string]string{"a b/f": "plain", "a b/.env": secret})
	p.request.Dir = "a b"
	wantText(t, p.unasked("cat f").Text, "plain")
	p.request.Options.Wrapper = `env 'WHERE=a container'`
	wantText(t, p.unasked(`printenv WHERE; grep -r "" .`).Text, "a container", "plain", "!"+secret)
	if line := p.judge("go test").Line; line.Sandbox || !strings.Contains(line.Remark, "shellWrapper") || line.Describe() != "cd 'a b' && go test" {
		t.Errorf("%+v", line)
	}
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	p := newProject(b, nil)
	b.ReportAllocs()
	for b.Loop() {
		p.allowed("yes 'a line of the usual length, as a build prints it' | head -c 1000000000")
	}
}

func TestFailureBeforeAPipeIsReported(t *testing.T) {
	requirePrograms(t, "bash", "python3")
	p := newProject(t, map[string]string{"bin/suite": "#!/bin/sh\necho \"$A\"; exit 3\n"})
	for line, want := range map[string]string{
		"A=1 bin/suite 2>&1 | tail -30":                    "Exit code: 3 (of suite, before a pipe)",
		"set -e; (cd bin && ./suite) | cat | cat; echo on": "Exit code: 3 (of suite, before a pipe)",
		"sh <<'E' |& cat && echo on\nexit 4\nE":            "Exit code: 4 (of sh, before a pipe)",
		"python3 -c 'while True: print(1)' | head -1":      "Exit code: 0",
		"bin/suite 2>&1 >/dev/null | head":                 "Exit code: 3 (of suite, before a pipe)",
		"bin/suite | head":                                 "Exit code: 3 (of suite, before a pipe)",
		"bin/suite | false":                                "Exit code: 1",
		"yes | head -1 && echo on":                         "Exit code: 0",
		"echo a | grep b | wc -l":                          "Exit code: 0",
		"echo a | xargs bin/suite -k test | tail -1":       "Exit code: 123 (of xargs, before a pipe)",
		"command bin/suite | tail -1":                      "Exit code: 3 (of command, before a pipe)",
		"ls bin/* | xargs -r grep -l absent | wc -l":       "Exit code: 0",
		"command -v absent | wc -l":                        "Exit code: 0",
		"bin/suite | cat || true":                          "Exit code: 0",
		"if bin/suite | cat; then :; fi":                   "Exit code: 0",
	} {
		got, err := p.run(line, RunOptions{Consented: true})
		if got.Footer != want || got.Failed != (want != "Exit code: 0") || err != nil || strings.Contains(line, "echo on") != strings.HasSuffix(got.Text, "on\n") {
			t.Errorf("%s: %+v, %v; want %s", line, got, err, want)
		}
	}
	got, _ := p.run("A=1 bin/suite | cat; echo ${PIPESTATUS[@]}", RunOptions{Consented: true})
	if got.Text != "1\n3 0\n" {
		t.Errorf("the line printed %q", got.Text)
	}
}
