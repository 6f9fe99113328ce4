package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

// newCursorProject returns a repository whose .cursorignore lists each file that holds SECRET.
func newCursorProject(t *testing.T, steps ...llmtest.Step) *project {
	p := newProject(t, files{
		".cursorignore":   "\ufeffprivate/\r\n\r\n# notes.txt\r\n*.csv\r\n!sample.csv\r\n/dist\r\nbuild/\r\nnode_modules/\r\n*.lock\r\n*.log\r\n",
		"private/plan.go": "package plan\n\nfunc WordSECRET() {}\n", "private/sample.csv": "Word SECRET\n", "data/Users.CSV": "Word SECRET\n", "deps.lock": "Word SECRET\n",
		"data/sample.csv": "Word in the sample\n", "notes.txt": "Word in the notes\n", "build": "Word in a script\n",
	}, steps...)
	p.commitAll()
	return p
}

func TestSearchesAndDiffsLeaveOutWhatCursorignoreLists(t *testing.T) {
	t.Parallel()
	p := newCursorProject(t, call("grep", "pattern", "Word"), shell("grep -r Word data notes.txt"), shell("git diff"), shell("git log -p"),
		shell("cd private && git grep Word"), shell("ls private"), done)
	p.write("deps.lock", "Word SECRET 2\n")
	p.write("notes.txt", "Word in the new notes\n")
	p.write("CLAUDE.md", "@data/Users.CSV")
	p.open(fake.Ours, nil).Prompt("go").Done()
	lacks(t, p.told(), "SECRET")
	results := p.results()
	contains(t, results[0], "the sample", "new notes", "a script")
	contains(t, results[1], "the sample", "Left out")
	contains(t, results[2], "+Word in the new notes", "deps.lock")
	contains(t, results[3], "+Word in the notes")
	contains(t, results[5], "plan.go")
}

func TestADialogNamesCursorignore(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]llmtest.Step{
		"a read":                     call("read_file", "path", "private/plan.go"),
		"a search of the folder":     call("grep", "pattern", "Word", "path", "private"),
		"cat":                        shell("cat data/Users.CSV"),
		"an unknown program":         shell("perl -pe 1 deps.lock"),
		"grep in the folder":         shell("cd private && grep -r Word"),
		"an old version":             shell("git show HEAD:deps.lock"),
		"grep that meets a namesake": shell("grep -r Word ."),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newCursorProject(t, step, done)
			p.write("other/private", "a file with the name of a listed folder")
			ed := p.open(fake.Ours, object{"mode": "yolo"})
			turn := ed.Prompt("go")
			dialog := ed.AwaitDialog()
			contains(t, dialog.Message, "listed in .cursorignore.")
			dialog.Choose("Allow")
			turn.Done()
			contains(t, p.lastResult(), "SECRET")
		})
	}
}

func TestAMentionOrSelectionAsksIfCursorignoreListsTheFile(t *testing.T) {
	t.Parallel()
	p := newCursorProject(t, call("grep", "pattern", "Word"), done)
	ed := p.open(fake.Ours, nil)
	ed.Open("deps.lock")
	turn := ed.Run(object{"prompt": "see @private/plan.go and @data", "uri": ed.URI("deps.lock"), "range": ed.Range("deps.lock", "Word")})
	for _, message := range ed.answers(turn, "Deny", "Deny") {
		contains(t, message, "is listed in .cursorignore.")
	}
	contains(t, p.lastResult(), "the sample")
	lacks(t, p.told(), "SECRET")
}

func TestCursorignoreIsShownAndReadAgainForEachPrompt(t *testing.T) {
	t.Parallel()
	search := call("grep", "pattern", "Word")
	p := newCursorProject(t, say("for doctor"), search, done, search, done, search, done)
	contains(t, p.succeeds("doctor").stdout, ".cursorignore: an ask rule on reading the files that it lists\n")
	ed := p.open(fake.Ours, nil)
	contains(t, ed.Prompt("/permissions").Done(), "`read_file(listed in .cursorignore)`")
	ed.Prompt("go").Done()
	contains(t, p.lastResult(), "the notes")
	p.write(".cursorignore", "*\n!*/\n!*.go\n")
	ed.Prompt("again").Done()
	contains(t, p.lastResult(), "WordSECRET")
	lacks(t, p.lastResult(), "the notes")
	ed.quit()

	p.open(fake.Ours, object{"otherAgents": false}).Prompt("go").Done()
	contains(t, p.lastResult(), "the notes")
}

func TestCodeToolsLeaveOutWhatCursorignoreLists(t *testing.T) {
	t.Parallel()
	p := newCursorProject(t)
	p.write("main.go", "package main\n\nfunc WordPublic() {}\n")
	outline := p.succeeds("tool", "get_repo_map", "{}").stdout
	contains(t, outline, "WordPublic")
	lacks(t, outline, "SECRET")
}

func TestCursorignoreHoldsInASubfolderAndMustBeReadable(t *testing.T) {
	t.Parallel()
	p := newCursorProject(t, call("grep", "pattern", "Word"), done)
	p.inSubfolder("data").succeeds("run", "go")
	contains(t, p.told(), "the sample")
	lacks(t, p.told(), "SECRET")
	p.write(".cursorignore", strings.Repeat("private/\n", 2<<20))
	contains(t, p.exits(2, "run", "go").stderr, ".cursorignore: larger than")
}

func TestTheAgentAsksBeforeItEditsCursorignore(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".gitignore": "private/\n", "app/.cursorignore": "private/\n"},
		edit("app/.cursorignore", "private", "x"), edit(".gitignore", "private", "x"), done)
	if err := os.Symlink(".gitignore", filepath.Join(p.root, ".cursorignore")); err != nil {
		t.Skip(err)
	}
	p.succeeds("run", "--mode", "auto-edit", "go")
	p.wantTree(files{".gitignore": "private/\n", "app/.cursorignore": "private/\n"})
}

func TestEachWorkspaceFolderHasItsOwnCursorignore(t *testing.T) {
	t.Parallel()
	other := tempDir(t)
	p := newProject(t, files{filepath.Join(other, ".cursorignore"): "/a.txt\n", filepath.Join(other, "a.txt"): "Word SECRET\n", filepath.Join(other, "b.txt"): "Word in b\n"},
		call("grep", "pattern", "Word", "path", other), done)
	ed := p.open(fake.Ours, nil)
	ed.Notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": []object{{"uri": ed.URI(other)}}}})
	ed.Prompt("go").Done()
	contains(t, p.lastResult(), "Word in b")
	lacks(t, p.told(), "SECRET")
}
