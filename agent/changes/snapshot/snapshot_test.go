//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/workspace"
)

type folder struct {
	*Snapshot
	t    *testing.T
	root string
}

// watched runs a script in a new folder, and then takes the first snapshot.
func watched(t *testing.T, limits Limits, script string) folder {
	t.Parallel()
	f, state := folder{t: t, root: workspace.Canonical(t.TempDir())}, t.TempDir()
	f.Snapshot = New(Options{Roots: []string{f.root}, Limits: limits, Index: &search.Index{}, NewFile: func() (*os.File, func(), error) {
		file, err := os.CreateTemp(state, "")
		return file, func() { file.Close() }, err
	}})
	t.Cleanup(f.Close)
	f.sh(script)
	if err := f.Update(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f folder) sh(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=a -c user.email=a@example.test "$@"; }; `+script)
	cmd.Dir, cmd.Env = f.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.root}
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", script, err, output)
	}
	return string(output)
}

// wantAfter runs a script, and compares what has changed, as "name:before>after", "lost:name" and "moved:from>to".
func (f folder) wantAfter(script string, want ...string) {
	f.t.Helper()
	f.sh(script)
	difference, err := f.Compare(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	show := func(file workspace.File) string {
		switch {
		case !file.Exists:
			return "-"
		case file.Mode.IsDir():
			return "folder"
		case file.Mode.Type() != 0:
			return "@" + file.Text
		case file.Mode&0o100 != 0:
			return "*" + file.Text
		}
		return file.Text
	}
	var got []string
	for _, c := range difference.Changes {
		got = append(got, fmt.Sprintf("%s:%s>%s", c.Before.Path[len(f.root)+1:], show(c.Before), show(c.After)))
	}
	for _, path := range difference.Lost {
		got = append(got, "lost:"+path[len(f.root)+1:])
	}
	for _, move := range difference.Moves {
		got = append(got, "moved:"+filepath.Base(move.From)+">"+filepath.Base(move.To))
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		f.t.Errorf("after %s:\n got %q\nwant %q", script, got, want)
	}
}

func TestEveryKindOfChangeIsSeen(t *testing.T) {
	f := watched(t, DefaultLimits, "printf 1 >a; mkdir d; printf 2 >d/b; ln -s a link; printf 3 >x")
	f.wantAfter("touch a d/b; mkfifo pipe")
	f.wantAfter("touch -r a t; printf 9 >a; touch -r t a; rm t", "a:1>9")
	f.wantAfter("chmod +x x; ln -sf x link", "link:@a>@x", "x:3>*3")
	f.wantAfter("rm -r d; printf 4 >d", "d:folder>4", "d/b:2>-")
	f.wantAfter("rm d; mkdir -p d/e; printf 5 >d/e/f", "d:4>folder", "d/e:->folder", "d/e/f:->5")
}

func TestSecretsAndRebuiltFoldersAreLeftOut(t *testing.T) {
	f := watched(t, DefaultLimits, `git init -q; printf '/target\n*.db\n' >.gitignore; mkdir -p target build node_modules/m v/bin
		for f in target/o build/make.sh node_modules/m/i v/pyvenv.cfg v/bin/python data.db .env; do printf 1 >$f; done`)
	f.wantAfter("rm -r target node_modules v build data.db .env", "build:folder>-", "build/make.sh:1>-", "data.db:1>-", "lost:target", "lost:v", "lost:.env")
	if f.copies.size != int64(len("/target\n*.db\n")+2) {
		t.Errorf("%d bytes were copied", f.copies.size)
	}
}

func TestWhatWasNotInTheSnapshotIsNotNew(t *testing.T) {
	f := watched(t, DefaultLimits, "echo build >.gitignore; mkdir build; printf 1 >build/mine")
	f.wantAfter(": >.gitignore", ".gitignore:build\n>")
	f.wantAfter("true")
}

// manyFiles are enough for git to be asked, and old enough for it to trust their times.
const manyFiles = `git init -q; for i in $(seq 40); do echo "text $i" >f$i; done; `

func TestOnlyWhatGitCannotGiveBackIsCopied(t *testing.T) {
	f := watched(t, DefaultLimits, manyFiles+`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
		printf 'rot filter=rot\ncrlf text\n' >.git/info/attributes; echo plain >rot; printf 'a\r\n' >crlf; chmod 600 f3
		touch -d 2020-01-01 *; git add . 2>/dev/null; git commit -qm first
		git update-index --assume-unchanged f1; echo "mine 1" >f1; touch -d 2020-01-01 f1; touch f2; echo new >new; git add -N new`)
	if want := len("plain\na\r\nmine 1\nnew\n"); f.copies.size != int64(want) {
		t.Errorf("%d bytes were copied, want %d", f.copies.size, want)
	}
	gitFiles := f.sh("find .git -type f | sort | xargs cksum")
	f.wantAfter("rm crlf f1 f2 f3 new rot", "crlf:a\r\n>-", "f1:mine 1\n>-", "f2:text 2\n>-", "f3:text 3\n>-", "new:new\n>-", "rot:plain\n>-")
	if f.sh("find .git -type f | sort | xargs cksum") != gitFiles {
		t.Error(".git was written to")
	}
}

func TestAFileThatOnlyARemovedRepositoryHadIsReportedLost(t *testing.T) {
	f := watched(t, DefaultLimits, manyFiles+"git add .; git commit -qm first")
	f.wantAfter("rm -rf .git f1", "lost:.git", "lost:f1")
}

func TestNoProgramThatARepositoryNamesIsRun(t *testing.T) {
	f := watched(t, DefaultLimits, manyFiles+`git add .; echo '* filter=f' >.git/info/attributes
		git config core.fsmonitor "touch $PWD/ran"; git config filter.f.clean "touch $PWD/ran"`)
	f.wantAfter("rm f1; test ! -e ran", "f1:text 1\n>-")
}

func TestPastTheLimitsTheLargestFilesAreNotCopied(t *testing.T) {
	f := watched(t, Limits{FileSize: 8, Copied: 10, Entries: 5}, "printf 123456789 >large; printf 12345678 >late; printf 123 >a; printf 1 >b")
	if got := strings.ReplaceAll(strings.Join(f.Uncopied(), " "), f.root+"/", ""); got != "large late" {
		t.Errorf("uncopied: %s", got)
	}
	f.wantAfter("mv large moved; printf 123456789 >a", "a:123>-", "moved:large>moved")
	f.sh("touch c d")
	if err := f.Update(t.Context()); !errors.Is(err, ErrTooMany) {
		t.Errorf("error = %v", err)
	}
}

func TestOldCopiesAreDropped(t *testing.T) {
	f := watched(t, Limits{FileSize: 8, Copied: 100, Entries: 5}, "printf 10 >a; printf kept >b")
	for i := 11; i < 40; i++ {
		f.wantAfter(fmt.Sprintf("printf %d >a", i), fmt.Sprintf("a:%d>%d", i-1, i))
	}
	if f.wantAfter("rm b", "b:kept>-"); f.copies.size > 24 {
		t.Errorf("the copies have %d bytes", f.copies.size)
	}
}
