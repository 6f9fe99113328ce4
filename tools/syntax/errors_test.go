package syntax_test

import (
	"fmt"
	"strings"
	"testing"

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
		{"a.java", "class A { int f() {\n  return 1\n} }\n", `2:11 missing ";"`},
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

func TestEverySyntaxCheckNoticesABrokenEdit(t *testing.T) {
	for _, s := range samples(t, "languages") {
		if l := syntax.Detect(s.file, "", s.text); !l.HasSyntaxCheck() {
			continue
		}
		if syntax.AddedErrors(s.file, "", s.text, s.text+"\n<script>) ] } = \"</script>\n") == nil {
			t.Errorf("%s: no error", s.path)
		}
	}
}

func TestValidCodeThatAGrammarRejectsIsNotReported(t *testing.T) {
	for file, texts := range map[string][]string{
		"a.jsx": {"const a = <p>Terms & Conditions</p>;", "const a = <p>1) Don't {b ? 'c' : d} & so on</p>;"},
		"a.js":  {"using f = open();", `import defer * as a from "a";`, `export * from "a" with { type: "json" };`, "class A { accessor b = 1 }", "class A {\n  #a\n  static {}\n}"},
		"a.tsx": {"const a = <p>Q&A: Terms & Conditions</p>;", `const m = await load<typeof import("m")>();`},
		"a.ts": {`export type * from "a";`, "interface A<in out T> {}", "interface A {\n  (): B\n  <T = undefined>(): C\n}", "interface A {\n  b: C\n  in_d: [type: E]\n}", "let satisfies: string | null = null;",
			"declare module 'a' {\n  export default function (b: string): C\n}"},
		"a.swift":  {"#Preview { V() }", "@Test func a() { #expect(b == \"\\(c(\")\"))\") }", "func a() throws(E) { _ = #\"(\"#; _ = b.matches(of: /\\(/) }"},
		"a.kt":     {"fun interface A { fun b() }", "context(a: A) fun `it's (`() = when (b) { is C if d -> \"${e(\"}\")}\"; else -> '{' }"},
		"a.svelte": {"{@render x()}", "{#snippet a(b)}<p {@attach c}>{b}</p>{/snippet}", "<style>a { &:has(> b) { color: red } }</style>"},
		"a.php": {"<?php class A { public string $b { get => $this->c; set { $this->c = $value; } } }", "<?php $a = $b |> trim(...);", "<?php class A { public private(set) int $b; }",
			"<?php enum A { const B = 1; }", "<?php (void) a(<<<E\n  (E\n  E); ?> :) <?= new A()->b() ?>"},
		"a.py":       {`a = t"{b["c"]:#x} {{"`, "class A[T = int]: pass", "lazy import a", "a = [*b for b in c]", "try: a\nexcept B, C, D: pass", "if a:\n    b = f'{c:>3}'\nd"},
		"a.java":     {"import module java.base;", "class A { A(B @C ... d) {} }", "class A { A() { b(); super(); } }", "@A(module = \"b\") class C {}", "class A { boolean b = c instanceof D.E(var f); }"},
		"a.rs":       {"fn a<'b>(c: &'b u8) -> impl D + use<> { e(async |f| &raw const f, '(', r#\"\")\"#) }"},
		"a.cs":       {"class A { int[] b = [1, .. c]; extension(string s) { string D => $\"{s:#'(}\" + @\"\\\"; } }"},
		"a.cpp":      {"import std;\nauto a = R\"x())\")x\" + 1'000;\n#if B\nvoid c() {\n#else\nvoid d() {\n#endif\n}", "#define OPEN \\\n {\nTEST(A) { EXPECT(b<int>, int&); }"},
		"a.c":        {"void a() { list_for_each(b, c) { d(struct e); } }"},
		"a.css":      {"@container (width > 1px) { a { background: url(//b/*.png) } }"},
		"a.lua":      {"for _ in a do goto b; c[ [[)]] ] = 'end' ::b:: end"},
		"a.go":       {"package a\nfunc (A) B[C any]() {}"},
		"a.scala":    {"private[a] enum B:\n  case C"},
		"a.gradle":   {"a { b 'c', d: ~/\\(/ }\nclass E { def 'f g'() { expect: h } }"},
		"a.cue":      {"@experiment(a)\n(#b): #c"},
		"a.proto":    {"edition = \"2023\";"},
		"a.toml":     {"a = {\n  b = 1,\n}"},
		"a.sh":       {"a >/dev/null 2>&1 <<<\"$b\" || c ${d:$e:$f}"},
		"a.zsh":      {"for a (b c) { print ${(j:,:)a} }"},
		"a.yaml":     {"{{- if .Values.a }}\nb: c\n{{- end }}"},
		"a.html":     {"<h2>Cast & Crew</h2><script>const a = {{ b|tojson }};</script>"},
		"a.sql":      {"DO $$ BEGIN PERFORM 1; END $$;\n\\set a 1"},
		"Dockerfile": {"FROM a\nRUN <<E\nb\nE"},
	} {
		for _, text := range texts {
			for _, ending := range []string{"\n", "\r\n"} {
				checkProblems(t, file+" "+text, syntax.AddedErrors(file, "", "", strings.ReplaceAll(text+"\n", "\n", ending)), "")
			}
		}
	}
}

func TestALostBracketIsReportedWhereItOpens(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.swift", "#Preview {\n  if a {\n    V()\n}\n", "2:8 `{` is not closed"},
		{"a.kt", "class A {\n  fun b() {\n    if (c) {\n      d()\n  }\n\n  fun e() {\n  }\n}\n", "3:12 `{` is not closed"},
		{"a.kt", "fun a() {\n  b(c))\n}\n", "2:7 `)` closes nothing"},
		{"a.cpp", "#if A\nint b() { return c(1; }\n#endif\n", "2:19 `(` is not closed"},
		{"a.cs", "class A { string b = \"c; }\n", "1:22 the string is not closed"},
		{"a.rs", "fn a() {}\n/* b /* c */\n", "2:1 `/*` is not closed"},
		{"a.lua", "function a()\n  if b then\n    c()\nend\n", "2:3 `if` is not closed"},
		{"a.py", "a = t'b'\nc = (1,\n", "2:5 `(` is not closed"},
		{"a.svelte", "<script>\nf(1\n</script>\n{@render x()}\n", "2:2 `(` is not closed"},
		{"a.sh", "if a; then\n  b\n", "1:1 `if` statement must end"},
		{"a.yaml", "a: [1\nb: 2\n", "1:"},
	} {
		checkProblems(t, c.path+" "+c.text, syntax.Errors(c.path, "", c.text), c.want)
	}
}

func TestAnnotatedKotlinFunctionsAreOutlined(t *testing.T) {
	text := "package a\n\n@Preview(\"a\")\n@Composable\nprivate fun A() {\n    B()\n}\n\n@Preview(\n    name = \"c\", size = of(1),\n)\n@Composable\nprivate fun C() {\n    B()\n}\n\nfun interface D {\n    fun e()\n}\n"
	want := "function A 3-7 | private fun A()\nfunction C 9-15 | private fun C()\ninterface D 17-19 | fun interface D\n  method e 18-18 | fun e()\n"
	if got := printed(survey(t, "a.kt", text).Symbols, ""); got != want {
		t.Errorf("outline:\n%s\nwant:\n%s", got, want)
	}
}
