//go:build unix

package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"patchpal-lsp/agent/changes/snapshot"
	"patchpal-lsp/agent/store"
	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A world is a project with an editor, a user who types, and an agent that edits and runs real commands.
type world struct {
	t           *rapid.T
	root, state string
	files       *workspace.Workspace
	record      *Record
	count       int // of the lines written so far, each of which is unique
}

var ctx = context.Background()

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}

// Apply puts a change into the buffer if that has unsaved work, and else on the disk.
func (w *world) Apply(ctx context.Context, c workspace.Change) ([]workspace.Change, error) {
	if c.Renames() {
		return nil, errors.ErrUnsupported
	}
	if !c.Before.Unsaved || !c.After.Exists {
		w.files.Close(c.Before.Path)
		saved, _ := workspace.LoadSaved(c.Before.Location)
		if _, err := (workspace.Disk{}).Apply(ctx, workspace.Change{Before: saved, After: c.After}); err != nil {
			return nil, err
		}
		return []workspace.Change{c}, nil
	}
	w.files.Open(workspace.Buffer{Path: c.Before.Path, Text: c.After.Text})
	return []workspace.Change{c}, nil
}
func (*world) Save(context.Context, []string) error { return nil }
func (*world) Reload(context.Context)               {}

func (w *world) restart() {
	if w.record != nil {
		w.record.Close()
	}
	w.record = New(Options{
		Files: w.files, Applier: w, Editor: true, Index: &search.Index{}, Limits: snapshot.DefaultLimits,
		Stores: func() []*store.Project { return []*store.Project{store.Open(w.state, w.root)} },
	})
	w.record.Refresh()
}

func (w *world) sh(line string) {
	cmd := exec.Command("sh", "-c", `git() { command git -c user.name=a -c user.email=a@example.test "$@"; }; `+line)
	cmd.Dir, cmd.Env = w.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.state}
	_ = cmd.Run() // many lines fail, as a model's do
}

// seen returns all that the user sees: each file with its mode, each link and each folder.
func (w *world) seen() map[string]string {
	all := map[string]string{}
	w.must(filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		}
		file, err := w.record.look(path)
		all[file.Name] = fmt.Sprint(file.Mode&(fs.ModeType|0o100), " ", file.Text)
		return err
	}))
	return all
}

func (w *world) name(label string) string {
	return rapid.SampledFrom([]string{"a", "b", "d/c", "d/e/f", "notes", "cache.db"}).Draw(w.t, label)
}

// changed returns a file with one new line put in, or in place of a line of the agent's.
func (w *world) changed(author string) (workspace.Change, bool) {
	file, err := w.record.look(filepath.Join(w.root, w.name("file")))
	if dir, _ := w.record.look(filepath.Dir(file.Path)); err != nil || file.Mode.Type() != 0 || !dir.Mode.IsDir() {
		return workspace.Change{}, false
	}
	lines := textedit.SplitLines(file.Text)
	at := rapid.IntRange(0, len(lines)).Draw(w.t, "line")
	if at < len(lines) && !strings.HasPrefix(lines[at], "user") && rapid.Bool().Draw(w.t, "replace") {
		lines = slices.Delete(lines, at, at+1)
	}
	w.count++
	return file.Rewrite(strings.Join(slices.Insert(lines, at, fmt.Sprintf("%s=%d;\n", author, w.count)), "")), true
}

func (w *world) typeLine() {
	if c, ok := w.changed("user"); ok && c.Before.Exists {
		w.files.Open(workspace.Buffer{Path: c.Before.Path, Text: c.After.Text})
	} else if ok {
		w.must(os.WriteFile(c.After.Path, []byte(c.After.Text), 0o644))
	}
}

func (w *world) save() {
	for _, path := range w.files.OpenPaths() {
		b, _ := w.files.Buffer(path)
		w.must(os.WriteFile(path, []byte(b.Text), 0o644))
		w.record.Saved(path)
		w.files.Close(path)
	}
}

var lines = []string{
	"rm X", "rm -r d", "mv X Y", "cp X Y", "mv d moved", "mv moved d", "echo agent=N >>X", "echo agent=N >X", "chmod +x X",
	"sed 's/=/ = /' X >t && mv t X", "sed 1d X >t && mv t X", "rm -rf X; mkdir -p X/sub; echo agent=N >X/sub/g", "rm -rf X; ln -s nowhere X",
	"rm -rf d; echo agent=N >d", "printf 'agent\\0N' >X", "git checkout .", "git clean -fdx", "git add -A; git commit -m N", "git stash -u",
}

// turn has the agent work, with the user's unsaved text saved before each command, as our editors offer.
func (w *world) turn() {
	turn := w.record.Begin("session", "work", time.Now().UnixNano())
	defer turn.End()
	for range rapid.IntRange(1, 3).Draw(w.t, "steps") {
		if rapid.Bool().Draw(w.t, "edits") {
			if c, ok := w.changed("agent"); ok {
				_, err := turn.Commit(ctx, w, []workspace.Change{c})
				w.must(err)
			}
			continue
		}
		w.save()
		w.count++
		line := strings.NewReplacer("X", w.name("x"), "Y", w.name("y"), "N", fmt.Sprint(w.count)).Replace(rapid.SampledFrom(lines).Draw(w.t, "command"))
		command, err := turn.Watch(ctx)
		w.must(err)
		w.sh(line)
		w.must(command.End().Err)
	}
}

var userLine = regexp.MustCompile(`user *= *\d+;`)

// userLines returns the lines that the user wrote, among all that they see.
func userLines(seen map[string]string) map[string]bool {
	found := map[string]bool{}
	for _, text := range seen {
		for _, line := range userLine.FindAllString(text, -1) {
			found[strings.ReplaceAll(line, " ", "")] = true
		}
	}
	return found
}

// reversibly does something that may take away the user's lines, and checks that one step back restores all that they saw.
func (w *world) reversibly(what string, do func() error, back func(context.Context, []string, bool) (Result, error)) {
	before := w.seen()
	err := do()
	after := w.seen()
	if err != nil && !maps.Equal(before, after) {
		w.t.Fatalf("%s failed with %v, and changed\n%q to\n%q", what, err, before, after)
	}
	now, lost := userLines(after), false
	for line := range userLines(before) {
		lost = lost || !now[line]
	}
	if maps.Equal(before, after) || !lost && !rapid.Bool().Draw(w.t, "step back") {
		return
	}
	if rapid.Bool().Draw(w.t, "restart first") {
		w.restart()
	}
	_, err = back(ctx, []string{AnySession}, false)
	if again := w.seen(); err != nil || !maps.Equal(again, before) {
		w.t.Fatalf("%s was not taken back (%v):\nbefore %q\nafter  %q\nagain  %q", what, err, before, after, again)
	}
}

// pendingNow describes the review, which must not depend on whether the server has been restarted.
func (w *world) pendingNow() (all []string) {
	w.record.Refresh()
	for _, p := range w.record.Pending(w.record.Related("")...) {
		all = append(all, fmt.Sprintf("%s %s %s %q", p.Kind, p.From.Name, p.Name, p.Before()))
	}
	return all
}

func (w *world) choose() []Choice {
	w.record.Refresh()
	all := w.record.Pending(w.record.Related("")...)
	if len(all) == 0 {
		return nil
	}
	c := Choice{Pending: all[rapid.IntRange(0, len(all)-1).Draw(w.t, "pending")]}
	if len(c.Hunks) > 0 && rapid.Bool().Draw(w.t, "one hunk") {
		c.Only = c.Hunks[rapid.IntRange(0, len(c.Hunks)-1).Draw(w.t, "hunk"):][:1]
	}
	return []Choice{c}
}

// After any sequence of edits, commands, typing, saves, reverts, undos and redos, each text that the user wrote is
// in a buffer or on disk, or the step that took it away can be taken back, and that restores everything byte for byte.
func TestNoTextOfTheUsersIsLost(t *testing.T) {
	base := workspace.Canonical(t.TempDir())
	proptest.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		w := &world{t: t, root: filepath.Join(dir, "root"), state: filepath.Join(dir, "state")}
		w.must(errors.Join(err, os.MkdirAll(filepath.Join(w.root, "d", "e"), 0o755)))
		defer os.RemoveAll(dir)
		w.files = workspace.New(w.root)
		w.sh(`echo '*.db' >.gitignore; for f in a b d/c; do printf "one $f\ntwo\nthree $f\n" >$f; done`)
		if rapid.Bool().Draw(t, "in git") {
			w.sh("git init -q --template=; git add .; git commit -m first")
		} else {
			w.sh("echo 'gitdir: nowhere' >.git") // or git would look in the folders above
		}
		w.restart()
		defer func() { w.record.Close() }()
		undo := func(ctx context.Context, s []string, force bool) (Result, error) { return w.record.Undo(ctx, s, force) }
		redo := func(ctx context.Context, s []string, force bool) (Result, error) { return w.record.Redo(ctx, s, force) }
		try := func(do func(context.Context, []string, bool) (Result, error), force bool) func() error {
			return func() error { _, err := do(ctx, []string{AnySession}, force); return err }
		}
		for range rapid.IntRange(4, 14).Draw(t, "actions") {
			switch rapid.SampledFrom([]string{"turn", "turn", "turn", "type", "type", "save", "undo", "undo", "redo", "revert", "keep", "restart"}).Draw(t, "action") {
			case "turn":
				w.reversibly("a turn", func() error { w.turn(); return nil }, undo)
			case "type":
				w.typeLine()
			case "save":
				w.save()
			case "undo":
				w.reversibly("an undo", try(undo, rapid.Bool().Draw(t, "force")), redo)
			case "redo":
				if before := w.seen(); try(redo, false)() != nil && maps.Equal(before, w.seen()) {
					w.reversibly("a forced redo", try(redo, true), undo)
				}
			case "revert":
				w.reversibly("a revert", func() error { _, err := w.record.Revert(ctx, w.choose()); return err }, redo)
			case "keep":
				w.must(w.record.Keep(w.choose()))
			case "restart":
				before := w.pendingNow()
				if w.restart(); !slices.Equal(before, w.pendingNow()) {
					t.Fatalf("a restart changed the review from\n%q to\n%q", before, w.pendingNow())
				}
			}
		}
	})
}
