package tests

import (
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestSettingsThatBreakDuringATurnStopIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"private": "mine\n"}, llmtest.Calls(shell("touch m"), call("read_file", "path", "private")), done)
	p.configure(`{"rules": {"deny": ["read_file(private)"]}}`)
	ed := p.open(fake.Ours, nil)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	p.configure(`{"rules": {"deny": ["read_file(private)", `)
	dialog.Choose("Always allow") // which reads the settings again
	contains(t, turn.Wait().Error, "not valid JSON")
	equal(t, "model requests", len(p.model.Requests()), 1)

	p.configure(`{"rules": {"deny": ["read_file(private)"]}}`)
	ed.Prompt("go on").Done()
	lacks(t, p.lastResult(), "mine")
}

func TestPickingToolsKeepsTheLimitOnTheShell(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, shell("touch no"), shell("touch ok"), done)
	ed := p.open(fake.Ours, object{"mode": "yolo", "coreTools": []string{"ShellTool(touch ok)", "bash(echo a,b)", "read"}})
	var now struct{ Tools []string }
	ed.Must(ed.Command("patchpal.setTools", object{}, &now))
	equal(t, "the tools", strings.Join(now.Tools, " "), "ShellTool(touch ok) ShellTool(echo a,b) read")
	ed.Must(ed.Command("patchpal.setTools", object{"tools": append(now.Tools, "grep")}, nil))
	ed.Prompt("go").Done()
	p.wantTree(files{"ok": ""})
	equal(t, "the tools offered", strings.Join(p.lastRequest().Tools, " "), "run_shell read grep")

	err := ed.Command("patchpal.setMode", "wild", nil)
	fails(t, err, `"wild" is not one of`)
	lacks(t, err.Error(), "--mode")
}

func TestUnderAnAskRuleNoGrantOrFlagIsPromised(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, shell("git commit -m x"), done)
	p.configure(`{"rules": {"ask": ["run_shell(git commit)"]}}`)
	lacks(t, p.exits(1, "tool", "--yolo", "bash", `{"cmd": "git commit -m x"}`).stdout, "--yolo")
	ed := p.open(fake.Ours, nil)
	ed.answers(ed.Prompt("go"), "Always allow")
	contains(t, ed.Prompt("/permissions").Done(), "Grants: none")
}

func TestARestrictionInFrontMatterHoldsHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	for value, writes := range map[string]bool{
		"readonly: true": false, "readonly: yes": false, "readonly: 1": false, "readonly: ture": false, "readonly: false": true, "readonly: No": true,
		"mode: Plan": false, "mode: plann": false, "mode: auto-edit": true, "permissionMode: acceptEdits": true,
	} {
		p := newProject(t, files{".patchpal/agents/checker.md": "---\n" + value + "\n---\nCheck.\n"},
			call("task", "subagent_name", "checker", "goal_prompt", "go"), done, done)
		p.open(fake.Ours, nil).Prompt("go").Done()
		equal(t, "write_file with "+value, slices.Contains(p.model.Requests()[1].Tools, "write_file"), writes)
	}
}
