package syntax_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/syntax"
)

// checkProblems compares the first problem, as "line:column message", with the start of want. "" wants none.
func checkProblems(t *testing.T, label string, problems []syntax.Problem, want string) {
	t.Helper()
	got := ""
	if len(problems) > 0 {
		got = fmt.Sprintf("%d:%d %s", problems[0].Line, problems[0].Column, problems[0].Message)
	}
	if !strings.HasPrefix(got, want) || want == "" && got != "" {
		t.Errorf("%s: %q, want %q", label, got, want)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.go", "package a\nvar é = )\n", "2:9 expected operand"},
		{"a.go", "package a\n//line other.y:90\nfunc f() {\n", "3:11 expected '}'"},
		{"a.go", "\n", ""},
		{"a.c", "int f() {\n  return 1\n}\n", `2:11 missing ";"`},
		{"a.js", "let a = 1;\nlet b = = 2;\n", "2:7 cannot parse"},
		{"a.json", "{\n  \"a\": 1,\n}\n", "3:1 invalid character '}'"},
		{"a.json", "{a: 1}", "1:2 invalid character 'a'"},
		{"a.json", "// why\n{\"a\": 1,} // end", ""},
		{"tsconfig.json", `{"a": 1,}`, ""},
		{"a.jsonc", "{\n\"a\": 1\n\"b\": 2}", "3:1 invalid character"},
		{"a.py", "def f():\nreturn 1\n", "2:1 expected an indented block"},
		{"a.py", "if a:\n  # nothing\n", "2:12 expected an indented block"},
		{"a.py", "a = 1\n  b = 2\n", "2:3 unexpected indent"},
		{"a.py", "if a:\n    b\n  c\n", "3:3 the indent matches no"},
		{"a.py", "if a:\n\tb\n        c\n", "3:9 the indent mixes"},
		{"a.py", "a = {1:\n      2}  # x:\nb = '''c:\n  d\\''''\ne = 1 + \\\n    2\nif e: pass\n", ""},
		{"a.lua", "---@class (private) A: B<C>\n---@field x? fun(...): 1\nlocal a = {}\n", ""},
		{"a.vue", "<template>{{ a<b }}</template>\n<script>\nlet = = 1\n</script>\n", "3:"},
		{"a.html", "<script type=\"application/json\">{\"a\": 1, \"b\": 2}</script>\n", ""},
		{"a.zig", "fn (", ""},
		{"a.txt", "(", ""},
	} {
		checkProblems(t, fmt.Sprintf("%s %q", c.path, c.text), syntax.Errors(c.path, "", c.text), c.want)
	}
}

func TestOnlyTheErrorsOfAnEditAreReported(t *testing.T) {
	sound := strings.Repeat("function f(a) {\n  return a;\n}\n\n", 20)
	lagging := "let x = 1 @@ 2;\n"
	docstring := "\"\"\"\n" + strings.Repeat("a = 1\n", 30) + "b = 2\n" + strings.Repeat("a = 1\n", 30) + "\"\"\"\n"
	for _, c := range []struct{ story, path, before, old, now, want string }{
		{"a sound edit", "a.js", sound + "g(1);\n" + sound, "g(1)", "g(2)", ""},
		{"a bracket is lost", "a.js", sound + "g(1);\n" + sound, "g(1)", "g(1", "81:"},
		{"an old error moves down", "a.js", "g(1);\n" + lagging, "g(1);", "g(1);\ng(2);", ""},
		{"the line of an old error is edited", "a.js", lagging, "x = 1", "xyz = 10", ""},
		{"a new error beside an old one", "a.js", lagging + sound + "g(1);\n", "g(1)", "g(1 1)", "82:"},
		{"a second error like the old one", "a.js", lagging + "g(1);\n", "g(1);\n", lagging, "2:"},
		{"a repair uncovers an older error", "a.json", "{\"a\" 1,\n\"b\": 2,\n\"c\" 3}", `"a" 1`, `"a": 1`, ""},
		{"a new file", "a.go", "", "", "package a\nfunc f( {\n", "2:"},
		{"a long string is closed early", "a.py", docstring, "b = 2", `b = """ x y """`, "32:"},
		{"a block loses its indent", "a.py", strings.Repeat("def f():\n    pass\n", 30) + "def g():\n    g()\n", "    g()", "g()", "62:1 expected an indented"},
		{"in a PHP class", "a.php", "<?php\nclass A {\n" + strings.Repeat("  function f() {}\n", 50) + "  const B = 1;\n}\n", "= 1", "= = 1", "53:"},
	} {
		after := strings.Replace(c.before, c.old, c.now, 1)
		checkProblems(t, c.story, syntax.AddedErrors(c.path, "", c.before, after), c.want)
	}
}

func TestEveryGrammarNoticesABrokenEdit(t *testing.T) {
	for _, s := range samples(t, "languages") {
		if l := syntax.Detect(s.file, "", s.text); l.Grammar() == nil || l.Name == "markdown" { // any text is Markdown
			continue
		}
		if syntax.AddedErrors(s.file, "", s.text, s.text+"\n<script>) ] } = \"</script>\n") == nil {
			t.Errorf("%s: no error", s.path)
		}
	}
}

func TestCheckingAnExcerptMissesNothing(t *testing.T) {
	for _, s := range samples(t, "languages") {
		before := s.text + strings.Repeat(strings.TrimPrefix(s.text, "<?php"), 5)
		if syntax.Detect(s.file, "", s.text).Grammar() == nil || syntax.Errors(s.file, "", before) != nil {
			continue
		}
		t.Run(filepath.Base(s.path), proptest.MakeCheck(func(t *rapid.T) {
			after := mistyped(t, before)
			if added, all := syntax.AddedErrors(s.file, "", before, after), syntax.Errors(s.file, "", after); fmt.Sprint(added) != fmt.Sprint(all) {
				t.Fatalf("added %v, but the whole file has %v", added, all)
			}
		}))
	}
}
