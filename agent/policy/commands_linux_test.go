package policy_test

import (
	"os"
	"strings"
	"testing"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools/shell"
)

func TestAutoEditAsksOnlyForWhatTheSandboxCannotDo(t *testing.T) {
	if available, why := shell.SandboxStatus(); !available && os.Getenv("CI") != "true" {
		t.Skip(why)
	}
	text, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	p := tooltest.New(t, map[string]string{
		".env": "", ".env.example": "", ".git/HEAD": "", ".venv/bin/activate": "", "package.json": "", "src/app.py": "", "docs/a.md": "", "tests/test_app.py": "",
	})
	pol := policy.Policy{Mode: policy.ModeAutoEdit}
	p.Env.FileRules, p.Env.Files = pol.FileRules(), p.Env.Files.WithScratch(p.Env.Scratch, true)
	for _, section := range strings.Split(string(text), "\n## ")[1:] {
		lines := strings.Split(strings.TrimSpace(section), "\n")
		t.Logf("%s: %d lines", lines[0], len(lines)-1)
		for _, line := range lines[1:] {
			plan, err := p.Plan("run_shell", map[string]string{"command": strings.ReplaceAll(line, `\n`, "\n")})
			if err != nil {
				t.Fatal(err)
			}
			asks, remark := pol.Decide("run_shell", plan.Needs[0]).Verdict != policy.Allow, plan.Needs[0].Line.Remark
			if asks != (lines[0] != "unasked") || asks && remark == "" {
				t.Errorf("%s: asks: %v, since %q", line, asks, remark)
			}
		}
	}
}
