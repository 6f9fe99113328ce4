package policy_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/workspace"
)

func TestMain(m *testing.M) {
	m.Run()
}

type project struct {
	*workspace.Workspace
	t testing.TB
}

func newProject(t testing.TB) project {
	root := filepath.Join(t.TempDir(), "project")
	for _, name := range []string{".env", "main.go", "private/plan.txt"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return project{workspace.New(root), t}
}

// need reads "read PATH", "edit PATH", "web HOST", "mcp TOOL", "memory" and
// "run LINE". For "run", "bare" has no sandbox, and "leave" asks to leave it.
func (p project) need(action string) (tool string, n *need.Need) {
	switch verb, object, _ := strings.Cut(action, " "); verb {
	case "read", "edit":
		at, err := p.Resolve(object)
		if err != nil {
			p.t.Fatal(err)
		}
		return map[string]string{"read": "grep", "edit": "apply_patch"}[verb], at.Need(need.Kind(verb))
	case "web":
		return "web_fetch", &need.Need{Kind: need.Web, Host: object}
	case "mcp":
		return object, &need.Need{Kind: need.MCP, Tool: object}
	case "memory":
		return "save_memory", &need.Need{Kind: need.Memory}
	default:
		line, _ := classify.Line(object, classify.Place{Dir: p.Describe(p.Root()), Resolve: p.Resolve})
		line.Sandbox, line.Unsandboxed = verb != "bare", verb == "leave"
		return "run_shell", &need.Need{Kind: need.Command, Line: line}
	}
}

// check wants "free", "consented", "ask" or "deny" for each action.
func (p project) check(pol policy.Policy, want string, actions ...string) {
	p.t.Helper()
	for _, action := range actions {
		d := pol.Decide(p.need(action))
		got := d.Verdict.String()
		if d.Verdict == policy.Allow {
			got = map[bool]string{false: "free", true: "consented"}[d.Consented]
		}
		if got != want || d.Verdict == policy.Deny && d.Reason == "" {
			p.t.Errorf("%+v: %s: %s (%s), want %s", pol, action, got, d.Reason, want)
		}
	}
}

func canonical(name string) string {
	return map[string]string{
		"bash": "run_shell", "run_shell": "run_shell", "read_file": "read_file", "grep": "grep", "edit_file": "edit_file",
		"write_file": "write_file", "web_fetch": "web_fetch", "save_memory": "save_memory", "task": "task",
	}[name]
}

func rules(t testing.TB, texts ...string) (parsed []policy.Rule) {
	t.Helper()
	for _, text := range texts {
		rule, err := policy.ParseRule(text, canonical)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, rule)
	}
	return parsed
}

func TestPermissionTable(t *testing.T) {
	p := newProject(t)
	for _, row := range []struct {
		cells   string // ask, auto-edit, plan, yolo
		actions []string
	}{
		{"free free free consented", []string{"read main.go", "read .env.example", "read .git/HEAD", "run ls | wc -l", "bare git diff", "run ls .env", "run go version", "run python3 -m pip list | head"}},
		{"ask ask ask consented", []string{"read ../x", "read .env", "run cat .env", "run ls ..", "leave ls", "bare go version", "web go.dev", "run ping -c1 example.test"}},
		{"ask free deny consented", []string{"edit main.go", "edit new/file.txt", "edit .github/README.md"}},
		{"ask ask deny consented", []string{"edit ../x", "edit .git/config", "edit .patchpal/settings.json", "edit .vscode/tasks.json", "edit .env"}},
		{"free free free consented", []string{"run go test ./... | tail", "run uv run pytest", "run npx tsc", "run go version && go build", "run tox", "run uv run python -V", "run pnpm test"}},
		{"ask ask deny consented", []string{"bare go test", "leave go test", "bare touch m", "run git commit -m x", "run npm i x", "mcp mcp__s__t", "memory"}},
		{"ask ask ask consented", []string{"run go test; cat .env", "run go test; ping example.test"}},
		{"ask free free consented", []string{"run touch m", "run python -c 'print(1)'", "run ls '"}},
		{"ask free deny consented", []string{"run ls > m"}},
		{"deny deny deny deny", []string{"run sudo ls", "run su", "run doas ls"}},
	} {
		for i, mode := range []string{"ask", "auto-edit", "plan", "yolo"} {
			p.check(policy.Policy{Mode: mode}, strings.Fields(row.cells)[i], row.actions...)
		}
		p.check(policy.Policy{Mode: "YOLO!"}, strings.Fields(row.cells)[0], row.actions...)
	}
}

// disguises are ways to run CMD.
var disguises = []string{
	"CMD", "ls && CMD", "ls | CMD", "(CMD) &", "X=1 CMD", "/usr/bin/CMD", `\CMD`, "env -u A B=1 CMD", "env -S 'CMD'", "nice -n 5 nohup CMD",
	"timeout -s KILL 5 CMD", "command CMD", "exec CMD", "time CMD", "ls | xargs -n 1 CMD", `find . -exec CMD \;`, "watch -n 1 'CMD'",
	"echo $(CMD)", "echo `CMD`", "cat <(CMD)", "cat <<E\n$(CMD)\nE", "X=$(CMD)", "ls > $(CMD)", "export X=$(CMD)", "f() { CMD; }", "if CMD; then :; fi",
	"bash -c 'CMD'", `sh -euc "bash -o pipefail -lc 'CMD'"`, "eval 'CMD'", "trap 'CMD' EXIT", "echo 'CMD' | sh", "bash <<E\nCMD\nE",
	"c='CMD'; $c", `c='CMD'; bash -c "$c"`, "uv run CMD", "CMD\n)",
}

func TestBlocksHoldBehindDisguises(t *testing.T) {
	p := newProject(t)
	pol := policy.Policy{Mode: "yolo", Allow: rules(t, "run_shell"), Deny: rules(t, "bash(git push)", "run_shell(rm -rf)")}
	for _, disguise := range disguises {
		for _, command := range []string{"sudo id", "git push", "git -C . push origin", "rm x -f -r"} {
			p.check(pol, "deny", "run "+strings.ReplaceAll(disguise, "CMD", command))
		}
		p.check(pol, "consented", "run "+strings.ReplaceAll(disguise, "CMD", "git status"))
	}
	p.check(pol, "deny", `run s"u"do id`, "run git $VERB", "run {sudo,id}")
	p.check(pol, "consented", "run grep sudo main.go", "run timeout 5 grep sudo main.go", "run git commit -m 'do not git push; no sudo'",
		"run git stash push", "run rm -r x", "run command -v sudo", "run cat > x <<E\nsudo id\nE")
	pol.AllowSudo = true
	p.check(pol, "consented", "run sudo id")
	p.check(pol, "deny", "run sudo -u me git push", "run su me -c 'git push'")
}

func TestAllowRulesCoverNoMoreThanTheySay(t *testing.T) {
	p := newProject(t)
	pol := policy.Policy{Allow: rules(t, "run_shell(make lint)", "bash(go test:*)", "run_shell(grep)", "edit_file(docs/**)", "write_file(*.json)",
		"web_fetch(Go.dev)", "web_fetch(*.example.test)", "mcp__db", "read_file(.env.test)")}
	p.check(pol, "consented", "run make lint", "run make lint -j4 2>&1 | tail", "run cd private && make lint", "run go test ./...", "leave go test",
		"edit docs/a/b.md", "edit a/b.json", "web go.dev", "web a.example.test", "mcp mcp__db__query", "read .env.test")
	p.check(pol, "free", "run grep -r x .", "run ping go.dev", "run cat .env.test")
	p.check(pol, "ask", "run make linter", "run make lint; touch m", "run make lint > m", "run make lint $(touch m)", "run X=1 make lint", "run ./make lint",
		"run make lint; pytest", "run make lint; cat ../x", "run grep x .env", "edit docs/../main.go", "edit docs/.env", "edit docs/.git/config",
		"edit .vscode/tasks.json", "edit ../a.json", "web pkg.go.dev", "web evilexample.test", "mcp mcp__db2__query", "read .env")
	pol.Mode = "plan"
	p.check(pol, "deny", "leave make lint", "edit docs/a.md", "mcp mcp__db__query")

	pol = policy.Policy{}
	for _, name := range []string{"allow-write", "allow-shell", "allow-web"} {
		pol.Allow = append(pol.Allow, policy.Shorthand(name)...)
	}
	p.check(pol, "consented", "edit main.go", "run touch m > x", "run cat ../x", "web go.dev")
	p.check(pol, "ask", "edit .git/config", "edit ../x", "read .env", "read ../x", "run cat .env", "run cat < .env", "run bash -c 'cat .env'", "memory")
}

func TestRulesOnFilesHoldForEveryToolAndTheShell(t *testing.T) {
	p := newProject(t)
	pol := policy.Policy{Mode: "yolo", Deny: rules(t, "read_file(private)", "write_file(*.lock)", "web_fetch(evil.test)"), Ask: rules(t, "edit_file(main.go)", "run_shell(git commit)")}
	pol.Grants = rules(t, "edit_file", "run_shell(git commit)")
	p.check(pol, "deny", "read private/plan.txt", "read a/PRIVATE/b", "run cat private/*", "run cd private", "run cp private/plan.txt x", "run wc < private/plan.txt",
		"run bash -c 'cat private/plan.txt'", "run git show HEAD:private/plan.txt", "edit a/b.lock", "run echo > a.lock", "web www.evil.test", "run ping evil.test")
	p.check(pol, "ask", "edit main.go", "run ls && git commit -m x", "run echo >> main.go")
	p.check(pol, "consented", "read privateer", "edit other.go", "web notevil.test")
	p.check(policy.Policy{Deny: rules(t, "read_file(priv\u00e9)", "read_file(cafe\u0301)")}, "deny", "read prive\u0301/a", "read caf\u00e9")
	p.check(policy.Policy{Deny: rules(t, "read_file(app/[locale]/**)")}, "deny", "read app/[locale]/page.tsx")
	p.check(policy.Policy{Deny: rules(t, "read_file(.*)")}, "free", "read .", "run grep -r x .")
	p.check(policy.Policy{Deny: rules(t, "read_file")}, "free", "run echo a")
	p.check(policy.Policy{Deny: rules(t, "read_file")}, "deny", "read main.go", "run cat main.go", "run git diff", "run grep -r x")
}

func TestOutsideSetting(t *testing.T) {
	p := newProject(t)
	p.check(policy.Policy{Outside: "allow"}, "free", "read ../x", "run cat ../x")
	p.check(policy.Policy{Outside: "allow", Mode: "auto-edit"}, "ask", "edit ../x", "read ../.env", "run cat /proc/self/environ")
	p.check(policy.Policy{Outside: "deny", Mode: "yolo"}, "deny", "read ../x", "edit ../x", "run ls ..")
}

func TestShellOnly(t *testing.T) {
	p := newProject(t)
	pol := policy.Policy{Mode: "yolo", ShellOnly: []string{"npm test", "npm run lint"}}
	p.check(pol, "consented", "run npm test -- -x 2>&1", "run npm test && npm run lint")
	p.check(pol, "deny", "run ls", "run npm testx", "run npm test; ls", "run npm test $(id)", "run npm test > m", "run X=1 npm test", "run npm test '")
}

func TestSandboxAlwaysIsLeftOnlyByDialog(t *testing.T) {
	tool, n := newProject(t).need("leave go test")
	n.Line.Confined = true
	pol := policy.Policy{Mode: "yolo", Allow: rules(t, "run_shell")}
	if granted, _ := policy.Grant(tool, n); pol.Decide(tool, n).Verdict != policy.Ask || granted != nil {
		t.Errorf("decision %+v, grants %v", pol.Decide(tool, n), granted)
	}
}

func TestBareRules(t *testing.T) {
	pol := policy.Policy{Deny: rules(t, "write_file", "grep", "mcp__db__*", "run_shell(rm)"), Ask: rules(t, "task")}
	for tool, want := range map[string]bool{"apply_patch": true, "grep": true, "mcp__db__drop": true, "read_file": false, "run_shell": false, "task": false} {
		if pol.Forbids(tool) != want || pol.AsksFor(tool) != (tool == "task") {
			t.Errorf("%s: forbidden %v, asked for %v", tool, pol.Forbids(tool), pol.AsksFor(tool))
		}
	}
}

// remember grants a need, and reads the rules back as they would be stored.
func remember(t testing.TB, tool string, n *need.Need) (policy.Policy, string) {
	granted, covers := policy.Grant(tool, n)
	var pol policy.Policy
	for _, rule := range granted {
		if pol.Grants = append(pol.Grants, rules(t, rule.String())...); pol.Grants[len(pol.Grants)-1] != rule {
			t.Fatalf("%#v reads back as %#v", rule, pol.Grants)
		}
	}
	return pol, covers
}

func TestGrantsAreAsNarrowAsTheirDialog(t *testing.T) {
	p := newProject(t)
	for _, c := range []struct {
		action, covers string
		also, not      []string
	}{
		{"run git add . && git commit -m one", `commands that start with "git add" and commands that start with "git commit"`,
			[]string{"run git commit -am two", "run git commit -m \"$(cat <<'E'\nthree\nE\n)\""},
			[]string{"run git push", "run git commit --amend", "run git commit -m \"$(touch m)\"", "run git commit; rm x", "run git add .env"}},
		{"run git add .", `commands that start with "git add" and commands that start with "git commit"`, []string{"run git commit -m x"}, []string{"run git push"}},
		{"run npm install zod", `commands that start with "npm install" and commands that start with "npm i"`, []string{"run npm install", "run npm i -D @types/node vitest@2"},
			[]string{"run npm i -g x", "run npm install --prefix x y", "run npm i git+https://example.test/x", "run npm publish"}},
		{"run pip install -e .", `commands that start with "pip install"`, []string{"run pip install -r requirements.txt"}, []string{"run pip install --user x"}},
		{"run git push", `commands that start with "git push"`, []string{"run git push -u origin main"}, []string{"run git push -f", "run git push --forc", "run git push origin :main", "run git push origin +main"}},
		{"run rm a", "this exact command", nil, []string{"run rm a b", "run rm -r a", "run cd private && rm a"}},
		{"run python x.py > log", "this exact command", nil, []string{"run python y.py > log"}},
		{"run cat .env", "this exact command", nil, []string{"run cat .env.local"}},
		{"run npm run lint", `commands that start with "npm run lint"`, nil, []string{"run npm run deploy"}},
		{"leave go test ./...", `commands that start with "go test", outside the sandbox`, []string{"run go test -run X ./a"}, []string{"run go test -exec x", "run go test ..", "bare go build"}},
		{"leave npm run test", `commands that start with "npm run test", outside the sandbox`, nil, []string{"run npm run test -- -u"}},
		{"edit main.go", "all edits in the workspace, except for secret and protected files", []string{"edit a/b"}, []string{"edit .env", "edit .git/x", "edit ../x", "run touch m"}},
		{"edit .vscode/tasks.json", "edits of .vscode/tasks.json", nil, []string{"edit .vscode/launch.json", "edit main.go"}},
		{"read .env", "reading .env", nil, []string{"read private/.env", "edit .env"}},
		{"web go.dev", "requests to go.dev", nil, []string{"web pkg.go.dev"}},
		{"mcp mcp__db__query", "every call of mcp__db__query", nil, []string{"mcp mcp__db__drop", "mcp mcp__db__query__all"}},
		{"memory", "saving memories", nil, []string{"edit main.go"}},
	} {
		tool, n := p.need(c.action)
		pol, covers := remember(t, tool, n)
		if covers != c.covers {
			t.Errorf("%s covers %s, want %s", c.action, covers, c.covers)
		}
		p.check(pol, "consented", append(c.also, c.action)...)
		p.check(pol, "ask", c.not...)
	}
}

func TestAnyGrantAllowsItsOwnNeed(t *testing.T) {
	p := newProject(t)
	proptest.Check(t, func(rt *rapid.T) {
		start := rapid.SampledFrom([]string{"read ../", "edit ../", "edit .git/", "run touch ", "run npm run ", "run git commit ", "run ping "}).Draw(rt, "start")
		action := start + rapid.StringOf(rapid.RuneFrom([]rune("ab é*?[]{},()'\"\\=:$;\n"))).Draw(rt, "rest")
		if verb, name, _ := strings.Cut(action, " "); verb != "run" && runtime.GOOS == "windows" {
			if _, err := p.Resolve(name); err != nil {
				return // no name that Windows takes
			}
		}
		tool, n := p.need(action)
		if pol, _ := remember(t, tool, n); len(pol.Grants) > 0 && pol.Decide(tool, n).Verdict != policy.Allow {
			rt.Fatalf("%q is not allowed by %v", action, pol.Grants)
		}
	})
}

var badRules = []string{"", "nonsense", "run_shell(", "run_shell()", "run_shell(a; b)", "run_shell(a 'b)", "run_shell($X)", "task(x)", "mcp__a__b(x)",
	"read_file([a)", "read_file(../x)", "web_fetch(https://go.dev)", "web_fetch(go.dev:443)", "web_fetch(go*)"}

func TestBadRulesAreErrors(t *testing.T) {
	for _, text := range badRules {
		if rule, err := policy.ParseRule(text, canonical); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q gives %v, %v", text, rule, err)
		}
	}
}

func FuzzParseRule(f *testing.F) {
	for _, text := range append(badRules, "bash(git 'a b' -x:*)", "read_file(~/a/**)", "run_shell(=a > b)", "web_fetch(*.a.b)") {
		f.Add(text)
	}
	p := newProject(f)
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := policy.ParseRule(text, canonical)
		if err != nil {
			return
		}
		if again, err := policy.ParseRule(rule.String(), canonical); again != rule {
			t.Errorf("%#v reads back as %#v, %v", rule, again, err)
		}
		for _, action := range []string{"read a/b", "run git -x a", "web a.b"} {
			(&policy.Policy{Deny: []policy.Rule{rule}}).Decide(p.need(action))
		}
	})
}

func BenchmarkPlainRead(b *testing.B) {
	tool, n := newProject(b).need("read main.go")
	pol := &policy.Policy{}
	for b.Loop() {
		pol.Decide(tool, n)
	}
}
