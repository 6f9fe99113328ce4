package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func TestARenameTakesOneApprovalListsWhatItLeftAndIsUndone(t *testing.T) {
	t.Parallel()
	ed := newProject(t, shop, renameTotal, done).withToyServer(object{}, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.sees = toy.ed.IsLoaded // as a server does that has just started
	})
	ed.Open("show.go")
	ed.Replace("show.go", "return", "cart.Total()\n\treturn")
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	ed.wantTree(shop)
	dialog.Choose("Allow")
	turn.Done()

	ed.wantText("show.go", "package shop\n\nfunc Show() int {\n\tcart.Sum()\n\treturn cart.Sum()\n}\n")
	ed.wantDisk("pay.go", strings.Replace(shop["pay.go"], "cart.Total", "cart.Sum", 1))
	ed.wantDisk("order.go", shop["order.go"])
	contains(t, ed.lastResult(), "By meaning, from scripted-ls", "cannot tell what they mean, so check them:\nguess.go:3:",
		"cart.go:3: // Total adds up.", "README.md:1:", "2 places where the name means another symbol")
	lacks(t, ed.lastResult(), "diagnostics")
	equal(t, "model requests", len(ed.model.Requests()), 2)
	ed.undo()
	ed.wantTree(shop)
	ed.wantText("show.go", "package shop\n\nfunc Show() int {\n\tcart.Total()\n\treturn cart.Total()\n}\n")
}

func TestARenameWaitsForAServerThatIsIndexing(t *testing.T) {
	var polls, renames atomic.Int32
	ed := inShop(t, func(toy *toyServer, server *fake.LanguageServer) {
		server.Busy = func() bool { return polls.Add(1) < 3 }
		toy.sees = func(name string) bool { return name == "cart.go" || renames.Load() > 1 }
		toy.intercept = func(r fake.Request) (any, error) {
			if polls.Load() < 3 {
				return nil, errors.New("asked while indexing")
			}
			if r.NewName != "" {
				renames.Add(1)
			}
			return nil, nil
		}
	}, renameTotal)
	ed.Prompt("go").Done()
	contains(t, ed.Disk("show.go"), "cart.Sum()")
}

func TestARenameIsAskedForAgainAfterTyping(t *testing.T) {
	var typed atomic.Bool
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(r fake.Request) (any, error) {
			if r.NewName == "" || typed.Swap(true) {
				return nil, nil
			}
			defer toy.ed.ReplaceUnsent("show.go", "\treturn", "\t// typed\n\treturn")
			return toy.answer(r)
		}
	}, renameTotal)
	ed.Prompt("go").Done()
	ed.wantText("show.go", "package shop\n\nfunc Show() int {\n\t// typed\n\treturn cart.Sum()\n}\n")
}

func TestARenameMovesFiles(t *testing.T) {
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(r fake.Request) (any, error) {
			if r.NewName == "" {
				return nil, nil
			}
			ed := toy.ed
			return object{"documentChanges": []object{
				{"kind": "rename", "oldUri": ed.URI("show.go"), "newUri": ed.URI("ui/display.go")},
				{"textDocument": object{"uri": ed.URI("ui/display.go")}, "edits": []object{{"range": ed.Range("show.go", "Show"), "newText": r.NewName}}},
			}}, nil
		}
	}, call("rename_symbol", "path", "show.go", "symbol", "Show", "new_name", "Display"))
	ed.Prompt("go").Done()
	ed.wantDisk("show.go", fake.Missing)
	ed.wantDisk("ui/display.go", strings.Replace(shop["show.go"], "Show", "Display", 1))
	ed.undo()
	ed.wantTree(shop)
}

func TestARenameThatCannotBeWholeChangesNothing(t *testing.T) {
	t.Parallel()
	editOf := func(name, text string) func(*editor) (any, error) {
		return func(ed *editor) (any, error) {
			return object{"changes": object{ed.URI(name): []object{{"range": ed.RangeAt("package", 0, 7), "newText": text}}}}, nil
		}
	}
	for want, answer := range map[string]func(*editor) (any, error){
		"would leave out these uses:\npay.go:3:": nil,
		"scripted-ls: it crashed":                func(*editor) (any, error) { return nil, errors.New("it crashed") },
		"cannot be read":                         func(*editor) (any, error) { return "nonsense", nil },
		"outside the workspace":                  editOf("../library.go", "x"),
		"secret or denied":                       editOf(".env", "x"),
		"does not fit the present text":          editOf("show.go", "Sum"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			content := maps.Clone(shop)
			content[".env"] = "Total=hunter2\n"
			ed := newProject(t, content, renameTotal, done).withToyServer(autoEdit, func(toy *toyServer, _ *fake.LanguageServer) {
				toy.sees = func(name string) bool { return name != "pay.go" }
				toy.intercept = func(r fake.Request) (any, error) {
					if r.NewName == "" || answer == nil {
						return nil, nil
					}
					return answer(toy.ed)
				}
			})
			ed.Prompt("go").Done()
			contains(t, ed.lastResult(), "nothing was renamed", want)
			lacks(t, ed.lastResult(), "hunter2")
			ed.wantTree(content)
		})
	}
}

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

func TestAnEditSaysWhenItsUsersCouldNotBeChecked(t *testing.T) {
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(fake.Request) (any, error) { return nil, errors.New("it crashed") }
	}, edit("show.go", "Show()", "Show(all bool)"))
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "Edited show.go.", "did not check 1 file")
}

func TestWithRenameTheDefaultToolsStayWithinTheirBudget(t *testing.T) {
	ed := inShop(t, nil)
	ed.Prompt("go").Done()
	request := ed.lastRequest()
	equal(t, "it is offered", slices.Contains(request.Tools, "rename_symbol"), true)
	var body struct{ Tools json.RawMessage }
	must(t, json.Unmarshal(request.Body, &body))
	size := len(body.Tools) + len(request.System)
	if t.Logf("%d bytes", size); size > 12_000 {
		t.Error("the prompt and the schemas are over 12,000 bytes")
	}
}

func TestWithoutLanguageServersRenameIsNotOffered(t *testing.T) {
	ed := start(t, shop, renameTotal, call("structural_analysis", "mode", "type", "symbol", "Total", "path", "show.go", "line", 4), done)
	ed.Prompt("go").Done()
	equal(t, "it is offered", slices.Contains(ed.model.Requests()[0].Tools, "rename_symbol"), false)
	contains(t, ed.results()[0], "use ast_rewrite")
	contains(t, ed.results()[1], "cart.go:4", "order.go:3", "By name")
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

func TestAnEditsResultHasTheErrorsOfClosedUsers(t *testing.T) {
	ed := inShop(t, nil, edit("cart.go", "return 1", "return 3"), edit("cart.go", "Total()", "Total(tax int)"), call("diagnostics", "path", "guess.go"))
	ed.Prompt("go").Done()
	results := ed.results()
	equal(t, "the result of an edit of a body", results[0], "Edited cart.go.")
	equal(t, "the result of an edit of a signature", results[1],
		"Edited cart.go.\nNew diagnostics:\npay.go:3: error: bad call of cart.Total (toy)\nshow.go:4: error: bad call of cart.Total (toy)")
	contains(t, results[2], "bad call of thing.Total", "Checked by a language server: guess.go")
}

func TestACommandsResultHasTheErrorsOfClosedUsers(t *testing.T) {
	ed := inShop(t, nil, shell("rm order.go"))
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "may be older than this change:", "pay.go:3: error: bad call of order.Total")
}

func TestTheUsersTypingIsNotTakenForAnEditsErrors(t *testing.T) {
	var typed atomic.Bool
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(fake.Request) (any, error) {
			if strings.Contains(toy.ed.Text("show.go"), "1 + ") && !typed.Swap(true) {
				toy.ed.Replace("show.go", "func Show", "var x = Half()\nfunc Show")
			}
			return nil, nil
		}
	}, edit("show.go", "return ", "return 1 + "))
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "The user was typing")
	lacks(t, ed.lastResult(), "Half")
}

func TestALateReportOnTypingIsNotTakenForAnEditsErrors(t *testing.T) {
	ed := startIn(t, "auto-edit", shop, edit("show.go", "return ", "return 1 + "), done)
	report := func(items ...object) {
		ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("show.go"), "diagnostics": items})
	}
	ed.Open("show.go")
	report()
	ed.Replace("show.go", "func Show", "half a\nfunc Show")
	turn := ed.Prompt("go")
	ed.awaitHunks("show.go", "\treturn cart.Total()\n>\treturn 1 + cart.Total()\n")
	report(object{"message": "unexpected half"})
	turn.Done()
	lacks(t, ed.lastResult(), "unexpected half")
}

func TestAFirstReportOnAnotherFileIsNotCalledNew(t *testing.T) {
	ed := startIn(t, "auto-edit", shop, edit("show.go", "return ", "return 1 + "), done)
	ed.Open("show.go")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("show.go"), "diagnostics": []object{}})
	turn := ed.Prompt("go")
	ed.awaitHunks("show.go", "\treturn cart.Total()\n>\treturn 1 + cart.Total()\n")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("guess.go"), "diagnostics": []object{{"message": "undefined: thing"}}})
	turn.Done()
	contains(t, ed.lastResult(), "may be older than this change:\nguess.go:1:")
}

func TestAReportFromBeforeAnotherFileChangedIsNoCleanBill(t *testing.T) {
	ed := start(t, shop, call("diagnostics", "path", "show.go"), done)
	ed.Open("show.go")
	ed.Open("cart.go")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("show.go"), "diagnostics": []object{}})
	ed.Replace("cart.go", "Total()", "Sum()")
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "perhaps out of date: show.go")
	lacks(t, ed.lastResult(), "Checked by a language server")
}

func TestFindingsFollowTypingAndCanBeDismissed(t *testing.T) {
	ed := start(t, shop, say("show.go:1: first\nshow.go:3: second\nshow.go:4: third\n"))
	awaitFindings := func(want string) {
		t.Helper()
		ed.Await("the findings "+want, func() bool {
			all := fake.Received[struct {
				Diagnostics []struct {
					Range   fake.Range
					Message string
				}
			}](ed.Editor, "textDocument/publishDiagnostics")
			got := ""
			for _, d := range all[len(all)-1].Diagnostics {
				got += fmt.Sprintf("%d:%s ", d.Range.Start.Line+1, d.Message)
			}
			return got == want
		})
	}
	ed.Open("show.go")
	ed.Run(object{"prompt": "review", "review": true}).Done()
	ed.Replace("show.go", "func Show", "// one\n// two\nfunc Show")
	awaitFindings("1:first 5:second 6:third ")
	ed.Replace("show.go", "cart.Total()", "0")
	awaitFindings("1:first 5:second ")
	ed.Execute(ed.Action("Dismiss finding: second", "show.go", ed.Range("show.go", "func Show")))
	awaitFindings("1:first ")
	ed.Execute(ed.Action("Dismiss all", "show.go", ed.Range("show.go", "package")))
	awaitFindings("")
}

func TestFixesAreForAFewDiagnosticsAtTheCursor(t *testing.T) {
	ed := start(t, shop)
	here, elsewhere := ed.Range("show.go", "{"), ed.Range("show.go", "package")
	far := slices.Repeat([]object{{"range": elsewhere, "message": "far"}}, 5000)
	actions := ed.Actions("show.go", here, append(far, slices.Repeat([]object{{"range": here, "message": "near"}}, 5000)...)...)
	equal(t, "actions", len(actions), 10)
	equal(t, "the first", actions[0].Title, "Fix with PatchPal: near")
}

func TestARenameTakesANewNameWithItsOwner(t *testing.T) {
	ed := inShop(t, nil, call("rename_symbol", "path", "cart.go", "symbol", "Cart.Total", "new_name", "Cart.Sum"))
	ed.Prompt("go").Done()
	ed.wantDisk("show.go", strings.Replace(shop["show.go"], "Total", "Sum", 1))
}

func TestARenameSaysWhereTheOldNameStaysAsAnAlias(t *testing.T) {
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(r fake.Request) (any, error) {
			if r.NewName == "" {
				return nil, nil
			}
			return object{"changes": object{toy.ed.URI("show.go"): []object{{"range": toy.ed.Range("show.go", "Total"), "newText": "Sum /* as Total */"}}}}, nil
		}
	}, renameTotal)
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "stays as an alias", "show.go:4: return cart.Sum /* as Total */()")
}

func TestARenameAfterAnEditInOneReplyIsAskedForOnlyOnceThatEditIsMade(t *testing.T) {
	t.Parallel()
	var early atomic.Bool
	p := newProject(t, shop, llmtest.Calls(edit("show.go", "\treturn", "\tcart.Total()\n\treturn"), renameTotal), done)
	ed := p.withToyServer(object{}, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(r fake.Request) (any, error) {
			if r.Method == "textDocument/definition" && toy.ed.Text("show.go") == shop["show.go"] {
				early.Store(true)
			}
			return nil, nil
		}
	})
	turn := ed.Prompt("go")
	ed.AwaitDialog().Choose("Allow")
	ed.AwaitDialog().Choose("Allow")
	turn.Done()
	equal(t, "the server was asked before the edit", early.Load(), false)
	ed.wantDisk("show.go", "package shop\n\nfunc Show() int {\n\tcart.Sum()\n\treturn cart.Sum()\n}\n")
}

func TestDiagnosticsListsProblemsBeforeAFewHints(t *testing.T) {
	ed := start(t, shop, call("diagnostics"), done)
	ed.Open("cart.go")
	ed.Open("show.go")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("cart.go"), "diagnostics": slices.Repeat([]object{{"message": "use any", "severity": 4}}, 25)})
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("show.go"), "diagnostics": []object{{"message": "undefined: cart"}}})
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "error: undefined: cart\ncart.go:1: hint: use any", "and 5 more hints")
}

func TestACommandIsNotBlamedForOldErrorsThatNameNothingItChanged(t *testing.T) {
	t.Parallel()
	content := maps.Clone(shop)
	content["guess.go"] += "\nvar shown = Show()\n"
	ed := newProject(t, content, shell("rm show.go"), done).withToyServer(object{"mode": "yolo"}, nil)
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "guess.go:5: error: bad call of .Show", "Not listed: 1 diagnostic")
	lacks(t, ed.lastResult(), "thing.Total")
}

func TestACommandIsNotBlamedForWhatTheUserTypedSinceTheLastCheck(t *testing.T) {
	ed := inShop(t, nil, call("diagnostics", "path", "show.go"), done, shell("rm order.go"))
	ed.Prompt("check").Done()
	ed.Replace("show.go", "return", "half.Total()\n\treturn")
	ed.SaveAll()
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "may be older than this change:")
	lacks(t, ed.lastResult(), "New diagnostics")
}

func TestAServersReportDoesNotRepeatItsAnswerUnderAnotherSource(t *testing.T) {
	ed := inShop(t, nil, call("diagnostics", "path", "guess.go"))
	ed.Open("guess.go")
	ed.Notify("patchpal/diagnostics", object{"uri": ed.URI("guess.go"), "diagnostics": []object{
		{"message": "from an older text", "source": "vet", "server": "scripted-ls"}, {"message": "too long", "source": "lint"},
	}})
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "bad call of thing.Total", "too long")
	lacks(t, ed.lastResult(), "from an older text")
}

func TestAReportOnHalfOfTheEditsIsNotTakenForTheirErrors(t *testing.T) {
	ed := startIn(t, "auto-edit", shop, llmtest.Calls(edit("cart.go", "Total()", "Sum()"), edit("show.go", "Total()", "Sum()")), done)
	report := func(name string, items ...object) {
		ed.Notify("patchpal/diagnostics", object{"uri": ed.URI(name), "diagnostics": items})
	}
	for _, name := range []string{"cart.go", "show.go", "order.go"} {
		ed.Open(name)
		report(name)
	}
	var edits atomic.Int32
	ed.SetHooks(fake.Hooks{BeforeEdit: func() {
		if edits.Add(1) == 2 {
			report("order.go", object{"message": "the package does not build"})
		}
	}})
	turn := ed.Prompt("go")
	ed.awaitHunks("show.go", "\treturn cart.Total()\n>\treturn cart.Sum()\n")
	report("show.go")
	defer time.AfterFunc(300*time.Millisecond, func() { report("order.go") }).Stop() // the server is slower to check other files
	turn.Done()
	lacks(t, ed.lastResult(), "does not build")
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
