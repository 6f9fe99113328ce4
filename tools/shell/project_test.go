//go:build unix

package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/workspace"
)

const secret = "hunter2-s3cret"

// A project runs lines where only plain reads are permitted.
type project struct {
	*Session
	runner  Runner
	t       testing.TB
	root    string
	request Request
	agreed  []string // descriptions of needs that the user said yes to
	denied  string   // a name that may not be read
}

func newProject(t testing.TB, files map[string]string) *project {
	ws := workspace.New(t.TempDir())
	p := &project{Session: &Session{}, t: t, root: ws.Root()}
	p.request = Request{Files: ws.View(nil), Scratch: &workspace.Scratch{}, Folders: &search.Index{}}
	p.request.Options.StateDir = t.TempDir()
	t.Cleanup(p.request.Scratch.Remove)
	t.Cleanup(p.request.Folders.Close)
	t.Cleanup(p.Close)
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

// enter makes another folder the workspace.
func (p *project) enter(dir string) {
	ws := workspace.New(dir)
	p.root, p.request.Files = ws.Root(), ws.View(nil)
}

// write makes a file; a script is executable.
func (p *project) write(name, text string) {
	p.t.Helper()
	path, mode := name, os.FileMode(0o644)
	if !filepath.IsAbs(name) {
		path = filepath.Join(p.root, name)
	}
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) has(name string) bool { return access.Exists(filepath.Join(p.root, name)) }

func (p *project) judge(text string) *Command {
	p.t.Helper()
	req := p.request
	req.Text = text
	if p.denied != "" {
		req.Rules.Unreadable = []workspace.Glob{workspace.Glob(p.denied)}
	}
	c, err := Judge(req)
	if err != nil {
		p.t.Fatal(err)
	}
	return c
}

// background starts a job.
func (p *project) background(text string, how RunOptions) Outcome {
	p.t.Helper()
	p.request.Background = true
	defer func() { p.request.Background = false }()
	return p.succeed(text, how)
}

// footer puts a mark after an outcome's footer if it ran in the sandbox.
func footer(o Outcome) string {
	if o.Sandboxed {
		return o.Footer + "\n(inside)"
	}
	return o.Footer
}

func (p *project) run(text string, how RunOptions) (Outcome, error) {
	p.t.Helper()
	if how.Progress == nil {
		how.Progress = func(string) {}
	}
	c := p.judge(text)
	how.Session = p.Session
	how.Outside = slices.Contains(p.agreed, c.Line.Outside("").Describe())
	how.Unguarded = slices.Contains(p.agreed, c.Line.WithoutGuards("").Describe())
	return p.runner.Run(p.t.Context(), c, how)
}

// succeed runs a line that must end well and raise no question.
func (p *project) succeed(text string, how RunOptions) Outcome {
	p.t.Helper()
	outcome, err := p.run(text, how)
	if err != nil || outcome.Failed {
		p.t.Fatalf("%s: %v\n%s%s", text, err, outcome.Text, outcome.Footer)
	}
	return outcome
}

func (p *project) allowed(text string) Outcome {
	p.t.Helper()
	return p.succeed(text, RunOptions{Consented: true})
}

func (p *project) unasked(text string) Outcome {
	p.t.Helper()
	return p.succeed(text, RunOptions{})
}

// question runs an unasked line that must come back with a need whose remark has
// these words. It returns the need's description.
func (p *project) question(text, remark string) (Outcome, string) {
	p.t.Helper()
	outcome, err := p.run(text, RunOptions{})
	n, ok := errors.AsType[*need.Need](err)
	if !ok || !strings.Contains(n.Line.Remark, remark) {
		p.t.Fatalf("%s: %+v, %v (%+v); want a question about %q", text, outcome, err, n, remark)
	}
	return outcome, n.Describe()
}

// wantText checks for each part, or for its absence if it starts with "!".
func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("has %q: %v, in\n%.3000s", part, absent, text)
		}
	}
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	poll, deadline := time.Tick(5*time.Millisecond), time.After(30*time.Second)
	for !condition() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatal("it never happened that " + what)
		}
	}
}

func missingHere(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

func requirePrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			missingHere(t, name+" is not on the PATH")
		} else if name == "cargo" {
			probe := exec.Command(name, "--version") // it may be rustup's stand-in for a toolchain that is not there
			if probe.Env = append(os.Environ(), "RUSTUP_AUTO_INSTALL=0"); probe.Run() != nil {
				missingHere(t, "cargo has no toolchain")
			}
		}
	}
}
