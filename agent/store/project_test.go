package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/workspace"
)

const grantsEach = 20

// TestMain doubles as a second editor, which stops in the middle of a turn.
func TestMain(m *testing.M) {
	dir := os.Getenv("STORE_TEST_PROJECT")
	if dir == "" {
		os.Exit(m.Run())
	}
	p := &Project{dir: dir}
	s := p.NewSession()
	c := p.NewCheckpoint(s.ID, Label{})
	err := errors.Join(s.Append(Record{Turn: "start", Message: prompt("theirs")}), c.Add(step(edit("a"))))
	fmt.Println(s.ID)
	for i := range grantsEach {
		err = errors.Join(err, p.Grant(fmt.Sprint("theirs", i)))
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	s.Close()
	c.Close()
}

func TestTwoEditorsAndACrash(t *testing.T) {
	p := newProject(t)
	other := exec.Command(os.Args[0])
	other.Env = append(os.Environ(), "STORE_TEST_PROJECT="+p.dir)
	_, err := other.StdinPipe()
	ok(t, err)
	out, err := other.StdoutPipe()
	ok(t, err)
	ok(t, other.Start())
	kill := func() { _, _ = other.Process.Kill(), other.Wait() }
	defer kill()
	said := bufio.NewScanner(out)
	said.Scan()
	id := said.Text()
	for i := range grantsEach {
		ok(t, p.Grant(fmt.Sprint("mine", i)))
	}
	said.Scan()
	equal(t, said.Text(), "<nil>")
	grants, err := p.Grants()
	ok(t, err)
	equal(t, len(grants), 2*grantsEach)

	equal(t, listed(t, p)[0].Interrupted, false)
	_, err = p.ClaimEntry(lastTurn(t, p, id, edit("a")).ID)
	equal(t, errors.Is(err, ErrRunning), true)
	mine, state, err := p.OpenSession(id)
	ok(t, err)
	equal(t, mine.ID == id || state.Interrupted, false)
	ok(t, mine.Append(Record{Message: prompt("mine")}))
	mine.Close()
	equal(t, resume(t, p, mine.ID).Messages, []*llm.Message{prompt("theirs"), prompt("mine")})

	kill()
	theirs, state, err := p.OpenSession(id)
	ok(t, err)
	defer theirs.Close()
	equal(t, theirs.ID == id && state.Interrupted, true)
	equal(t, state.Messages, []*llm.Message{prompt("theirs")})
	lastTurn(t, p, id, edit("a"))
}

func TestNothingIsCreatedBeforeAWriteAndAllIsPrivate(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	p := Open(state, t.TempDir())
	p.NewSession().Close()
	c := p.NewCheckpoint("s", Label{})
	ok(t, p.Prune())
	c.Close()
	lastTurn(t, p, "")
	_, _, err := p.OpenSession("a")
	equal(t, errors.Is(err, ErrNoSession) && !p.Trusted("a") && listed(t, p) == nil, true)
	_, err = os.Stat(state)
	equal(t, errors.Is(err, fs.ErrNotExist), true)

	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	editTurn(t, p, stored(t, p, Record{Model: "m"}), edit("a"))
	ok(t, errors.Join(p.Grant("a"), p.Prune()))
	ok(t, filepath.Walk(state, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
}

func TestAProjectIsKnownByItsRealPath(t *testing.T) {
	state, root := t.TempDir(), t.TempDir()
	ok(t, Open(state, root).Trust("d"))
	equal(t, Open(state, filepath.Join(t.TempDir(), filepath.Base(root))).Trusted("d"), false)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(root, link); err != nil || runtime.GOOS == "windows" && workspace.Canonical(link) != workspace.Canonical(root) {
		t.Skip("no symlinks:", err)
	}
	equal(t, Open(state, link).Trusted("d"), true)
}

func TestGrantsAndTrust(t *testing.T) {
	p := newProject(t)
	ok(t, errors.Join(p.Grant("a"), p.Trust("old"), p.Grant("b"), p.Grant("a"), p.Grant("c"), p.Revoke("b"), p.Trust("new")))
	path := filepath.Join(p.dir, grantsFile)
	put(t, path, "\ufeff"+strings.ReplaceAll(string(contents(t, path)), "\n", "\r\n"))
	grants, err := p.Grants()
	ok(t, err)
	equal(t, grants, []string{"a", "c"})
	equal(t, []bool{p.Trusted("new"), p.Trusted("old"), p.Trusted(""), p.Revoke("b") == nil}, []bool{true, false, false, false})

	put(t, path, `{"format": "patchpal-grants", "version": 1, "trusted": "new", "grants": ["a", 1]}`)
	equal(t, p.Grant("d"), damaged(path))
	equal(t, p.Trusted("new"), false)
}

func age(t failer, path string, by time.Duration) {
	ok(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

func TestNewerFormatsAreRefusedAndLeftAlone(t *testing.T) {
	p := newProject(t)
	const text = `{"version":9,"format":"patchpal-next"}` + "\n"
	paths := []string{p.sessionPath("abc"), filepath.Join(p.dir, checkpointFolder, "0-abc.turn"), filepath.Join(p.dir, grantsFile)}
	for _, path := range paths {
		put(t, path, text)
		age(t, path, 2*MaxSessionAge)
	}
	editTurn(t, p, stored(t, p, Record{Model: "m"}), edit("a"))
	_, _, opening := p.OpenSession("abc")
	_, undoing := lastEntry(p, "abc")
	for _, err := range []error{opening, undoing, p.Grant("a"), p.Trust("a")} {
		equal(t, errors.Is(err, ErrNewer), true)
	}
	ok(t, p.Prune())
	equal(t, len(listed(t, p)), 2)
	for _, path := range paths {
		equal(t, string(contents(t, path)), text)
	}
}

func TestPrune(t *testing.T) {
	state := t.TempDir()
	p, abandoned := Open(state, "/a"), Open(state, "/b")
	session := func(p *Project, old time.Duration) string {
		id := stored(t, p, Record{Model: "m"})
		age(t, p.sessionPath(id), old)
		return id
	}
	ids := func(p *Project) (ids []string) {
		for _, s := range listed(t, p) {
			ids = append(ids, s.ID)
		}
		return ids
	}
	kept := []string{session(p, 0), session(p, MaxSessionAge-day), session(p, MaxSessionAge+day)}
	session(p, MaxSessionAge+2*day)
	inUse, _, err := p.OpenSession(kept[2])
	ok(t, err)
	defer inUse.Close()
	newest := session(abandoned, 2*MaxSessionAge)
	session(abandoned, 3*MaxSessionAge)

	editTurn(t, p, "s", edit("older than the large one"))
	ok(t, os.Truncate(editTurn(t, p, "s", edit("large")), MaxCheckpointBytes))
	editTurn(t, p, "s", edit("b"))
	editTurn(t, p, "s", edit("a"))
	age(t, editTurn(t, abandoned, "s", edit("old")), MaxCheckpointAge+day)
	age(t, editTurn(t, abandoned, "s", edit("newest")), MaxCheckpointAge+day)

	ok(t, p.Prune())
	equal(t, ids(p), kept)
	equal(t, ids(abandoned), []string{newest})
	remove(t, p, lastTurn(t, p, "", edit("a")))
	remove(t, p, lastTurn(t, p, "", edit("b")))
	lastTurn(t, p, "")
	remove(t, abandoned, lastTurn(t, abandoned, "", edit("newest")))
	lastTurn(t, abandoned, "")

	for i := range MaxSessions {
		put(t, abandoned.sessionPath(fmt.Sprint(i)), "")
	}
	put(t, abandoned.sessionPath("one-more"), "")
	ok(t, abandoned.Prune())
	equal(t, len(ids(abandoned)), MaxSessions)
}

// The files in testdata/format1 stand for what users have on disk. Never write them anew.
func TestFormat1StillOpens(t *testing.T) {
	p := newProject(t)
	ok(t, os.CopyFS(p.dir, os.DirFS("testdata/format1")))
	equal(t, resume(t, p, "0123456789ab"), State{
		Messages: []*llm.Message{
			prompt("fix it"),
			{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: "edit_file", Arguments: "{}"}}},
			{Role: llm.Tool, CallID: "1", Text: "done"},
		},
		Todos: json.RawMessage("[]"), Seen: map[string]string{"/p/a": "digest"}, Model: "openai/m",
		Spent: Spent{Input: 10, Cached: 2, Output: 3, Dollars: 0.5, Unpriced: true, Context: 13},
	})
	marked := file("a", "v=1\n#\xfc\n")
	marked.Encoding = workspace.UTF8BOM
	equal(t, lastTurn(t, p, "0123456789ab", marked.Rewrite("v=2\n#\xfc\n"), file("b", "x").Remove()).UnrecordedCommands, true)
	grants, err := p.Grants()
	ok(t, err)
	equal(t, grants, []string{"run_shell(make lint)"})
	equal(t, p.Trusted("digest"), true)
}

func FuzzGrants(f *testing.F) {
	f.Add(string(contents(f, "testdata/format1/grants.json")))
	f.Add(`{"grants": ["a"]}`)
	p := newProject(f)
	f.Fuzz(func(t *testing.T, text string) {
		put(t, filepath.Join(p.dir, grantsFile), text)
		if grants, err := p.Grants(); err != nil && (grants != nil || p.Trusted("digest")) {
			t.Errorf("a refused file granted %q, or trust", grants)
		}
	})
}
