package tests

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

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
