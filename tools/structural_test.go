package tools_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools/workspace"
)

var updateStructural = flag.Bool("update-structural", false, "rewrite the answers in testdata/structural")

// Each archive is a small project, the questions in "ask", and their "answers" over three hops.
func TestAnalysisAnswersEachModeInEachLanguage(t *testing.T) {
	paths, _ := filepath.Glob("testdata/structural/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no archives")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{}
			for _, f := range archive.Files {
				files[f.Name] = string(f.Data)
			}
			clean, windows := tooltest.New(t, nil), tooltest.New(t, nil)
			for name, text := range files {
				clean.Write(name, text)
				windows.Write(name, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
			}
			got := structuralAnswers(t, clean, files["ask"])
			if *updateStructural {
				archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "answers" })
				archive.Files = append(archive.Files, txtar.File{Name: "answers", Data: []byte(got)})
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got != files["answers"] {
				t.Errorf("got:\n%s\nwant:\n%s", got, files["answers"])
			}
			if other := structuralAnswers(t, windows, files["ask"]); other != got {
				t.Errorf("with a BOM and CRLF:\n%s", other)
			}
		})
	}
}

func structuralAnswers(t *testing.T, p *tooltest.Project, questions string) string {
	var answers strings.Builder
	for line := range strings.Lines(questions) {
		mode, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		key := "symbol"
		if mode == "dependencies" || mode == "exports" {
			key = "target"
		}
		result, err := p.Run("structural_analysis", map[string]any{"mode": mode, key: subject, "depth": 3})
		if err != nil || !strings.Contains(result.Footer, "By name") {
			t.Fatalf("%s: %v, footer %q", line, err, result.Footer)
		}
		answers.WriteString(result.Text + "\n")
	}
	return answers.String()
}

// checkStructural wants the result or error to hold each text, or to lack it if it starts with "!".
func checkStructural(t *testing.T, p *tooltest.Project, tool, args string, wants ...string) {
	t.Helper()
	result, err := p.Run(tool, args)
	got := "\n" + result.Text + result.Footer
	if err != nil {
		got = "error: " + err.Error()
	}
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
			t.Errorf("%s %s: want %q in:%.2000s", tool, args, want, got)
		}
	}
}

func TestAstGrepSearchesWhatTheUserSees(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"a.go":       "package a\n\nfunc f() {\n\tlog(1)\n\tif x {\n\t\tlog(2)\n\t}\n}\n",
		"b.py":       "log(3)  # log(4)\n",
		"c.js":       "log('on disk')\n",
		"d.tsx":      "const a = <p>{log(5)}</p>\n",
		"tool":       "#!/usr/bin/env python3\nlog(6)\n",
		"min.js":     strings.Repeat("a();", 5000) + "log(7);" + strings.Repeat("a();", 5000),
		"notes.md":   "log(8)\n",
		"out/x.py":   "log('ignored')\n",
		".env.py":    "log('secret')\n",
		".gitignore": "out\n",
		".git/HEAD":  "",
	})
	p.Type("c.js", "\nlog('typed')\n")
	p.Workspace.Open(workspace.Buffer{Path: workspace.Untitled("1"), Text: "log(9)\n", Language: "ruby"})
	check := func(args string, wants ...string) { t.Helper(); checkStructural(t, p, "ast_grep", args, wants...) }

	check(`{"pattern":"log($A)"}`, "\na.go:4: log(1)\na.go:6: log(2)\nb.py:1: log(3)  # log(4)\nc.js:2: log('typed')\nd.tsx:1: ",
		"\nmin.js:1: …log(7);", "\ntool:2: log(6)", "\nuntitled:1:1: log(9)", "!on disk", "!notes.md", "!log('ignored')", "!log('secret')")
	check(`{"pattern":"log($A)","limit":2}`, "a.go:6:", "!b.py", "first 2 of 8 matches")
	check(`{"pattern":"log($A)","language":"TS"}`, "d.tsx:1:", "!c.js")
	check(`{"pattern":"log($A)","globs":["*.py","*.go","!a.go"]}`, "b.py:1:", "!a.go", "!c.js")
	check(`{"pattern":"log($A)","path":"out"}`, "out/x.py:1:")
	check(`{"pattern":"if $C { $$$ }","path":"a.go"}`, "\na.go:5: if x {\n  \tlog(2)\n  }\n")
	check(`{"rule":{"pattern":"log($A)","inside":{"kind":"if_statement","stopBy":"end"}}}`, "a.go:6:", "!a.go:4:")
	check(`{"rule":"id: x\nlanguage: Python\nrule:\n  kind: comment # any\n  regex: log\n"}`, "b.py:1:", "!tool")
	check(`{"pattern":"log($A)","rule":"not: {regex: '1'}","language":"go"}`, "a.go:6:", "!a.go:4:")
	check(`{"pattern":"defer $F()"}`, "No matches in go", "Not valid in, so not searched (give language for the cause): python")
	check(`{"pattern":"f()","language":"rust"}`, "No file to search")
	check(`{"pattern":"log(","language":"go"}`, "error:", "not valid go")
	check(`{"rule":"kind: [","language":"go"}`, "error:", "YAML")
	check(`{"pattern":"f()","language":"cobol"}`, "error:", "no grammar", "python")
	check(`{"pattern":"f()","path":"nowhere"}`, "error:", "nowhere")
	check(`{}`, "error:", "give a pattern")
}

func TestAHeaderIsCppEvenAfterALongLicence(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a.h": strings.Repeat("// licence\n", 500) + "class Cart : public Base {};\n"})
	checkStructural(t, p, "structural_analysis", `{"mode":"hierarchy","symbol":"Base"}`, "a.h:501: Cart extends Base")
}

func TestAnalysisSaysWhereItStops(t *testing.T) {
	var many, namesakes strings.Builder
	for i := range 500 {
		fmt.Fprintf(&many, "def caller%d(): hub()\n", i)
		fmt.Fprintf(&namesakes, "class C%d:\n    def close(self): inner()\n", i)
	}
	p := tooltest.New(t, map[string]string{
		"cycle.py":       "def ping(): pong()\ndef pong(): ping()\ndef shut(f): f.close()\n",
		"many.py":        many.String(),
		"other/close.py": namesakes.String(),
		"other/ping.go":  "package other\n\nfunc g() { pong() }\n\nfunc found() { elsewhere() }\n",
		"make.py":        "class Box:\n    def __init__(self): fill()\ndef build(): Box()\n",
		"deep.js":        strings.Repeat("[", 20_000) + "buried()" + strings.Repeat("]", 20_000),
		"broken.go":      "package a\n\nfunc bad( {\n}\n\nfunc good() { found() }\n",
		"docs/a.md":      "ping()\n",
	})
	for i := range 5 {
		p.Write(fmt.Sprintf("crowd/%d.py", i), strings.Repeat("crowd()\n", 900))
	}
	p.Type("new.rs", "fn typed() { fresh(); }\n")
	check := func(args string, wants ...string) {
		t.Helper()
		checkStructural(t, p, "structural_analysis", args, wants...)
	}

	check(`{"mode":"callers","symbol":"ping","depth":5}`, "cycle.py:2: in pong", "cycle.py:1: in ping", "cycle", "!Hop 3", "!ping.go")
	check(`{"mode":"callers","symbol":"pong","language":"go"}`, "ping.go:3: in g", "!cycle.py")
	check(`{"mode":"callers","symbol":"hub","depth":2}`, "the first 200 of 500", "first 40 of 500 leads")
	check(`{"mode":"callers","symbol":"crowd"}`, "the first 400 of many", "crowd/0.py:400:", "with 2 more files")
	check(`{"mode":"callees","symbol":"good","depth":2}`, "good calls found", "!elsewhere")
	check(`{"mode":"callees","symbol":"shut","depth":2}`, "Not followed, having over 3 definitions: close", "!inner")
	check(`{"mode":"callers","symbol":"fill","depth":2}`, "make.py:3: in build")
	check(`{"mode":"definitions","symbol":"C7.close"}`, "(1):\nother/close.py:16: ")
	check(`{"mode":"definitions","symbol":"Nobody.ping"}`, "cycle.py:1:", "No ping belongs to Nobody")
	check(`{"mode":"callers","symbol":"fresh"}`, "new.rs:1: in typed")
	check(`{"mode":"callers","symbol":"found"}`, "broken.go:6:")
	check(`{"mode":"callers","symbol":"buried"}`, "Not searched in full: deep.js", "levels deep")
	check(`{"mode":"callers","symbol":"ping","path":"docs"}`, "error:", "ast_grep or grep")
	check(`{"mode":"callers"}`, "error:", "needs a symbol")
	check(`{"mode":"friends","symbol":"a"}`, "error:", "callers, callees")
	check(`{"mode":"callers","symbol":"a","depth":6}`, "error:", "1 to 5")
	check(`{"mode":"callers","symbol":"a","language":"lua"}`, "error:", "this tool knows")
	check(`{"mode":"exports","target":"missing.py"}`, "error:", "missing.py")
	check(`{"mode":"dependencies","target":"missing.py"}`, "error:", "missing.py")
}

// BenchmarkStructural searches Go's own source, each time with nothing cached.
func BenchmarkStructural(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range [][3]string{
		{"pattern", "ast_grep", `{"pattern":"if $E != nil { return nil, $E }","language":"go"}`},
		{"callers", "structural_analysis", `{"mode":"callers","symbol":"ParseInt"}`},
		{"common-callers", "structural_analysis", `{"mode":"callers","symbol":"Errorf"}`},
		{"callers-3-hops", "structural_analysis", `{"mode":"callers","symbol":"ParseDuration","depth":3}`},
		{"callees-3-hops", "structural_analysis", `{"mode":"callees","symbol":"ParseDuration","depth":3}`},
		{"dependencies", "structural_analysis", `{"mode":"dependencies","target":"net/url"}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				p := tooltest.At(b, filepath.Join(strings.TrimSpace(string(root)), "src"))
				result, err := p.Run(c[1], c[2])
				if err != nil {
					b.Fatal(err)
				}
				p.Env.Close()
				b.Logf("%.300s\n%s", result.Text, result.Footer)
			}
		})
	}
}

func TestAnalysisSeesPastTheMacrosOfACDeclaration(t *testing.T) {
	p := tooltest.New(t, map[string]string{"m.c": "static my_t ALWAYS_INLINE helper(void) { return 0; }\n"})
	for _, c := range [][3]string{
		{"definitions", "helper", "m.c:1: function helper: static my_t ALWAYS_INLINE helper(void)"},
		{"references", "ALWAYS_INLINE", "m.c:1:"},
	} {
		if result, err := p.Run("structural_analysis", map[string]string{"mode": c[0], "symbol": c[1]}); err != nil || !strings.Contains(result.Text, c[2]) {
			t.Errorf("%s of %s: %q, %v; want %q", c[0], c[1], result.Text, err, c[2])
		}
	}
}

func TestAnalysisFollowsRenamingImportsAndPathAliases(t *testing.T) {
	p := tooltest.New(t, map[string]string{
		"web/tsconfig.json": "\ufeff" + `{"compilerOptions": {"baseUrl": "src", // ours
			"paths": {"@lib/*": ["missing/*", "lib/*"], "kit": ["lib/util.ts"],}}}`,
		"web/src/lib/util.ts": "export function helper() {}\n",
		"web/src/a.ts":        "import { helper as h } from '@lib/util';\nfunction a() { h(); Other(helper as Other) }\n",
		"web/src/b.ts":        "import 'lib/util';\nimport 'kit';\nimport 'react';\n",
		"other/c.ts":          "import '@lib/util';\nh();\n",
		"d.py":                "from m import helper as g\n\ndef d():\n    g()\n",
		"e.rs":                "use m::helper as k;\nfn e() { k(); }\n",
	})
	for question, want := range map[string]string{
		`{"mode": "callers", "symbol": "helper"}`:                   "d.py:4 e.rs:2 web/src/a.ts:2",
		`{"mode": "dependencies", "target": "web/src/lib/util.ts"}`: "web/src/a.ts:1 web/src/b.ts:1 web/src/b.ts:2",
	} {
		result, err := p.Run("structural_analysis", question)
		if got := strings.Join(regexp.MustCompile(`(?m)^\S+:\d+`).FindAllString(result.Text, -1), " "); err != nil || got != want {
			t.Errorf("%s: %v\n%s\nwant %s", question, err, result.Text, want)
		}
	}
}

func TestARuleOnAWholeScriptMatchesFromItsFirstLine(t *testing.T) {
	p := tooltest.New(t, map[string]string{"p.js": "function a() {}\nfunction b() { foo() }\n"})
	result, err := p.Run("ast_grep", map[string]string{"rule": "kind: program\nhas: {pattern: foo(), stopBy: end}"})
	if err != nil || !strings.HasPrefix(result.Text, "p.js:1: function a() {}") {
		t.Errorf("got %q, %v", result.Text, err)
	}
}
