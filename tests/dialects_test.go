package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

func TestCallsInOtherAgentsWordsRun(t *testing.T) {
	t.Parallel()
	const text = "one\nTwo\none\n"
	for _, c := range []struct{ name, args, told, file, want string }{
		// Claude Code
		{"Read", `{"file_path":"a.py","offset":2,"limit":1}`, "Two\n", "", ""},
		{"Edit", `{"file_path":"a.py","old_string":"one","new_string":"1","replace_all":true}`, "2 replacements", "a.py", "1\nTwo\n1\n"},
		{"Edit", `{"file_path":"a.py","old_string":"one","new_string":"1","replace_all":false}`, "occurs 2 times", "a.py", text},
		{"MultiEdit", `{"file_path":"a.py","edits":[{"old_string":"one","new_string":"1","replace_all":true},{"old_string":"Two","new_string":"2"}]}`, "", "a.py", "1\n2\n1\n"},
		{"Bash", `{"command":"echo hi","description":"Greet","timeout":120000,"run_in_background":false}`, "hi\n", "", ""},
		{"Glob", `{"pattern":"**/*.py"}`, "a.py", "", ""},
		{"Grep", `{"pattern":"two","-i":true,"-n":true,"-A":1,"type":"py","output_mode":"content","head_limit":5}`, "a.py:2:Two\na.py-3-one\n", "", ""},
		{"Task", `{"subagent_type":"general-purpose","description":"Look","prompt":"look"}`, "Done.", "", ""},
		{"TodoWrite", `{"todos":[{"content":"Fix","status":"pending","activeForm":"Fixing"}]}`, "[pending] Fix", "", ""},
		{"Skill", `{"skill":"debug"}`, "Reproduce", "", ""},
		// Codex
		{"shell", `{"command":["bash","-lc","cat b | wc -c"],"workdir":"sub","timeout_ms":60000}`, "4", "", ""},
		{"shell", `{"command":["printf","%s|","a b","$(touch m)"]}`, "a b|$(touch m)|", "", ""},
		{"exec_command", `{"cmd":"echo hi","yield_time_ms":1000,"tty":false,"sandbox_permissions":"use_default"}`, "hi\n", "", ""},
		{"apply_patch", `{"input":"*** Begin Patch\n*** Add File: n\n+x\n*** End Patch"}`, "", "n", "x\n"},
		{"update_plan", `{"explanation":"x","plan":[{"step":"Fix","status":"completed"}]}`, "[completed] Fix", "", ""},
		{"apply_patch", "*** Begin Patch\n*** Add File: n\n+x\n*** End Patch", "Created n", "n", "x\n"},
		{"shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: n\n+x\n*** End Patch"],"workdir":"."}`, "Created n", "n", "x\n"},
		{"shell", `{"command":["bash","-lc","apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: n\n+x\n*** End Patch\nEOF\n"]}`, "Created n", "n", "x\n"},
		{"run_shell", `{"command":"apply_patch <<EOF\n*** Begin Patch\n*** Add File: n\n+$HOME\n*** End Patch\nEOF"}`, "Created n", "n", "$HOME\n"},
		{"list_dir", `{"dir_path":"sub"}`, "b\n", "", ""},
		// opencode
		{"read", `{"filePath":"."}`, "sub/\n", "", ""},
		{"todowrite", `{"todos":[{"id":"1","content":"Old","status":"cancelled"},{"id":"2","content":"New","status":"pending","priority":"high"}]}`, "0 of 1 completed", "", ""},
		{"edit", `{"filePath":"a.py","oldString":"one","newString":"1","replaceAll":"True"}`, "", "a.py", "1\nTwo\n1\n"},
		// Gemini CLI
		{"read_file", `{"file_path":"a.py","start_line":2,"end_line":2}`, "Two\n1 more line follows", "", ""},
		{"replace", `{"file_path":"a.py","instruction":"x","old_string":"one","new_string":"1","allow_multiple":true}`, "", "a.py", "1\nTwo\n1\n"},
		{"grep_search", `{"pattern":"TWO","case_sensitive":false,"include_pattern":"*.py","names_only":true}`, "a.py\n", "", ""},
		{"list_directory", `{"dir_path":"."}`, "sub/\n", "", ""},
		// Any model
		{"grep", `{"pattern":"Two","globs":["*.py"]}`, "a.py:2:Two\n", "", ""},
		{"read_lines", `{"path":"a.py","start_line":2}`, "2\tTwo", "", ""},
		{"read_file<|channel|>commentary", `{"path":"a.py"}`, text, "", ""},
		{"functions.read_file", `{"path":"a.py"}`, text, "", ""},
		{"write_file", `{"path":"p.json","content":{"z":1.50,"a":["<"]}}`, "", "p.json", "{\n  \"z\": 1.50,\n  \"a\": [\n    \"<\"\n  ]\n}\n"},
		// What could mean something else
		{"shell", `{"command":["apply_patch","*** Begin Patch\n*** Delete File: a.py\n*** End Patch"],"workdir":"sub"}`, "not found", "a.py", text},
		{"run_shell", `{"command":"apply_patch <<EOF && echo hi\n*** Begin Patch\n*** Delete File: a.py\n*** End Patch\nEOF"}`, "not found", "a.py", text},
		{"write_file", `{"path":"a.py","content":{"z":1}}`, "must be a string", "a.py", text},
		{"write_file", `{"path":"a.py","content":"x","append":true}`, `no parameter "append"`, "a.py", text},
		{"Grep", `{"pattern":"one","offset":1}`, `no parameter "offset"`, "", ""},
		{"Grep", `{"pattern":"one","type":"cobol"}`, `no parameter "type"`, "", ""},
		{"grep", `{"pattern":"one","case_sensitive":true,"ignoreCase":true}`, "give only one", "", ""},
		{"exec_command", `{"cmd":"echo hi","tty":true}`, `no parameter "tty"`, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			ed := startIn(t, "yolo", files{"a.py": text, "sub/b": "Two\n"}, llmtest.Call(c.name, c.args), done, done)
			ed.Prompt("go").Done()
			contains(t, ed.lastResult(), c.told)
			for _, m := range ed.lastRequest().Messages {
				for _, call := range m.Calls {
					lacks(t, call.Name, "functions", "channel")
				}
			}
			if c.file != "" {
				ed.wantDisk(c.file, c.want)
			}
		})
	}
}

func TestBashCountsItsTimeoutInMilliseconds(t *testing.T) {
	ed := startIn(t, "yolo", nil, llmtest.Call("Bash", `{"command":"sleep 50; echo woke$((1+1))","timeout":1000}`), done)
	ed.Prompt("go").Done()
	lacks(t, ed.lastResult(), "woke2", "parameter")
}

func TestClaudeCodesCallsReadAndEndABackgroundCommand(t *testing.T) {
	ed := startIn(t, "yolo", nil, llmtest.Call("Bash", `{"command":"sleep 50","run_in_background":true}`),
		call("BashOutput", "bash_id", "job-1"), call("KillShell", "shell_id", "job-1"), done)
	ed.Prompt("go").Done()
	lacks(t, ed.results()[1], "Error", "Cancelled")
	equal(t, "the last result", ed.lastResult(), "Cancelled job-1.")
}

func TestAListOfOneQuestionIsAsked(t *testing.T) {
	ed := start(t, nil, llmtest.Call("AskUserQuestion",
		`{"questions":[{"question":"Which?","header":"Drink","multiSelect":false,"options":[{"label":"Tea","description":"hot"},{"label":"Milk"}]}]}`), done)
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Tea: hot")
	turn.Done()
	contains(t, ed.lastResult(), "Tea: hot")
}

func TestTheCallsInAParallelWrapperEachRunAndAreJudged(t *testing.T) {
	ed := start(t, files{"a": "one\n"}, llmtest.Call("multi_tool_use.parallel", `{"tool_uses":[
		{"recipient_name":"functions.read_file","parameters":{"path":"a"}},
		{"recipient_name":"functions.write_file","parameters":{"path":"b","content":"two"}}]}`).WithReasoning("Both."), done)
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Allow")
	turn.Done()
	equal(t, "results", len(ed.results()), 2)
	equal(t, "the read", ed.results()[0], "one\n")
	ed.wantTree(files{"a": "one\n", "b": "two"})
}

func TestLineNumbersAreShownAndNeverWritten(t *testing.T) {
	nine := strings.Repeat("x\n", 9)
	ed := startIn(t, "yolo", files{"f": nine + "\tten\nend\n"},
		call("read_file", "path", "f"),
		call("write_file", "path", "f", "content", nine+"10│\tten\nEND\n"),
		call("apply_patch", "patch_content", "*** Begin Patch\n*** Add File: copy\n+10│\tten\n*** End Patch"),
		edit("f", "10│\tten\nend", "10│\tTEN\nend"),
		call("write_file", "path", "table", "content", "9│a\n10│b\n"), done)
	ed.Prompt("go").Done()
	equal(t, "the read", ed.results()[0], nine+"10│\tten\nend\n")
	contains(t, ed.results()[1], "line number")
	contains(t, ed.results()[2], "line number")
	ed.wantTree(files{"f": nine + "\tTEN\nend\n", "table": "9│a\n10│b\n"})
}
