package tools_test

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
)

func TestShellPlans(t *testing.T) {
	p := tooltest.New(t, map[string]string{"sub/f": ""})
	plan, err := p.Plan("run_shell", `{"cmd": "make all\nmake install", "path": "sub", "timeout": "5"}`)
	if err != nil || plan.Title != "Run make all ..." || plan.Needs[0].Describe() != "run cd sub && make all\nmake install" {
		t.Errorf("%+v, %v", plan, err)
	}
	if _, err := p.Plan("run_shell", `{"command": "ls", "timeout": -1}`); err == nil || !strings.Contains(err.Error(), "seconds") {
		t.Errorf("a negative timeout gives %v", err)
	}
}
