package tests

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/tests/fake"
)

// sandboxed returns a project whose "make test" runs a script, unasked and in the sandbox.
func sandboxed(t *testing.T, content files, script string) *editor {
	t.Parallel()
	needsSandbox(t)
	needs(t, "make")
	content["Makefile"] = "test:\n\t" + script + "\n"
	return newProject(t, content, shell("make test"), done).inGit().open(fake.Ours, autoEdit)
}

func TestAnUnaskedTestThatWipesItsFolderIsAWarningAndIsUndone(t *testing.T) {
	ed := sandboxed(t, files{"src/app.py": "1\n", ".gitignore": "*.db\n"}, "rm -rf src notes.txt dev.db")
	ed.write("src/app.py", "uncommitted\n")
	ed.write("notes.txt", "mine\n")
	ed.write("dev.db", "\x00rows")
	before := ed.tree()
	ed.Prompt("run the tests").Done()
	warnings := slices.DeleteFunc(ed.Events("notice"), func(e fake.Event) bool { return !e.Failed })
	equal(t, "warnings", len(warnings), 1)
	contains(t, warnings[0].Text, "deleted notes.txt, src/app.py", "dev.db")
	ed.undo()
	ed.wantTree(before)
}

func TestAnUnaskedCommandCannotDestroyAFileThatIsTooLargeToKeep(t *testing.T) {
	ed := sandboxed(t, files{"data/small": "1\n"}, "-rm -rf data; : >data/large; mv data other; true")
	ed.write("data/large", "")
	size := snapshot.DefaultLimits.FileSize + 1
	must(t, os.Truncate(ed.Path("data/large"), size))
	ed.Prompt("run the tests").Attend(func(d *fake.Dialog) { d.Choose("Deny") })
	info, err := os.Stat(ed.Path("data/large"))
	must(t, err)
	equal(t, "its size", info.Size(), size)
	contains(t, ed.lastResult(), "deleted data/small")
}

func TestACommandAsksWhereTooMuchCouldNotBeRestored(t *testing.T) {
	ed := sandboxed(t, files{}, "touch ran")
	for i := range 1500 {
		name := fmt.Sprint("data/", i)
		ed.write(name, "")
		must(t, os.Truncate(ed.Path(name), snapshot.DefaultLimits.FileSize+1))
	}
	equal(t, "dialogs", len(ed.answers(ed.Prompt("run the tests"), "Deny")), 1)
	_, err := os.Stat(ed.Path("ran"))
	equal(t, "it did not run", os.IsNotExist(err), true)
}

func TestTheSandboxsOwnPlaceholdersAreNoChangesOfAJob(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "make")
	p := newProject(t, files{"Makefile": "test:\n\techo 1 >made; sleep 600\n"}, call("run_shell", "command", "make test", "is_background", true), done)
	ed := p.inGit().open(fake.Ours, autoEdit)
	ed.Prompt("run the tests").Done()
	p.awaitPath(ed.Path("made"))
	ed.Must(ed.Command("patchpal.cancel", object{}, nil))
	ed.awaitPending("create made +1 -0")
	lacks(t, ed.Messages(), "deleted")
	contains(t, ed.does("patchpal.undo", forced), ": made.")
}

func TestWhatABlockedRunChangedIsTakenBackBeforeItRunsOutside(t *testing.T) {
	for choice, want := range map[string]string{"Allow": "1\nx\nwritten\n", "Deny": "1\nx\n"} {
		t.Run(choice, func(t *testing.T) {
			ed := sandboxed(t, files{"f": "1\n"}, "echo x >>f; touch .git/mark && echo written >>f")
			equal(t, "dialogs", len(ed.answers(ed.Prompt("run the tests"), choice)), 1)
			ed.wantDisk("f", want)
			contains(t, ed.lastResult(), "edited f")
			ed.undo()
			ed.wantDisk("f", "1\n")
		})
	}
}
