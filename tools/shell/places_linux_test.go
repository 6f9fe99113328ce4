package shell

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/mountplan"
	"patchpal-lsp/tools/workspace"
)

// once runs a line that must pass, and print this.
func (p *project) once(line string, want ...string) {
	p.t.Helper()
	var progress strings.Builder
	got := p.succeed(line, RunOptions{Progress: func(text string) { progress.WriteString(text) }})
	wantText(p.t, progress.String()+footer(got), append(want, "(inside)", "!no plain pass", "!"+secret)...)
}

func TestUsualLayoutsWorkInTheSandbox(t *testing.T) {
	manyKeys := map[string]string{".ssh/id": secret}
	for i := range mountplan.MaxMounts + 1 {
		manyKeys[fmt.Sprintf("go/pkg/mod/tls/%d.key", i)] = ""
	}
	for name, c := range map[string]struct {
		files                        map[string]string
		setUp, home, root, path, run string // all but the scripts are below the first home
	}{
		"a home behind a link": {files: map[string]string{"disk/me/.editorconfig": "found"}, setUp: "mkdir links; ln -s ~/disk/me links/me",
			home: "links/me", run: "cat ~/.editorconfig"},
		"git's settings behind a link": {files: map[string]string{"dotfiles/gitconfig": "[user]\nname = found\n[github]\ntoken = " + secret + "\n"},
			setUp: "ln -s dotfiles/gitconfig .gitconfig", run: "cat ~/.gitconfig"},
		"the home as the workspace": {files: manyKeys, root: ".", run: "cat .ssh/id; echo found"},
		"a PATH that leads nowhere": {files: map[string]string{"apps/other/x": ""}, path: "apps/gone/bin", run: "env echo found"},
		"a conda environment": {files: map[string]string{"mamba/e/conda-meta/history": "", "mamba/e/lib/x": "found", "mamba/e/bin/tool": "#!/bin/sh\ncat ${0%/*}/../lib/x"},
			path: "mamba/e/bin", run: "tool"},
		"a neighbour that is walked": {files: map[string]string{"code/mono/other/a/found": "", "code/mono/other/.env": secret}, run: "find ../other -type f"},
		"a walk from above":          {files: map[string]string{"code/other/a/found": ""}, run: "find ../.. -type f"},
		"a key among packages":       {files: map[string]string{"apps/x/node_modules/tls/test.key": "found"}, run: "cat ~/apps/x/node_modules/tls/test.key"},
		"a virtualenv called .env":   {files: map[string]string{"apps/.env/pyvenv.cfg": "found"}, run: "cat ~/apps/.env/pyvenv.cfg"},
		"a program elsewhere":        {setUp: "mkdir apps; cp /bin/echo apps/", run: "~/apps/echo found"},
	} {
		t.Run(name, func(t *testing.T) {
			p, home := neighbourhood(t, c.files)
			p.allowed("cd ~; " + c.setUp)
			t.Setenv("HOME", filepath.Join(home, c.home))
			if c.root != "" {
				p.enter(filepath.Join(home, c.root))
			}
			if c.path != "" {
				t.Setenv("PATH", filepath.Join(home, c.path)+":"+os.Getenv("PATH"))
			}
			p.suite(c.run)
			p.once("pytest", "found")
		})
	}
}

func TestProjectThatLooksLikeAToolchainIsLookedThrough(t *testing.T) {
	p, _ := neighbourhood(t, map[string]string{"code/svc/pkg/tool/main.go": "", "code/svc/deploy/.env": secret, ".local/lib/rustlib/x": "", ".local/share/app/.env": secret})
	t.Setenv("PATH", os.Getenv("PATH")+":"+os.Getenv("HOME")+"/.local/bin")
	p.suite("cat ~/code/svc/deploy/.env ~/.local/share/app/.env")
	got, _ := p.question("pytest", "could not read")
	wantText(t, got.Text, "!"+secret)
}

func TestFolderThatCannotBeListedKeepsItsSecrets(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can list every folder")
	}
	p, _ := neighbourhood(t, map[string]string{"code/other/closed/.env": secret, "code/mono/app/closed/.env": secret, "code/other/closed/code": "library"})
	p.allowed("chmod 311 ~/code/other/closed ~/code/mono closed")
	defer p.allowed("chmod 755 ~/code/other/closed ~/code/mono closed")
	p.suite("cat ~/code/other/closed/{code,.env} closed/.env; true")
	got, _ := p.question("pytest", "could not read")
	wantText(t, got.Text+got.Footer, "!"+secret, "library", "hidden: closed")
}

func TestWorkspaceInTheTemporaryFolderReachesItsNeighbours(t *testing.T) {
	p := sandboxed(t, nil)
	var dirs [2]string
	for i := range dirs {
		dir, err := os.MkdirTemp("/tmp", "project")
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(dir)
		dirs[i] = dir
	}
	p.write(dirs[1]+"/cases", "three cases")
	listen(t, "unix", dirs[1]+"/redis.sock")
	p.enter(dirs[0])
	p.suite("mktemp && touch " + dirs[0] + ".log && find ../" + filepath.Base(dirs[1]) + " -type f | xargs cat")
	if wantText(t, p.unasked("pytest").Text, "three cases"); access.Exists(dirs[0] + ".log") {
		t.Error("/tmp is not private")
	}
}

func TestGitWorksInAPartOfALargeRepository(t *testing.T) {
	requirePrograms(t, "git")
	files := map[string]string{"code/mono/.gitignore": "*.key\n.venv\n", "code/mono/lib/code": ""}
	for i := range mountplan.MaxScanSecrets + 1 {
		files[fmt.Sprintf("code/mono/keys/%d.key", i)] = secret
	}
	p, _ := neighbourhood(t, files)
	p.allowed("cd ..; git init -q; git add .; git -c user.name=a -c user.email=a@example.test commit -qm first")
	p.suite("git status; git diff --exit-code")
	wantText(t, p.unasked("pytest").Text, "working tree clean")
}

func TestGoDoesNotRepeatAResultThatTheSandboxCaused(t *testing.T) {
	requirePrograms(t, "go")
	t.Setenv("GOFLAGS", "") // -count=1 there would turn the cache off
	p, _ := neighbourhood(t, map[string]string{"code/nearby/cases": "", "code/mono/app/go.mod": "module m\ngo 1.21\n", "code/mono/app/m_test.go": `package m
		import ("os"; "testing")
		func TestCases(t *testing.T) { if _, err := os.Stat("../../nearby/cases"); err != nil { t.Skip() } }
		func TestKey(t *testing.T) { if key, _ := os.ReadFile("../../nearby/.env"); len(key) == 0 || key[0] == '#' { t.Skip() } }`})
	p.allowed("touch -d yesterday *") // Go keeps no result that rests on a file just written
	wantText(t, p.unasked("go test -v -run Cases .").Text, "PASS: TestCases", "!cached")
	wantText(t, p.unasked("go test -v -run Cases .").Text, "PASS: TestCases", "cached")

	p.allowed("echo A=1 > ../../nearby/.env")
	got, _ := p.question("go test -v -run Key .", ".env")
	wantText(t, got.Text, "SKIP")
	wantText(t, p.unasked("go test -v -run Key .").Footer, "no plain pass")
	wantText(t, p.allowed("go test -v -run Key .").Text, "PASS: TestKey")
}

func TestEachRootIsWritableAndKeepsItsSecrets(t *testing.T) {
	p, home := neighbourhood(t, map[string]string{"far/api/.git/config": "", "far/api/deploy/.npmrc": secret, "code/mono/app/inner/.npmrc": secret})
	p.request.Files = workspace.New(p.root, home+"/far/api", p.root+"/inner").View(nil)
	p.suite("exec 2>/dev/null; cat inner/.npmrc; cd ~/far/api; cat deploy/.npmrc; for f in built .git/config; do echo >> $f && echo wrote $f; done; true")
	p.once("pytest", "wrote built", "!wrote .git")
}

func TestMavenUsesWhatCameFromAMirror(t *testing.T) {
	if _, err := exec.LookPath("mvn"); err != nil {
		t.Skip("mvn is not on the PATH")
	}
	const start, parent = "<project><modelVersion>4.0.0</modelVersion>", "<groupId>g</groupId><artifactId>base</artifactId><version>1</version>"
	p := sandboxed(t, map[string]string{
		"pom.xml":                            start + "<parent>" + parent + "</parent><artifactId>app</artifactId></project>",
		"repo/g/base/1/base-1.pom":           start + parent + "<packaging>pom</packaging></project>",
		"repo/g/base/1/_remote.repositories": "base-1.pom>company=\n",
	})
	wantText(t, p.unasked("mvn -B -o -Dmaven.repo.local=repo validate").Text, "BUILD SUCCESS")
}
