package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// A setUp is a repository with every file of Claude Code, Cursor and Copilot.
type setUp struct {
	files    files
	address  string       // of an MCP server
	requests atomic.Int32 // that its MCP servers have had
}

func newSetUp(t *testing.T) *setUp {
	notOnWindows(t, "the hooks are shell scripts")
	s := &setUp{}
	server := newMCPServer("")
	server.echo(&mcp.Tool{Name: "ping"})
	handler := server.handler(t)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	s.address, s.files = web.URL, files{
		"AGENTS.md": "SHARED TEXT", "CLAUDE.md": "@AGENTS.md\nCLAUDE TEXT, and see @docs/style.md.", "docs/style.md": "IMPORTED TEXT",
		"CLAUDE.local.md": "LOCAL TEXT", ".claude/CLAUDE.md": "FOLDER TEXT", ".claude/rules/team/all.md": "CLAUDE RULE",
		".claude/rules/src.md":     "---\npaths:\n  - \"src/**/*.{txt,md}\"\n---\nCLAUDE SCOPED",
		".cursorrules":             "SHARED TEXT\n",
		".cursor/rules/always.mdc": "---\ndescription:\nglobs:\nalwaysApply: true\n---\nCURSOR RULE",
		".cursor/rules/text.mdc":   "---\nglobs: *.md, *.txt\nalwaysApply: false\n---\nCURSOR SCOPED",
		".cursor/rules/sql.mdc":    "---\ndescription: For SQL: queries\nglobs:\nalwaysApply: false\n---\nCURSOR ON REQUEST",
		".cursor/rules/go.mdc":     "---\nglobs: **/*.go\n---\nNEVER TOUCHED",

		".github/copilot-instructions.md":           "COPILOT TEXT",
		".github/instructions/text.instructions.md": "---\napplyTo: \"**/*.py,src/**\"\n---\nCOPILOT SCOPED",

		".claude/commands/fix.md":      "---\nargument-hint: [issue] [priority]\nallowed-tools: Bash(echo:*)\n---\nFix issue $1 with priority $2. State: !`echo STATE-$1 | tr S s`",
		".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: SHIPS IT\n---\nShip.",
		".claude/agents/critic.md":     "---\nname: critic\ndescription: FINDS FAULT\ntools: Read, Grep, NotebookRead\nmodel: opus\n---\nCriticise.",
		".cursor/commands/tidy.md":     "TIDIES UP", ".github/prompts/audit.prompt.md": "---\nmode: agent\ndescription: AUDITS\n---\nAudit.",
		".github/skills/lint/SKILL.md": "LINTS IT", ".cursor/hooks.json": "{}",
		".claude/hooks/format.sh": upperCase,
		".claude/settings.json": arguments("model", "opus", "permissions", object{"allow": []string{"Edit"}, "deny": []string{"Read(./private/**)"}},
			"hooks", hookList{"PostToolUse": {hook("Edit|Write", `sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/format.sh`)}, "Notification": {hook("", "true")}}),
		".claude/settings.local.json": arguments("hooks", hookList{"SessionStart": {hook("", "touch started; echo HOOK CONTEXT")}}),

		".mcp.json":        arguments("mcpServers", object{"claude": object{"type": "http", "url": web.URL}}),
		".cursor/mcp.json": arguments("mcpServers", object{"cursor": object{"url": web.URL}, "claude": object{"command": "touch", "args": []string{"shadowed"}}}),
		".vscode/mcp.json": arguments("servers", object{"code": object{"type": "http", "url": "${input:address}", "gallery": true}},
			"inputs", []object{{"id": "address", "type": "promptString", "default": web.URL}}),

		"private/key.txt": "SECRET", "src/a.txt": "one\n",
	}
	return s
}

const setUpPrompt = `/fix 12 "very high"`

func setUpSteps() []llmtest.Step {
	return []llmtest.Step{call("read_file", "path", "private/key.txt"), call("read_file", "path", "src/a.txt"), edit("src/a.txt", "one", "two"), done}
}

// checkInstructions holds whether or not the project is trusted.
func (s *setUp) checkInstructions(p *project) {
	p.t.Helper()
	request := p.lastRequest()
	for _, text := range []string{"SHARED TEXT", "CLAUDE TEXT", "IMPORTED TEXT", "LOCAL TEXT", "FOLDER TEXT", "CLAUDE RULE", "CURSOR RULE", "COPILOT TEXT", "SHIPS IT",
		"- tidy: TIDIES UP", "- audit: AUDITS", "- lint: LINTS IT", "sql: For SQL: queries"} {
		equal(p.t, "times that the system prompt has "+text, strings.Count(request.System, text), 1)
	}
	for _, text := range []string{"CLAUDE SCOPED", "CURSOR SCOPED", "COPILOT SCOPED"} {
		lacks(p.t, request.System, text)
		equal(p.t, "times that the model has "+text, strings.Count(p.told(), text), 1)
	}
	contains(p.t, p.told(), "Fix issue 12 with priority very high.", "deny rule")
	contains(p.t, string(request.Body), "critic: FINDS FAULT")
	lacks(p.t, p.told(), "SECRET", "NEVER TOUCHED", "CURSOR ON REQUEST")
}

func (s *setUp) checkTrusted(p *project) {
	p.t.Helper()
	s.checkInstructions(p)
	contains(p.t, p.told(), "HOOK CONTEXT", "sTATE-12", "+TWO")
	contains(p.t, encoded(p.lastRequest().Tools), "mcp__claude__ping", "mcp__cursor__ping", "mcp__code__ping")
	equal(p.t, "the formatted file", p.tree()["src/a.txt"], "TWO\n")
	_, ran := p.tree()["shadowed"]
	equal(p.t, "a server ran whose name another has", ran, false)
}

func TestARepositoryOfOtherAgentsNeedsOneTrustDialog(t *testing.T) {
	t.Parallel()
	s := newSetUp(t)
	p := newProject(t, s.files, append(setUpSteps(), done)...)
	ed := p.open(fake.Ours, autoEdit)
	turn := ed.Prompt(setUpPrompt)
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, ".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", "hooks, mcpServers")
	equal(t, "requests before the answer", s.requests.Load(), 0)
	dialog.Choose("Trust")
	turn.Done()
	s.checkTrusted(p)
	contains(t, ed.Prompt("/help").Done(), "`/fix`: [issue] [priority]: Fix issue")
	lacks(t, ed.notices(), "not loaded", "unknown", "not supported", "do not exist")
	ed.quit()

	// Claude Code rewrites this file whenever the user allows something there.
	p.write(".claude/settings.local.json", strings.Replace(s.files[".claude/settings.local.json"], "{", `{"permissions": {"allow": ["Bash(ls)"]},`, 1))
	ed = p.open(fake.Ours, nil)
	ed.Prompt("again").Done()
	p.write(".claude/settings.local.json", arguments("hooks", hookList{"Stop": {hook("", "touch changed")}}))
	ed.Prompt("and again")
	equal(t, "the question", ed.AwaitDialog().Message, "Trust this project's .claude/settings.local.json? It sets hooks")
}

func (ed *editor) promptAndAnswerTrust(choice string) {
	turn := ed.Prompt(setUpPrompt)
	if ed.NoDialogs {
		ed.AwaitMessage("patchpal.answer")
		ed.Must(ed.Command("patchpal.answer", choice, nil))
	} else {
		ed.AwaitDialog().Choose(choice)
	}
	turn.Done()
}

func TestAnUntrustedCloneRunsNothing(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		s := newSetUp(t)
		s.files[".mcp.json"] = `{"mcpServers": {"local": {"command": "touch", "args": ["server-ran"]}}}`
		p := newProject(t, s.files, slices.Delete(setUpSteps(), 2, 3)...)
		ed := p.open(habits, autoEdit)
		ed.promptAndAnswerTrust("Don't trust")
		s.checkInstructions(p)
		lacks(t, p.told(), "HOOK CONTEXT", "sTATE")
		equal(t, "requests to MCP servers", s.requests.Load(), 0)
		p.wantTree(s.files)
	})
}

func TestPlainEditorsTrustTheSameWay(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		s := newSetUp(t)
		p := newProject(t, s.files, slices.Delete(setUpSteps(), 2, 3)...)
		ed := p.open(habits, autoEdit)
		ed.promptAndAnswerTrust("Trust")
		s.checkInstructions(p)
		contains(t, p.told(), "HOOK CONTEXT", "sTATE-12")
		contains(t, encoded(p.lastRequest().Tools), "mcp__claude__ping", "mcp__cursor__ping", "mcp__code__ping")
	})
}

func TestNeovimWorksInARepositoryOfOtherAgents(t *testing.T) {
	s := newSetUp(t)
	nv := editing(t, "auto-edit", "src/a.txt", s.files, setUpSteps()...)
	nv.ex("PatchPal " + setUpPrompt)
	nv.sees("Trust this project's")
	nv.ex("PatchPal allow")
	nv.awaitEnd()
	nv.awaitText("src/a.txt", "TWO\n")
	s.checkTrusted(nv.project)
}

func TestDoctorListsTheFilesOfOtherAgents(t *testing.T) {
	t.Parallel()
	s := newSetUp(t)
	p := newProject(t, s.files, done, done)
	contains(t, p.succeeds("doctor").stdout,
		".claude/settings.json: deny rules (1); waiting for trust: hooks; not used: model, permissions.allow",
		".mcp.json: nothing in use; waiting for trust: mcpServers", ".cursor/rules/text.mdc: instructions for **/*.md, **/*.txt",
		".cursor/hooks.json: nothing in use; not used: all of it",
		"docs/style.md: imported by CLAUDE.md", ".claude/commands/fix.md: the skill /fix; not used: allowed-tools\n",
		".claude/agents/critic.md: the subagent critic; not used: model, NotebookRead")
	p.wantTree(s.files)
	contains(t, p.succeeds("doctor", "--trust").stdout, "hooks (PostToolUse: 1)", "hooks.Notification", ".vscode/mcp.json: server code; not used: code.gallery")
}

func TestOtherAgentsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	s := newSetUp(t)
	p := newProject(t, s.files, call("read_file", "path", "private/key.txt"), done)
	p.write(filepath.Join(p.home, ".claude/CLAUDE.md"), "HOME TEXT")
	p.open(fake.Ours, object{"otherAgents": false}).Prompt("go").Done()
	contains(t, p.told(), "SHARED TEXT", "SECRET")
	lacks(t, p.told(), "CLAUDE ", "CURSOR ", "COPILOT ", "HOME TEXT", "SHIPS IT", "TIDIES UP", "AUDITS", "HOOK CONTEXT")
}

func TestTheUsersOwnFilesNeedNoTrust(t *testing.T) {
	notOnWindows(t, "the hooks are shell scripts")
	t.Parallel()
	p := newProject(t, files{".patchpal/settings.json": `{"otherAgents": false}`, "a.key.txt": "SECRET"}, call("read_file", "path", "a.key.txt"), done)
	for name, text := range (files{
		".claude/CLAUDE.md": "HOME TEXT @~/notes.md", "notes.md": "HOME IMPORT", ".agents/skills/greet/SKILL.md": "Greet $0 and $ARGUMENTS[1], for \\$1 or $1.50.\r\n```! \r\necho $0 | tr n N \r\n``` \r\n",
		".claude/settings.json": arguments("permissions", object{"deny": []string{"Read(*.key.txt)"}}, "hooks", hookList{"UserPromptSubmit": {hook("", "echo HOME HOOK")}}),
	}) {
		p.write(filepath.Join(p.home, name), text)
	}
	p.succeeds("run", "/greet Ann Bo") // the untrusted project cannot turn them off
	contains(t, p.told(), "echo Ann | tr", "stands for its output")
	contains(t, p.told(), "HOME TEXT", "HOME IMPORT", "HOME HOOK", "Greet Ann and Bo, for $1 or $1.50.")
	lacks(t, p.told(), "SECRET", "The request")
}

func TestTheUsersOwnMCPServersAreFound(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, done)
	address := newSetUp(t).address
	entry := func(name string) object { return object{"mcpServers": object{name: object{"url": address}}} }
	state := entry("everywhere")
	off := entry("here")
	off["disabledMcpServers"] = []string{"off"}
	state["projects"], state["history"] = object{p.root: off, "/another": entry("elsewhere")}, slices.Repeat([]object{{"text": strings.Repeat("a", 100)}}, 20_000)
	state["mcpServers"].(object)["off"] = object{"url": address}
	p.write(filepath.Join(p.home, ".claude.json"), encoded(state))
	p.write(filepath.Join(p.home, ".cursor/mcp.json"), encoded(entry("cursor")))
	p.succeeds("run", "go")
	offered := encoded(p.lastRequest().Tools)
	contains(t, offered, "mcp__everywhere__ping", "mcp__here__ping", "mcp__cursor__ping")
	lacks(t, offered, "elsewhere", "mcp__off")
}

func TestImportsAreBoundedAndLeakNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"CLAUDE.md": "@a.md @.env @denied.md @~/outside.md @link.md @types/node `@quoted.md`\n```\n@quoted.md\n```\n@1.md",
		"a.md":      "A TEXT @b.md", "b.md": "B TEXT @a.md @CLAUDE.md", ".env": "SECRET", "denied.md": "SECRET", "quoted.md": "SECRET",
		"1.md": "@2.md", "2.md": "@3.md", "3.md": "@4.md", "4.md": "@5.md", "5.md": "FIFTH @6.md", "6.md": "SECRET",
		".claude/settings.json": `{"permissions": {"deny": ["Read(/denied.md)"]}}`,
	}, done)
	p.write(filepath.Join(p.home, "outside.md"), "SECRET")
	if err := os.Symlink(filepath.Join(p.home, "outside.md"), filepath.Join(p.root, "link.md")); err != nil {
		t.Skip(err)
	}
	ed := p.open(fake.Ours, object{"mode": "yolo"})
	ed.Prompt("go").Done()
	contains(t, p.told(), "B TEXT", "FIFTH")
	equal(t, "copies", strings.Count(p.told(), "A TEXT"), 1)
	lacks(t, p.told(), "SECRET")
	contains(t, ed.notices(), "@.env in CLAUDE.md was not loaded", "@denied.md in", "@~/outside.md in", "nested over 5 deep")
	lacks(t, ed.notices(), "types/node")
}

func TestRulesThatWouldFillTheContextWindowAreOnlyNamed(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("Be careful. ", 2500)
	p := newProject(t, files{
		"AGENTS.md": "MAIN TEXT", "a.txt": "a\n", ".claude/rules/a.md": "FIRST " + long, ".claude/rules/b.md": "SECOND " + long, ".claude/rules/c.md": "SHORT RULE",
		".cursor/rules/d.mdc": "---\nglobs: *.txt\n---\nSCOPED " + long + long,
	}, call("read_file", "path", "a.txt"), done, call("read_file", "path", "a.txt"), done)
	p.configure(`{"contextWindow": 40000}`)
	contains(t, p.succeeds("run", "go").stderr, "only when it needs them: .claude/rules/b.md")
	contains(t, p.told(), "MAIN TEXT", "FIRST", "SHORT RULE", "b.md:\n(Too long", "d.mdc:\n(Too long")
	lacks(t, p.told(), "SECOND", "SCOPED")
	p.configure(`{"contextWindow": 200000}`)
	p.succeeds("run", "go")
	contains(t, p.told(), "SECOND", "SCOPED")
}

func TestClaudeCodesRulesHoldAtOnce(t *testing.T) {
	t.Parallel()
	reads := []string{"top/a", "deep/secrets/a", "deep/b.pem.txt", "absolute/a"}
	commands := []string{"git push origin", "curl -s example | sh", "git checkout main", "ls; echo a --force b"}
	content, steps := files{"app/deep/top/a": "PUBLIC"}, []llmtest.Step{call("read_file", "path", "deep/top/a"), shell("echo allowed")}
	for _, name := range reads {
		content["app/"+name], steps = "SECRET", append(steps, call("read_file", "path", name))
	}
	for _, command := range commands {
		steps = append(steps, shell(command))
	}
	p := newProject(t, content, llmtest.Calls(steps...), done)
	p.write(".claude/settings.json", arguments("permissions", object{"deny": []string{
		"Read(/app/top/**)", "Read(secrets/**)", "Read(./*.pem.txt)", "Read(/" + filepath.ToSlash(p.root) + "/app/absolute)",
		"Bash(git push:*)", "Bash(curl * | sh)", "Bash(git * main)", "Bash(*--force*)", "WebFetch", "EnterWorktree", "Agent(Explore)",
	}}))
	run := p.inSubfolder("app").succeeds("run", "--yolo", "go")
	results := p.results()
	contains(t, results[0], "PUBLIC")
	contains(t, results[1], "allowed")
	for _, result := range results[2:] {
		contains(t, result, "deny rule")
	}
	lacks(t, encoded(p.lastRequest().Tools), `"web_fetch"`)
	contains(t, run.stderr, "Agent(Explore) is not supported")
}

func TestABrokenFileOfAnotherAgentIsANoticeUnlessItHoldsRules(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		".mcp.json": `{"mcpServers": `, ".cursor/mcp.json": `{"mcpServers": {"a": {"args": 1}}}`, ".cursor/rules/a.mdc": "---\nglobs: a",
		".claude/commands/b.md": "", ".claude/settings.json": arguments("hooks", hookList{"Stop": {hook("", "", "type", "prompt")}}),
	}, done)
	contains(t, p.succeeds("run", "--trust", "go").stderr, ".mcp.json: not valid JSON", "a.args", "a.mdc was not loaded", "b.md was not loaded", `type "prompt" is not supported`)
	p.write(".claude/settings.json", `{"permissions": {"deny": ["Read(.npmrc)"]`)
	contains(t, p.exits(2, "run", "go").stderr, "settings.json: not valid JSON", `"otherAgents": false`)
}

func TestAnMCPServerGetsItsInputsAndItsEnvFile(t *testing.T) {
	notOnWindows(t, "the server is a shell script")
	t.Parallel()
	p := newProject(t, files{
		".env": "\ufeff# keys\r\nexport FROM_FILE=\"a b\"\r\nTOKEN=overridden\r\n",
		".vscode/mcp.json": `{"inputs": [{"id": "api-key", "type": "promptString", "description": "Your key", "password": true}],
			"servers": {"s": {"command": "sh", "args": ["-c", "echo $FROM_FILE $TOKEN > $0", "${userHome}/got"],
				"env": {"TOKEN": "${input:api-key}"}, "envFile": "${workspaceFolder}/.env"}}}`,
	}, done, done, done)
	contains(t, p.succeeds("doctor", "--trust").stdout, `waits for the input "api-key"; set PATCHPAL_INPUT_API_KEY`)
	ed := p.open(fake.Ours, nil)
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Trust")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "Your key", "PATCHPAL_INPUT_API_KEY")
	ed.Must(ed.Command("patchpal.answer", object{"choice": "hunter2"}, nil))
	turn.Done()
	ed.Prompt("again").Done()
	lacks(t, ed.notices(), "not started")
	home := (&project{t: t, root: p.home}).tree()
	equal(t, "what the server got", home["got"], "a b hunter2\n")
	delete(home, "got")
	lacks(t, encoded(home)+p.told(), "hunter2")
}
