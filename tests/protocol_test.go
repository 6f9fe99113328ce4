package tests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/lsp"
	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/tooltest"
)

type symbol struct {
	Name, ContainerName   string
	Kind                  int
	Range, SelectionRange fake.Range
	Location              struct {
		URI   string
		Range fake.Range
	}
	Children []symbol
}

func (ed *editor) symbols(name string) (symbols []symbol) {
	ed.t.Helper()
	ed.Must(ed.Call("textDocument/documentSymbol", object{"textDocument": object{"uri": ed.URI(name)}}, &symbols))
	return symbols
}

func TestSymbolsNeedNoModel(t *testing.T) {
	t.Parallel()
	const source = "class Old:\n    s = 'é😀'; t = 1\n    def größe(self):\n        pass\n"
	for _, encoding := range []string{"utf-8", "utf-16", "utf-32"} {
		p := newProject(t, files{"a.py": source})
		delete(p.env, "PATCHPAL_MODEL")
		delete(p.env, "PATCHPAL_BASE_URL")
		ed := p.open(fake.Habits{Encoding: encoding}, nil)
		ed.Replace("a.py", "Old", "New")

		class := ed.symbols("a.py")[0]
		equal(t, "class", class.Name, "New")
		for _, member := range class.Children {
			equal(t, "the name's range", ed.Slice("a.py", member.SelectionRange), member.Name)
		}
		method := class.Children[len(class.Children)-1]
		equal(t, "the method's range", ed.Slice("a.py", method.Range), "def größe(self):\n        pass")
		equal(t, "its kind", method.Kind, 6)

		var found []symbol
		ed.Must(ed.Call("workspace/symbol", object{"query": "grö"}, &found))
		equal(t, "workspace symbol", found[0].ContainerName+" "+found[0].Location.URI, "New "+ed.URI("a.py"))
	}
}

func TestAClientWithoutNestingGetsFlatSymbols(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"a.py": "class A:\n    def f(self): pass\n", "notes.xyz": "text"}).open(fake.Habits{Bare: true}, nil)
	flat := ed.symbols("a.py")
	equal(t, "symbols", fmt.Sprint(len(flat), " ", flat[1].ContainerName, ".", flat[1].Name), "2 A.f")
	equal(t, "symbols of an unknown language", len(ed.symbols("notes.xyz")), 0)
}

func TestWithNoModelAPromptSaysWhatToSet(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, say("Hello."))
	delete(p.env, "PATCHPAL_MODEL")
	delete(p.env, "PATCHPAL_BASE_URL")
	p.env["OLLAMA_HOST"] = closedAddress(t)
	contains(t, p.exits(2, "run", "hi").stderr, "PATCHPAL_MODEL")

	ed := p.open(fake.Neovim, nil)
	contains(t, ed.Prompt("hi").Wait().Error, "PATCHPAL_MODEL", "local")
	ed.AwaitMessage("PATCHPAL_MODEL")
	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"patchpal": object{"model": "m", "baseURL": p.model.URL}}})
	equal(t, "answer", ed.Prompt("hi").Done(), "Hello.")
}

func TestOddRootsKeepTheClientsSpelling(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, edit("open.txt", "typed", "edited"), edit("closed #2.txt", "a", "b"), done)
	real := filepath.Join(p.root, "real")
	p.write("real/open.txt", "a\n")
	p.write("real/closed #2.txt", "a\n")
	p.root = filepath.Join(p.root, "a b", "#1", "50%", "c+é")
	must(t, os.MkdirAll(filepath.Dir(p.root), 0o755))
	tooltest.Symlink(t, real, p.root)
	ed := p.open(fake.VSCode, autoEdit)
	ed.Replace("open.txt", "a", "typed")
	ed.Prompt("go").Done()

	ed.wantText("open.txt", "edited\n")
	ed.wantText("closed #2.txt", "b\n")
	edits := fake.Received[json.RawMessage](ed.Editor, "workspace/applyEdit")
	contains(t, string(edits[0]), ed.URI("open.txt"))
	contains(t, string(edits[1]), ed.URI("closed #2.txt"))
}

func TestAnUntitledDocumentWithNoFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, edit("untitled:Untitled-1", "draft", "final"), done)
	p.root = ""
	ed := p.open(fake.Ours, autoEdit)
	ed.Replace("untitled:Untitled-1", "", "a draft\n")
	ed.Run(object{"prompt": "finish", "uri": "untitled:Untitled-1", "range": fake.Range{}}).Done()
	contains(t, ed.told(), "a draft")
	ed.wantText("untitled:Untitled-1", "a final\n")
}

func TestFoldersComeAndGo(t *testing.T) {
	other := filepath.Join(tempDir(t), "f")
	read := call("read_file", "path", other)
	ed := start(t, files{other: "second folder\n"}, read, done, read, done)
	change := func(kind string) {
		ed.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{kind: []object{{"uri": ed.URI(filepath.Dir(other))}}}})
	}
	change("added")
	ed.Prompt("read").Done()
	equal(t, "the read", ed.lastResult(), "second folder\n")

	change("removed")
	turn := ed.Prompt("read")
	ed.AwaitDialog().Choose("Deny")
	turn.Done()
}

func TestTheServerOutlivesBadMessages(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": "é😀z\nnext\n"}, call("read_file", "path", "f"), done).connect(fake.Ours)
	fails(t, ed.Call("workspace/symbol", object{}, nil), "initialize")
	lua := `{"rootUri":"` + ed.URI("") + `","capabilities":{"workspace":[],"textDocument":[]},"initializationOptions":[]}`
	ed.Must(ed.Call("initialize", json.RawMessage(lua), nil))

	ed.Notify("no/such", object{})
	ed.Notify("$/cancelRequest", object{"id": []int{1}})
	ed.Notify("textDocument/didOpen", object{"textDocument": 7})
	ed.Notify("textDocument/didChange", object{"textDocument": object{"uri": "file:///never/opened"}, "contentChanges": []object{{"text": "x"}}})
	fails(t, ed.Call("no/such", nil, nil), "unknown method")
	fails(t, ed.Call("$/cancelRequest", object{"id": 1}, nil), "unknown method")
	fails(t, ed.Call("initialize", object{}, nil), "already")
	fails(t, ed.Call("textDocument/codeAction", object{"range": "wide"}, nil), "bad parameters")
	fails(t, ed.Command("patchpal.nothing", nil, nil), "no command")
	fails(t, ed.Command("patchpal.run", object{"prompt": " "}, nil), "empty")
	fails(t, ed.Command("patchpal.run", object{"prompt": "x", "mode": "wild"}, nil), "wild", "auto-edit")
	fails(t, ed.Command("patchpal.run", object{"prompt": "x", "session": "../../etc"}, nil), "session")
	fails(t, ed.Command("patchpal.answer", "Allow", nil), "no such dialog")

	ed.Open("f")
	at := func(line, character int) object {
		p := object{"line": line, "character": character}
		return object{"start": p, "end": p}
	}
	ed.Notify("textDocument/didChange", object{"textDocument": object{"uri": ed.URI("f"), "version": 2}, "contentChanges": []object{
		{"range": at(0, 2), "text": "<inside>"}, {"range": at(0, 999), "text": "<past>"}, {"range": at(1, -4), "text": "<before>"}, {"range": at(99, 0), "text": "<end>"},
	}})
	ed.Prompt("read").Done()
	equal(t, "the text", ed.lastResult(), "é<inside>😀z<past>\n<before>next\n<end>")
}

func TestChangesAreAppliedInOrder(t *testing.T) {
	ed := start(t, files{"f": "|\n"}, call("read_file", "path", "f"), done)
	for i := range 3000 {
		ed.Replace("f", "|", fmt.Sprint(i%10, "|"))
	}
	ed.Prompt("read").Done()
	equal(t, "the text", ed.lastResult(), strings.Repeat("0123456789", 300)+"|\n")
}

func TestShutdownAndExit(t *testing.T) {
	ed := start(t, nil)
	ed.Must(ed.Call("shutdown", nil, nil))
	fails(t, ed.Call("workspace/symbol", object{}, nil), "shutdown")
	ed.Notify("exit", nil)
	must(t, <-ed.served)

	ed = ed.open(fake.Ours, nil)
	ed.Notify("exit", nil)
	equal(t, "an exit without shutdown is an error", errors.Is(<-ed.served, lsp.ErrNoShutdown), true)
}

func TestEveryCommandIsDocumented(t *testing.T) {
	t.Parallel()
	result := newProject(t, nil).connect(fake.Ours).Initialize(nil)
	page, err := os.ReadFile("../docs/protocol.md")
	must(t, err)
	for _, command := range result["capabilities"].(object)["executeCommandProvider"].(object)["commands"].([]any) {
		contains(t, string(page), "`"+command.(string)+"`")
	}
}

func TestOfTwoDocumentsForOneFileTheOneWithUnsavedWorkCounts(t *testing.T) {
	read := call("read_file", "path", "f")
	ed := start(t, files{"f": "old\n"}, read, done, read, done)
	tooltest.Symlink(t, "f", ed.Path("link"))
	ed.Open("f")
	ed.Notify("textDocument/didOpen", object{"textDocument": object{"uri": ed.URI("link"), "version": 1, "text": "restored, unsaved\n"}})
	ed.Prompt("read").Done()
	equal(t, "the read", ed.lastResult(), "restored, unsaved\n")

	ed.write("f", "new\n")
	ed.Replace("f", "old", "new") // the other document reloads
	ed.Prompt("read").Done()
	equal(t, "the read", ed.lastResult(), "restored, unsaved\n")
}

func TestTheServerEndsWithItsInputThoughNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	unread, out := io.Pipe()
	defer unread.Close()
	const body = `{"jsonrpc":"2.0","id":1,"method":"shutdown"}`
	in := strings.NewReader(strings.Repeat(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body), 3))
	served := make(chan error, 1)
	go func() { served <- lsp.Serve(t.Context(), in, out, lsp.Options{}) }()
	select {
	case <-served:
	case <-time.After(20 * time.Second):
		t.Fatal("the server is still running")
	}
}

func TestInputThatIsNotLSPEndsTheServerWithItsCause(t *testing.T) {
	t.Parallel()
	for cause, in := range map[string]io.Reader{
		"a header is over 8 KB":   io.MultiReader(strings.NewReader("X: "), endless("x")),
		"header is over":          endless("X: y\r\n"),
		"no Content-Length":       strings.NewReader("X: y\r\n\r\n"),
		`"hello" is no header`:    strings.NewReader("hello\n"),
		"number of bytes up to 1": strings.NewReader("Content-Length: 2000000000\r\n\r\n"),
		`"-1"`:                    strings.NewReader("Content-Length: -1\r\n\r\n"),
	} {
		fails(t, lsp.Serve(t.Context(), in, io.Discard, lsp.Options{}), "not LSP", cause)
	}
}

// endless repeats a text for ever.
type endless string

func (text endless) Read(p []byte) (int, error) { return copy(p, text), nil }

func TestOnlyUTF8IsTaken(t *testing.T) {
	t.Parallel()
	var in, out bytes.Buffer
	for id, charset := range []string{"utf-8", "UTF8", "latin1"} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"x"}`, id)
		fmt.Fprintf(&in, "content-length: %d\r\nContent-Type: application/vscode-jsonrpc; charset=%s\r\n\r\n%s", len(body), charset, body)
	}
	must(t, lsp.Serve(t.Context(), &in, &out, lsp.Options{}))
	equal(t, "requests that were understood", strings.Count(out.String(), "initialize has not been called"), 2)
	contains(t, out.String(), `"id":2`, "must be utf-8, not latin1")
}

func TestTheServerEndsWithTheEditorsProcess(t *testing.T) {
	t.Parallel()
	needs(t, "cat")
	process := exec.Command("cat")
	input, err := process.StdinPipe()
	must(t, err)
	must(t, process.Start())
	ed := newProject(t, nil).connect(fake.Habits{})
	ed.Must(ed.Call("initialize", object{"processId": process.Process.Pid}, nil))
	ed.Must(ed.Command("patchpal.status", object{}, nil))
	input.Close()
	must(t, process.Wait())
	must(t, <-ed.served)
}

func TestAClientGetsOnlyWhatItCanTake(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"a.go": "package a\n\ntype T struct{}\n", "a.md": "# caf\xe9\n"}, edit("a.go", "T ", "U "), done).connect(fake.Habits{})
	ed.Must(ed.Call("initialize", object{"rootUri": ed.URI(""), "initializationOptions": autoEdit, "capabilities": object{"workspace": object{
		"applyEdit": false, "symbol": object{"symbolKind": object{"valueSet": []int{5, 23}}},
	}}}, nil))
	const class, structure = 5, 23
	var found []symbol
	ed.Must(ed.Call("workspace/symbol", object{"query": "T"}, &found))
	equal(t, "the kind where later ones are known", found[0].Kind, structure)
	outline := ed.symbols("a.go")
	equal(t, "the kind where they are not", outline[len(outline)-1].Kind, class)
	equal(t, "a name that is not UTF-8", ed.symbols("a.md")[0].Name, "caf\ufffd")

	ed.Prompt("go").Done()
	ed.wantDisk("a.go", "package a\n\ntype U struct{}\n")
	equal(t, "edits sent", len(fake.Received[object](ed.Editor, "workspace/applyEdit")), 0)
}
