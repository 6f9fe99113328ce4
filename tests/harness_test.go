package tests

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/lsp"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

type (
	files  = map[string]string
	object = fake.Object
)

var (
	say  = llmtest.Say
	done = llmtest.Say("Done.")
)

// call scripts a tool call from pairs of parameter and value.
func call(name string, pairs ...any) llmtest.Step { return llmtest.Call(name, arguments(pairs...)) }

func arguments(pairs ...any) string {
	args := object{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	data, _ := json.Marshal(args)
	return string(data)
}

func edit(path, old, new string) llmtest.Step {
	return call("edit_file", "path", path, "old_string", old, "new_string", new)
}

// A project is a folder, a home and a scripted model, which editors and commands can share.
type project struct {
	t     *testing.T
	root  string
	home  string
	env   map[string]string
	model *llmtest.Server
}

func newProject(t *testing.T, content files, steps ...llmtest.Step) *project {
	p := &project{t: t, root: tempDir(t), home: tempDir(t), model: llmtest.Start(steps...)}
	t.Cleanup(func() {
		p.model.Close()
		for _, request := range p.model.Requests() {
			if request.Rejected != "" {
				t.Errorf("the model rejected a request: %s", request.Rejected)
			}
		}
	})
	p.env = map[string]string{
		"HOME": p.home, "PATCHPAL_MODEL": "scripted", "PATCHPAL_BASE_URL": p.model.URL, "OLLAMA_HOST": p.model.URL,
		"XDG_CONFIG_HOME": filepath.Join(p.home, "config"), "XDG_STATE_HOME": filepath.Join(p.home, "state"),
		"XDG_CACHE_HOME": filepath.Join(p.home, "cache"), "XDG_DATA_HOME": filepath.Join(p.home, "data"),
	}
	for name, text := range content {
		p.write(name, text)
	}
	return p
}

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func (p *project) write(name, text string) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.root, name)
	}
	must(p.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(p.t, os.WriteFile(name, []byte(text), 0o644))
}

func (p *project) configure(settings string) {
	p.write(filepath.Join(p.home, "config", "patchpal", "settings.json"), settings)
}

// tree returns every file of the project.
func (p *project) tree() files {
	tree := files{}
	must(p.t, filepath.WalkDir(p.root, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			tree[filepath.ToSlash(strings.TrimPrefix(path, p.root+string(filepath.Separator)))] = string(data)
		}
		return err
	}))
	return tree
}

func (p *project) wantTree(want files) {
	p.t.Helper()
	if got := p.tree(); !maps.Equal(got, want) {
		p.t.Errorf("files = %q, want %q", got, want)
	}
}

func (p *project) lastRequest() llmtest.Request {
	requests := p.model.Requests()
	return requests[len(requests)-1]
}

// results returns what the model has been told of its calls.
func (p *project) results() (texts []string) {
	for _, m := range p.lastRequest().Messages {
		if m.Role == llm.Tool {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func (p *project) lastResult() string {
	results := p.results()
	return results[len(results)-1]
}

// told returns all that the last request holds.
func (p *project) told() string {
	request := p.lastRequest()
	texts := []string{request.System}
	for _, m := range request.Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// An editor is a fake one, with a server of its own.
type editor struct {
	*fake.Editor
	*project
	served chan error
}

func (p *project) connect(habits fake.Habits) *editor {
	fromEditor, toServer := io.Pipe()
	fromServer, toEditor := io.Pipe()
	ed := &editor{project: p, served: make(chan error, 1)}
	env := maps.Clone(p.env)
	go func() {
		ed.served <- lsp.Serve(context.Background(), fromEditor, toEditor, lsp.Options{Getenv: func(name string) string { return env[name] }})
		toEditor.Close()
		close(ed.served)
	}()
	ed.Editor = fake.Connect(p.t, p.root, habits, pipes{fromServer, toServer})
	p.t.Cleanup(func() { toServer.Close(); ed.quit() })
	return ed
}

type pipes struct {
	*io.PipeReader
	io.WriteCloser
}

func (p pipes) Close() error {
	p.WriteCloser.Close()
	return p.PipeReader.Close()
}

func (p *project) open(habits fake.Habits, settings object) *editor {
	ed := p.connect(habits)
	ed.Initialize(settings)
	return ed
}

func (ed *editor) quit() {
	ed.Close()
	<-ed.served
}

// start opens a project in one of our own clients, with the default settings.
func start(t *testing.T, content files, steps ...llmtest.Step) *editor {
	t.Parallel()
	return newProject(t, content, steps...).open(fake.Ours, nil)
}

// startIn is start in another mode.
func startIn(t *testing.T, mode string, content files, steps ...llmtest.Step) *editor {
	t.Parallel()
	return newProject(t, content, steps...).open(fake.Ours, object{"mode": mode})
}

// inEachEditor tells one story with each editor's habits.
func inEachEditor(t *testing.T, story func(*testing.T, fake.Habits)) {
	t.Parallel()
	for _, habits := range []fake.Habits{fake.Ours, fake.Neovim, fake.VSCode, fake.Helix} {
		t.Run(habits.Name, func(t *testing.T) {
			t.Parallel()
			story(t, habits)
		})
	}
}

var autoEdit = object{"mode": "auto-edit"}

func (ed *editor) undo() (text string) {
	ed.t.Helper()
	var reply struct{ Text string }
	ed.Must(ed.Command("patchpal.undo", object{}, &reply))
	return reply.Text
}

func (ed *editor) wantText(name, want string) {
	ed.t.Helper()
	equal(ed.t, "the buffer of "+name, ed.Text(name), want)
}

func (ed *editor) wantDisk(name, want string) {
	ed.t.Helper()
	equal(ed.t, "the file "+name, ed.Disk(name), want)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.3000s", part, text)
		}
	}
}

func fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}
