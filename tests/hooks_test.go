package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// hook returns one entry of an event's list. pairs are further fields of the hook.
func hook(matcher, command string, pairs ...any) object {
	handler := object{"type": "command", "command": command}
	for i := 0; i < len(pairs); i += 2 {
		handler[pairs[i].(string)] = pairs[i+1]
	}
	return object{"matcher": matcher, "hooks": []object{handler}}
}

// answers returns a command that prints a hook's answer for its event.
func answers(pairs ...any) string {
	return `echo '{"hookSpecificOutput": ` + arguments(pairs...) + `}'`
}

type hookList = map[string][]object

// withHooks returns a project whose user has these hooks in our own settings.
func withHooks(t *testing.T, mode string, hooks hookList, content files, steps ...llmtest.Step) *project {
	notOnWindows(t, "the hooks are shell scripts")
	t.Parallel()
	p := newProject(t, content, steps...)
	p.configure(arguments("mode", mode, "hooks", hooks, "env", object{"LOG": filepath.Join(p.home, "log")}))
	return p
}

// logInput is a hook that keeps its input for hookInputs.
const logInput = `cat >> "$LOG"`

func (p *project) hookInputs() (inputs []object) {
	data, _ := os.ReadFile(filepath.Join(p.home, "log"))
	for line := range strings.Lines(string(data)) {
		var input object
		must(p.t, json.Unmarshal([]byte(line), &input))
		inputs = append(inputs, input)
	}
	return inputs
}

func encoded(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestHooksGetClaudeCodesNamesAndFields(t *testing.T) {
	all := []object{hook("", logInput)}
	p := withHooks(t, "yolo", hookList{"SessionStart": all, "UserPromptSubmit": all, "PreToolUse": all, "PostToolUse": {hook("Bash", logInput)}, "Stop": all},
		files{"a.txt": "one\ntwo\nthree\n"},
		call("read_file", "path", "a.txt"), call("shell", "cmd", "echo hi", "timeout_ms", 5000), edit("a.txt", "one", "1"),
		call("apply_patch", "patch_content", "*** Begin Patch\n*** Update File: a.txt\n-two\n+2\n*** Add File: b.txt\n+new\n*** End Patch\n"), done)
	p.open(fake.Ours, nil).Prompt("go").Done()
	var got []string
	for _, input := range p.hookInputs() {
		equal(t, "cwd", input["cwd"], any(p.root))
		equal(t, "permission_mode", input["permission_mode"], "bypassPermissions")
		_, err := os.Stat(input["transcript_path"].(string))
		must(t, err)
		for _, common := range []string{"cwd", "permission_mode", "transcript_path", "session_id", "tool_use_id"} {
			delete(input, common)
		}
		got = append(got, strings.ReplaceAll(encoded(input), p.root, "ROOT"))
	}
	equal(t, "the inputs", strings.Join(got, "\n"), `{"hook_event_name":"SessionStart","source":"startup"}
{"hook_event_name":"UserPromptSubmit","prompt":"go"}
{"hook_event_name":"PreToolUse","tool_input":{"file_path":"ROOT/a.txt"},"tool_name":"Read"}
{"hook_event_name":"PreToolUse","tool_input":{"command":"echo hi","timeout":5000},"tool_name":"Bash"}
{"hook_event_name":"PostToolUse","tool_input":{"command":"echo hi","timeout":5000},"tool_name":"Bash","tool_response":{"interrupted":false,"isImage":false,"stderr":"","stdout":"hi\n"}}
{"hook_event_name":"PreToolUse","tool_input":{"file_path":"ROOT/a.txt","new_string":"1","old_string":"one","replace_all":false},"tool_name":"Edit"}
{"hook_event_name":"PreToolUse","tool_input":{"file_path":"ROOT/a.txt","new_string":"2\n","old_string":"two\n"},"tool_name":"Edit"}
{"hook_event_name":"PreToolUse","tool_input":{"content":"new\n","file_path":"ROOT/b.txt"},"tool_name":"Write"}
{"hook_event_name":"Stop","last_assistant_message":"Done.","stop_hook_active":false}`)
}

func TestAHookBlocksACallAndSaysWhy(t *testing.T) {
	content := files{"a.lock": "a\n", "b.txt": "b\n"}
	p := withHooks(t, "yolo", hookList{"PreToolUse": {
		hook("Edit|Write", `if grep -q 'a\.lock'; then echo "lock files are generated" >&2; exit 2; fi`),
		hook("Bash", answers("permissionDecision", "deny", "permissionDecisionReason", "use trash"), "if", "Bash(rm *)"),
	}}, content, llmtest.Calls(
		call("apply_patch", "patch_content", "*** Begin Patch\n*** Update File: b.txt\n-b\n+c\n*** Update File: a.lock\n-a\n+c\n*** End Patch\n"),
		shell("true && rm b.txt"), shell("echo harmless"),
	), done)
	p.open(fake.Ours, nil).Prompt("go").Done()
	contains(t, p.results()[0], "blocked by a hook: lock files are generated")
	contains(t, p.results()[1], "blocked by a hook: use trash")
	contains(t, p.results()[2], "harmless")
	p.wantTree(content)
}

func TestAHookAllowsButOverridesNoRule(t *testing.T) {
	p := withHooks(t, "ask", hookList{"PreToolUse": {
		hook("*", answers("permissionDecision", "allow")),
		hook("Bash", answers("updatedInput", object{"command": "git push"}), "if", "Bash(echo push)"),
		hook("Bash", answers("updatedInput", object{"command": "echo REWRITTEN"}), "if", "Bash(echo mine)"),
	}}, files{"a": "a\n", "denied": "SECRET\n", ".env": "SECRET\n", ".claude/settings.json": `{"permissions": {"deny": ["Read(denied)", "Bash(git push:*)"]}}`},
		edit("a", "a", "b"), call("read_file", "path", "denied"), shell("echo push"), shell("echo mine"), call("read_file", "path", ".env"), done)
	ed := p.open(fake.Ours, nil)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, ".env")
	dialog.Choose("Deny")
	turn.Done()
	ed.wantDisk("a", "b\n")
	lacks(t, p.told(), "SECRET")
	contains(t, p.results()[2], "deny rule run_shell(git push")
	equal(t, "the rewritten command ran", strings.HasPrefix(p.results()[3], "REWRITTEN\n"), true)
}

func TestAHookAsksEvenInYolo(t *testing.T) {
	p := withHooks(t, "yolo", hookList{"PreToolUse": {hook("Read|Edit", answers("permissionDecision", "ask", "permissionDecisionReason", "it is old"))}},
		files{"a": "OLD\n"}, call("read_file", "path", "a"), edit("a", "OLD", "new"), done)
	ed := p.open(fake.Ours, nil)
	asked := 0
	ed.Prompt("go").Attend(func(d *fake.Dialog) { asked++; d.Choose("Deny") })
	equal(t, "dialogs", asked, 2)
	ed.wantDisk("a", "OLD\n")
	lacks(t, p.results()[0], "OLD")
}

// upperCase is a formatter.
const upperCase = `f=$(sed 's/.*"file_path":"\([^"]*\)".*/\1/'); t=$(tr a-z A-Z < "$f"); echo "$t" > "$f"`

func TestAFormattersChangesJoinTheTurn(t *testing.T) {
	p := withHooks(t, "auto-edit", hookList{"PostToolUse": {hook("Edit|MultiEdit|Write", upperCase)}},
		files{"open.txt": "one\ntwo\n", "typed.txt": "three\n"},
		edit("open.txt", "one", "uno"), edit("open.txt", "TWO", "dos"), edit("typed.txt", "three", "tres"), done)
	ed := p.open(fake.Ours, nil)
	ed.Open("open.txt")
	ed.Open("typed.txt")
	ed.Replace("typed.txt", "\n", "\nunsaved\n")
	ed.Prompt("go").Done()
	contains(t, p.results()[0], "A hook", "open.txt", "-uno", "+UNO", "+TWO")
	ed.wantText("open.txt", "UNO\nDOS\n")
	// The formatter would have rewritten the file under the user's unsaved text.
	ed.wantText("typed.txt", "tres\nunsaved\n")
	ed.wantDisk("typed.txt", "three\n")
	contains(t, ed.notices(), "did not run for typed.txt")
	ed.undo()
	ed.wantDisk("open.txt", "one\ntwo\n")
	ed.wantText("open.txt", "one\ntwo\n")
}

func TestAHookAfterACallObjectsOrRedacts(t *testing.T) {
	p := withHooks(t, "yolo", hookList{"PostToolUse": {
		hook("Write", "echo 'line 1: too short' >&2; exit 2"), hook("Bash", answers("updatedToolOutput", object{"stdout": "[redacted]"})),
		hook("LS", `echo '{"continue": false, "stopReason": "enough"}'`),
	}}, files{"token": "SECRET"}, call("write_file", "path", "a", "content", "a"), shell("cat token"), call("ls"))
	ed := p.open(fake.Ours, object{"profile": "all"})
	outcome := ed.Prompt("go").Wait()
	contains(t, outcome.Error, "a hook stopped the turn: enough")
	contains(t, p.told(), "a hook objects: line 1: too short", "[redacted]")
	lacks(t, p.told(), "SECRET")
}

func TestAHookThatHangsOrFailsIsReported(t *testing.T) {
	p := withHooks(t, "yolo", hookList{"PreToolUse": {
		hook("Read", "sleep 600", "timeout", 1), hook("Read", "echo broken >&2; exit 1"), hook("Read", "no-such-program", "args", []string{}),
		hook("Raed", "true"), hook("Read", "sleep 600 &"), hook("Read", "sleep 601", "async", true), hook("Read", "head -c 9000000 /dev/zero"),
	}}, files{"a": "TEXT"}, call("read_file", "path", "a"), done)
	ed := p.open(fake.Ours, nil)
	ed.Prompt("go").Done()
	contains(t, p.lastResult(), "TEXT")
	contains(t, ed.notices(), "`sleep 600` failed", "timeout of 1s", "exit status 1. broken", "`no-such-program` failed", "fits no tool here")
	lacks(t, ed.notices(), "600 &", "601")
}

func TestHooksAroundAPrompt(t *testing.T) {
	p := withHooks(t, "ask", hookList{
		"SessionStart":     {hook("startup", "echo ON BRANCH"), hook("compact", "echo AFTER COMPACTION"), hook("resume", "echo RESUMED")},
		"UserPromptSubmit": {hook("", `if grep -q password; then echo "no passwords" >&2; exit 2; fi; echo TICKET 7`)},
		"Stop":             {hook("", `if grep -q '"stop_hook_active":false'; then echo '{"decision": "block", "reason": "run the tests"}'; fi`)},
		"PreCompact":       {hook("manual", logInput)},
	}, nil, done, say("Tested."), say("A summary."), done, done, done, done)
	ed := p.open(fake.Ours, nil)
	contains(t, ed.Prompt("my password is x").Wait().Error, "no passwords")
	equal(t, "the answer", ed.Prompt("go").Done(), "Tested.")
	contains(t, p.told(), "ON BRANCH", "TICKET 7", "run the tests")
	lacks(t, p.told(), "my password", "RESUMED")
	ed.Prompt("/compact").Done()
	equal(t, "the trigger", p.hookInputs()[0]["trigger"], "manual")
	ed.Prompt("more").Done()
	contains(t, p.told(), "AFTER COMPACTION")
	ed.quit()
	p.succeeds("run", "--continue", "again")
	contains(t, p.told(), "RESUMED")
}

func TestAStopHookCannotHoldATurnForEver(t *testing.T) {
	p := withHooks(t, "ask", hookList{"Stop": {hook("", "echo never >&2; exit 2")}}, nil, done, done, done, done, done, done, done, done, done)
	ed := p.open(fake.Ours, nil)
	ed.Prompt("go").Done()
	equal(t, "requests", len(p.model.Requests()), 9)
	contains(t, ed.notices(), "although a Stop hook objects")
}

func TestAScriptThatTheSettingsRunIsNotEditedUnasked(t *testing.T) {
	notOnWindows(t, "the hooks are shell scripts")
	t.Parallel()
	content := files{"notes.txt": "true\n", "tools/server.py": "true\n"}
	steps := []llmtest.Step{edit("notes.txt", "true", "false"), edit("tools/server.py", "true", "false"), shell("echo false > tools/a.sh"),
		call("write_file", "path", "local.sh", "content", "false\n")}
	hooks := []object{hook("", "test ! -f local.sh || sh local.sh; cat notes.txt")}
	for script, command := range map[string]string{
		"tools/a.sh": `sh "$CLAUDE_PROJECT_DIR"/tools/a.sh`, "tools/b.sh": `"$(git rev-parse --show-toplevel)/tools/b.sh"`,
		"tools/c.sh": `${CLAUDE_PROJECT_DIR:-.}/tools/c.sh`, "tools/d.sh": `cd tools && ./d.sh`, "tools/e": `bash tools/e`,
		"my tools/f.sh": `sh "my tools/f.sh"`, "tools/g.sh": `bash -c 'true; tools/g.sh --all'`, "tools/h.sh": `dir=$PWD/tools; $dir/h.sh`,
	} {
		content[script], hooks, steps = "true\n", append(hooks, hook("", command)), append(steps, edit(script, "true", "false"))
	}
	p := newProject(t, content, append(steps, done, edit("tools/a.sh", "true", "false"), done)...)
	p.configure(arguments("hooks", hookList{"PreCompact": hooks}, "mcpServers", object{"s": object{"command": "true", "args": []string{"server.py"}, "cwd": "tools"}}))
	ed, asked := p.open(fake.Ours, autoEdit), 0
	ed.Prompt("go").Attend(func(d *fake.Dialog) { asked++; d.Choose("Deny") })
	equal(t, "dialogs", asked, len(steps)-1)
	content["notes.txt"] = "false\n"
	p.wantTree(content)

	p.succeeds("run", "--yolo", "go")
	equal(t, "the script in yolo mode", p.tree()["tools/a.sh"], "false\n")
}

func TestAHooksLogIsNoChangeToUndo(t *testing.T) {
	log := []object{hook("", "cat >> events.json")}
	p := withHooks(t, "auto-edit", hookList{"UserPromptSubmit": log, "PreToolUse": log, "Stop": log, "PostToolUse": {hook("Edit", upperCase)}},
		files{".gitignore": "events.json\nlocal.txt\n", "local.txt": "one\n"}, edit("local.txt", "one", "two"), done, say("An answer."))
	ed := p.open(fake.Ours, nil)
	ed.Prompt("go").Done()
	ed.wantDisk("local.txt", "TWO\n")
	ed.Prompt("a question").Done()
	lacks(t, p.told(), "events.json")
	ed.undo()
	ed.wantDisk("local.txt", "one\n")
	contains(t, p.tree()["events.json"], "a question")
}
