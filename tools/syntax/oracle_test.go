package syntax_test

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
)

// output runs a program that the test needs.
func output(t testing.TB, stdin, program string, args ...string) string {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not on PATH", program)
	}
	command := exec.Command(program, args...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func goSource(t testing.TB) string { return filepath.Join(output(t, "", "go", "env", "GOROOT"), "src") }

// corpus returns every nth source file under root, or all with PATCHPAL_TEST_WHOLE_CORPUS=1.
func corpus(t *testing.T, root, extension string, nth int) []string {
	if os.Getenv("PATCHPAL_TEST_WHOLE_CORPUS") == "1" {
		nth = 1
	}
	var paths []string
	count := 0
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == "site-packages":
			return filepath.SkipDir
		case filepath.Ext(path) == extension && entry.Type().IsRegular():
			if count++; count%nth == 0 {
				paths = append(paths, path)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// An agreement counts the declarations that both sides, or only one, have found.
type agreement struct {
	both, one, files int
	examples         []string
}

func (a *agreement) add(t *testing.T, path string, want []string, describe func(text string, s, parent *syntax.Symbol) string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text, balance := string(data), map[string]int{}
	symbols, err := new(syntax.Cache).Outline(context.Background(), syntax.Detect(path, "", text), text)
	if err != nil {
		t.Logf("%s: %v", path, err)
	}
	for _, d := range want {
		balance[d]++
	}
	for s, parent := range syntax.Walk(symbols) {
		if d := describe(text, s, parent); d != "" {
			if balance[d]--; balance[d] >= 0 {
				a.both++
			}
		}
	}
	for d, count := range balance {
		if a.one += max(count, -count); count != 0 && len(a.examples) < 20 {
			a.examples = append(a.examples, fmt.Sprintf("%s: %s (%+d)", path, d, -count))
		}
	}
	a.files++
}

func (a *agreement) check(t *testing.T) {
	share := float64(a.both) / float64(a.both+a.one)
	t.Logf("%d files: %d declarations agree and %d do not: %.3f%%\n%s", a.files, a.both, a.one, 100*share, strings.Join(a.examples, "\n"))
	if a.both < 500 || share < 0.995 {
		t.Error("want 99.5% of 500 declarations at least")
	}
}

func TestOutlinesAgreeWithGoParser(t *testing.T) {
	var a agreement
	for _, path := range corpus(t, goSource(t), ".go", 60) {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		var want []string
		add := func(kind string, name *ast.Ident, whole ast.Node) {
			if offset := files.File(name.Pos()).Offset; name.Name != "_" || kind != "constant" && kind != "variable" {
				want = append(want, fmt.Sprint(kind, " ", name.Name, offset(name.Pos()), offset(whole.Pos()), offset(whole.End())))
			}
		}
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				add(map[bool]string{true: "function", false: "method"}[d.Recv == nil], d.Name, d)
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					whole := map[bool]ast.Node{true: spec, false: d}[d.Lparen.IsValid()]
					switch s := spec.(type) {
					case *ast.TypeSpec:
						add("type", s.Name, whole)
					case *ast.ValueSpec:
						for _, name := range s.Names {
							add(map[token.Token]string{token.CONST: "constant", token.VAR: "variable"}[d.Tok], name, whole)
						}
					}
				}
			}
		}
		a.add(t, path, want, func(_ string, s, parent *syntax.Symbol) string {
			kind := s.Kind
			if parent != nil {
				return ""
			} else if kind == "struct" || kind == "interface" || kind == "class" {
				kind = "type"
			}
			return fmt.Sprint(kind, " ", s.Name, s.NameStart, s.Start, s.End)
		})
	}
	a.check(t)
}

const pythonDeclarations = `
import ast, sys
def visit(node, parent):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            first = min(n.lineno for n in [child] + child.decorator_list)
            print("\t%s.%s %d-%d" % (parent, child.name, first, child.end_lineno), end="")
            visit(child, child.name)
        else:
            visit(child, parent)
for path in sys.stdin.read().splitlines():
    try:
        tree = ast.parse(open(path, "rb").read())
    except (SyntaxError, ValueError):
        continue
    print(path, end="")
    visit(tree, "")
    print()
`

func TestOutlinesAgreeWithPythonAST(t *testing.T) {
	library := output(t, "", "python3", "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))")
	paths := strings.Join(corpus(t, library, ".py", 12), "\n")
	var a agreement
	for line := range strings.Lines(output(t, paths, "python3", "-X", "utf8", "-c", pythonDeclarations)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		a.add(t, fields[0], fields[1:], func(text string, s, parent *syntax.Symbol) string {
			if s.IsValue() || strings.HasPrefix(s.Signature, "type ") {
				return ""
			}
			holder := ""
			if parent != nil {
				holder = parent.Name
			}
			// Comments that end a block are in our range, and not in Python's.
			lines := strings.Split(text[s.Start:s.End], "\n")
			for last := strings.TrimSpace(lines[len(lines)-1]); last == "" || last[0] == '#' && !strings.HasSuffix(last, `"""`); last = strings.TrimSpace(lines[len(lines)-1]) {
				lines = lines[:len(lines)-1]
			}
			return fmt.Sprintf("%s.%s %d-%d", holder, s.Name, s.Line, s.Line+len(lines)-1)
		})
		text, _ := os.ReadFile(fields[0])
		for _, p := range syntax.Errors(fields[0], "", string(text)) {
			if strings.Contains(p.Message, "indent") {
				t.Errorf("%s is valid, but: %v", fields[0], p)
			}
		}
	}
	a.check(t)
}
