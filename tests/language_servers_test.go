package tests

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// shop has two methods named Total. toyServer tells them apart by the name of the receiver.
var shop = files{
	"cart.go":   "package shop\n\n// Total adds up.\nfunc (cart Cart) Total() int { return 1 }\n",
	"order.go":  "package shop\n\nfunc (order Order) Total() int { return 2 }\n",
	"pay.go":    "\ufeffpackage shop\r\n\r\nfunc Pay() int { return len(\"😀\") + cart.Total() + order.Total() }\r\n",
	"show.go":   "package shop\n\nfunc Show() int {\n\treturn cart.Total()\n}\n",
	"guess.go":  "package shop\n\nfunc Guess() int { return thing.Total() }\n",
	"README.md": "Call Total.\n",
}

// A toyServer is a language server for the files of shop, and for functions without a receiver.
type toyServer struct {
	ed *editor
	// sees, if set, says which files it searches for uses.
	sees func(name string) bool
	// intercept, if set, may answer in its place.
	intercept func(fake.Request) (answer any, err error)
}

// A toyUse is a place where the name of a method or function stands before "(".
type toyUse struct {
	file, symbol, arguments string
	start, end              int
	declares                bool
}

var toyCall = regexp.MustCompile(`(func )?(?:\((\w+) \w+\) |(\w+)\.)?([A-Z]\w*)\(([^)]*)\)`)

func (s *toyServer) text(name string) string { return strings.TrimPrefix(s.ed.Text(name), "\ufeff") }

func (s *toyServer) uses() (uses []toyUse) {
	paths, _ := filepath.Glob(s.ed.Path("*.go"))
	for _, path := range paths {
		text := s.text(path)
		for _, m := range toyCall.FindAllStringSubmatchIndex(text, -1) {
			symbol := string(toyCall.ExpandString(nil, "$2$3.$4", text, m))
			uses = append(uses, toyUse{filepath.Base(path), symbol, text[m[10]:m[11]], m[8], m[9], m[2] >= 0})
		}
	}
	return uses
}

func (s *toyServer) answer(r fake.Request) (any, error) {
	if s.intercept != nil {
		if answer, err := s.intercept(r); answer != nil || err != nil {
			return answer, err
		}
	}
	uses, name, symbol := s.uses(), filepath.Base(r.Path()), ""
	declarations := map[string]toyUse{}
	for _, u := range uses {
		if at := s.ed.Offset(s.text(name), r.Position); u.file == name && u.start <= at && at < u.end {
			symbol = u.symbol
		}
		if u.declares {
			declarations[u.symbol] = u
		}
	}
	found, edits := []object{}, map[string][]object{}
	for _, u := range uses {
		uri, span := s.ed.URI(u.file), s.ed.RangeAt(s.text(u.file), u.start, u.end)
		d, declared := declarations[u.symbol]
		switch {
		case r.Method == "textDocument/diagnostic":
			if u.file == name && (!declared || (d.arguments == "") != (u.arguments == "")) {
				found = append(found, object{"range": span, "source": "toy", "message": "bad call of " + u.symbol})
			}
		case u.symbol != symbol || !declared:
		case r.Method == "textDocument/hover":
			return object{"contents": object{"kind": "markdown", "value": "func " + symbol + "() int"}}, nil
		case r.Method == "textDocument/definition" && !u.declares, r.Method != "textDocument/definition" && s.sees != nil && !s.sees(u.file):
		default:
			found, edits[uri] = append(found, object{"uri": uri, "range": span}), append(edits[uri], object{"range": span, "newText": r.NewName})
		}
	}
	switch r.Method {
	case "textDocument/diagnostic":
		return object{"kind": "full", "items": found}, nil
	case "textDocument/rename":
		return object{"changes": edits}, nil
	case "textDocument/hover":
		return nil, nil
	}
	return found, nil
}

// withToyServer opens a project in an editor that passes requests on to a toyServer.
func (p *project) withToyServer(settings object, adjust func(*toyServer, *fake.LanguageServer)) *editor {
	habits := fake.Ours
	habits.Forwards = true
	toy := &toyServer{ed: p.open(habits, settings)}
	server := &fake.LanguageServer{Answer: toy.answer, Lacks: []string{"textDocument/prepareCallHierarchy"}}
	if adjust != nil {
		adjust(toy, server)
	}
	toy.ed.SetHooks(fake.Hooks{LanguageServer: server})
	return toy.ed
}

func inShop(t *testing.T, adjust func(*toyServer, *fake.LanguageServer), steps ...llmtest.Step) *editor {
	t.Parallel()
	return newProject(t, shop, append(steps, done)...).withToyServer(object{"mode": "yolo"}, adjust)
}

var renameTotal = call("rename_symbol", "path", "cart.go", "symbol", "Total", "new_name", "Sum")

func TestAServerThatHangsCanBeLeft(t *testing.T) {
	asked, never := make(chan struct{}), make(chan struct{})
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(r fake.Request) (any, error) {
			if r.NewName != "" {
				close(asked)
				<-never
			}
			return nil, nil
		}
	}, renameTotal)
	defer close(never)
	turn := ed.Prompt("go")
	<-asked
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	equal(t, "stop", turn.Wait().Stop, "cancelled")
	ed.wantTree(shop)
}

func TestAnalysisSaysWhetherItWentByMeaning(t *testing.T) {
	t.Parallel()
	type a = []any
	for _, c := range []struct {
		args        a
		want, lacks string
	}{
		{a{"mode", "references", "symbol", "Total", "path", "show.go", "line", 4}, "References to Total (3):|pay.go:3:|By meaning|check them:\nguess.go:3:", "order.go"},
		{a{"mode", "references", "symbol", "Order.Total"}, "References to Total (2):|By meaning", "show.go"},
		{a{"mode", "references", "symbol", "Total", "path", "cart.go"}, "References to Total (1, and 2 outside cart.go;|By meaning", "show.go"},
		{a{"mode", "definitions", "symbol", "order.Total", "path", "pay.go", "line", 3}, "order.go:3:|By meaning", "cart.go"},
		{a{"mode", "type", "symbol", "Total", "path", "show.go", "line", 4}, "func cart.Total() int|cart.go:4:", "order"},
		{a{"mode", "definitions", "symbol", "Total", "path", "pay.go", "line", 3}, "By name|several symbols", "By meaning,"},
		{a{"mode", "references", "symbol", "Total"}, "order.go|By name|give the path and line", "By meaning,"},
		{a{"mode", "references", "symbol", "Total", "path", "show.go", "line", 1}, "By name|these lines do: 4", "By meaning,"},
		{a{"mode", "callers", "symbol", "Cart.Total"}, "Show|By name|does not answer this kind", "By meaning,"},
	} {
		t.Run(fmt.Sprintln(c.args...), func(t *testing.T) {
			ed := inShop(t, nil, call("structural_analysis", c.args...))
			ed.Prompt("go").Done()
			contains(t, ed.lastResult(), strings.Split(c.want, "|")...)
			lacks(t, ed.lastResult(), c.lacks)
		})
	}
}

func TestAnswersByMeaningLeaveOutDeniedFiles(t *testing.T) {
	t.Parallel()
	at := []any{"symbol", "Total", "path", "show.go", "line", 4, "mode"}
	p := newProject(t, shop, call("structural_analysis", append(at, "references")...), call("structural_analysis", append(at, "type")...), done)
	p.configure(`{"rules": {"deny": ["Read(cart.go)"]}}`)
	ed := p.withToyServer(object{}, nil)
	ed.Prompt("go").Done()
	contains(t, ed.results()[0], "and 1 in files that are secret or denied")
	lacks(t, ed.told(), "cart.go", "return 1", "func cart.Total")
	equal(t, "the denied file was loaded", ed.IsLoaded("cart.go"), false)
}

func TestOverloadsAreOneSymbol(t *testing.T) {
	t.Parallel()
	content := files{"show.go": "package shop\n\nfunc Show() {}\nfunc Show(all bool) { Show() }\n"}
	ed := newProject(t, content, call("structural_analysis", "mode", "references", "symbol", "Show"), done).withToyServer(object{}, nil)
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "By meaning,")
}

func TestOnlyTheFirstQuestionWaitsForAServerToAppear(t *testing.T) {
	ed := inShop(t, nil, renameTotal, done, renameTotal)
	ed.SetHooks(fake.Hooks{})
	ed.Prompt("go").Done()
	ed.Forget()
	ed.Prompt("again").Done()
	contains(t, ed.lastResult(), "no language server", "use ast_rewrite")
	equal(t, "requests for the servers", len(fake.Received[object](ed.Editor, "patchpal/servers")), 1)
}
