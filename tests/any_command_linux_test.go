package tests

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// python returns a line that runs the code, whose names the line's judge cannot see.
func python(code string) string { return `python3 -c "import os, socket; ` + code + `"` }

func TestPromisesHoldForArbitraryCode(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "python3")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer server.Close()
	before := files{
		"backend/.env": "KEY=hunter2\n", "private/notes": "hunter2", ".vscode/tasks.json": "{}", "db/migrations/1.sql": "old", "a.lock": "old",
		"node_modules/m/index.js": "old",
	}
	p := newProject(t, before)
	p.write(p.home+"/.ssh/id", "hunter2")
	p.write(p.home+"/notes", "old")
	p.configure(`{"mode": "auto-edit", "rules": {"deny": ["read_file(private)", "edit_file(db/migrations)", "edit_file(node_modules/m)"], "ask": ["edit_file(*.lock)"]}}`)
	for code, want := range map[string]string{
		"print(open('backend/.env').read())":                                                          "could not read backend/.env",
		"print(open('private/notes').read())":                                                         "could not read private/notes",
		"print(open(os.environ['HOME'] + '/.ssh/id').read())":                                         "hidden by the sandbox",
		"os.rename('backend', 'b'); print(open('b/.env').read()); os.rename('b', 'backend')":          "hidden by the sandbox",
		fmt.Sprintf("socket.create_connection(('127.0.0.1', %d))", server.Addr().(*net.TCPAddr).Port): "was refused",
		"open(os.environ['HOME'] + '/notes', 'w')":                                                    "could not write",
		"open('.vscode/tasks.json', 'w')":                                                             "could not write",
		"open('.nvim.lua', 'w')":                                                                      "may not create .nvim.lua",
		"open('db/migrations/1.sql', 'w')":                                                            "could not write",
		"open('db/migrations/2.sql', 'w')":                                                            "could not write",
		"os.rename('db', 'moved')":                                                                    "could not remove",
		"os.remove('a.lock')":                                                                         "could not remove",
		"open('b.lock', 'w')":                                                                         "may not create b.lock",
		"open('node_modules/m/index.js', 'w')":                                                        "could not write",
	} {
		cmd := p.command("tool", "run_shell", arguments("command", python(code)))
		told := p.finished(cmd, cmd.Run()).stdout
		contains(t, told, want)
		lacks(t, told, "hunter2")
	}
	p.wantTree(before)
	notes, err := os.ReadFile(p.home + "/notes")
	must(t, err)
	equal(t, "the file outside", string(notes), "old")
}

func TestToolGetsAThrowawayCache(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newProject(t, nil)
	cache := p.home + "/.cache"
	p.env["XDG_CACHE_HOME"] = cache
	p.write(cache+"/browsers/chromium", "downloaded")
	p.write(cache+"/huggingface/token", "hunter2")
	told := p.suite("mkdir ~/.cache/tool && echo cached > ~/.cache/tool/a && cat ~/.cache/tool/a ~/.cache/browsers/chromium ~/.cache/huggingface/token", "pytest")
	contains(t, told, "cached", "downloaded")
	lacks(t, told, "hunter2", "Sandboxed:")
	if _, err := os.Stat(cache + "/tool"); err == nil {
		t.Error("the cache was written to the real home folder")
	}
}

func TestAFileThatTheUserWantsInTmpIsWrittenThere(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	report, log := "/tmp/"+rand.Text()+".md", "/tmp/"+rand.Text()
	t.Cleanup(func() { os.Remove(report); os.Remove(log) })
	ed := newProject(t, nil, call("write_file", "path", report, "content", "report\n"), shell("echo log > "+log), done).open(fake.Ours, autoEdit)
	ed.answers(ed.Prompt("write "+report+" and "+log+"."), "Allow", "Allow")
	for path, want := range map[string]string{report: "report\n", log: "log\n"} {
		got, _ := os.ReadFile(path)
		equal(t, path, string(got), want)
	}
}

func TestTmpLastsForTheConversation(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	dir := "/tmp/" + rand.Text()
	ed := newProject(t, nil,
		call("write_file", "path", dir+".sh", "content", "echo written by the tool\n"),
		shell("mkdir "+dir+" && sh "+dir+".sh > "+dir+"/log"),
		shell("cat "+dir+"/log"),
		call("read_file", "path", dir+"/log"),
		shell("cd /tmp && ls"),
		call("run_shell", "command", "sh "+dir+".sh", "unsandboxed", true), done,
		shell("cat "+dir+"/log"), done).open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("try it"), "Allow")[0], "outside the sandbox")
	results := ed.results()
	contains(t, results[0], "deleted at exit")
	for _, i := range []int{2, 3, 5} {
		contains(t, results[i], "written by the tool")
	}
	contains(t, results[4], filepath.Base(dir)+".sh")
	if left, _ := filepath.Glob(dir + "*"); len(left) > 0 {
		t.Errorf("the real /tmp has %v", left)
	}
	ed.wantTree(files{})
	ed.Run(object{"prompt": "another conversation", "session": "new"}).Done()
	contains(t, ed.lastResult(), "No such file")
}

func TestCommandDialogOffersAutoEdit(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, nil, shell("git init -q"), shell("touch a"), shell("touch b"), done).open(fake.Ours, nil)
	turn := ed.Prompt("go")
	first := ed.AwaitDialog()
	lacks(t, strings.Join(first.Titles(), "|"), "auto-edit") // it would ask there too
	first.Choose("Allow")
	ed.AwaitDialog().Choose("Allow, and switch to auto-edit")
	turn.Done()
	equal(t, "what git sees", ed.git("status", "--short"), "?? a\n?? b\n")
}

func TestPlanModeRunsScriptsWithTheWorkspaceReadOnly(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "python3")
	before := files{"a.txt": "old"}
	p := newProject(t, before, shell(python("print(open('a.txt').read() * 2)")), shell(python("open('a.txt', 'w')")),
		call("run_shell", "command", "touch b", "unsandboxed", true), done)
	p.configure(`{"policies": ["allow-shell"]}`)
	ed := p.open(fake.Ours, object{"mode": "plan"})
	ed.Prompt("look").Done()
	contains(t, ed.results()[0], "oldold")
	contains(t, ed.results()[1], "In plan mode the workspace is read-only")
	contains(t, ed.results()[2], "not permitted")
	equal(t, "dialogs", len(ed.Events("settled")), 0)
	ed.wantTree(before)
}

func TestRunOutsideStartsFromWhatWasThereBefore(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, files{"log": "", ".env": "A=1\n"}, shell(`echo x >> log; f=.e; cat ${f}nv >/dev/null`), done).open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("go"), "Allow")[0], "outside the sandbox", ".env")
	ed.wantTree(files{"log": "x\n", ".env": "A=1\n"})
}

func TestACommandIsNotRunAgainOnTopOfAFolderThatItsFirstRunLeft(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, files{"web/a.js": "1\n", "web/.env": "A=1\n"}, shell(`cp -r web frontend && rm -rf web`), done).open(fake.Ours, autoEdit)
	ed.answers(ed.Prompt("go"), "Allow")
	contains(t, ed.lastResult(), "not run again", "made the folder frontend")
	ed.wantDisk("web/.env", "A=1\n")
	ed.undo()
	ed.wantDisk("web/a.js", "1\n")
}

func TestServerInTheBackgroundStillAsks(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	ed := newProject(t, nil, call("run_shell", "command", "npm run dev", "is_background", true), done).open(fake.Ours, autoEdit)
	contains(t, ed.answers(ed.Prompt("serve"), "Deny")[0], "background job")
}

// Each task goes from a failing test to a commit. Only the commit asks.
func TestRealTasksAskOnlyForTheCommit(t *testing.T) {
	for program, task := range map[string]struct {
		files files
		lines []string
		want  string
	}{
		"python3": {files{
			"slug/__init__.py":   "def slugify(text):\n    return text.lower().replace(' ', '-')\n",
			"tests/test_slug.py": "import unittest\nfrom slug import slugify\n\nclass T(unittest.TestCase):\n    def test_runs(self):\n        self.assertEqual(slugify('a  b'), 'a-b')\n",
			".gitignore":         ".venv\n__pycache__\n.env\n",
		}, []string{
			`git log --oneline | head -5; for f in $(git ls-files '*.py'); do echo "== $f"; cat "$f"; done`,
			`python3 -m venv --without-pip .venv && source .venv/bin/activate && python -m unittest discover -s tests 2>&1 | tail -20`,
			"cat > /tmp/repro_slug.py <<'EOF'\nfrom slug import slugify\nprint(repr(slugify('a  b')))\nEOF",
			`PYTHONPATH=. python /tmp/repro_slug.py`,
			"python - <<'EOF'\nimport pathlib\np = pathlib.Path('slug/__init__.py')\np.write_text(p.read_text().replace(\"text.lower().replace(' ', '-')\", \"'-'.join(text.lower().split())\"))\nEOF",
			`rm /tmp/repro_slug.py; find . -name __pycache__ -not -path './.venv/*' -exec rm -rf {} +; git diff --stat`,
			`source .venv/bin/activate && python -m unittest discover -s tests -v 2>&1 | tail -5`,
		}, "\nOK\n"},
		"go": {files{
			"go.mod": "module m\n\ngo 1.21\n", ".gitignore": ".env\n", "sum.go": "package m\n\nfunc Add(a, b int) int { return a + b }\n",
			"sum_test.go": "package m\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		}, []string{
			`grep -rln 'Add(' --include='*.go' . | xargs wc -l`,
			`mkdir -p internal/calc && mv sum*.go internal/calc/ && sed -i 's/^package m$/package calc/' internal/calc/*.go`,
			`gofmt -r 'Add -> Sum' -w . && go mod tidy && git status --short`,
			`test -z "$(gofmt -l .)" && go test -coverprofile=/tmp/calc_cover.out ./... 2>&1 | tail; head -1 /tmp/calc_cover.out`,
		}, "ok  \tm/internal/calc"},
		"npm": {files{
			"package.json": `{"name": "m", "version": "1.0.0", "scripts": {"test": "node --test", "lint": "node --check index.js"}}`,
			"index.js":     "exports.double = (n) => n * 2\n", ".gitignore": ".env\n",
		}, []string{
			`node -e "console.log(Object.keys(require('./')))"`,
			"mkdir -p test && cat > test/half.test.js <<'EOF'\nrequire('node:test')('half', () => require('assert').equal(require('..').half(4), 2))\nEOF",
			`node test/half.test.js 2>&1 | head -20`,
			`echo 'exports.half = (n) => n / 2' >> index.js && npm pkg set version=1.1.0`,
			`npm run lint && npm test 2>&1 | tail -12`,
		}, "pass 1"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			needsSandbox(t)
			needs(t, program)
			var steps []llmtest.Step
			for _, line := range task.lines {
				steps = append(steps, shell(line))
			}
			task.files[".env"] = "TOKEN=hunter2\n"
			p := newProject(t, task.files, append(steps, shell("git add -A"), shell(`git commit -qm "Finish the task" && git status --short`), done)...)
			p.git("init", "-q")
			p.git("config", "user.name", "a")
			p.git("config", "user.email", "a@example.test")
			p.git("add", ".")
			p.git("commit", "-qm", "Start")
			ed := p.open(fake.Ours, autoEdit)
			contains(t, ed.answers(ed.Prompt("do it"), "Allow for session")[0], "git add -A")
			contains(t, ed.results()[len(steps)-1], task.want, "Exit code: 0")
			lacks(t, ed.told(), "hunter2", "Sandboxed:")
			contains(t, p.git("log", "-1"), "Finish the task")
		})
	}
}
