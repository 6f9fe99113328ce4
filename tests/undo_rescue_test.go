//go:build unix

package tests

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
)

// killedDuring returns a project whose turn "test" has edited f, and was killed after a command had done this.
func killedDuring(t *testing.T, command string) *project {
	t.Parallel()
	p := newProject(t, files{"f": five, "app.py": "1\n", ".gitignore": "*.db\n"}, edit("f", "1", "one")).inGit()
	p.write("app.py", "uncommitted\n")
	p.write("notes/today", "mine\n")
	p.write("dev.db", "\x00rows")
	pause, reached, resume := p.pause()
	p.model.Add(shell(command + "; " + pause))
	run := p.command("run", "--yolo", "test")
	must(t, run.Start())
	defer resume()
	reached()
	must(t, run.Process.Kill())
	_ = run.Wait() // it was killed
	return p
}

func TestWhatACommandDestroyedBeforeAKillIsUndone(t *testing.T) {
	p := killedDuring(t, "rm -r notes dev.db; : >app.py")
	contains(t, p.exits(1, "undo").stderr, "may be yours: app.py.")
	contains(t, p.succeeds("undo", "--force").stdout, `"test": app.py, dev.db, f, notes/today.`, "was killed")
	p.wantWork(files{"f": five, "app.py": "uncommitted\n", ".gitignore": "*.db\n", "notes/today": "mine\n", "dev.db": "\x00rows"})
	left, _ := filepath.Glob(filepath.Join(p.home, "state/patchpal/projects/*/copies/*"))
	equal(t, "copies that are left", len(left), 0)
}

func TestAfterAKillTheNextEditorWarnsOfDeletionsAndLeavesLaterWorkAlone(t *testing.T) {
	p := killedDuring(t, "rm -r notes")
	p.write("app.py", "the next day\n")
	tomorrow := time.Now().Add(24 * time.Hour)
	must(t, os.Chtimes(filepath.Join(p.root, "app.py"), tomorrow, tomorrow))
	ed := p.open(fake.Ours, yolo)
	ed.AwaitMessage("these files are gone: notes/today.")
	ed.awaitPending("edit f +1 -1; delete notes/today +0 -1")
	contains(t, ed.undo(), `"test": f, notes/today.`)
	ed.wantDisk("app.py", "the next day\n")
}

func TestRevertingAFolderMoveBringsBackWhatTheReviewDoesNotList(t *testing.T) {
	t.Parallel()
	before := files{".gitignore": "*.db\n.env\nnode_modules\n", "web/a.js": "1\n", "web/src/b.js": "2\n",
		"web/.env": "KEY=1\n", "web/node_modules/x/i.js": "3\n", "web/data/dev.db": "\x00rows"}
	p := newProject(t, before, shell("mv web frontend; echo other > other.db"), done).inGit()
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("rename").Done()
	before["other.db"], before["web/data/dev.db"] = "other\n", "\x00rows, and more"
	p.write("frontend/data/dev.db", before["web/data/dev.db"])

	ed.Must(ed.Command("patchpal.revertHunk", object{"uri": ed.URI("frontend/a.js")}, nil))
	ed.wantDisk("frontend/.env", "KEY=1\n") // b.js is still there
	partly := p.tree()
	ed.Must(ed.Command("patchpal.revertHunk", object{}, nil))
	p.wantWork(before)
	_, err := os.Stat(filepath.Join(p.root, "frontend"))
	equal(t, "the new folder is gone", os.IsNotExist(err), true)

	ed.Must(ed.Command("patchpal.redo", object{}, nil))
	p.wantTree(partly)
}

func TestUndoStopsAtATurnThatChangedOnlyWhatItCannotRestore(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, ".env": "KEY=1\n"}, edit("f", "1", "one"), done, shell("echo KEY=22 > .env"), done)
		return p, func(f frontEnd) {
			f.prompt("edit")
			f.prompt("change the key")
			f.refuses("undo", `"change the key" changed only files that undo cannot restore`, ".env")
			p.succeeds("undo", "--skip")
			f.do("undo")
			p.wantTree(files{"f": five, ".env": "KEY=22\n"})
		}
	})
}

func TestAMovedFolderComesBackWithWhatUndoHasNoCopyOf(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		before := files{"web/a.js": "1\n", "web/.env": "KEY=1\n", "web/node_modules/x/i.js": "2\n", "web/.git/HEAD": "3\n", ".env": "KEY=2\n"}
		p := newProject(t, before, shell("mv web ui"), shell("mv ui frontend"), done, shell("mv .env old"), done)
		return p, func(f frontEnd) {
			f.prompt("rename")
			contains(t, p.lastResult(), "ui/.env to frontend/.env")
			renamed := p.tree()
			f.prompt("put the settings aside")
			contains(t, f.do("undo"), ".env, old.")
			p.wantTree(renamed)
			f.do("undo")
			p.wantTree(before)
			_, err := os.Stat(filepath.Join(p.root, "frontend"))
			equal(t, "the new folder is gone", os.IsNotExist(err), true)
			f.do("redo")
			p.wantTree(renamed)
		}
	})
}
