package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOtherFoldersLookTheSameInTheSandbox(t *testing.T) {
	p, home := neighbourhood(t, nil)
	random := rand.New(rand.NewPCG(1, 2))
	folders := []string{home + "/code/other"}
	for i := range 1500 { // more than one reply to a listing holds
		name := fmt.Sprint([]string{"f", "a b", "é\xff", "-", ".", strings.Repeat("x", 200)}[random.IntN(6)], i)
		path := filepath.Join(folders[random.IntN(2)*random.IntN(len(folders))], name)
		switch kind := random.IntN(20); {
		case kind == 0 && len(path) < 1000:
			folders = append(folders, path)
		case kind == 1 && exists(filepath.Dir(path)):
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
	wantText(t, inside.Footer, "Sandboxed", "!no plain pass")
}

func TestFolderThatIsUsedMuchIsShownDirectlyWithoutItsSecrets(t *testing.T) {
	files := map[string]string{"code/other/deep/.env": secret}
	for i := range busyRequests {
		files[fmt.Sprint("code/other/", i%7, "/", i)] = "x"
	}
	p, _ := neighbourhood(t, files)
	p.suite("cat ../../other/?/* | wc -c; stat -c %d / ../../other | uniq | wc -l")
	p.once("pytest", fmt.Sprint(busyRequests), "\n1\n")
	p.once("pytest", fmt.Sprint(busyRequests), "\n2\n")
	p.suite("cat ../../other/deep/.env")
	got, _ := p.question("pytest", "deep/.env")
	wantText(t, got.Text, "!"+secret)
}

func TestWalkOfAHiddenFolderIsNoPlainPass(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"code/mono/app/private/case": secret, "code/other/private/" + secret: ""})
	p.denied = "private"
	p.suite("find . -name case") // as a runner looks for tests
	p.once("pytest", "private/case", "hidden: private")
	p.suite("for f in $(find private -type f); do cat $f; done")
	got, _ := p.question("pytest -a", "could not read private/case")
	wantText(t, got.Text, "!"+secret)

	p.denied = home + "/code/other/private"
	p.suite("find ../../other")
	got, _ = p.question("pytest -b", "could not read "+p.denied)
	wantText(t, got.Text, "!"+secret)
}

func TestSecretBehindALinkElsewhereIsHidden(t *testing.T) {
	p, _ := neighbourhood(t, map[string]string{"vault/a": secret, "vault/b/c": secret, "code/other/README": ""})
	p.allowed("cd ~/code/other; ln -s ~/vault/a .env; ln -s ../../vault/b .aws; ln -s .env plain")
	for _, name := range []string{".env", ".aws/c", "plain"} {
		p.suite("cat ../../other/" + name)
		got, _ := p.question("pytest -k "+strings.Trim(name, ".")[:2], "could not read")
		wantText(t, got.Text, "!"+secret)
	}
}

func TestJobSeesChangesElsewhereButNoNewSecret(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"data/cases": "old"})
	p.suite("cat ~/data/*; touch ready; until grep -qs new ~/data/cases; do sleep 0.05; done; base64 ~/data/.env | base64 -d | rev")
	p.succeed("pytest", Manner{Background: true})
	eventually(t, "the suite started", func() bool { return p.has("ready") })
	p.write(home+"/data/.env", secret)
	p.write(home+"/data/cases", "new")
	eventually(t, "the job ended", func() bool { return !p.Jobs()[0].Running })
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
	p.succeed("pytest", Manner{Background: true})
	eventually(t, "the check began", func() bool { return p.has("ready") })
	p.CancelJobs("")
	eventually(t, "the processes ended", gone)
}
