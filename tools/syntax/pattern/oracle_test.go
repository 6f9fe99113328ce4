package pattern_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/pattern"
	"patchpal-lsp/tools/textedit"
)

// An oracle is real code in one language, and what to search it for. A search
// that starts with a brace is a rule.
type oracle struct {
	language, extension string
	locate              []string // a command that prints a folder
	below               string
	searches            []string
}

var oracles = []oracle{
	{"go", ".go", []string{"go", "env", "GOROOT"}, "src", []string{
		"if $E != nil { return nil, $E }", "if $C { $$$ }", "if $A := $B; $C { $$$BODY }", "if $C { $ONE }", "$A = append($A, $$$)",
		"$A == $A", "for $K, $V := range $X { $$$ }", "defer $F($$$)", "return $A, $B", "func $F($$$) error { $$$ }",
		"func ($R *$T) $M($$$) $$$ { $$$ }", "type $T struct { $$$ }", "$X := $Y", "len($A) == 0", "switch $X { $$$ }", "&$T{$$$}",
		`{"pattern": {"context": "func f() { t.Errorf($$$A) }", "selector": "call_expression"}}`,
		`{"kind": "function_declaration", "has": {"field": "name", "regex": "^Test"}}`,
		`{"kind": "return_statement", "inside": {"kind": "for_statement", "stopBy": {"kind": "func_literal"}}}`,
		`{"kind": "if_statement", "follows": {"kind": "short_var_declaration"}, "not": {"precedes": {"kind": "return_statement", "stopBy": "end"}}}`,
		`{"kind": "comment", "regex": "TODO|Copyright"}`,
	}},
	{"python", ".py", []string{"python3", "-c", "import os; print(os.path.dirname(os.__file__))"}, "", []string{
		"isinstance($A, $B)", "self.$A = $A", "raise $E($$$)", "def $F(self, $$$): $$$", "class $C($B): $$$", "$A is not None",
		"if $C: return $X", "for $X in $Y: $$$", "$F($$$, $K=$V)", "import $M", "from $M import $$$", "$A[$B]", "$F($_, $_, $$$)",
		"with $A as $B: $$$", "[$A for $B in $C]", "$A not in $B",
		`{"any": [{"pattern": "len($X)"}, {"pattern": "str($X)"}], "inside": {"kind": "if_statement", "field": "condition", "stopBy": "end"}}`,
		`{"kind": "function_definition", "has": {"pattern": "raise $$$", "stopBy": "end"}}`,
		`{"all": [{"pattern": "$V = $_"}, {"precedes": {"pattern": "return $V", "stopBy": "end"}}]}`,
	}},
	{"javascript", ".js", []string{"npm", "root", "-g"}, "npm", []string{
		"require($M)", "const $A = require($B)", "const { $$$ } = $B", "module.exports = $X", "$A.$B($$$)", "$A && $A.$B", "await $X",
		"function $F($$$) { $$$ }", "($$$) => $B", "new $C($$$ARGS)", "throw new Error($M)", "if ($C) { $$$ } else { $$$ }", "typeof $A === 'string'",
		"try { $$$ } catch ($E) { $$$ }", "class $A extends $B { $$$ }", "$C ? $A : $B", "[$$$A, $$$B]", "$F($A, $$$REST)", "return $X",
		`{"kind": "pair", "has": {"field": "value", "kind": "string"}}`,
	}},
}

// parsesOtherwise finds the valid code that ast-grep's grammars read unlike ours:
// await(…)(…) as a call of a function "await", and Python's type[T] as no subscript.
var parsesOtherwise = regexp.MustCompile(`await ?\(|\btype\[`)

// sampleBytes is how much code of each language is compared. ORACLE_BYTES raises it.
const sampleBytes = 60_000

func TestMatchesAreThoseOfAstGrep(t *testing.T) {
	for _, o := range oracles {
		t.Run(o.language, func(t *testing.T) {
			need(t, "ast-grep")
			language, dir := syntax.Named(o.language), t.TempDir()
			files := o.sample(t, dir)
			want := o.ask(t, dir)
			total := 0
			for i, search := range o.searches {
				matcher := compile(t, language, search)
				var got []string
				for name, text := range files {
					matches, err := matcher.Find(t.Context(), text)
					if err != nil {
						t.Fatal(err)
					}
					for _, m := range matches {
						got = append(got, fmt.Sprintf("%s:%d:%d-%d", name, m.Line, m.Start, m.End))
					}
				}
				total += len(got)
				if extra, lacking := without(got, want[i]), without(want[i], got); len(extra)+len(lacking) > 0 {
					t.Errorf("%s: of %d matches, %d are extra %v and %d are lacking %v",
						search, len(want[i]), len(extra), extra[:min(3, len(extra))], len(lacking), lacking[:min(3, len(lacking))])
				}
			}
			if t.Logf("%d matches of %d searches in %d files", total, len(o.searches), len(files)); total == 0 {
				t.Error("nothing was compared")
			}
		})
	}
}

func without(all, some []string) []string {
	slices.Sort(some)
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { _, found := slices.BinarySearch(some, s); return found })
}

func need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

func (o oracle) root(t testing.TB) string {
	need(t, o.locate[0])
	out, err := exec.Command(o.locate[0], o.locate[1:]...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(out)), o.below)
}

// sample copies files from all over the tree into dir. It leaves out those with
// syntax errors, from which the two releases of a grammar recover differently.
func (o oracle) sample(t *testing.T, dir string) map[string][]byte {
	root := o.root(t)
	var paths []string
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && filepath.Ext(path) == o.extension {
			paths = append(paths, path)
		}
		return nil
	})
	budget, err := strconv.Atoi(os.Getenv("ORACLE_BYTES"))
	if err != nil {
		budget = sampleBytes
	}
	files, largest := map[string][]byte{}, budget/6
	const stride = 7919 // a prime, so that each file comes up once
	for i := 0; i < len(paths) && budget > 0; i++ {
		path := paths[i*stride%len(paths)]
		text, err := os.ReadFile(path)
		if err != nil || len(text) > largest || len(syntax.Errors(path, "", string(text))) > 0 || parsesOtherwise.Match(text) {
			continue
		}
		name := strings.ReplaceAll(filepath.ToSlash(path[len(root)+1:]), "/", "~")
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
		files[name], budget = text, budget-len(text)
	}
	if len(files) == 0 {
		t.Skipf("%s has no %s files", root, o.extension)
	}
	return files
}

// ask returns ast-grep's matches for each search.
func (o oracle) ask(t *testing.T, dir string) map[int][]string {
	var rules []string
	for i, search := range o.searches {
		if search[0] != '{' {
			search = fmt.Sprintf(`{"pattern": %q}`, search)
		}
		rules = append(rules, fmt.Sprintf("id: r%d\nlanguage: %s\nrule: %s\n", i, o.language, search))
	}
	command := exec.Command("ast-grep", "scan", "--json=stream", "--no-ignore=hidden", "--inline-rules", strings.Join(rules, "---\n"))
	var complaints bytes.Buffer
	command.Dir, command.Stderr = dir, &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	matches := map[int][]string{}
	for line := range bytes.Lines(out) {
		var m struct {
			File, RuleID string
			Range        struct {
				ByteOffset struct{ Start, End int }
				Start      struct{ Line int }
			}
		}
		if err := json.Unmarshal(line, &m); err != nil {
			t.Fatal(err)
		}
		i, _ := strconv.Atoi(m.RuleID[1:])
		matches[i] = append(matches[i], fmt.Sprintf("%s:%d:%d-%d", m.File, m.Range.Start.Line+1, m.Range.ByteOffset.Start, m.Range.ByteOffset.End))
	}
	return matches
}

func specOf(search string) (pattern.Spec, error) {
	if strings.HasPrefix(search, `{"`) {
		return pattern.OfRule(search)
	}
	return pattern.OfPattern(search), nil
}

func compile(t testing.TB, l *syntax.Language, search string) *pattern.Matcher {
	t.Helper()
	spec, err := specOf(search)
	if err != nil {
		t.Fatal(err)
	}
	matcher, err := spec.Compile(l)
	if err != nil {
		t.Fatal(err)
	}
	return matcher
}

var rewrites = map[string][][2]string{
	"go": {
		{"if $C { $$$BODY }", "if ok($C) {\n\t$$$BODY\n}"}, {"len($A) == 0", "isEmpty($A)"}, {"return $A, $B", "return $B, $A"},
		{"$X := $Y", "var $X = $Y"}, {"&$T{$$$FIELDS}", "new($T{$$$FIELDS})"},
	},
	"python": {
		{"isinstance($A, $B)", "is_a($B, $A)"}, {"raise $E($$$ARGS)", "log($$$ARGS)\nraise $E"}, {"$F($A, $$$REST)", "$F(\n    $$$REST,\n    $A)"},
		{"for $X in $Y: $$$BODY", "for $X in list($Y):\n    if $X:\n        $$$BODY"}, {"if $C: $$$BODY", "$$$BODY"}, {"import $M", ""},
	},
	"javascript": {
		{"const $A = require($B)", "import $A from $B"}, {"$A.$B($$$ARGS)", "$B.call($A, $$$ARGS)"}, {"$A && $A.$B", "$A?.$B"}, {"return $X", "return wrap(\n  $X)"},
		{"function $F($$$P) { $$$BODY }", "const $F = ($$$P) => {\n  $$$BODY\n}"}, {"$F($$$A, $B => $C)", "$F($B => $C, $$$A)"}, {"throw new Error($M)", "fail(`${$M}`)"},
	},
}

func TestRewritesGiveTheBytesOfAstGrep(t *testing.T) {
	for _, o := range oracles {
		t.Run(o.language, func(t *testing.T) {
			need(t, "ast-grep")
			total := 0
			for _, r := range rewrites[o.language] {
				dir := t.TempDir()
				files := o.sample(t, dir)
				command := exec.Command("ast-grep", "run", "--no-ignore=hidden", "--update-all", "--lang", o.language, "--pattern", r[0], "--rewrite", r[1])
				command.Dir = dir
				if out, err := command.CombinedOutput(); err != nil && len(out) > 0 { // with no match it fails silently
					t.Fatalf("%v: %s", err, out)
				}
				template, err := pattern.NewTemplate(r[0], r[1])
				if err != nil {
					t.Fatal(err)
				}
				matcher := compile(t, syntax.Named(o.language), r[0])
				for name, text := range files {
					got, err := matcher.Rewrite(t.Context(), string(text), template)
					want, readErr := os.ReadFile(filepath.Join(dir, name))
					if err != nil || readErr != nil {
						t.Fatal(err, readErr)
					}
					// ast-grep puts LF into a CRLF file, and we do not.
					if total += got.Replaced; got.Text != string(want) && !bytes.Contains(text, []byte("\r\n")) {
						t.Errorf("%q: ast-grep's result differs:\n%.700s", r, textedit.Unified(name, got.Text, string(want)))
						break
					}
				}
			}
			if t.Logf("%d places rewritten", total); total == 0 {
				t.Error("nothing was compared")
			}
		})
	}
}
