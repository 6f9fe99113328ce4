package policy_test

import (
	"os"
	"strings"
	"testing"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell"
)

func TestOrdinaryTaskNeedsNoDialog(t *testing.T) {
	if available, why := shell.SandboxStatus(); !available && os.Getenv("CI") != "true" {
		t.Skip(why)
	}
	p := tooltest.New(t, map[string]string{
		".env": "KEY=hunter2\n", "go.mod": "module m\ngo 1.21\n", "m.go": "package m\n\nconst KEY = 1\n",
		"m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestKey(t *testing.T) {\n\tif KEY != 2 {\n\t\tt.Fatal(KEY)\n\t}\n}\n",
	})
	pol := policy.Policy{Mode: "yolo"}
	p.Env.Permits = func(n *need.Need) bool { return pol.Decide("run_shell", n).Verdict == policy.Allow }
	run := func(command, want string) {
		t.Helper()
		plan, err := p.Plan("run_shell", map[string]string{"command": command})
		if err != nil {
			t.Fatal(err)
		}
		d := pol.Decide("run_shell", plan.Needs[0])
		if d.Verdict != policy.Allow {
			t.Fatalf("%s: %+v", command, d)
		}
		result, err := plan.Run(t.Context(), tools.Approval{Consented: d.Consented, Progress: func(string) {}})
		if text := result.Text + result.Footer; err != nil || !strings.Contains(text, want) || strings.Contains(text, "hunter") {
			t.Fatalf("%s: %v\n%s", command, err, text)
		}
	}
	run("git init -q && git add . && echo MORE=hunter3 >> .env", "Exit code: 0")

	pol.Mode = "auto-edit"
	run("ls -la && git status --short", "AM .env")
	run("grep -rn KEY . | sort | head", "m.go:3:const KEY = 1")
	run("sed -n 1,9p m.go; wc -l *.go", "package m")
	p.Write("m.go", "package m\n\nconst KEY = 2\n")
	run("go test ./... 2>&1 | tail -5", "ok  \tm")
	run("git diff", "+const KEY = 2")
}
