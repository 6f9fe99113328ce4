//go:build unix

package tests

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
)

type changeList struct {
	Files []struct {
		URI, Name, Kind, From, Before string
		Added, Removed                int
	}
}

func (list changeList) String() string {
	var lines []string
	for _, f := range list.Files {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s +%d -%d", f.Kind, f.From, f.Name, f.Added, f.Removed)), " "))
	}
	return strings.Join(lines, "; ")
}

func (ed *editor) wantPending(want string) {
	ed.t.Helper()
	var list changeList
	ed.Must(ed.Command("patchpal.changes", object{}, &list))
	equal(ed.t, "pending", list.String(), want)
}

// awaitPending waits until the editor has been told, without asking, what is pending.
func (ed *editor) awaitPending(want string) {
	ed.t.Helper()
	ed.Await("the changes "+want, func() bool {
		all := fake.Received[changeList](ed.Editor, "patchpal/changes")
		return len(all) > 0 && all[len(all)-1].String() == want
	})
}

func (ed *editor) reviews(action, name string) {
	ed.t.Helper()
	ed.Must(ed.Command("patchpal."+action+"Hunk", object{"uri": ed.URI(name)}, nil))
}

func (ed *editor) restart(settings object) *editor {
	ed.quit()
	return ed.open(fake.Ours, settings)
}

func TestEachKindOfChangeIsListedKeptAndRevertedAcrossRestarts(t *testing.T) {
	before := files{".gitignore": "*.log\n", "a": five, "d": "gone\n", "e": "x\n", "k": "kept\n", "p.png": "\x00\x01"}
	ed := startIn(t, "yolo", before, shell("mv a b; rm d k; echo y >>e; echo n >n; echo 2 >>p.png; echo l >l.log"), edit("b", "3", "three"), done, done)
	ed.Prompt("go").Done()
	const all = "rename a b +1 -1; delete d +0 -1; edit e +1 -0; delete k +0 -1; create n +1 -0; edit p.png +0 -0"
	ed.awaitPending(all)
	var ofTurn changeList
	must(t, json.Unmarshal(ed.Events("end")[0].Files, &ofTurn.Files))
	contains(t, ofTurn.String(), strings.Split(all, "; ")...)
	ed = ed.restart(yolo)
	ed.awaitPending(all)
	var one changeList
	ed.Must(ed.Command("patchpal.changes", object{"uri": ed.URI("d")}, &one))
	equal(t, "the deleted text", one.Files[0].Before, "gone\n")

	ed.reviews("keep", "k")
	ed.reviews("keep", "n")
	ed.reviews("revert", "d")
	ed.reviews("revert", "b")
	ed = ed.restart(yolo)
	ed.wantPending("edit e +1 -0; edit p.png +0 -0")
	ed.redo()
	ed.wantPending("rename a b +1 -1; edit e +1 -0; edit p.png +0 -0")
	ed.Must(ed.Command("patchpal.revertHunk", object{}, nil))
	ed.wantPending("")
	ed.wantTree(files{".gitignore": "*.log\n", "a": five, "d": "gone\n", "e": "x\n", "n": "n\n", "p.png": "\x00\x01", "l.log": "l\n"})
}

func TestARenameIsOneChangeAndItsRevertKeepsTheUsersTyping(t *testing.T) {
	ed := start(t, files{"a": ini}, moveAndEdit("a", "b"), done)
	ed.Open("a")
	contains(t, ed.answers(ed.Prompt("go"), "Allow")[0], "Rename a to b (+1 -1)")
	ed.awaitHunks("b", "port=3000\n>port=8080\n")
	ed.Replace("b", "name=a", "name=mine")
	ed.wantPending("rename a b +1 -1")
	ed.reviews("revert", "b")
	ed.wantText("a", "port=3000\n\nname=mine\n")
	ed.SaveAll()
	ed.wantTree(files{"a": "port=3000\n\nname=mine\n"})
}

func TestHunksSurviveAFormatter(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": "a=1\nf(x)\nz=1\n"}, edit("f", "f(x)", "f(x,y)"), done)
	ed.Prompt("go").Done()
	id := ed.awaitHunks("f", "f(x)\n>f(x,y)\n").Hunks[0].ID
	ed.Replace("f", "a=1\nf(x,y)\nz=1\n", "a = 1\nf(\n  x,\n  y,\n)\nz = 1\n")
	equal(t, "the id", ed.awaitHunks("f", "f(x)\n>f(\n  x,\n  y,\n)\n").Hunks[0].ID, id)
	ed.Must(ed.Command("patchpal.revertHunk", object{"uri": ed.URI("f"), "id": id}, nil))
	ed.wantText("f", "a = 1\nf(x)\nz = 1\n")
}

func TestTheReviewFollowsGit(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"f": five, "g": five, "h": five}, shell("echo 6 >>f; echo 6 >>g; rm h; echo n >n"), done, edit("f", "6", "six"), done).inGit()
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("go").Done()
	p.git("stash", "-u")
	ed.wantPending("")
	p.git("stash", "pop")
	ed.wantPending("edit f +1 -0; edit g +1 -0; delete h +0 -5; create n +1 -0")
	p.git("commit", "-qm", "some", "f", "h")
	ed.awaitPending("edit g +1 -0; create n +1 -0")
	p.git("checkout", "g")
	p.git("clean", "-fq")
	ed.awaitPending("")

	ed.Prompt("again").Done()
	ed.awaitHunks("f", "6\n>six\n")
	ed.restart(nil).awaitHunks("f", "6\n>six\n")
}

func TestAHunkKnowsItsConversationWhichHearsOfItsRevert(t *testing.T) {
	ed := startIn(t, "auto-edit", files{"f": five}, edit("f", "1", "one"), done, edit("f", "5", "five"), done, done, done)
	first := ed.Prompt("first").Wait().Session
	second := ed.Run(object{"prompt": "second", "session": "new"}).Wait().Session
	both := ed.awaitHunks("f", "1\n>one\n", "5\n>five\n").Hunks
	equal(t, "authors", both[0].Session+both[1].Session, first+second)
	ed.Must(ed.Command("patchpal.revertHunk", object{"uri": ed.URI("f"), "line": 0}, nil))
	ed.Prompt("and now?").Done()
	lacks(t, ed.told(), "reverted")
	ed.Run(object{"prompt": "and now?", "session": first}).Done()
	contains(t, ed.told(), "reverted", "-one")
}

func TestTheTextOfADeniedFileReachesTheModelNeitherByARevertNorByAPatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"private/a": "SECRET\n", "change.sh": "echo more >>private/a\n"}, shell("sh change.sh"), done, done, done).inGit()
	p.configure(`{"rules": {"deny": ["read_file(private/**)"]}}`)
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("go").Done()
	ed.Prompt("/commit").Done()
	ed.reviews("revert", "private/a")
	ed.Prompt("and now?").Done()
	contains(t, p.told(), "need `git add`: private/a.", "private/a is as it was before")
	lacks(t, p.told(), "SECRET", "git apply")
}

func TestTheCommitSkillStagesOnlyThisConversationsHunks(t *testing.T) {
	t.Parallel()
	stage := llmtest.Func(func(r llmtest.Request) llmtest.Step {
		return shell(regexp.MustCompile("git apply --cached [^`]*").FindString(r.Messages[len(r.Messages)-1].Text))
	})
	p := newProject(t, files{"f": five, "old name": "x\n", "run": "true\n", "mixed": "1\n", "other": "1\n"},
		edit("other", "1", "another conversation's"), done,
		edit("f", "1", "one"), edit("mixed", "mine", "ours"), shell("mv 'old name' 'new \"name\"'; chmod +x run; : >empty; printf '\\0' >bin"), done, stage, done).inGit()
	ed := p.open(fake.Ours, yolo)
	ed.Prompt("another").Done()
	p.write("mixed", "mine\n")
	ed.Run(object{"prompt": "go", "session": "new"}).Done()
	ed.reviews("keep", "f")
	ed.Replace("f", "5", "mine")
	ed.SaveAll()
	ed.Prompt("/commit").Done()
	contains(t, p.told(), "need `git add`: bin.", "ask before you stage them: mixed.")
	equal(t, "staged", p.git("diff", "--cached", "--name-status"), "A\tempty\nM\tf\nR100\told name\t\"new \\\"name\\\"\"\nM\trun\n")
	equal(t, "the staged f", p.git("show", ":f"), "one\n2\n3\n4\n5\n")
}
