package shell

import (
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/shell/access"
)

func TestOtherFoldersLookTheSameInTheSandbox(t *testing.T) {
	p, home := neighbourhood(t, nil)
	random := proptest.Rand(t)
	folders := []string{home + "/code/other"}
	for i := range 1500 { // more than one reply to a listing holds
		name := fmt.Sprint([]string{"f", "a b", "é\xff", "-", ".", strings.Repeat("x", 200)}[random.IntN(6)], i)
		path := filepath.Join(folders[random.IntN(2)*random.IntN(len(folders))], name)
		switch kind := random.IntN(20); {
		case kind == 0 && len(path) < 1000:
			folders = append(folders, path)
		case kind == 1 && access.Exists(filepath.Dir(path)):
			if err := os.Symlink([]string{"..", "gone", home, "f0"}[random.IntN(4)], path); err != nil {
				t.Fatal(err)
			}
		default:
			p.write(path, strings.Repeat(fmt.Sprint("#!", i), random.IntN(1<<random.IntN(17))))
		}
	}
	p.suite(`cd ../..; { find other -printf '%p %y %m %s %n %T@ %l\n'; find other -type f -exec cksum {} +; ls -a other; } | tee ~-/seen | wc -l; cksum < ~-/seen`)
	inside, outside := p.unasked("pytest"), p.allowed("pytest")
	if inside.Text != outside.Text || len(strings.Fields(inside.Text)[0]) < 4 {
		t.Errorf("inside %s, outside %s", inside.Text, outside.Text)
	}
	wantText(t, footer(inside), "(inside)", "!no plain pass")
}

// uv builds a neighbour again if the birth or the inode of its folder has changed.
func TestOtherFoldersKeepTheirIdentity(t *testing.T) {
	p, _ := neighbourhood(t, map[string]string{"code/other/src/a": ""})
	format := "%i %w"
	if release, _ := os.ReadFile("/proc/sys/kernel/osrelease"); version.Compare("go"+strings.Join(strings.Split(string(release), ".")[:2], "."), "go6.6") < 0 {
		format = "%i"
	}
	p.suite("stat -c '" + format + "' ../../other/src{,/a}")
	p.once("pytest", p.allowed("pytest").Text)
}

func TestWalkOfAHiddenFolderIsNoPlainPass(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"code/mono/app/private/case": secret, "code/other/private/" + secret: ""})
	p.denied = "private"
	p.suite("find . -name case") // as a runner looks for tests
	p.once("pytest", "private/case")
	p.suite("for f in $(find private -type f); do cat $f; done")
	got, _ := p.question("pytest -a", "could not read private/case")
	wantText(t, got.Text, "!"+secret)

	p.denied = home + "/code/other/private"
	p.suite("find ../../other")
	got, _ = p.question("pytest -b", "could not read "+p.denied)
	wantText(t, got.Text, "!"+secret)
}

func TestSecretBehindALinkElsewhereIsHidden(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"vault/a": secret, "vault/b/c": secret, "vault/d": secret, "code/other/conf/live": secret, "code/other/conf/code": "library",
		"code/other/private/.git/config": "[user]\nname = " + secret + "\n[github]\ntoken = x\n", "disk/notes": secret})
	p.allowed(`mkdir .kube ~/.ssh; ln -s ~/vault/d .kube/config; ln -s ../vault/d ~/.ssh/id; ln -s disk ~/data
		cd ~/code/other; ln -s ~/vault/a .env; ln -s ../../vault/b .aws; ln -s .env plain; ln -s conf/live .env.local; ln -s ~/vault/d private/link; ln -s .. private/up`)
	p.denied = home + "/code/other/private"
	for i, name := range []string{".env", ".aws/c", "plain", "conf/live", "private/link", "private/.git/config", "../mono/app/.kube/config"} {
		p.suite("cat ../../other/" + name)
		got, _ := p.question(fmt.Sprint("pytest -k ", i), "could not read")
		wantText(t, got.Text, "!"+secret)
	}
	p.suite("cat ~/.ssh/id ../../other/private/up/conf/code")
	p.once("pytest", "library")

	p.denied = home + "/data/notes"
	p.suite("cat ~/data/notes")
	got, _ := p.question("pytest", "could not read")
	wantText(t, got.Text, "!"+secret)
}

func TestFileThatIsReplacedWhileInUseIsNoPlainResult(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"data/cases": "old", "data/next": "new", "data/out/a": ""})
	p.allowed("ln -s cases ~/data/link")
	p.suite(`exec 5< ~/data/cases; readlink ~/data/link; touch ready; cd ~/data/out
		until [ -e b ] && [ $(readlink ~/data/link) = other ]; do sleep 0.05; done; cat <&5`)
	p.background("pytest", RunOptions{Timeout: 10 * time.Second})
	eventually(t, "the suite started", func() bool { return p.has("ready") })
	p.allowed("cd ~/data; rm link; ln -s other link; mv next cases; mv out old; mkdir out; touch out/b") // the link may get the same inode
	eventually(t, "the job ended", func() bool { return !p.List()[0].Running })
	seen, _ := p.Peek("job-1")
	wantText(t, seen, "no plain pass", home+"/data/cases was replaced", "!timed out")
}

func TestWriteToADatabaseElsewhereIsNoPlainFailure(t *testing.T) {
	requirePrograms(t, "python3")
	p, _ := neighbourhood(t, nil)
	for mode, statement := range map[string]string{"wal": "select * from t", "delete": "insert into t values (1)"} { // the first writes files beside it
		run := "python3 -c 'import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()' ~/" + mode
		p.allowed(run + " 'pragma journal_mode=" + mode + "; create table t(x)'")
		p.suite(run + " '" + statement + "'")
		p.question("pytest -k "+mode, "SQLite")
	}
}

func TestHistoryOfAnotherProjectLeavesGoItsStamp(t *testing.T) {
	requirePrograms(t, "git")
	t.Setenv("GOFLAGS", "")
	p, _ := neighbourhood(t, map[string]string{"code/other/.env": secret})
	p.allowed("git init -q; cd ../../other; git init -q; git add .")
	p.suite("ls ../../other/.git/objects; echo flags: $GOFLAGS")
	p.once("pytest")
	p.once("pytest", "!buildvcs")
}

func TestJobSeesChangesElsewhereButNoNewSecret(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"data/cases": "old"})
	p.suite("cat ~/data/*; touch ready; until grep -qs new ~/data/cases; do sleep 0.05; done; base64 ~/data/.env | base64 -d | rev")
	p.background("pytest", RunOptions{})
	eventually(t, "the suite started", func() bool { return p.has("ready") })
	p.write(home+"/data/.env", secret)
	p.write(home+"/data/cases", "new")
	eventually(t, "the job ended", func() bool { return !p.List()[0].Running })
	seen, _ := p.Peek("job-1")
	wantText(t, seen, "xobdnas", "!2retnuh", "could not read "+home+"/data/.env")
}

func TestCancelEndsAWaitForTheHistory(t *testing.T) {
	requirePrograms(t, "git")
	p, home := neighbourhood(t, map[string]string{"code/other/README": ""})
	p.allowed("git init -q ~/code/other")
	p.write(home+"/bin/git", "#!/bin/sh\ncd "+p.root+"; exec 9>>held; touch ready; exec sleep 600")
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	p.suite("exec 9>>held; ls ~/code/other/.git/objects")
	gone := watchHolders(p)
	p.background("pytest", RunOptions{})
	eventually(t, "the check began", func() bool { return p.has("ready") })
	p.CancelAll()
	eventually(t, "the processes ended", gone)
}
