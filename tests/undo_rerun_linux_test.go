package tests

import (
	"testing"

	"patchpal-lsp/tests/fake"
)

func TestABlockedRunIsTakenBackOnTheDiskAlsoWhereAnEditorHasTheFile(t *testing.T) {
	needsSandbox(t)
	needs(t, "make")
	t.Parallel()
	for _, habits := range []fake.Habits{fake.Ours, fake.Neovim, fake.VSCode} {
		t.Run(habits.Name, func(t *testing.T) {
			t.Parallel()
			content := files{"open": "1\n", "closed": "1\n", "Makefile": "test:\n\techo x >>open; echo x >>closed; touch .git/mark\n"}
			ed := newProject(t, content, shell("make test"), done).inGit().open(habits, autoEdit)
			ed.Open("open")
			ed.Prompt("run the tests").Attend(func(d *fake.Dialog) { d.Choose("Allow") })
			ed.wantDisk(".git/mark", "")
			ed.wantDisk("open", "1\nx\n")
			ed.wantDisk("closed", "1\nx\n")
			ed.undo()
			ed.SaveAll()
			ed.wantDisk("open", "1\n")
			ed.wantDisk("closed", "1\n")
		})
	}
}
