//go:build unix

package tests

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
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

func TestAMovedFolderComesBackWhateverGitIgnoresUnderEachName(t *testing.T) {
	const anchored, anywhere = "web/dist\nweb/data/*.db\nweb/local.json\n", "dist\n*.db\nlocal.json\n"
	for name, c := range map[string]struct {
		ignoreFile, rules string
		turns             []string
	}{
		"rules name the old folder": {".gitignore", anchored, []string{"mv web frontend"}},
		"rules are changed too":     {".gitignore", anchored, []string{"mv web frontend && sed -i.bak s/web/frontend/ .gitignore"}},
		"rules move along":          {"web/.gitignore", anywhere, []string{"mv web frontend"}},
		"written after the move":    {".gitignore", anchored, []string{"mv web frontend && mkdir frontend/node_modules/y && rmdir frontend/node_modules/y && printf '\\0new' > frontend/data/dev.db"}},
		"a file is rewritten":       {".gitignore", anywhere, []string{"mv web frontend && echo other > frontend/src/b.js"}},
		"moved twice":               {".gitignore", anywhere, []string{"mv web frontend", "mv frontend ui"}},
		"a build folder is renamed": {".gitignore", anywhere, []string{"mv web/dist web/dist.old"}},
	} {
		for _, how := range []string{"undo", "revert", "revert each file"} {
			if how != "undo" && name == "a build folder is renamed" {
				continue // the review does not list that
			}
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				before := files{c.ignoreFile: c.rules + ".env\nnode_modules\n", "web/a.js": "1\n", "web/src/b.js": "2\n", "web/.env": "KEY=1\n",
					"web/node_modules/x/i.js": "3\n", "web/data/dev.db": "\x00rows", "web/local.json": "{}\n", "web/dist/app.js": "4\n"}
				p := newProject(t, before).inGit()
				ed := p.open(fake.Ours, yolo)
				for _, command := range c.turns {
					p.model.Add(shell(command), done)
					ed.Prompt("move").Done()
				}
				switch how {
				case "undo":
					for range c.turns {
						frontEnd{p, ed}.do("undo")
					}
				case "revert each file":
					for _, name := range slices.Sorted(maps.Keys(p.tree())) {
						_ = ed.Command("patchpal.revertHunk", object{"uri": ed.URI(name)}, nil) // not every file has a change
					}
					fallthrough
				default:
					_ = ed.Command("patchpal.revertHunk", object{}, nil) // nothing may be left
					ed.SaveAll()
				}
				p.wantWork(before)
			})
		}
	}
}

func TestUndoKeepsWhatWasMovedAsideAndReplaced(t *testing.T) {
	for _, c := range []struct{ command, aside, replacement string }{
		{"mv build build.old && mkdir build", "build.old", "build"},
		{"mv .env env.bak && echo KEY= > .env", "env.bak", ".env"},
	} {
		t.Run(c.aside, func(t *testing.T) {
			t.Parallel()
			before := files{".gitignore": "build\n.env\n", ".env": "KEY=1\n", "build/bench.txt": "mine\n"}
			p := newProject(t, before, shell(c.command), done).inGit()
			f := frontEnd{p, p.open(fake.Ours, yolo)}
			f.prompt("start afresh")
			f.refuses("undo", c.aside+" cannot be renamed back until you remove the new "+c.replacement)
			must(t, os.Remove(filepath.Join(p.root, c.replacement)))
			f.do("undo")
			p.wantWork(before)
		})
	}
}

func TestANewFolderThatReusesAnInodeIsNoMove(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".gitignore": "dist\n", "pkg/a.js": "1\n", "pkg/dist/old.js": "2\n"},
		shell("rm -rf pkg && mkdir -p lib/dist && echo new > lib/dist/new.js"), done).inGit()
	f := frontEnd{p, p.open(fake.Ours, yolo)}
	f.prompt("replace")
	contains(t, f.do("undo"), "no copy is kept", "pkg/dist")
	p.wantWork(files{".gitignore": "dist\n", "pkg/a.js": "1\n", "lib/dist/new.js": "new\n"})
}

func TestAMovedDatabaseComesBackWithItsLaterRows(t *testing.T) {
	for _, rule := range []string{"*.db", "web/*.db"} {
		for _, command := range []string{"patchpal.undo", "patchpal.revertHunk"} {
			t.Run(rule+" "+command, func(t *testing.T) {
				t.Parallel()
				tree := files{".gitignore": rule + "\n.env\n", "web/a.js": "1\n", "web/.env": "KEY=1\n", "web/dev.db": "\x00rows"}
				p := newProject(t, tree, shell("mv web frontend"), done).inGit()
				ed := p.open(fake.Ours, yolo)
				ed.Prompt("rename").Done()
				tree["web/dev.db"] += ", and more"
				p.write("frontend/dev.db", tree["web/dev.db"])
				ed.Must(ed.Command(command, object{}, nil))
				p.wantWork(tree)
			})
		}
	}
}

func TestASecretThatChangesWhileItsFolderMovesComesBackAndIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"web/a.js": "1\n", "web/.env": "KEY=1\n"}, shell("mv web frontend && echo PORT=1 >> frontend/.env"), done)
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("move").Done()
	contains(t, frontEnd{p, ed}.do("undo"), "no copy is kept", "frontend/.env")
	p.wantTree(files{"web/a.js": "1\n", "web/.env": "KEY=1\nPORT=1\n"})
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

func TestUndoStopsOnceAtATurnThatChangedOnlyWhatItCannotRestore(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, ".env": "KEY=1\n"}, edit("f", "1", "one"), done, shell("echo KEY=22 > .env"), done)
		return p, func(f frontEnd) {
			f.prompt("edit")
			f.prompt("change the key")
			f.refuses("undo", `"change the key" changed only files that undo cannot restore`, ".env")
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
