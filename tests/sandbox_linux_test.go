package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	commands "patchpal-lsp/tools/shell"
)

func needsSandbox(t *testing.T) {
	needs(t, "bwrap")
	if available, why := commands.SandboxStatus(); !available && os.Getenv("CI") == "" {
		t.Skip(why)
	}
}

func TestAnOrdinaryTaskNeedsNoDialog(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "go")
	const tests = "cd sum && go test ./... 2>&1 | tail -30"
	p := newProject(t, files{
		"go.mod": "module m\n\ngo 1.21\n", ".gitignore": ".env\n", ".env": "TOKEN=Sum-hunter2\n",
		"sum/sum.go":      "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
		"sum/sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n",
	},
		shell("ls -la; git log --oneline -5 && git status"), shell("find . -type f -not -path './.git/*' | head"), shell(`grep -rn "Sum" . | head`),
		shell(tests), call("read_file", "path", "sum/sum.go"), edit("sum/sum.go", "a - b", "a + b"), shell(tests),
		shell("gofmt -l . && go vet ./... && git status --short"), shell("git diff"), done)
	p.git("init", "-q")
	p.git("add", ".")
	p.git("commit", "-qm", "Add sums")

	ed := p.open(fake.Ours, autoEdit)
	ed.Prompt("fix the sum").Done()
	equal(t, "settled dialogs", len(ed.Events("settled")), 0)
	results := ed.results()
	for i, want := range []string{"Add sums", "./sum/sum.go", "sum/sum.go:3:", "wrong sum", "a - b", "sum/sum.go", "ok  \tm/sum", " M sum/sum.go", "+func Sum(a, b int) int { return a + b }"} {
		contains(t, results[i], want)
	}
	lacks(t, ed.told(), "hunter2", "Sandboxed:", "no plain pass")
	equal(t, "what git sees", p.git("status", "--short", "--ignored"), " M sum/sum.go\n!! .env\n")
}

func TestTestsThatMissTheirDatabaseAskOnceToRunOutside(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	database := httptest.NewServer(http.NotFoundHandler())
	defer database.Close()
	p := newProject(t, nil, shell("pytest -q"), done)
	p.write(".venv/bin/pytest", fmt.Sprintf("#!/usr/bin/env bash\nif { : >/dev/tcp/%s; } 2>/dev/null; then echo 1 passed; else echo 1 skipped; fi\n",
		strings.Replace(database.Listener.Addr().String(), ":", "/", 1)))
	must(t, os.Chmod(filepath.Join(p.root, ".venv/bin/pytest"), 0o755))

	ed := p.open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("test it"), "Deny")[0], "outside the sandbox", "local service", `start with "pytest"`)
	contains(t, ed.lastResult(), "1 skipped", "no plain pass")
	ed.model.Add(shell("pytest -q"), shell("pytest -x"), done)
	ed.answers(ed.Prompt("again"), "Always allow")
	contains(t, ed.results()[1], "1 skipped", "no plain pass")
	contains(t, ed.results()[2], "1 passed")
	ed.quit()

	ed = ed.open(fake.Ours, autoEdit)
	ed.model.Add(shell("pytest -v | tail"), done, shell("pytest --snapshot-update"), done)
	ed.Prompt("another day").Done()
	contains(t, ed.lastResult(), "1 passed")
	lacks(t, ed.lastResult(), "Sandboxed:")
	ed.answers(ed.Prompt("update them"), "Deny")
}

func TestPlanModeMayAskForVersionsAndStillWritesNothing(t *testing.T) {
	needsSandbox(t)
	before := files{".venv/bin/python": "#!/bin/sh\ntouch planted 2>/dev/null; echo Python 3.99\n"}
	ed := startIn(t, "plan", before, shell("python --version"), shell("python --version > version"), done)
	must(t, os.Chmod(filepath.Join(ed.root, ".venv/bin/python"), 0o755))
	ed.Prompt("which Python?").Done()
	contains(t, ed.results()[0], "Python 3.99")
	contains(t, ed.results()[1], "plan mode")
	ed.wantTree(before)
}

// suite gives the project a test runner that runs this script, and returns what a run tells the model.
func (p *project) suite(script, line string) string {
	p.write(".venv/bin/pytest", "#!/usr/bin/env bash\n"+script+"; true\n")
	must(p.t, os.Chmod(filepath.Join(p.root, ".venv/bin/pytest"), 0o755))
	cmd := p.command("tool", "run_shell", arguments("command", line))
	return p.finished(cmd, cmd.Run()).stdout
}

func TestARuleHidesWhatItNamesInInstalledSoftware(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	tac, err := filepath.EvalSymlinks(needs(t, "tac"))
	must(t, err)
	p := newProject(t, files{"node_modules/a/licence.txt": "hunter2", "node_modules/a/index.js": "public code", "node_modules/b/deep/x": "hunter2"})
	for name, text := range (files{"inner/lib.rs": "hunter2", "open/a.token": "hunter2", "open/lib.rs": "public crate"}) {
		p.write(p.home+"/.cargo/registry/"+name, text)
	}
	p.configure(`{"rules": {"ask": ["read_file(node_modules/b/**)"], "deny": ["read_file(node_modules/a/licence.txt)",
		"read_file(~/.cargo/registry/inner)", "read_file(~/.cargo/registry/*/*.token)", "read_file(` + tac + `)"]}}`)
	told := p.suite("mv node_modules/a moved; grep -rh . moved node_modules ~/.cargo; cat "+tac, "pytest")
	contains(t, told, "public code", "public crate", "no plain pass", "registry/inner", "node_modules/a/licence.txt, node_modules/b/deep/x")
	lacks(t, told, "hunter2", "ELF")
}

func TestAClosedWorkspaceKeepsTestsFromOtherProjects(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newProject(t, nil)
	p.root = p.home + "/code/mono/app"
	for name, text := range (files{
		"code/mono/.git/HEAD": "", "code/mono/lib/x": "own library", "code/node_modules/m/x": "a package", ".editorconfig": "a setting", "code/bin/true": "",
		"code/other/x": "hunter2", "code/fixtures/x": "hunter2", "notes/x": "hunter2",
	}) {
		p.write(p.home+"/"+name, text)
	}
	contains(t, p.suite("cat ~/code/other/x", "pytest"), "hunter2")

	p.configure(`{"outsideWorkspace": "deny"}`)
	must(t, os.Chmod(p.home+"/code/bin/true", 0o755))
	p.env["PATH"] = p.home + "/code/bin:" + os.Getenv("PATH")
	const own = "cat ../lib/x ../../node_modules/m/x ~/.editorconfig"
	told := p.suite(own, "pytest")
	contains(t, told, "own library", "a package", "a setting")
	lacks(t, told, "no plain pass")
	told = p.suite(own+" ../../{other,fixtures}/x ~/notes/x", "pytest; true")
	lacks(t, told, "hunter2")
	contains(t, told, "no plain pass", "code/other", `outsideWorkspace is "deny"`)
}
