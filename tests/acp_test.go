package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func startACP(t *testing.T, mode string, content files, steps ...llmtest.Step) *acpClient {
	t.Parallel()
	return newProject(t, content, steps...).acp(true, "--mode", mode).newSession()
}

func TestTheACPSchemaCheckCanFail(t *testing.T) {
	t.Parallel()
	fails(t, validACP("session/prompt", []byte(`{"stopReason":"bored"}`)), "stopReason")
	fails(t, validACP("session/update", []byte(`{"sessionId":"s","update":{"sessionUpdate":"tool_call"}}`)), "update")
}

func TestEachFrontEndGivesTheSameFilesAndResults(t *testing.T) {
	t.Parallel()
	before := files{"a.txt": "one\ntwo\n", "crlf.txt": "\ufeffx\r\ny\r\n", "end.txt": "no newline", "old.txt": "moves\n", "gone.txt": "bye\n"}
	after := files{"a.txt": "one\n2\n", "crlf.txt": "\ufeffx\r\nz\r\n", "end.txt": "no EOL", "sub/new.txt": "moves\n", "dir/made.txt": "new\n", "ran.txt": "one\n2\n"}
	steps := []llmtest.Step{
		call("read_file", "path", "a.txt"), edit("a.txt", "two", "2"), edit("a.txt", "absent", "x"), edit("crlf.txt", "y", "z"), edit("end.txt", "newline", "EOL"),
		call("write_file", "path", "dir/made.txt", "content", "new\n"),
		call("apply_patch", "patch", "*** Begin Patch\n*** Update File: old.txt\n*** Move to: sub/new.txt\n*** Delete File: gone.txt\n*** End Patch\n"),
		call("grep", "pattern", "^2"), shell("cp a.txt ran.txt"), done,
	}
	frontEnds := map[string]func(*project) (prompt func(string)){
		"terminal": func(p *project) func(string) {
			return func(text string) {
				p.succeeds("run", "--mode", "yolo", fmt.Sprint("--continue=", text != "go"), text)
			}
		},
		"LSP": func(p *project) func(string) {
			ed := p.open(fake.Ours, object{"mode": "yolo"})
			return func(text string) { ed.Prompt(text).Wait(); ed.SaveAll() }
		},
		"ACP with files": func(p *project) func(string) {
			c := p.acp(true, "--mode", "yolo").newSession()
			return func(text string) { c.prompt(text) }
		},
		"ACP without files": func(p *project) func(string) {
			c := p.acp(false, "--mode", "yolo").newSession()
			return func(text string) { c.prompt(text) }
		},
	}
	reference := newProject(t, before, steps...)
	reference.succeeds("run", "--mode", "yolo", "go")
	for name, open := range frontEnds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, before, steps...)
			prompt := open(p)
			prompt("go")
			p.wantTree(after)
			equal(t, "the results", strings.Join(p.results(), "\n"), strings.Join(reference.results(), "\n"))
			for _, step := range []struct {
				command string
				want    files
			}{{"/undo", before}, {"/redo", after}, {"/rewind 1", before}} {
				prompt(step.command)
				p.wantTree(step.want)
			}
		})
	}
}

func TestACPShowsATurnAndLoadsItAgain(t *testing.T) {
	c := startACP(t, "yolo", files{"f.txt": "a\nb\n", ".patchpal/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies up\n---\nTidy.\n"},
		call("todo_write", "todos", []object{{"content": "paint it", "status": "in_progress"}}).WithReasoning("Let me plan."),
		edit("f.txt", "b", "c"), shell("echo '![x](y)'; exit 3"),
		call("todo_write", "todos", []object{{"content": "paint it", "status": "completed"}}), done.WithUsage(llm.Usage{Input: 9000, Output: 7}))
	c.awaitShown("available_commands_update")
	contains(t, c.shown("available_commands_update"), `"name":"undo"`, `"name":"tidy"`)
	c.prompt("paint")
	check := func(c *acpClient) {
		t.Helper()
		contains(t, c.shown("agent_thought_chunk"), "Let me plan.")
		contains(t, c.shown("agent_message_chunk"), "Done.")
		contains(t, c.shown("plan"), `"content":"paint it"`, `"status":"completed"`)
		path, _ := json.Marshal(filepath.Join(c.root, "f.txt"))
		contains(t, c.shown("tool_call"), `"kind":"edit"`, `"locations":[{"path":`+string(path), `"oldText":"a\nb\n"`, `"newText":"a\nc\n"`,
			`"kind":"execute"`, "```\\n![x](y)", `"status":"failed"`)
		contains(t, c.shown("usage_update"), `"used":900`)
	}
	check(c)
	equal(t, "the prompt, which the client shows itself", c.shown("user_message_chunk"), "")
	c.quit()

	again := c.acp(true)
	contains(t, again.must("session/list", "cwd", c.root), c.session, `"title":"paint"`)
	again.load(c.session)
	check(again)
	contains(t, again.shown("user_message_chunk"), "paint")
	c.model.Add(say("Again."))
	again.prompt("more")
	contains(t, c.told(), "paint", "more")
	again.must("session/delete", "sessionId", c.session)
	lacks(t, again.must("session/list", "cwd", c.root), c.session)
}

func TestACPPermissions(t *testing.T) {
	c := startACP(t, "ask", files{"f": "a\n"}, edit("f", "a", "denied"), edit("f", "a", "cancelled"), edit("f", "a", "unknown"),
		edit("f", "a", "b"), edit("f", "b", "c"), call("ask_user", "question", "Workers?", "options", []string{"2", "4"}), done)
	c.willAnswer("Deny", `{"outcome":"cancelled"}`, `{"outcome":"selected","optionId":"99"}`, "Allow for session", "4")
	c.prompt("go")
	c.wantTree(files{"f": "c\n"})
	contains(t, string(c.permissions[0].ToolCall), `"oldText":"a\n"`, `"newText":"denied\n"`)
	var kinds []string
	for _, option := range c.permissions[0].Options {
		kinds = append(kinds, option.Kind)
	}
	equal(t, "the choices", strings.Join(kinds, " "), "allow_once allow_always allow_always reject_once")
	contains(t, c.lastResult(), "answered: 4")
}

func TestACPWorksOnUnsavedTextAndKeepsWhatIsTypedMeanwhile(t *testing.T) {
	c := startACP(t, "ask", files{"f": "1\n2\n3\n4\n5\n"}, call("read_file", "path", "f"), call("grep", "pattern", "mine"), edit("f", "1", "one"), done)
	c.locked(func() { c.unsaved["f"] = "1\n2\nmine\n4\n5\n" })
	c.willAnswer("wait")
	turn := c.send("go")
	c.await("the dialog", func() bool { return len(c.permissions) == 1 })
	c.locked(func() { c.unsaved["f"] += "typed\n" })
	c.allowWaiting()
	_, err := turn()
	must(t, err)
	contains(t, c.results()[0], "mine")
	contains(t, c.results()[1], "mine")
	c.wantTree(files{"f": "one\n2\nmine\n4\n5\ntyped\n"})
	c.prompt("/undo")
	c.wantTree(files{"f": "1\n2\nmine\n4\n5\ntyped\n"})
}

func TestACPDoesNotSaveUnsavedTextOverAChangeOnDisk(t *testing.T) {
	c := startACP(t, "auto-edit", files{"f": "1\n2\n3\n4\n5\n", "g": "1\n2\n3\n4\n5\n"},
		shell("cp g f"), call("read_file", "path", "g"), done, edit("f", "3", "three"), edit("g", "3", "three"), done)
	c.locked(func() { c.unsaved["f"], c.unsaved["g"] = "1\n2\n3\n4\n5\nmine\n", "1\n2\n3\n4\n5\nmine\n" })
	c.willAnswer("Deny")
	c.prompt("go")
	contains(t, string(c.permissions[0].ToolCall), "without the unsaved changes in f, g")

	c.write("f", "from another program\n2\n3\n4\n5\n")
	c.write("g", "1\n2\n3\n4\n5\nmine\n") // the user saves, and types on
	c.locked(func() { c.unsaved["g"] = "one\n2\n3\n4\n5\nmine\n" })
	c.prompt("edit")
	contains(t, c.told(), "has also changed on disk")
	c.wantTree(files{"f": "from another program\n2\n3\n4\n5\n", "g": "one\n2\nthree\n4\n5\nmine\n"})
}

func TestACPKeepsACopyOfAChangeOnDiskThatItCouldNotNotice(t *testing.T) {
	const onDisk = "from another program\r\n2\r\n3\r\n"
	c := startACP(t, "auto-edit", files{"f": onDisk}, edit("f", "3", "three"), done)
	c.locked(func() { c.unsaved["f"] = "1\n2\n3\nmine\n" })
	c.prompt("go")
	c.wantTree(files{"f": "1\n2\nthree\nmine\n"})
	backup := regexp.MustCompile(`is kept at (.*-f)\.`).FindStringSubmatch(c.lastResult())
	equal(t, "the result names the copy", backup != nil, true)
	data, err := os.ReadFile(backup[1])
	must(t, err)
	equal(t, "the copy", string(data), onDisk)
	contains(t, c.shown("tool_call_update"), "is kept at")
}

func TestACPRefusesToChangeTheModeOfAnUnsavedFile(t *testing.T) {
	notOnWindows(t, "Windows has no executable bit")
	patch := "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-1\n+one\n 2\n"
	c := startACP(t, "auto-edit", files{"f": five}, call("apply_patch", "patch_content", patch), done)
	c.locked(func() { c.unsaved["f"] = five + "mine\n" })
	c.prompt("go")
	contains(t, c.lastResult(), "ask the user to save it")
	c.wantTree(files{"f": five})
}

func TestACPWritesOnlyInAPauseOfTyping(t *testing.T) {
	c := startACP(t, "ask", files{"f": five}, edit("f", "1", "one"), done)
	c.locked(func() { c.unsaved["f"] = five + "ty" })
	c.willAnswer("wait")
	turn := c.send("go")
	c.await("the dialog", func() bool { return len(c.permissions) == 1 })
	var pause time.Duration
	c.locked(func() {
		keystroke := time.Now()
		c.unsaved["f"] += "ped\n"
		c.onSave = func(text string) string { pause = time.Since(keystroke); return text }
	})
	c.allowWaiting()
	_, err := turn()
	must(t, err)
	c.wantTree(files{"f": "one\n2\n3\n4\n5\ntyped\n"})
	c.locked(func() { equal(t, "the write came after a pause", pause >= time.Second, true) })
}

func TestACPLeavesOnlyTheModelsQuestionsToTheChat(t *testing.T) {
	c := startACP(t, "ask", files{".vscode/mcp.json": `{"inputs": [{"id": "key"}], "servers": {"s": {"command": "s", "args": ["${input:key}"]}}}`},
		call("ask_user", "question", "Workers?", "options", []string{"2"}), call("ask_user", "question", "Port?"), done)
	c.willAnswer("Trust", "Skip", "Answer in the chat")
	c.prompt("go")
	equal(t, "the choices for a key", len(c.permissions[1].Options), 1)
	contains(t, c.shown("agent_message_chunk"), "not started: set PATCHPAL")
	for _, result := range c.results() {
		equal(t, "the result", result, "The user will answer in their next message, so end your turn with the question.")
	}
}

func TestACPUndoesWhatTheEditorFormatted(t *testing.T) {
	c := startACP(t, "auto-edit", files{"f": "a  =  1\n\nb\n"}, edit("f", "b", "c  =  2"), done)
	c.locked(func() { c.onSave = func(text string) string { return strings.ReplaceAll(text, "  =  ", " = ") } })
	c.prompt("go")
	c.wantTree(files{"f": "a = 1\n\nc = 2\n"})
	c.prompt("/undo")
	c.wantTree(files{"f": "a  =  1\n\nb\n"})
}

func TestACPDoesNotTakeALateReloadForUnsavedText(t *testing.T) {
	c := startACP(t, "yolo", files{"f": "a\n"}, call("read_file", "path", "f"), done, shell("echo 1 >> f; echo 2 >> f"), edit("f", "a", "b"), done)
	c.prompt("read")
	c.locked(func() { c.stale = map[string][]string{"f": {"a\n1\n"}} })
	c.prompt("go")
	c.wantTree(files{"f": "b\n1\n2\n"})
	lacks(t, c.told(), "changed since you read it")
}

func TestACPWorksThroughASymlinkAndOutsideTheFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": "a\n"})
	outside := &project{t: t, root: tempDir(t)}
	outside.write("old", "a\n")
	p.model.Add(edit("f", "a", "b"), edit(filepath.Join(outside.root, "old"), "a", "b"),
		call("write_file", "path", filepath.Join(outside.root, "new"), "content", "c\n"), done)
	linked := *p
	linked.root = filepath.Join(p.home, "link")
	if err := os.Symlink(p.root, linked.root); err != nil {
		t.Skip(err)
	}
	c := linked.acp(true, "--mode", "yolo").newSession()
	c.locked(func() { c.unsaved["f"] = "a\n\ntyped\n" })
	c.prompt("go")
	p.wantTree(files{"f": "b\n\ntyped\n"})
	outside.wantTree(files{"old": "b\n", "new": "c\n"})
	contains(t, c.shown("tool_call"), encoded(filepath.Join(linked.root, "f")))
}

func TestACPWorksInARepositoryOfOtherAgents(t *testing.T) {
	s := newSetUp(t)
	c := startACP(t, "auto-edit", s.files, setUpSteps()...)
	c.awaitShown(`"name":"fix"`)
	const later = ".claude/commands/later.md"
	s.files[later] = "Added later."
	c.write(later, s.files[later])
	c.willAnswer("Trust")
	c.prompt(setUpPrompt)
	s.checkTrusted(c.project)
	equal(t, "the kind of Trust, which lasts", c.permissions[0].Options[0].Kind, "allow_always")
	contains(t, c.shown("available_commands_update"), `"input":{"hint":""},"name":"later"`)
	c.prompt("/undo")
	c.wantTree(s.files)
}

func TestACPAPromptCancelsTheTurnBeforeIt(t *testing.T) {
	c := startACP(t, "yolo", nil, shell("echo started; sleep 600"), done)
	first := c.send("go")
	c.awaitShown("```\\nstarted")
	c.prompt("do something else")
	result, err := first()
	must(t, err)
	contains(t, result, "cancelled")
}

func TestACPPromptsCarryFilesAndImages(t *testing.T) {
	c := startACP(t, "ask", files{"a b.txt": "linked text\n", ".env": "KEY=hunter2\n"}, done)
	var pixel bytes.Buffer
	must(t, png.Encode(&pixel, image.NewGray(image.Rect(0, 0, 1, 1))))
	c.prompt("look at", object{"type": "resource_link", "name": "a b.txt", "uri": "file://" + filepath.ToSlash(c.root) + "/a%20b.txt"},
		object{"type": "resource", "resource": object{"uri": "zed://selection", "text": "embedded text"}}, object{"type": "text", "text": "too"},
		object{"type": "image", "mimeType": "image/png", "data": pixel.Bytes()})
	contains(t, c.told(), "linked text", "embedded text", "zed://selection too")
	equal(t, "images", len(c.lastRequest().Messages[0].Images), 1)
}

func TestACPModesModelsAndMCPServers(t *testing.T) {
	t.Parallel()
	server := newMCPServer("")
	server.echo(&mcp.Tool{Name: "ping"})
	site := httptest.NewServer(server.handler(t))
	t.Cleanup(site.Close)
	c := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), done, call("mcp__mock__ping"), done, done).acp(true)
	c.newSession(object{"type": "http", "name": "mock", "url": site.URL, "headers": []object{}})
	c.must("session/set_mode", "sessionId", c.session, "modeId", "plan")
	c.prompt("go")
	c.wantTree(files{"f": "a\n"})
	c.prompt("/mode yolo")
	contains(t, c.shown("current_mode_update"), "yolo")
	contains(t, c.must("session/set_config_option", "sessionId", c.session, "configId", "model", "value", "other"), `"currentValue":"other"`)
	c.prompt("ping")
	equal(t, "the model", c.lastRequest().Model, "other")
	contains(t, c.lastResult(), "ping got")
	c.fails("sideways", "session/set_mode", "sessionId", c.session, "modeId", "sideways")

	c.root = tempDir(t)
	c.write("AGENTS.md", "The second folder's rule.")
	c.newSession().prompt("hello")
	contains(t, c.told(), "The second folder's rule.")
	lacks(t, string(c.lastRequest().Body), "mock__ping")
}

func TestACPCancelEndsAWaitingDialog(t *testing.T) {
	c := startACP(t, "ask", files{"f": "a\n"}, edit("f", "a", "b"), done)
	c.willAnswer("wait")
	turn := c.send("go")
	c.await("the dialog", func() bool { return len(c.permissions) == 1 })
	c.sendLine(arguments("jsonrpc", "2.0", "method", "session/cancel", "params", object{"sessionId": c.session}))
	result, err := turn()
	must(t, err)
	contains(t, result, "cancelled")
	c.allowWaiting()
	c.prompt("never mind")
	c.wantTree(files{"f": "a\n"})
}

func TestACPCancelEndsATurnThatStillNeedsTheEditor(t *testing.T) {
	patch := "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+one\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-1\n+one\n 2\n"
	c := startACP(t, "auto-edit", files{"a": "1\n", "f": five}, call("apply_patch", "patch_content", patch), llmtest.Hang())
	// The cancel comes between the two files, so the first must be changed back through the editor.
	c.locked(func() {
		c.unsaved["f"] = five + "mine\n"
		c.onSave = func(text string) string {
			c.onSave, c.unsaved["f"] = nil, five+"mine, and more\n"
			go c.sendLine(arguments("jsonrpc", "2.0", "method", "session/cancel", "params", object{"sessionId": c.session}))
			return text
		}
	})
	result, err := c.send("go")()
	must(t, err)
	contains(t, result, "cancelled")
	c.wantTree(files{"a": "1\n", "f": five})
}

func TestACPOutlivesBadMessages(t *testing.T) {
	c := startACP(t, "ask", nil, done)
	for line, code := range map[string]string{"{oops": "-32700", "[1]": "-32600", "{}": "-32600"} {
		c.locked(func() { delete(c.replies, "null") })
		c.sendLine(line)
		c.await("an error for "+line, func() bool { return strings.Contains(string(c.replies["null"].Error), code) })
	}
	c.fails("-32601", "session/dance")
	c.fails("-32602", "session/prompt", "sessionId", 7)
	c.fails("not open", "session/prompt", "sessionId", "nobody", "prompt", []object{{"type": "text", "text": "hi"}})
	c.fails("absolute", "session/new", "cwd", "here", "mcpServers", []object{})
	c.fails("nobody", "session/load", "sessionId", "nobody", "cwd", c.root, "mcpServers", []object{})
	for part, text := range map[string]string{"empty": " ", "own button": "/new", "over 10 MB": strings.Repeat("x", 11<<20)} {
		_, err := c.send(text)()
		fails(t, err, part)
	}
	c.prompt("still there?")
}

func TestACPSaysHowToSetAModel(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	delete(p.env, "PATCHPAL_MODEL")
	delete(p.env, "PATCHPAL_BASE_URL")
	_, err := p.acp(true).newSession().send("hi")()
	fails(t, err, "ANTHROPIC_API_KEY")
}

func TestWhenAnACPClientLeavesEverythingEnds(t *testing.T) {
	c := startACP(t, "yolo", nil, shell("trap '' TERM; echo pid $$; sleep 600"))
	c.send("go")
	c.awaitShown("```\\npid ")
	c.quit()
	state, _ := os.ReadFile("/proc/" + regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(c.shown(""))[1] + "/stat")
	equal(t, "the command is gone", len(state) == 0 || strings.Contains(string(state), ") Z "), true)
}

func TestAcpxApprovesAnEditAndDeniesOne(t *testing.T) {
	t.Parallel()
	acpx := needs(t, "acpx")
	p := newProject(t, files{"f": "a\n"}, edit("f", "a", "b"), done, edit("f", "b", "c"), say("Refused."))
	run := func(policy string) ran {
		cmd := exec.Command(acpx, "--agent", binary(t)+" acp", policy, "exec", "go")
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.root, p.environ(), &strings.Builder{}, &strings.Builder{}
		return p.finished(cmd, cmd.Run())
	}
	approved := run("--approve-all")
	contains(t, approved.stdout+approved.stderr, "Done.")
	p.wantTree(files{"f": "b\n"})
	denied := run("--deny-all")
	contains(t, denied.stdout+denied.stderr, "Refused.")
	contains(t, p.lastResult(), "denied")
	p.wantTree(files{"f": "b\n"})
}

func TestSetupPrintsSettingsThatStartTheACPAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, editor := range []string{"zed", "jetbrains"} {
		var settings struct {
			Servers map[string]struct {
				Command string
				Args    []string
			} `json:"agent_servers"`
		}
		must(t, json.Unmarshal([]byte(p.succeeds("setup", editor).stdout), &settings))
		cmd := exec.Command(settings.Servers["PatchPal"].Command, settings.Servers["PatchPal"].Args...)
		cmd.Env, cmd.Stdin = p.environ(), strings.NewReader("{oops\n")
		out, err := cmd.Output()
		must(t, err)
		contains(t, string(out), "-32700")
	}
}
