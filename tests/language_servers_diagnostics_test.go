package tests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

func TestAnEditSaysWhenItsUsersCouldNotBeChecked(t *testing.T) {
	ed := inShop(t, func(toy *toyServer, _ *fake.LanguageServer) {
		toy.intercept = func(fake.Request) (any, error) { return nil, errors.New("it crashed") }
	}, edit("show.go", "Show()", "Show(all bool)"))
	ed.Prompt("go").Done()
	contains(t, ed.lastResult(), "Edited show.go.", "did not check 1 file")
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

func TestAChangeInARelatedLanguageOutdatesAReport(t *testing.T) {
	for _, c := range []struct {
		reported, typed string
		outdated        bool
	}{{"a.ts", "b.tsx", true}, {"a.c", "b.h", true}, {"a.ts", "b.md", false}} {
		t.Run(c.typed, func(t *testing.T) {
			ed := start(t, files{c.reported: "one\n", c.typed: "two\n"}, call("diagnostics", "path", c.reported), done)
			ed.Open(c.reported)
			ed.Open(c.typed)
			ed.Notify("patchpal/diagnostics", object{"uri": ed.URI(c.reported), "diagnostics": []object{}})
			ed.Replace(c.typed, "two", "three")
			ed.Prompt("go").Done()
			equal(t, ed.lastResult(), strings.Contains(ed.lastResult(), "perhaps out of date"), c.outdated)
		})
	}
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
