package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// TestMain keeps the git configuration of whoever runs the tests out of them.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "search-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	goSource = findGoSource()
	os.Setenv("HOME", home)
	os.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

var goSource string

func findGoSource() string {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(strings.TrimSpace(string(root)), "src")
}

// failer is what tests and property tests have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

type files = map[string]string

type project struct {
	*Index
	root string
	ws   *workspace.Workspace
	view *workspace.View
}

func open(t testing.TB, roots ...string) *project {
	p := &project{Index: &Index{}, ws: workspace.New(roots...)}
	p.root, p.view = p.ws.Root(), p.ws.View(func(n *need.Need) bool { return !n.Secret && !n.Outside })
	t.Cleanup(p.Close)
	return p
}

func create(t testing.TB, content files) *project {
	p := open(t, t.TempDir())
	write(t, p.root, content)
	return p
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func write(t failer, root string, content files) {
	t.Helper()
	for name, text := range content {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func require(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skipf("%s is not installed", program)
	}
}

func output(t failer, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v", program, args, err)
	}
	return string(out)
}

// names returns the files of a scope, with a space between two.
func (p *project) names(t testing.TB, scope Scope) string {
	t.Helper()
	entries, _, err := p.Files(t.Context(), p.view, scope)
	must(t, err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return strings.Join(names, " ")
}

func (p *project) grep(t testing.TB, pattern string) string {
	t.Helper()
	found, err := p.Grep(t.Context(), p.view, Scope{}, Query{Pattern: pattern, Limit: 1 << 30})
	must(t, err)
	return found.Text
}

func equal[T comparable](t failer, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%.2000v\nwant\n%.2000v", got, want)
	}
}
