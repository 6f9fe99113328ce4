package relations

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/sparse"
)

// A misspelt kind or field would never match, and nothing would say so.
func TestFactsNameWhatTheGrammarsHave(t *testing.T) {
	known := map[*facts][]string{}
	for name := range strings.SplitSeq(Languages, ", ") {
		l, f := syntax.Named(name), factsOf(name)
		known[f] = slices.Concat(known[f], sparse.Kinds(l), sparse.Fields(l), []string{"", "first", "last"})
	}
	for f, names := range known {
		for kind, list := range parseSlots(strings.Join([]string{f.qualified, f.wrapped, f.calls, f.bases, f.defines, f.imports, f.closures}, " ")) {
			for _, s := range list {
				for _, name := range []string{kind, s.place, s.with, s.lacks} {
					if !slices.Contains(names, name) {
						t.Errorf("%s has no %q", f.family, name)
					}
				}
			}
		}
	}
}

// oneFile is a Project.
type oneFile struct {
	File
	t testing.TB
}

func (p oneFile) Scan(_ string, _ []string, accept func(string) bool, visit func(File)) error {
	if accept == nil || accept(p.Name) {
		visit(p.File)
	}
	return nil
}

func (p oneFile) Failed(name string, err error) { p.t.Logf("%s: %v", name, err) }

func TestCallsAreThoseThatGoSees(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, name := range []string{"net/url/url.go", "sync/map.go", "slices/sort.go", "text/template/parse/lex.go", "go/scanner/scanner_test.go"} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", name))
		if err != nil {
			t.Fatal(err)
		}
		want := goCalls(t, text)
		for _, function := range slices.Sorted(maps.Keys(want)) {
			a := &analysis{ctx: t.Context(), project: oneFile{File{name, syntax.Named("go"), text}, t}}
			found, _ := a.mentions(hunt{symbols: []symbol{{name: function}}, keep: func(m mention) bool { return m.role == calls }})
			var got []string
			for _, m := range found {
				got = append(got, fmt.Sprint(m.line, ":", m.offset))
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want[function]))) {
				t.Errorf("%s in %s: got %v, want %v", function, name, got, want[function])
			}
			compared += len(got)
		}
	}
	if t.Logf("%d calls", compared); compared == 0 {
		t.Error("nothing was compared")
	}
}

func goCalls(t *testing.T, text []byte) map[string][]string {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	places := map[string][]string{}
	for n := range ast.Preorder(file) {
		if call, ok := n.(*ast.CallExpr); ok {
			function := ast.Unparen(call.Fun)
			if generic, ok := function.(*ast.IndexExpr); ok {
				function = generic.X
			}
			if selector, ok := function.(*ast.SelectorExpr); ok {
				function = selector.Sel
			}
			if name, ok := function.(*ast.Ident); ok {
				at := positions.PositionFor(name.Pos(), false)
				places[name.Name] = append(places[name.Name], fmt.Sprint(at.Line, ":", at.Offset))
			}
		}
	}
	return places
}

// Half-typed code must not trip any mode.
func FuzzAnalyze(f *testing.F) {
	languages := strings.Split(Languages, ", ")
	for i := range languages {
		for _, text := range []string{
			"import ''\nfrom . import\nuse ::{a::{}};\npub use ;\nrequire ''\n#include \"\"\nclass a extends {\n",
			"export default\nmodule.exports = {,a}\n__all__ = \ndef (a): a(\nimpl a for {}\nfunc () a() { a! (a(\n",
			"<?php use a\\{}; require ''; class { function a( }",
		} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		project := oneFile{File{"a", syntax.Named(languages[int(language)%len(languages)]), []byte(text)}, t}
		for _, mode := range []string{"callers", "callees", "definitions", "references", "hierarchy", "dependencies", "exports"} {
			if answer, err := Analyze(t.Context(), project, Question{Mode: mode, Symbol: "a", Depth: 2}); err != nil || len(answer.Lines) == 0 {
				t.Errorf("%s: %v, %v", mode, answer, err)
			}
		}
	})
}
