package tests

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"patchpal-lsp/tests/fake"
)

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "patchpal-build-"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		os.RemoveAll(buildDir)
		os.Exit(status)
	}))
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("PATCHPAL_BINARY"); built != "" {
		return built, nil
	}
	path := filepath.Join(buildDir, "patchpal-lsp")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if out, err := exec.Command("go", "build", "-o", path, "../cmd/patchpal-lsp").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// binary returns the built server, or the one that PATCHPAL_BINARY names.
func binary(t *testing.T) string {
	path, err := buildOnce()
	must(t, err)
	return path
}

// needs returns a program's path. Without it the test is skipped, except in CI.
func needs(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", program)
	}
	must(t, err)
	return path
}

func notOnWindows(t *testing.T, reason string) {
	if runtime.GOOS == "windows" {
		t.Skip(reason)
	}
}

// environ is the project's environment, with the toolchains of this machine and none of its keys.
func (p *project) environ() []string {
	environ := []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + p.home}
	for _, name := range []string{"SystemRoot", "ComSpec", "PATHEXT", "ProgramFiles", "TEMP"} {
		if runtime.GOOS == "windows" {
			environ = append(environ, name+"="+os.Getenv(name))
		}
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		environ = append(environ, name+"="+goEnv()[name])
	}
	for name, value := range p.env {
		environ = append(environ, name+"="+value)
	}
	return environ
}

var goEnv = sync.OnceValue(func() map[string]string {
	out, _ := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	values := append(strings.Split(string(out), "\n"), "", "", "")
	return map[string]string{"GOCACHE": values[0], "GOMODCACHE": values[1], "GOROOT": values[2]}
})

type ran struct {
	stdout, stderr string
	status         int
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(p.t), args...)
	cmd.Dir, cmd.Env = p.root, p.environ()
	cmd.Stdout, cmd.Stderr = &strings.Builder{}, &strings.Builder{}
	return cmd
}

// openBuilt opens the project in one of our clients, with this program as its server.
func (p *project) openBuilt(program string, settings object) *editor {
	cmd := exec.Command(program, "--stdio")
	cmd.Dir, cmd.Env = p.root, p.environ()
	toServer, err := cmd.StdinPipe()
	must(p.t, err)
	fromServer, toEditor := io.Pipe()
	cmd.Stdout = toEditor
	must(p.t, cmd.Start())
	ed := &editor{project: p, served: make(chan error, 1)}
	go func() {
		ed.served <- cmd.Wait()
		toEditor.Close()
		close(ed.served)
	}()
	ed.Editor = fake.Connect(p.t, p.root, fake.Ours, pipes{fromServer, toServer})
	p.t.Cleanup(func() { toServer.Close(); ed.quit() })
	ed.Initialize(settings)
	return ed
}

func (p *project) finished(cmd *exec.Cmd, err error) ran {
	p.t.Helper()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(p.t, err)
	}
	return ran{fmt.Sprint(cmd.Stdout), fmt.Sprint(cmd.Stderr), cmd.ProcessState.ExitCode()}
}

// exits runs the binary in the project, and checks its exit status.
func (p *project) exits(status int, args ...string) ran {
	p.t.Helper()
	cmd := p.command(args...)
	r := p.finished(cmd, cmd.Run())
	if r.status != status {
		p.t.Errorf("%q exited with %d, want %d:\n%s%s", args, r.status, status, r.stdout, r.stderr)
	}
	return r
}

func (p *project) succeeds(args ...string) ran {
	p.t.Helper()
	return p.exits(0, args...)
}

func (p *project) git(args ...string) string {
	p.t.Helper()
	cmd := exec.Command(needs(p.t, "git"), append([]string{"-c", "user.name=a", "-c", "user.email=a@example.test"}, args...)...)
	cmd.Dir, cmd.Env = p.root, []string{"HOME=" + p.home}
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %s: %v: %s", args, err, output)
	}
	return string(output)
}
