//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/workspace"
)

func searchable(t *testing.T) *project {
	p := newProject(t, map[string]string{
		"main.go": "KEY plain\n", ".env": "KEY=" + secret + "\n", ".env.example": "KEY=example\n", "a/b [1] {x}.key": "KEY " + secret + "\n",
		"a/.aws/config": "KEY " + secret + "\n", "a/config": "KEY innocent\n", "b/config": "KEY other\n", "b/b [1] {x}.key": "KEY\n", "private/main.go": "KEY " + secret + "\n",
	})
	p.denied = "private"
	outside := filepath.Join(t.TempDir(), "notes")
	p.write(outside, "KEY "+secret)
	for link, target := range map[string]string{"b/to-env": "../.env", "b/to-outside": outside, "b/to-a": "../a"} {
		if err := os.Symlink(target, filepath.Join(p.root, link)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestRecursiveSearchLeavesSecretsOut(t *testing.T) {
	p := searchable(t)
	for _, line := range []string{"grep -r KEY .", "grep -rn KEY", "grep -R KEY . | sort", "grep KEY . -r --include='*'", "grep -r -e KEY -- .", "cd a && grep -rh KEY ..", "true && egrep -r KEY .;"} {
		got := p.unasked(line)
		wantText(t, got.Text, "plain", "KEY=example", "innocent", "!"+secret)
		wantText(t, got.Footer, "Left out", ".env")
	}
	wantText(t, p.unasked("grep -R KEY b").Text, "innocent", "!"+secret)
	wantText(t, p.unasked("diff -rN a b; true").Text, "innocent", "!"+secret)
	wantText(t, p.allowed("touch m; grep -r KEY .").Text, "!"+secret)
	wantText(t, p.allowed("grep -r KEY .env").Text, secret)
}

func TestRipgrepLeavesSecretsOut(t *testing.T) {
	requirePrograms(t, "rg")
	p := searchable(t)
	for _, line := range []string{"rg KEY", "rg -uuu -L KEY .", "rg --hidden --iglob '*' KEY", "rg KEY -g '*' -."} {
		wantText(t, p.unasked(line).Text, "plain", "innocent", "!"+secret)
	}
}

func TestSearchThatCannotBeGuardedAsks(t *testing.T) {
	p := newProject(t, map[string]string{".docker/config.json": secret, "app/config.json": "plain"})
	_, wanted := p.question("grep -r . .", "same name as app/config.json")
	p.agreed = []string{wanted}
	wantText(t, p.allowed("grep -r . .").Text, secret, "plain")
}

// repositoryWithSecrets tracks a secret, once tracked another, and has changes to the first and to main.go.
func repositoryWithSecrets(t *testing.T) *project {
	requirePrograms(t, "git")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	p := newProject(t, map[string]string{
		"main.go": "KEY one\n", ".env": "KEY=" + secret + "\n", "sub/Old.PEM": "KEY " + secret + "\n", "sub/f": "f\n", ".env.example": "KEY=example\n", "my private/x": "KEY " + secret + "\n",
	})
	p.allowed(`git config --global user.name a && git config --global user.email a@example.test && git init -q && git add . && git commit -qm first &&
		git rm -q sub/Old.PEM && git commit -qm second && echo KEY stashed >> main.go && echo more >> .env && git stash -q &&
		echo KEY two >> main.go && echo 'more ` + secret + ` ' | tee -a .env >> 'my private/x'`)
	p.denied = "my private"
	return p
}

func TestGitKeepsSecretsOutOfDiffs(t *testing.T) {
	p := repositoryWithSecrets(t)
	for line, want := range map[string]string{
		"git diff":                          "+KEY two",
		"git diff HEAD~1 -- . | cat":        "+KEY two",
		"git diff --check; true":            "",
		"git -C sub diff --word-diff -W":    "KEY two",
		"git log -p":                        "+KEY=example",
		"cd sub && git log --all -m -U9":    "+KEY stashed",
		"git show HEAD~1; git show":         "+KEY one",
		"git grep KEY":                      "main.go:KEY two",
		"git grep -h KEY HEAD~1":            "KEY=example",
		"git stash show -p":                 "+KEY stashed",
		"git stash show":                    "2 files changed",
		"git stash list; git reflog":        "stash@{0}",
		"git blame main.go":                 "KEY one",
		"git status --short":                " M .env",
		"git cat-file -p HEAD:main.go":      "KEY one",
		"git reflog show -p; git remote -v": "+KEY one",
	} {
		wantText(t, p.unasked(line).Text, want, "!"+secret)
	}
	wantText(t, p.unasked("git diff").Footer, "show as binary")
	wantText(t, p.allowed("git diff .env").Text, secret)
	wantText(t, p.allowed("git log -p -- sub/Old.PEM").Text, secret)
	wantText(t, p.allowed("git diff > patch; cat patch").Text, secret)
	p.request.Options.Wrapper = "env"
	wantText(t, p.unasked("git log -p").Text, "+KEY one", "!"+secret)
}

func TestGitAsksWhereSecretsWouldShow(t *testing.T) {
	p := repositoryWithSecrets(t)
	p.unasked("git show " + p.unasked("git rev-parse --short HEAD").Text)
	p.question("git show "+p.unasked("git rev-parse --short HEAD:.env").Text, "by its hash")
	p.question("git show "+strings.TrimSpace(p.unasked("git rev-parse 'HEAD:my private'").Text)+":x", "by its hash")
	p.allowed("git remote add origin https://me:" + secret + "@example.test/r.git")
	p.question("git remote -v", "password")
	p.question("git config --list", "password")
	p.unasked("git config user.name")
	p.write(".gitattributes", "* diff\n")
	p.question("git diff", "attributes")
	p.allowed("git init -q inner && git -C inner config core.worktree " + classify.Quote(t.TempDir()))
	p.question("git -C inner diff", "outside the workspace")
	searchable(t).question("git diff a private", "outside a repository")
}

func TestGitRunsNoProgramOfTheRepository(t *testing.T) {
	p := repositoryWithSecrets(t)
	hook := filepath.Join(p.root, "hook")
	p.write("hook", "#!/bin/sh\ntouch "+classify.Quote(filepath.Join(p.root, "ran"))+"\ncat\n")
	p.write(".gitattributes", "*.go diff=x filter=x\nsub/f filter=x\n")
	p.write("common.config", "[core]\nfsmonitor="+hook+"\npager="+hook+"\n[diff]\nexternal="+hook+"\n[diff \"x\"]\ntextconv="+hook+"\n[filter \"x\"]\nclean="+hook+"\nrequired\n")
	p.allowed(`git init -q inner && cd inner && echo '* filter=y' > .gitattributes && git add . && git commit -qm x && cd .. && git add inner 2>/dev/null &&
		git -C inner config filter.y.clean ` + hook + ` && cp hook .git/hooks/post-index-change && git config include.path ../common.config &&
		touch -t 200001010000 sub/f inner/.gitattributes`)
	for _, line := range []string{"git status", "git diff", "git log -p", "git log -Sone", "git show", "git blame main.go", "git stash show -p", "git grep KEY", "git describe --always --dirty", "git ls-files -m"} {
		if p.unasked(line); p.has("ran") {
			t.Fatalf("%s ran the repository's program", line)
		}
	}
	wantText(t, p.unasked("git status").Footer, "filter.x was not run")
	if p.allowed("git status"); !p.has("ran") {
		t.Error("the program does not run even with consent")
	}
}

func TestGitWaitsForNoPagerOrEditor(t *testing.T) {
	p := repositoryWithSecrets(t)
	t.Setenv("GIT_PAGER", "sleep 60")
	t.Setenv("GIT_EDITOR", "sleep 60;")
	wantText(t, p.allowed("git --paginate log").Text, "second")
	wantText(t, p.allowed("git commit -a; true").Text, "empty commit message")
}

func TestPasswordInGitsSettingsStaysOutOfSearches(t *testing.T) {
	p := repositoryWithSecrets(t)
	p.write("config/a", "example.test")
	wantText(t, p.unasked("grep -r bare .").Text, ".git/config")
	p.allowed("git remote add origin https://me:" + secret + "@example.test/r.git")
	wantText(t, p.unasked("grep -r example.test .").Text, "config/a", "!"+secret)
	if !p.judge("cat .git/config").Line.Calls[0].Needs[0].Secret {
		t.Error(".git/config is no secret")
	}
}

func TestGitShowsOnlyTheWorkspacesPartOfARepository(t *testing.T) {
	p := repositoryWithSecrets(t)
	p.write("pkg/my app/f.go", "inside one\n")
	p.write("pkg/lib/gone.go", "beside\n")
	p.allowed("git add pkg && git commit -qm third && git rm -q pkg/lib/gone.go && git commit -qm fourth && echo inside two | tee -a pkg/my*/f.go sub/f")
	p.enter(filepath.Join(p.root, "pkg/my app"))
	for _, line := range []string{"git diff", "git log -p", "git diff HEAD~2", "git grep -e inside -e KEY -- :/", "git show HEAD~1"} {
		wantText(t, p.unasked(line).Text, "inside", "!KEY", "!beside", "!"+secret)
	}
	wantText(t, p.allowed("git diff ../../main.go").Text, "+KEY two")
	wantText(t, p.allowed("ls ../lib/gone.go; git diff").Text, "inside", "!KEY")
	for name, outside := range map[string]bool{"main.go": true, "'pkg/my app/f.go'": false, "./f.go": false} {
		if needs := p.judge("git show HEAD:" + name).Line.Calls[0].Needs; needs[len(needs)-1].Outside != outside {
			t.Errorf("HEAD:%s is judged as %+v", name, needs[len(needs)-1])
		}
	}
}

func TestRuleHoldsInsideAFolderThatTookConsent(t *testing.T) {
	p, other := newProject(t, nil), workspace.Canonical(t.TempDir())
	p.write(other+"/open", "KEY plain")
	p.write(other+"/closed", "KEY "+secret)
	p.denied = other + "/closed"
	wantText(t, p.allowed("grep -r KEY "+other).Text, "plain", "!"+secret)
}
