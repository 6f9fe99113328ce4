package symbols_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
)

func place(path string, s *syntax.Symbol, container string) string {
	return fmt.Sprint(path, " ", container, ".", s.Name, " ", s.Kind, " ", s.Start, s.NameStart, s.NameEnd, s.End)
}

func find(t *testing.T, p *tooltest.Project, query string, limit int) (places []string) {
	t.Helper()
	files, err := p.Env.Symbols().Find(t.Context(), query, limit)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		for _, s := range file.Symbols {
			places = append(places, place(file.Path, &s.Symbol, s.Container))
		}
	}
	return places
}

func TestFindAgreesWithWholeOutlines(t *testing.T) {
	for name, command := range map[string][]string{
		"go":     {"go", "list", "-f", "{{.Dir}}", "text/template"},
		"python": {"python3", "-c", "import json; print(json.__path__[0])"},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := exec.Command(command[0], command[1:]...).Output()
			if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			p := tooltest.At(t, strings.TrimSpace(string(out)))
			entries, _, _ := p.Env.Search.Files(t.Context(), p.Env.Files, search.Scope{Include: []string{"*.go", "*.py"}})
			byName := map[string][]string{}
			var names []string
			for _, e := range entries {
				file, _ := p.Env.Files.Read(e.Path)
				outline, _ := p.Env.Outlines.Outline(context.Background(), syntax.Named(name), file.Text)
				for s, parent := range syntax.Walk(outline) {
					if parent == nil {
						parent = &syntax.Symbol{}
					}
					names, byName[s.Name] = append(names, s.Name), append(byName[s.Name], place(e.Path, s, parent.Name))
				}
			}
			if len(names) < 30 {
				t.Fatalf("only %d symbols", len(names))
			}
			for i := 0; i < len(names); i += 1 + len(names)/60 {
				got := find(t, p, names[i], 1000)
				for _, want := range byName[names[i]] {
					if !slices.Contains(got, want) {
						t.Errorf("missed %s", want)
					}
				}
			}
		})
	}
}

func TestEveryFormOfGoDeclarationIsFound(t *testing.T) {
	p := tooltest.New(t, map[string]string{"a.go": `package a
func (a A) name() {}
var x, name = 1, 2
var (name int)
const (
	y = 1; name = 2
	z, name = 3, 4
	/* c */ name = 5
)
type (
	B struct{ a, name int }
	C interface{ name() }
	name = int
)
func f(name int) {
	a, name := g(name)
	type name int
}
`})
	if got := find(t, p, "name", 100); len(got) != 10 {
		t.Errorf("found %q", got)
	}
}

func TestAWholeNameIsFoundAmongManyMentions(t *testing.T) {
	filler := strings.Repeat("/* "+strings.Repeat("x", 200)+" */\n", 250)
	files := map[string]string{"odd.ts": filler + filler + "enum A { first, total }\nfunction subtotal() {}\n"}
	for i := range 50 {
		files[fmt.Sprintf("f%d.ts", i)] = filler + "use(total)\nfunction totals() {}\n"
	}
	if got := find(t, tooltest.New(t, files), "total", 1); len(got) != 1 || !strings.Contains(got[0], string(filepath.Separator)+"odd.ts A.total ") {
		t.Errorf("found %q", got)
	}
}
