package syntax_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/syntax"
)

var update = flag.Bool("update", false, "rewrite the outlines in testdata")

// A sample is a case in testdata: a source file, and then its outline.
type sample struct{ path, file, text, outline string }

func samples(t testing.TB, folder string) []sample {
	paths, _ := filepath.Glob("testdata/" + folder + "/*.txtar")
	if len(paths) == 0 {
		t.Fatalf("no cases in testdata/%s", folder)
	}
	var all []sample
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, sample{path, archive.Files[0].Name, string(archive.Files[0].Data), string(archive.Files[1].Data)})
	}
	return all
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// survey outlines a text, and checks what holds for every outline.
func survey(t failer, file, text string) syntax.Survey {
	t.Helper()
	result, err := new(syntax.Cache).Survey(context.Background(), syntax.Detect(file, "", text), text)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	checkRanges(t, text, result.Symbols)
	return result
}

func checkRanges(t failer, text string, symbols []syntax.Symbol) {
	t.Helper()
	squeezed := func(s string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(string([]rune(s)), ",", "")), "")
	}
	for s, parent := range syntax.Walk(symbols) {
		switch {
		case s.Name == "" || s.Start > s.NameStart || s.NameStart >= s.NameEnd || s.NameEnd > s.End || s.End > len(text):
			t.Fatalf("the name is not within %+v", *s)
		case !strings.HasPrefix(squeezed(text[s.NameStart:s.NameEnd]), squeezed(strings.TrimSuffix(s.Name, "…"))):
			t.Fatalf("the name range of %s holds %q", s.Name, text[s.NameStart:s.NameEnd])
		case parent != nil && (s.Start < parent.Start || s.End > parent.End):
			t.Fatalf("%s is not within %s", s.Name, parent.Name)
		case s.Line != strings.Count(text[:s.Start], "\n")+1 || s.EndLine != strings.Count(text[:s.End], "\n")+1:
			t.Fatalf("the lines and offsets of %+v disagree", *s)
		}
	}
}

func printed(symbols []syntax.Symbol, indent string) string {
	var text strings.Builder
	for _, s := range symbols {
		fmt.Fprintf(&text, "%s%s %s %d-%d | %s\n%s", indent, s.Kind, s.Name, s.Line, s.EndLine, s.Signature, printed(s.Children, indent+"  "))
	}
	return text.String()
}

func checkSample(t *testing.T, s sample, damaged bool) {
	result := survey(t, s.file, s.text)
	got := printed(result.Symbols, "")
	if *update {
		files := []txtar.File{{Name: s.file, Data: []byte(s.text)}, {Name: "outline", Data: []byte(got)}}
		if err := os.WriteFile(s.path, txtar.Format(&txtar.Archive{Files: files}), 0o644); err != nil {
			t.Fatal(err)
		}
		s.outline = got
	}
	if got != s.outline || got == "" {
		t.Errorf("outline:\n%s\nwant:\n%s", got, s.outline)
	}
	if errors := syntax.Errors(s.file, "", s.text); len(errors) > 0 != damaged || len(result.Caveats) > 0 != damaged {
		t.Errorf("errors %v and caveats %q; damaged is %v", errors, result.Caveats, damaged)
	}
	windows := strings.ReplaceAll(s.text, "\n", "\r\n")
	if got := printed(survey(t, strings.ToUpper(s.file), windows).Symbols, ""); got != s.outline {
		t.Errorf("with CRLF:\n%s\nwant:\n%s", got, s.outline)
	}
	for _, text := range []string{windows, strings.TrimSuffix(s.text, "\n")} {
		if errors := syntax.Errors(s.file, "", text); len(errors) > 0 && !damaged {
			t.Errorf("with CRLF or no final newline: %v", errors)
		}
	}
}

func TestEveryLanguageHasItsUsualDeclarationsOutlined(t *testing.T) {
	covered := map[*syntax.Language]bool{}
	for _, s := range samples(t, "languages") {
		covered[syntax.Detect(s.file, "", s.text)] = true
		t.Run(filepath.Base(s.path), func(t *testing.T) { checkSample(t, s, false) })
	}
	page, err := os.ReadFile("../../docs/languages.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range syntax.Languages() {
		if !covered[l] {
			t.Errorf("%s has no case in testdata/languages", l.Name)
		}
		if !strings.Contains(string(page), "`"+l.Name+"`") {
			t.Errorf("docs/languages.md does not name %s", l.Name)
		}
	}
}

func TestHalfTypedCodeKeepsItsOutline(t *testing.T) {
	for _, s := range samples(t, "damaged") {
		t.Run(filepath.Base(s.path), func(t *testing.T) { checkSample(t, s, true) })
	}
}

func TestDetect(t *testing.T) {
	for _, c := range []struct{ path, id, text, want string }{
		{"/a/MAIN.Go", "", "", "go"},
		{`C:\a.b\Makefile`, "", "", "make"},
		{"Dockerfile.dev", "", "", "dockerfile"},
		{"dockerfile.go", "", "", "go"},
		{"Gemfile.lock", "", "", ""},
		{"bin/run", "", "#!/usr/bin/env -S PYTHONPATH=. python3.12 -u\r\nx", "python"},
		{"bin/run", "", "#! /bin/sh -e\n", "bash"},
		{"bin/run", "", "#!\n", ""},
		{"untitled:1", "typescriptreact", "", "tsx"},
		{"a.tsx", "typescript", "", "tsx"},
		{"a.inc", "php", "", "php"},
		{"a.rs", "plaintext", "", "rust"},
		{"a.h", "", "/*\n class of problems\n */\nint f(void);\n", "c"},
		{"a.h", "", "namespace a {\n}\n", "cpp"},
		{"a.h", "", "@interface A\n@end\n", "objc"},
		{"notes.txt", "", "", ""},
		{"", "", "", ""},
	} {
		if got := syntax.Detect(c.path, c.id, c.text); got != syntax.Named(c.want) || got != nil && got.Name != c.want {
			t.Errorf("Detect(%q, %q, %q) = %v, want %q", c.path, c.id, c.text, got, c.want)
		}
	}
	for alias, want := range map[string]string{"JS": "javascript", "c++": "cpp", "C#": "csharp", "py": "python", "yml": "yaml"} {
		if got := syntax.Named(alias); got == nil || got.Name != want {
			t.Errorf("Named(%q) = %v, want %s", alias, got, want)
		}
	}
}

func TestTextsThatWouldCrashAGrammarAreParsed(t *testing.T) {
	stairs := func(indent, line string) (text string) {
		for i := range 600 {
			text += strings.Repeat(indent, i) + line
		}
		return text
	}
	for file, texts := range map[string][]string{
		"a.md":   {strings.Repeat("> ", 300), strings.Repeat("1. ", 300), stairs("  ", "- a\n"), stairs("  ", "- a\r")},
		"a.yaml": {stairs(" ", "a:\n"), strings.Repeat("- ", 600)},
		"a.kt":   {"val x = " + strings.Repeat(`"${`, 1100), "val x = " + strings.Repeat(`"${ '}' + `, 1100)},
		"a.rb":   {"x = <<" + strings.Repeat("A", 300), "x = <<'A\n" + strings.Repeat("A", 300) + "'"},
		"a.sh":   {"cat << " + strings.Repeat("A", 1014), "cat <<'a\n" + strings.Repeat("A", 1011) + "'"},
	} {
		for _, text := range texts {
			survey(t, file, text+"\n")
		}
	}
	if got := survey(t, "a.rb", "def a; end\nx = <<"+strings.Repeat("A", 300)+"\n"); got.Symbols[0].Name != "a" || got.Caveats == nil {
		t.Errorf("outline %v", got)
	}
	if got := survey(t, "a.yaml", strings.Repeat("- ", 200)+"a: 1\n"); got.Caveats != nil {
		t.Errorf("caveats %q", got.Caveats)
	}
}

func TestAnOversizedTextIsRefused(t *testing.T) {
	for _, name := range []string{"go", "zig"} {
		_, err := new(syntax.Cache).Outline(context.Background(), syntax.Named(name), strings.Repeat("\n", syntax.MaxParseSize+1))
		if err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestAParseThatNeverEndsIsStopped(t *testing.T) {
	text := "class A {\n    static int t(int x) {\n        rety\n\ndef g(n) {\n}"
	if _, err := syntax.Named("groovy").Parse(context.Background(), []byte(text)); err == nil || !strings.Contains(err.Error(), "not parsed within") {
		t.Errorf("error %v", err)
	}
	// Outlines and checks end the text with a newline, and are spared.
	if got := survey(t, "a.groovy", text); len(got.Symbols) == 0 || syntax.Errors("a.groovy", "", text) == nil {
		t.Errorf("outline %v", got)
	}
	if got := syntax.Errors("a.groovy", "", "def a() { ) }\ndef b() {}\n"); len(got) != 1 || got[0].Line != 1 {
		t.Errorf("errors %v", got)
	}
}

func TestDeepAndMinifiedTextsAreBounded(t *testing.T) {
	deep := survey(t, "a.js", strings.Repeat("function f() {\n", 2000)+strings.Repeat("}\n", 2000))
	if got := strings.Count(printed(deep.Symbols, ""), "\n"); got != 32 || !strings.Contains(fmt.Sprint(deep.Caveats), "nested over 32") {
		t.Errorf("%d symbols, caveats %q", got, deep.Caveats)
	}
	text := "{" + strings.Repeat(`"k":0,`, 60_000) + `"k":0}`
	wide, err := new(syntax.Cache).Survey(context.Background(), syntax.Named("json"), text)
	if err != nil || len(wide.Symbols) != 50_000 || !strings.Contains(fmt.Sprint(wide.Caveats), "first 50000") || !syntax.IsMinified(text) {
		t.Errorf("%d symbols, caveats %q, error %v", len(wide.Symbols), wide.Caveats, err)
	}
}

func TestABundleWithManyShortLinesIsMinified(t *testing.T) {
	short, long := strings.Repeat("// licence\n", 100_000), strings.Repeat("a();", 300_000)
	if !syntax.IsMinified(short+long) || syntax.IsMinified(short+short+long) {
		t.Error("the share of long lines does not decide")
	}
}

func TestCacheGoesByContent(t *testing.T) {
	var cache syntax.Cache
	outline := func(language, text string) []syntax.Symbol {
		symbols, err := cache.Outline(context.Background(), syntax.Named(language), text)
		if err != nil {
			t.Fatal(err)
		}
		return symbols
	}
	first := outline("python", "def a(): pass\n")
	if again := outline("python", "def a(): pass\n"); &again[0] != &first[0] {
		t.Error("the same text was outlined twice")
	}
	if got := outline("python", "def b(): pass\n"); got[0].Name != "b" {
		t.Errorf("after a change the name is %s", got[0].Name)
	}
	if got := outline("yaml", "def a(): pass\n"); got[0].Kind != "key" {
		t.Errorf("in another language the kind is %s", got[0].Kind)
	}
	for i := range 8 {
		outline("make", strings.Repeat(fmt.Sprintf("V%d=1\n", i), 30_000))
	}
	if again := outline("python", "def a(): pass\n"); &again[0] == &first[0] {
		t.Error("an outline stayed while 30 MB of others came in")
	}
}

func TestConcurrentOutlinesAgree(t *testing.T) {
	// Lua's grammar keeps the kind of an open string in a global variable.
	text := strings.Repeat("function f() return 'a', \"b\", [==[c]==] end\n", 300)
	want := survey(t, "a.lua", text)
	var cache syntax.Cache
	var readers sync.WaitGroup
	for i := range 8 {
		readers.Go(func() {
			if got, err := cache.Survey(context.Background(), syntax.Named("lua"), text+strings.Repeat("\n", i)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%d symbols, caveats %q, error %v", len(got.Symbols), got.Caveats, err)
			}
		})
	}
	readers.Wait()
}

// mistyped replaces a short stretch of text.
func mistyped(t *rapid.T, text string) string {
	start := rapid.IntRange(0, len(text)).Draw(t, "start")
	end := min(len(text), start+rapid.IntRange(0, 30).Draw(t, "length"))
	return text[:start] + rapid.StringOfN(rapid.RuneFrom([]rune("(){}[]<>\"'`:;,.=#@$-*/\\ \t\na1é")), 0, 4, -1).Draw(t, "typed") + text[end:]
}

func TestAnyMistypedSampleHasSoundRanges(t *testing.T) {
	for _, s := range samples(t, "languages") {
		t.Run(filepath.Base(s.path), proptest.MakeCheck(func(t *rapid.T) {
			text := mistyped(t, s.text)
			survey(t, s.file, text)
			syntax.AddedErrors(s.file, "", s.text, text)
		}))
	}
}

func FuzzOutline(f *testing.F) {
	for _, s := range samples(f, "languages") {
		f.Add(s.file, s.text)
	}
	f.Fuzz(func(t *testing.T, file, text string) {
		if l := syntax.Detect(file, "", text); l != nil {
			symbols, _ := new(syntax.Cache).Outline(context.Background(), l, text)
			checkRanges(t, text, symbols)
			syntax.AddedErrors(file, "", text[len(text)/2:], text)
		}
	})
}

func TestMain(m *testing.M) {
	// Flags on the command line, which are parsed later, still win.
	_ = flag.Set("rapid.checks", "40")
	m.Run()
}
