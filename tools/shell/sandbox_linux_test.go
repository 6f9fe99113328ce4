package shell

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func sandboxed(t testing.TB, files map[string]string) *project {
	if available, why := SandboxStatus(); !available {
		missingHere(t, why)
	}
	return newProject(t, files)
}

// suite gives the project a test runner that runs this script.
func (p *project) suite(script string) {
	p.write(".venv/bin/pytest", "#!/usr/bin/env bash\n"+script+"\n")
}

func TestSandboxConfines(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("GITHUB_TOKEN", secret)
	p := sandboxed(t, map[string]string{".git/config": "", "sub/.git/config": "", ".vscode/tasks.json": "", "deep/er/.env": secret, "private/x": secret, "shared.txt": secret})
	p.denied = "private"
	for _, name := range []string{".ssh/id", ".netrc", ".bashrc", "state/sessions"} {
		p.write(filepath.Join(home, name), secret)
	}
	p.write(filepath.Join(home, "readable"), "public")
	p.request.Options.StateDir = filepath.Join(home, "state")
	if err := os.Symlink("shared.txt", filepath.Join(p.root, ".env.local")); err != nil {
		t.Fatal(err)
	}
	p.suite(`exec 2>/dev/null
		umount deep/er/.env; mv .git moved; ln deep/er/.env linked; mkdir .patchpal
		for f in built /tmp/t .git/config sub/.git/config .vscode/tasks.json .patchpal/settings.json ~/readable ~/.ssh/x; do echo >> $f && echo "wrote $f"; done
		echo > ~/x
		cat deep/er/.env .env.local linked private/x ~/.ssh/id ~/.netrc ~/.bashrc ~/state/sessions ~/readable /proc/*/environ
		sleep 60 &`)
	got, _ := p.question("pytest", "could not read")
	wantText(t, got.Text, "wrote built\nwrote /tmp/t\n# hidden", "public", "!"+secret)
	wantText(t, got.Footer, "Exit code: 0", "Sandboxed: no network", "deep/er/.env", "unset: ", "!still runs", "could not write ~/x")
	if _, err := os.Lstat(filepath.Join(home, "x")); err == nil {
		t.Error("a file was written to the real home folder")
	}
	if !p.has("built") || p.has(".patchpal") || p.has("moved") {
		t.Error("the workspace is not as it should be")
	}
}

func listen(t *testing.T, network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

func TestSuiteThatSkipsWithoutItsDatabaseIsNoPlainPass(t *testing.T) {
	p := sandboxed(t, nil)
	port := listen(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port
	p.suite(fmt.Sprintf("if { : >/dev/tcp/127.0.0.1/%d; } 2>/dev/null; then echo passed; else echo skipped; fi", port))
	got, wanted := p.question("pytest", "local service")
	wantText(t, got.Text+got.Footer, "skipped", "no plain pass")
	wantText(t, p.unasked("pytest").Footer, "no plain pass") // declined: not asked again

	p.agreed = []string{wanted}
	got = p.unasked("pytest")
	wantText(t, got.Text+footer(got), "passed", "!(inside)")
	p.agreed = nil
	p.question("pytest", "local service")
}

func TestSandboxNoticesAttempts(t *testing.T) {
	requirePrograms(t, "python3")
	t.Setenv("STRIPE_KEY", secret)
	dir, err := os.MkdirTemp("", "db")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	socket := listen(t, "unix", filepath.Join(dir, ".s.PGSQL.5432"))
	for script, remark := range map[string]string{
		"source .env":                "could not read .env",
		"echo STRIPE_KEY is not set": "lacked the variable STRIPE_KEY",
		"echo > .git/config":         "could not write",
		fmt.Sprintf(`python3 -c 'import socket; s=socket.socket(socket.AF_UNIX); s.connect("%s"); s.recv(1)'`, socket): "local service",
	} {
		p := sandboxed(t, map[string]string{".env": "A=1", ".git/config": ""})
		p.suite(script)
		p.question("pytest", remark)
	}
}

func TestTimeoutInTheSandbox(t *testing.T) {
	p := sandboxed(t, nil)
	gone := watchHolders(p)
	p.suite(stubborn)
	p.background("pytest", RunOptions{})
	eventually(t, "the suite started", func() bool { return p.has("ready") })
	p.CancelAll()
	eventually(t, "the processes ended", gone)
	got, _ := p.run("pytest", RunOptions{Timeout: 100 * time.Millisecond})
	wantText(t, footer(got), "timed out", "(inside)")
}

func TestSandboxSettings(t *testing.T) {
	p := sandboxed(t, map[string]string{".env": secret})
	p.suite("true")
	wantText(t, footer(p.allowed("pytest")), "!(inside)")
	p.request.Options.Sandbox = "always"
	wantText(t, footer(p.allowed("touch m")), "(inside)")
	wantText(t, p.allowed("cat .env").Text, secret)
	p.request.Unsandboxed = true
	wantText(t, footer(p.allowed("touch m")), "!(inside)")

	p.request.Unsandboxed, p.request.Options.Sandbox = false, "off"
	if line := p.judge("pytest").Line; line.Sandbox || !strings.Contains(line.Remark, `"off"`) {
		t.Errorf("%+v", line)
	}
	broken := t.TempDir()
	p.write(filepath.Join(broken, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1\n")
	t.Setenv("PATH", broken+":"+os.Getenv("PATH"))
	p.request.Options.Sandbox = "auto"
	wantText(t, p.judge("pytest").Line.Remark, "there is no sandbox", "No permissions to create a namespace")
	p.request.Text, p.request.Options.Sandbox = "ls", "always"
	if _, err := Judge(p.request); err == nil {
		t.Error("a command would run without the sandbox that the settings demand")
	}
}

// Each suite also talks to a server of its own, where its language makes that short.
func TestRealProjectsPassInTheSandbox(t *testing.T) {
	for _, c := range []struct {
		program, setUp, line, want string
		files                      map[string]string
	}{
		{"go", "", "go vet . && go test -count=1 .", "ok  \tm", map[string]string{
			"go.mod": "module m\ngo 1.21\n",
			"m_test.go": `package m
				import ("net"; "testing")
				func TestM(t *testing.T) {
					l, _ := net.Listen("tcp", "127.0.0.1:0")
					if _, err := net.Dial("tcp", l.Addr().String()); err != nil || t.TempDir() == "" { t.Fatal(err) }
				}`}},
		{"python3", "python3 -m venv --without-pip .venv && echo 'x = 1' > $(echo .venv/lib/*/site-packages)/installed.py", "python -m unittest", "Ran 1 test", map[string]string{
			"test_m.py": "import unittest, installed, multiprocessing\nclass T(unittest.TestCase):\n  def test(self):\n    multiprocessing.Lock()\n    self.assertEqual(installed.x, 1)\n"}},
		{"npm", "", "npm test", "pass 1", map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`, ".npmrc": "fund=false\n",
			"m.test.js": `require("node:test")("m", (t, done) => {
				const server = require("net").createServer(c => { c.end(); server.close(done) })
				server.listen(0, "127.0.0.1", () => require("net").connect(server.address().port, "127.0.0.1").resume())
			})`}},
		{"cargo", "", "cargo test --lib", "1 passed", map[string]string{
			"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "#[test] fn m() { assert_eq!(1 + 1, 2) }"}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			requirePrograms(t, c.program)
			p := sandboxed(t, c.files)
			p.write(".env", secret)
			if c.setUp != "" {
				p.allowed(c.setUp)
			}
			got := p.unasked(c.line)
			wantText(t, got.Text+footer(got), c.want, "(inside)", "!no plain pass")
		})
	}
}

// The difference between "outside" and the others is what the sandbox adds.
func BenchmarkSandbox(b *testing.B) {
	for _, name := range []string{"outside", "small", "12000 files", "5000 neighbours", "100 files elsewhere"} {
		b.Run(name, func(b *testing.B) {
			p := sandboxed(b, map[string]string{".env": secret, ".git/config": ""})
			p.suite("true")
			if name == "12000 files" {
				for i := range 12_000 {
					p.write(fmt.Sprintf("src/%d/%d/file%d.go", i/300, i/10, i), "")
				}
				time.Sleep(3 * time.Second) // a folder's listing is cached only once it is no longer new
			}
			if name == "5000 neighbours" {
				p.allowed("cd ..; seq 5000 | xargs mkdir")
			}
			if name == "100 files elsewhere" {
				p.allowed("mkdir ../lib; cd ../lib; for i in $(seq 100); do seq 1000 > $i; done")
				p.suite(`for f in ../lib/*; do read < $f; done`)
			}
			for b.Loop() {
				p.succeed("pytest", RunOptions{Consented: name == "outside"})
			}
		})
	}
}

func TestPipeDoesNotHideWhatTheSandboxRefused(t *testing.T) {
	p := sandboxed(t, map[string]string{".git/config": ""})
	p.suite("echo > .git/config")
	p.question("pytest 2>&1 | tail -30", "could not write")
}

func TestNothingStaysWhenWeAreKilled(t *testing.T) {
	const variable = "PLACEHOLDER_TEST_ROOT"
	p := sandboxed(t, nil)
	if root := os.Getenv(variable); root != "" {
		p.enter(root)
		p.unasked("pytest")
		return
	}
	boxes := t.TempDir()
	p.write(".exrc", "the user's")
	p.suite("touch .nvim.lua ready; sleep 60")
	agent := exec.Command(os.Args[0], "-test.run="+t.Name())
	agent.Env = append(os.Environ(), variable+"="+p.root, "TMPDIR="+t.TempDir(), "XDG_RUNTIME_DIR="+boxes)
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the suite started", func() bool { return p.has("ready") })
	p.write(".venv/bin/mypy", "#!/bin/sh\n")
	if p.unasked("mypy"); !p.has(".patchpal") {
		t.Error("one run took away the placeholder of another")
	}
	left := func(pattern string) int {
		matches, _ := filepath.Glob(boxes + pattern)
		return len(matches)
	}
	eventually(t, "the FUSE mount left the user's sight", func() bool { return left("/*/fuse") == 1 && left("/*/fuse/*") == 0 })
	_ = agent.Process.Kill()
	_ = agent.Wait()
	eventually(t, "the placeholder went", func() bool { return !p.has(".patchpal") })
	eventually(t, "the run's files went", func() bool { return left("/*") == 0 })
	eventually(t, "the new protected file went", func() bool { return !p.has(".nvim.lua") })
	if blocked, _ := filepath.Glob(p.root + "/*.blocked-*"); len(blocked) != 1 || !strings.HasPrefix(filepath.Base(blocked[0]), ".nvim.lua.") {
		t.Errorf("the renamed files are %q, want only .nvim.lua", blocked)
	}
}

func TestJobListTellsOfABlockedRun(t *testing.T) {
	p, _ := neighbourhood(t, map[string]string{"data/cases": "", "code/mono/app/.env": secret})
	for i, c := range [][2]string{{"cat .env", "no plain pass"}, {"cat ~/data/cases", "!no plain pass"}} {
		p.suite(c[0] + "; true")
		p.background("pytest", RunOptions{})
		eventually(t, "the job ended", func() bool { return !p.List()[i].Running })
		wantText(t, p.List()[i].State, "exit code 0", c[1])
	}
}

func TestWrapperThatIsSlowToGoLeavesNoJob(t *testing.T) {
	p := sandboxed(t, nil)
	p.request.Options.Wrapper = "bwrap --dev-bind / / --unshare-all --die-with-parent"
	for range 30 {
		wantText(t, p.allowed("echo a").Footer, "!still runs")
	}
}
