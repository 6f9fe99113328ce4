package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

const sum = "package sum\n\nfunc Add(a, b int) int {\n\treturn a - c\n}\n"

func TestFixFromTheLightBulb(t *testing.T) {
	ed := start(t, files{"sum.go": sum}, edit("sum.go", "a - c", "a + b"), say("Fixed."))
	ed.Replace("sum.go", "package sum\n", "package sum // unsaved\n")
	diagnostic := object{"range": ed.Range("sum.go", "- c"), "message": "undefined: c", "source": "compiler", "severity": 1}

	fix := ed.Action("Fix", "sum.go", ed.Range("sum.go", "- c"), diagnostic)
	equal(t, "kind", fix.Kind, "quickfix")
	equal(t, "requests before the action is chosen", len(ed.model.Requests()), 0)
	turn := ed.Run(fix.Command.Arguments[0])
	dialog := ed.AwaitDialog()
	contains(t, ed.told(), "sum.go:4: error: undefined: c (compiler)", "package sum // unsaved", "return a - c")
	contains(t, dialog.Message, "sum.go")
	equal(t, "actions", strings.Join(dialog.Titles(), "|"), "Allow|Allow for session|Always allow|Deny")
	dialog.Choose("Allow")

	equal(t, "answer", turn.Done(), "Fixed.")
	ed.wantText("sum.go", "package sum // unsaved\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n")
	var kinds []string
	for _, p := range fake.Received[struct{ Value struct{ Kind string } }](ed.Editor, "$/progress") {
		kinds = append(kinds, p.Value.Kind)
	}
	equal(t, "progress", strings.Join(kinds, " "), "begin report end")
}

// This is also how a server that was built for another machine is tried: see the Makefile.
func TestTheBuiltServerDoesTheMainJob(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"sum.go": sum}, call("grep", "pattern", "a - c"), edit("sum.go", "a - c", "(a + b"), edit("sum.go", "(a + b", "a + b"),
		call("ast_grep", "pattern", "$A + $B", "language", "go"), shell("cp sum.go copy.txt"), done)
	ed := p.openBuilt(binary(t), object{"mode": "yolo"})
	ed.Run(ed.Action("Refactor", "sum.go", ed.Range("sum.go", "return a - c")).Command.Arguments[0]).Done()
	contains(t, p.results()[0], "4:")
	contains(t, p.results()[1], "added syntax errors")
	contains(t, p.results()[3], "a + b")
	fixed := strings.Replace(sum, "a - c", "a + b", 1)
	p.wantTree(files{"sum.go": fixed, "copy.txt": fixed})
	ed.undo()
	p.wantTree(files{"sum.go": sum})
}

func TestAQuickEditTakesOneRequest(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"sum.go": sum}, say("An earlier answer."), edit("sum.go", "a - c", "a + b"))
	ed.Prompt("an earlier prompt").Done()
	outcome := ed.Run(object{"prompt": "add them", "quick": true, "uri": ed.URI("sum.go"), "range": ed.Range("sum.go", "a - c")}).Wait()

	equal(t, "stop", outcome.Stop, "done")
	equal(t, "requests", outcome.Usage.Requests, 1)
	equal(t, "tools", strings.Join(ed.lastRequest().Tools, " "), "edit_file apply_patch")
	contains(t, ed.told(), "func Add", "Selected, lines 4-4")
	lacks(t, ed.told(), "earlier")
	contains(t, ed.Text("sum.go"), "a + b")
}

func TestActionsOnASelection(t *testing.T) {
	ed := startIn(t, "yolo", files{"sum.go": sum}, say("It subtracts."))
	selection := ed.Range("sum.go", "return a - c")
	var titles []string
	for _, action := range ed.Actions("sum.go", selection) {
		titles = append(titles, strings.TrimSuffix(action.Title, " with PatchPal"))
	}
	equal(t, "titles", strings.Join(titles, "|"), "Explain|Refactor|Document|Write tests|Review")

	ed.Run(ed.Action("Explain", "sum.go", selection).Command.Arguments[0]).Done()
	contains(t, ed.told(), "return a - c")
	contains(t, ed.told(), "Plan mode: nothing can be changed")

	var only []fake.Action
	ed.Must(ed.Call("textDocument/codeAction", object{
		"textDocument": object{"uri": ed.URI("sum.go")}, "range": selection, "context": object{"only": []string{"refactor"}},
	}, &only))
	equal(t, "refactorings", len(only), 2)
}

func TestReviewFindingsComeBackAsDiagnostics(t *testing.T) {
	ed := start(t, files{"sum.go": sum}, say("Two things:\n- `sum.go:4`: c is not declared\nnowhere.go:1: no such file\n"), say("Nothing wrong."))
	type published struct {
		URI         string
		Diagnostics []struct {
			Range   fake.Range
			Message string
		}
	}
	for range 2 {
		ed.Run(ed.Action("Review", "sum.go", ed.Range("sum.go", "func Add")).Command.Arguments[0]).Done()
	}
	all := fake.Received[published](ed.Editor, "textDocument/publishDiagnostics")
	equal(t, "notifications", len(all), 2)
	equal(t, "finding", all[0].Diagnostics[0].Message, "c is not declared")
	equal(t, "place", ed.Slice("sum.go", all[0].Diagnostics[0].Range), "return a - c")
	equal(t, "findings after the next review", len(all[1].Diagnostics), 0)
}

func TestACommentIsAnInstruction(t *testing.T) {
	ed := start(t, nil)
	for text, want := range map[string]string{
		"x := 1 // patchpal: rename x":    "rename x",
		"# PatchPal:  sort these\r":       "sort these",
		"<!-- patchpal: add a title -->":  "add a title",
		"  /* patchpal: free it */":       "free it",
		"-- patchpal: index this":         "index this",
		"the tool patchpal: is mentioned": "",
		"// patchpal:":                    "",
	} {
		ed.write("f", text+"\n")
		got := ""
		for _, action := range ed.Actions("f", fake.Range{}) {
			got = strings.TrimPrefix(action.Title, "Run with PatchPal: ")
		}
		equal(t, "the instruction of "+text, got, want)
	}
}

func TestEveryToolSeesUnsavedText(t *testing.T) {
	t.Parallel()
	for tool, args := range map[string][]any{
		"read_file":           {"path", "a.go"},
		"read_lines":          {"path", "a.go", "start_line", 1},
		"read_many_files":     {"paths", []string{"*.go"}},
		"grep":                {"pattern", "Uns.ved"},
		"code_structure":      {"path", "a.go"},
		"get_repo_map":        {},
		"ast_read_file":       {"path", "a.go"},
		"ast_grep":            {"pattern", "func $F() {}", "language", "go"},
		"structural_analysis": {"mode", "exports", "target", "a.go"},
	} {
		ed := newProject(t, files{"a.go": "package a\n\nfunc Saved() {}\n"}, call(tool, args...), done).open(fake.Ours, object{"profile": "all"})
		ed.Replace("a.go", "Saved", "Unsaved")
		ed.Prompt("look").Done()
		contains(t, tool+": "+ed.lastResult(), "Unsaved")
	}
}

func TestAScenarioGivesTheSameFilesInTheTerminal(t *testing.T) {
	t.Parallel()
	before := files{"a.txt": "one\r\ntwo\r\n", "b.py": "if k:\n\tf()\n"}
	steps := []llmtest.Step{
		llmtest.Calls(edit("a.txt", "one\ntwo", "1\n2"), edit("./b.py", "if k:\n    f()", "if k:\n    g()\n    f()")),
		call("write_file", "path", "sub/c.txt", "content", "$1 \\theta\n"),
		call("run_shell", "command", "cat a.txt sub/c.txt > d.txt"),
		done,
	}
	want := files{"a.txt": "1\r\n2\r\n", "b.py": "if k:\n\tg()\n\tf()\n", "sub/c.txt": "$1 \\theta\n", "d.txt": "1\r\n2\r\n$1 \\theta\n"}

	ed := newProject(t, before, steps...).open(fake.Ours, object{"mode": "yolo"})
	ed.Prompt("go").Done()
	ed.wantTree(want)
	p := newProject(t, before, steps...)
	p.succeeds("run", "--yolo", "go")
	p.wantTree(want)
}

func TestNewDiagnosticsAndSyntaxErrorsReachTheModel(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"sum.go": sum, "b.py": "x = 1\n"},
		edit("sum.go", "a - c", "a - d"), edit("b.py", "1", "(1"), call("diagnostics"), done)
	report := func(messages ...string) {
		items := []object{}
		for _, message := range messages {
			items = append(items, object{"range": ed.Range("sum.go", "return"), "severity": 1, "message": message})
		}
		ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("sum.go"), "diagnostics": items})
	}
	ed.Open("sum.go")
	report("undefined: c", "an old complaint")
	turn := ed.Prompt("go")
	ed.awaitHunks("sum.go", "\treturn a - c\n>\treturn a - d\n")
	report("undefined: d", "an old complaint")
	turn.Done()

	results := ed.results()
	contains(t, results[0], "New diagnostics:\nsum.go:4: error: undefined: d")
	lacks(t, results[0], "an old complaint", "undefined: c")
	contains(t, results[1], "added syntax errors", "b.py:1:")
	contains(t, results[2], "an old complaint", "b.py:1:", "Checked by a language server: sum.go", "Checked for syntax only: b.py")
}

func TestStaleDiagnosticsAreNotShown(t *testing.T) {
	ed := start(t, files{"sum.go": sum}, call("diagnostics", "path", "sum.go"), done)
	ed.Open("sum.go")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("sum.go"), "diagnostics": []object{{"message": "undefined: c"}}})
	ed.Replace("sum.go", "- c", "+ b")
	ed.Prompt("go").Done()
	lacks(t, ed.lastResult(), "undefined: c", "by a language server")
}

func TestTheActionsThatWriteLandTheirEdits(t *testing.T) {
	for title, c := range map[string]struct {
		steps      []llmtest.Step
		file, want string
	}{
		"Refactor":    {[]llmtest.Step{edit("sum.go", "a - c", "a + b"), done}, "sum.go", "a + b"},
		"Document":    {[]llmtest.Step{edit("sum.go", "func Add", "// Add adds.\nfunc Add")}, "sum.go", "// Add adds."},
		"Write tests": {[]llmtest.Step{call("write_file", "path", "sum_test.go", "content", "package sum\n"), done}, "sum_test.go", "package sum"},
	} {
		t.Run(title, func(t *testing.T) {
			ed := start(t, files{"sum.go": sum}, c.steps...)
			ed.answers(ed.Run(ed.Action(title, "sum.go", ed.Range("sum.go", "return a - c")).Command.Arguments[0]), "Allow")
			contains(t, ed.told(), "Selected, lines 4-4", "return a - c")
			equal(t, "requests", len(ed.model.Requests()), len(c.steps))
			contains(t, ed.Disk(c.file), c.want)
		})
	}
}
