package tests

import (
	"strings"
	"testing"
)

func TestHelixOffersTheAnswersBeforeAllOtherActions(t *testing.T) {
	needs(t, "gopls")
	const source = "package a\n\nvar text = strings.ToUpper(\"a\")\n"
	hx := startHelix(t, "ask", "a.go", files{"go.mod": "module a\n\ngo 1.24\n", "a.go": source}, shell("rm go.mod"), done)
	hx.types("/strings\r")
	hx.sees("undefined: strings")
	hx.command("run", `"remove it"`)
	hx.sees("Run rm go.mod?")
	hx.types(" a")
	hx.sees("Fix with PatchPal", "Add import")
	lacks(t, hx.screen(), "Explain with PatchPal") // for one word, which Helix selects by itself
	hx.types("\r")
	hx.sees("Done.")
	hx.wantTree(files{"a.go": source})
}

func TestHelixIsLeftAsItWasOnceADiffIsAnswered(t *testing.T) {
	hx := startHelix(t, "ask", "a.ini", files{"a.ini": ini}, edit("a.ini", "3000", "8080"), edit("a.ini", "name=a", "name=b"), done)
	hx.command("run", `"change them"`)
	for _, added := range []string{"+port=8080", "+name=b"} {
		hx.sees("Edit a.ini (+1 -1)?")
		hx.command("answer", `"Show diff"`)
		hx.sees(added)
		hx.command("answer", `"Allow"`)
		hx.seesNo(added)
	}
	hx.sees("Done.", "port=8080", "name=b")
	equal(t, "diffs on the screen", strings.Count(hx.screen(), ".diff"), 0)
}

func TestAPromptInHelixCarriesTheFileLastUsed(t *testing.T) {
	hx := startHelix(t, "auto-edit", "a.ini", files{"a.ini": ini, "b.ini": "b=1\n", "c.ini": "c=1\n"}, edit("c.ini", "1", "2"), say("First."), say("Second."), say("Third."))
	ask := func(answer, want string) {
		t.Helper()
		hx.command("run", `"what is this?"`)
		hx.sees(answer)
		told := hx.told()
		contains(t, told[strings.LastIndex(told, "what is this?"):], "The user has "+want+" open")
	}
	hx.types(":open b.ini\r")
	hx.sees("b=1")
	ask("First.", "b.ini")
	ask("Second.", "b.ini") // and not the file that the edit has opened
	hx.types(":open a.ini\ri; \x07")
	hx.sees("; port")
	ask("Third.", "a.ini")
}
