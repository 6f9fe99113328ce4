//go:build unix

package tests

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

var yolo = object{"mode": "yolo"}

// inGit commits the project's files. Commands of the model can commit too.
func (p *project) inGit() *project {
	p.git("init", "-q", "-b", "main")
	p.git("config", "user.name", "a")
	p.git("config", "user.email", "a@example.test")
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", "first")
	return p
}

// wantWork is wantTree without git's own files.
func (p *project) wantWork(want files) {
	p.t.Helper()
	got := p.tree()
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") })
	if !maps.Equal(got, want) {
		p.t.Errorf("files = %q, want %q", got, want)
	}
}

// awaitPath waits for a running command to make a file.
func (p *project) awaitPath(path string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatal(err)
		}
	}
}

// pause returns a line for a command to wait in, a function that waits until it does, and one that lets it go on.
func (p *project) pause() (line string, reached, resume func()) {
	here, goOn := filepath.Join(p.home, "here"), filepath.Join(p.home, "go-on")
	return fmt.Sprintf("touch '%s'; until [ -e '%s' ]; do sleep 0.01; done", here, goOn), func() { p.awaitPath(here) }, func() { p.write(goOn, "") }
}

// later is a step that is made when it is due, for a command that depends on the project.
func later(command *string, more ...any) llmtest.Step {
	return llmtest.Func(func(llmtest.Request) llmtest.Step {
		return call("run_shell", append([]any{"command", *command}, more...)...)
	})
}

// inEachFrontEnd tells a story through each kind of editor, and through the built binary.
func inEachFrontEnd(t *testing.T, newStory func(*testing.T) (*project, func(frontEnd))) {
	t.Parallel()
	for _, habits := range []*fake.Habits{&fake.Ours, &fake.Neovim, &fake.VSCode, &fake.Helix, nil} {
		name := "terminal"
		if habits != nil {
			name = habits.Name
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, story := newStory(t)
			if habits == nil {
				story(frontEnd{project: p})
			} else {
				story(frontEnd{p, p.open(*habits, yolo)})
			}
		})
	}
}

// A frontEnd is an editor whose user saves after each step or, without one, the terminal.
type frontEnd struct {
	*project
	ed *editor
}

func (f frontEnd) prompt(text string) {
	f.t.Helper()
	if f.ed == nil {
		f.succeeds("run", "--yolo", text)
		return
	}
	f.ed.Prompt(text).Attend(func(d *fake.Dialog) { f.ed.SaveAll(); d.Choose(d.Titles()[0]) })
	f.ed.SaveAll()
}

// try makes an undo or a redo, and returns its text or its error.
func (f frontEnd) try(action string, force bool) (text string, err error) {
	if f.ed == nil {
		cmd := f.command(action, fmt.Sprint("--force=", force))
		r := f.finished(cmd, cmd.Run())
		if r.status != 0 {
			err = errors.New(r.stderr)
		}
		return r.stdout, err
	}
	defer f.ed.SaveAll()
	var reply struct{ Text string }
	err = f.ed.Command("patchpal."+action, object{"force": force}, &reply)
	return reply.Text, err
}

// do makes an undo or a redo that must succeed. On a busy machine a command may take over a second, which the terminal asks about.
func (f frontEnd) do(action string) string {
	f.t.Helper()
	text, err := f.try(action, false)
	if err != nil && f.ed == nil && strings.Contains(err.Error(), "may be yours") && !strings.Contains(err.Error(), "would be lost") {
		text, err = f.try(action, true)
	}
	must(f.t, err)
	return text
}

func (f frontEnd) refuses(action string, parts ...string) {
	f.t.Helper()
	before := f.tree()
	_, err := f.try(action, false)
	fails(f.t, err, parts...)
	f.wantTree(before)
}

// change is the user changing a file, and saving it.
func (f frontEnd) change(name, old, new string) {
	if f.ed == nil {
		f.write(name, strings.Replace(f.tree()[name], old, new, 1))
		return
	}
	f.ed.Replace(name, old, new)
	f.ed.SaveAll()
}

func TestWhatCommandsChangeIsUndoneAndRedone(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		before := files{"f": five, "old/name.py": "x = 1\n", "run.sh": "true\n", "image.png": "\x89\x00\x01", "crlf": "\ufeffa\r\nb\r\n"}
		p := newProject(t, before, shell("echo 6 >>f; mv old new; chmod +x run.sh; rm image.png crlf; ln -s f link; mkdir -p empty/too"), done)
		return p, func(f frontEnd) {
			f.prompt("rearrange it")
			contains(t, p.lastResult(), "edited f, run.sh", "created link", "renamed old/name.py to new/name.py", "deleted crlf, image.png")
			after := p.tree()
			contains(t, f.do("undo"), `"rearrange it"`)
			p.wantTree(before)
			entries, _ := os.ReadDir(p.root)
			script, _ := os.Stat(filepath.Join(p.root, "run.sh"))
			equal(t, "entries, and the script's mode", fmt.Sprint(len(entries), " ", script.Mode()), "5 -rw-r--r--")

			f.do("redo")
			p.wantTree(after)
			target, _ := os.Readlink(filepath.Join(p.root, "link"))
			equal(t, "the link", target, "f")
			f.refuses("redo", "nothing to redo")
			f.do("undo")
			p.wantTree(before)
		}
	})
}

func TestAMovedFunctionComesBackAfterAFormatter(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		before := files{"a.py": "def f():\n    pass\n\nf()\n"}
		p := newProject(t, before, create("util.py", "def f():\n    pass\n"), edit("a.py", "def f():\n    pass\n", "from util import(f)\n"), done)
		return p, func(f frontEnd) {
			f.prompt("move f")
			f.change("a.py", "import(f)", "import (f)")
			f.change("util.py", "def", "\ndef")
			f.do("undo")
			p.wantTree(before)
		}
	})
}

func TestAMoveByAToolAndACommandIsUndoneWithLaterEditsTakenAlong(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"a.py": five}, create("b.py", "one\n2\n3\n4\n5\n"), shell("rm a.py"), done)
		return p, func(f frontEnd) {
			f.prompt("move it")
			f.change("b.py", "5", "mine")
			f.do("undo")
			p.wantTree(files{"a.py": "1\n2\n3\n4\nmine\n"})
		}
	})
}

func TestATurnOfCommandsAloneIsATurnAndItsOwnFixerIsNoConflict(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, "g": ""}, edit("f", "1", "var x"), shell("sed s/var/const/ f >t; mv t f"), done, shell("echo g >g"), done, shell("touch f"), done)
		return p, func(f frontEnd) {
			for _, prompt := range []string{"edit and fix", "only commands", "nothing"} {
				f.prompt(prompt)
			}
			fixed := p.tree()["f"]
			if f.ed == nil || f.ed.Extended { // a plain editor held the edit unsaved, and the fixer did not see it
				contains(t, fixed, "const x")
			}
			contains(t, f.do("undo"), `"only commands": g.`)
			p.wantTree(files{"f": fixed, "g": ""})
			contains(t, f.do("undo"), `"edit and fix"`)
			p.wantTree(files{"f": five, "g": ""})
		}
	})
}

func TestAForcedUndoIsOneRedoFromTheUsersText(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, "g": five}, edit("f", "1", "one"), edit("g", "3", "three"), done)
		return p, func(f frontEnd) {
			f.prompt("spell")
			f.change("g", "three", "mine")
			f.refuses("undo", `"spell"`, "g was changed since, at line 3", "force")
			_, err := f.try("undo", true)
			must(t, err)
			p.wantTree(files{"f": five, "g": five})
			f.do("redo")
			p.wantTree(files{"f": "one\n2\n3\n4\n5\n", "g": "1\n2\nmine\n4\n5\n"})
		}
	})
}

func TestAnUndoDuringAStashSpendsNothing(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, "g": five}, shell("echo good >>g; git commit -qam good"), done, shell("echo 6 >>f"), done, shell("echo 7 >>f; echo n >new"), done).inGit()
		return p, func(f frontEnd) {
			f.prompt("good")
			f.prompt("bad")
			p.git("stash")
			f.refuses("undo", "nothing was undone", `"bad"`)
			p.git("stash", "pop")
			contains(t, f.do("undo"), `"bad"`)

			f.prompt("half stashed") // the new file is not stashed
			p.git("stash")
			f.do("undo")
			p.git("stash", "pop")
			contains(t, f.do("undo"), `"half stashed"`)
			p.wantWork(files{"f": five, "g": five + "good\n"})
			contains(t, f.do("undo"), `"good"`, "commits stay")
			equal(t, "commits", p.git("rev-list", "--count", "HEAD"), "2\n")
		}
	})
}

func TestWorkThatGitRemovedComesBack(t *testing.T) {
	inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
		p := newProject(t, files{"f": five, ".gitignore": "*.db\nnode_modules\n"}, shell("git checkout -q .; git clean -qfdx"), done).inGit()
		mine := files{"f": "mine\n", ".gitignore": "*.db\nnode_modules\n", "notes/todo": "call\n", "dev.db": "\x00rows"}
		for name, text := range mine {
			p.write(name, text)
		}
		p.write("node_modules/m/index.js", "")
		p.write(".env", "KEY=1\n")
		return p, func(f frontEnd) {
			f.prompt("clean up")
			contains(t, p.lastResult(), "deleted dev.db (ignored by git)", ".env, which undo does not cover")
			contains(t, f.do("undo"), ".env")
			p.wantWork(mine)
		}
	})
}

func TestAWipedFolderComesBackOnDiskInEveryEditor(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		before := files{"locked": "1\n"}
		for i := range 60 {
			before[fmt.Sprint("src/", i)] = fmt.Sprintln(i)
		}
		ed := newProject(t, before, shell("rm -r src; echo 2 >>locked; chmod 444 locked"), done).open(habits, yolo)
		ed.Prompt("go").Done()
		ed.undo()
		ed.wantTree(before)
		info, err := os.Stat(ed.Path("locked"))
		must(t, err)
		equal(t, "the mode", info.Mode(), 0o644)
	})
}

func TestUndoMovesNoBranch(t *testing.T) {
	for command, said := range map[string]string{
		"git checkout -q other":       "switched from the branch main to the branch other",
		"git reset -q --hard other~1": "rewrote the branch main",
	} {
		t.Run(said, func(t *testing.T) {
			inEachFrontEnd(t, func(t *testing.T) (*project, func(frontEnd)) {
				p := newProject(t, files{"f": "first\n"}, shell(command), done).inGit()
				for _, branch := range []string{"other", "main"} {
					p.git("checkout", "-q", "-B", branch, "main")
					p.write("f", branch+"\n")
					p.git("commit", "-qam", branch)
				}
				return p, func(f frontEnd) {
					f.prompt("go")
					head := p.git("log", "-1", "--format=%H %D")
					f.refuses("undo", said)
					_, err := f.try("undo", true)
					must(t, err)
					p.wantWork(files{"f": "main\n"})
					equal(t, "the head", p.git("log", "-1", "--format=%H %D"), head)
				}
			})
		})
	}
}

func TestWhatTheEditorSavesDuringACommandIsTheUsers(t *testing.T) {
	inEachEditor(t, func(t *testing.T, habits fake.Habits) {
		var command string
		p := newProject(t, files{"f": five, "g": five, "h": five}, later(&command), done).inGit()
		pause, reached, resume := p.pause()
		command = pause + "; echo 6 >>g; git checkout -q h"
		ed := p.open(habits, yolo)
		turn := ed.Prompt("go")
		reached()
		for _, name := range []string{"f", "g", "h"} {
			ed.Replace(name, "1", "mine")
		}
		ed.SaveAll()
		ed.symbols("f") // the server has heard of the saves by now
		resume()
		turn.Done()
		contains(t, p.lastResult(), "edited g, h.")
		ed.undo()
		ed.SaveAll()
		const mine = "mine\n2\n3\n4\n5\n"
		p.wantWork(files{"f": mine, "g": mine, "h": mine})
	})
}

func TestWithNoEditorUndoAsksAboutWhatChangedDuringALongCommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": five, "g": five}, shell("sleep 1.1; rm g"), done, shell("sleep 1.1; echo 6 >>f"), done)
	p.succeeds("run", "--yolo", "delete")
	p.succeeds("run", "--yolo", "append")
	contains(t, p.exits(1, "undo").stderr, "may be yours: f.", "--force")

	c := p.console(`"$0" undo`)
	contains(t, c.await(permissionHint), `Undo the turn "append" anyway?`)
	c.press("y\n")
	c.await("status 0")
	p.succeeds("undo") // a deletion needs no force
	p.wantTree(files{"f": five, "g": five})
}

func TestATerminalUndoSpendsNothingWhileTheEditIsUnsaved(t *testing.T) {
	t.Parallel()
	ed := newProject(t, files{"f": five}, edit("f", "1", "one"), done).open(fake.Neovim, autoEdit)
	ed.Open("f")
	ed.Prompt("go").Done()
	contains(t, ed.exits(1, "undo").stderr, "nothing was undone", "unsaved in an editor")
	ed.SaveAll()
	ed.succeeds("undo")
	ed.wantDisk("f", five)
}

// A limit on the size of files stands for a full disk.
func TestAFullDiskRefusesACommandAndAnUndoBeforeTheyStart(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("0123456789abcde\n", 1<<14)
	p := newProject(t, files{"large": large}, shell("rm large"), done, shell("rm large"), done)
	full := func(args ...string) ran {
		cmd := p.command()
		cmd.Path, cmd.Args = needs(t, "sh"), append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 64; exec "$0" "$@"`, binary(t)}, args...)
		return p.finished(cmd, cmd.Run())
	}
	full("run", "--yolo", "go")
	contains(t, p.lastResult(), "not run", "file too large")
	p.wantTree(files{"large": large})

	p.succeeds("run", "--yolo", "go")
	contains(t, full("undo").stderr, "nothing was undone", "file too large")
	p.wantTree(files{})
	p.succeeds("undo")
	p.wantTree(files{"large": large})
}

func TestAnEditOfAnotherConversationDuringACommandStaysItsOwn(t *testing.T) {
	t.Parallel()
	var command string
	p := newProject(t, files{"f": five, "g": five}, later(&command), edit("g", "1", "one"), done, done)
	pause, reached, resume := p.pause()
	command = "echo 6 >>f; " + pause + "; echo 7 >>f"
	ed := p.open(fake.Ours, yolo)
	turn := ed.Prompt("run")
	reached()
	ed.Run(object{"prompt": "edit", "session": "new"}).Done()
	resume()
	ed.does("patchpal.undo", object{"session": turn.Wait().Session})
	p.wantTree(files{"f": five, "g": "one\n2\n3\n4\n5\n"})
}

func TestABackgroundJobsChangesBelongToItsTurn(t *testing.T) {
	t.Parallel()
	var command string
	p := newProject(t, files{"f": five, "g": five}, later(&command, "is_background", true), done, edit("g", "1", "one"), done, done)
	pause, reached, resume := p.pause()
	command = pause + "; rm f"
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("start the job").Done()
	reached()
	p.write("by-the-user", "")
	ed.Prompt("edit").Done()
	resume()
	ed.AwaitMessage("A background job created by-the-user; deleted f.")
	ed.wantPending("delete f +0 -5; edit g +1 -1")
	ed.Prompt("and now?").Done()
	contains(t, p.told(), "deleted f")

	contains(t, ed.undo(), `"edit": g.`)
	fails(t, ed.Command("patchpal.undo", object{}, nil), `"start the job"`, "may be yours: by-the-user.")
	must(t, os.Remove(ed.Path("by-the-user")))
	ed.undo()
	p.wantTree(files{"f": five, "g": five})
}

func TestUndoAndRedoAsPrompts(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), done)
	ed.Prompt("spell").Done()
	contains(t, ed.Prompt("/undo").Done(), `Undid the turn "spell"`)
	contains(t, ed.Prompt("/redo").Done(), "Redid")
	ed.Replace("f", "one", "mine")
	contains(t, ed.answers(ed.Prompt("/undo"), "Undo anyway")[0], "at line 1")
	ed.wantText("f", five)
	contains(t, ed.Prompt("/undo twice").Wait().Error, "force or skip")
}

func TestUndoNamesWhatACommandChangedOutsideTheWorkspace(t *testing.T) {
	var command string
	p := newProject(t, files{"f": "1\n"}, later(&command), done)
	at := func(name string) string { return filepath.Join(p.home, name) }
	for _, name := range []string{"changed", "deleted", "only-read"} {
		p.write(at(name), "old\n")
	}
	command = fmt.Sprintf("cat '%s' > f 2>/dev/null; echo new >> '%s'; rm '%s'; touch '%s'", at("only-read"), at("changed"), at("deleted"), at("created"))
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("go").Done()

	said := ed.Prompt("/undo").Done()
	contains(t, said, "outside the workspace: "+at("changed")+", "+at("created")+", "+at("deleted")+".")
	p.wantWork(files{"f": "1\n"})
}
