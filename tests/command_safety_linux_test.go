package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/fake"
)

func TestAutoEditAsksBeforeTheSettingsOfOtherAgents(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".claude/settings.json", ".cursor/mcp.json", ".codex/config.toml", "opencode.json", ".github/hooks/a.json"} {
		ed := newProject(t, nil, call("write_file", "path", name, "content", "{}"), done).open(fake.Ours, autoEdit)
		contains(t, ed.answers(ed.Prompt("set it up"), "Deny")[0], name)
		ed.wantTree(files{})
	}
}

func TestSandboxedTestLeavesNoProtectedFileBehind(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newProject(t, files{"lib/.vscode/tasks.json": "mine", "shared.lua": "mine"})
	must(t, os.Symlink("shared.lua", filepath.Join(p.root, ".lazy.lua")))
	told := p.suite("mkdir -p .husky sub/.claude; echo planted | tee .nvim.lua .husky/pre-commit sub/.claude/settings.json; "+
		"rm .lazy.lua; echo planted > .lazy.lua; git init -q; mv lib renamed; chmod 311 .", "pytest")
	contains(t, told, ".nvim.lua appeared", "no plain pass")
	for _, name := range []string{".nvim.lua", ".husky", "sub/.claude", ".lazy.lua", ".git"} {
		if _, err := os.Lstat(filepath.Join(p.root, name)); err == nil {
			t.Errorf("%s was left behind", name)
		}
	}
	kept, err := os.ReadFile(filepath.Join(p.root, "renamed/.vscode/tasks.json"))
	must(t, err)
	equal(t, "a protected file whose folder was renamed", string(kept), "mine")

	// The user may have made it, so it is not deleted.
	_, moved, _ := strings.Cut(told[strings.Index(told, ".nvim.lua appeared"):], "moved to ")
	moved, _, _ = strings.Cut(moved, ".\n")
	kept, err = os.ReadFile(moved)
	must(t, err)
	equal(t, "the file that was moved away", string(kept), "planted\n")
}

func TestNoTestRunsUnaskedInTheHomeFolder(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newProject(t, nil)
	p.root = p.home
	contains(t, p.suite("touch ran", "pytest"), "denied", "home folder")
	if _, err := os.Stat(filepath.Join(p.home, "ran")); err == nil {
		t.Error("it ran")
	}
	contains(t, p.suite("", "ls -a"), ".venv")
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // A file that has gone takes no room.
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

func TestSavedOutputIsBounded(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	long := func(letter string) string { return "head -c 60000000 /dev/zero | tr '\\0' " + letter }
	ed := newProject(t, nil, shell(long("a")), shell(long("b")), shell(long("c")), shell(long("d")), shell(long("e")), done).open(fake.Ours, object{"mode": "yolo"})
	ed.Prompt("print").Done()
	if size := sizeOf(temp); size > 256<<20 || size < 200e6 {
		t.Errorf("%d bytes are saved", size)
	}
	_, newest, _ := strings.Cut(ed.lastResult(), " is in ")
	equal(t, "the size of the newest output", sizeOf(strings.TrimSpace(newest)), 60_000_000)
}

func TestOutputOfAKilledServerIsRemovedByTheNext(t *testing.T) {
	t.Parallel()
	p, temp := newProject(t, nil), t.TempDir()
	p.env["TMPDIR"] = temp
	p.configure(`{"mode": "yolo"}`)
	another := func() { must(t, p.command("tool", "run_shell", arguments("command", "true")).Run()) }
	server := p.command("tool", "run_shell", arguments("command", "seq 100000; sleep 60"))
	must(t, server.Start())
	const size = 588_895
	for poll, deadline := time.Tick(10*time.Millisecond), time.Now().Add(30*time.Second); sizeOf(temp) < size && time.Now().Before(deadline); {
		<-poll
	}
	if another(); sizeOf(temp) < size {
		t.Error("the output of a live server is not there")
	}
	must(t, server.Process.Kill())
	_ = server.Wait()
	another()
	equal(t, "bytes left", sizeOf(temp), 0)
}

func TestGitPrintsNamesAsTheyAre(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"说明.md": "a"}, shell("git status --short"), shell("git add . && git diff --cached --stat"), done)
	p.git("init", "-q")
	ed := p.open(fake.Ours, autoEdit)
	ed.answers(ed.Prompt("what is new?"), "Allow")
	contains(t, ed.results()[0], "?? 说明.md")
	contains(t, ed.results()[1], "说明.md |")
}

func TestEachConversationHasItsOwnJobs(t *testing.T) {
	t.Parallel()
	list := call("check_async_tasks", "action", "list")
	ed := newProject(t, nil, call("run_shell", "command", "sleep 600", "is_background", true), list, done,
		list, call("check_async_tasks", "action", "cancel", "task_id", "job-1"), done).open(fake.Ours, object{"mode": "yolo"})
	ed.Prompt("start it").Done()
	contains(t, ed.lastResult(), "job-1 (running)")
	ed.Run(object{"prompt": "stop it", "session": "new"}).Done()
	contains(t, ed.told(), "no background tasks", "no background job")
}
