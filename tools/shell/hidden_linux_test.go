package shell

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/shell/mountplan"
)

// neighbourhood makes a home folder with these files, and code/mono/app in it the workspace.
func neighbourhood(t *testing.T, files map[string]string) (p *project, home string) {
	p, home = sandboxed(t, nil), t.TempDir()
	cache, _ := os.UserCacheDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	for name, folder := range map[string]string{"PYENV_ROOT": ".pyenv", "RUSTUP_HOME": ".rustup"} {
		t.Setenv(name, cmp.Or(os.Getenv(name), filepath.Join(os.Getenv("HOME"), folder)))
	}
	t.Setenv("HOME", home)
	p.write(filepath.Join(home, "code/mono/app/README"), "")
	for name, text := range files {
		p.write(filepath.Join(home, name), text)
	}
	p.enter(filepath.Join(home, "code/mono/app"))
	return p, home
}

func TestSandboxShowsOtherProjectsWithoutTheirSecrets(t *testing.T) {
	password := "[remote \"origin\"]\n\turl = https://me:" + secret + "@example.test\n[user]\n\tname = kept\n"
	secrets := []string{"code/other/.env", "code/other/a/b/c/tls.key", "code/mono/api/deploy/id_rsa", "code/mono/.env.local", "code/.env",
		"far/away/.docker/config.json", ".config/tool/credentials.json", ".gradle/release.jks", "code/other/private/notes"}
	files := map[string]string{
		"code/other/lib.py": "library", "code/other/.git/config": password, "code/mono/.git/HEAD": "", "code/mono/.git/config": password,
		"code/mono/app/inner/.git/config": password, ".gitconfig": password,
	}
	for _, name := range secrets {
		files[name] = secret
	}
	p, home := neighbourhood(t, files)
	p.denied = filepath.Join(home, "code/other/private")
	p.suite("cat ../../other/lib.py ../.git/config ../../other/.git/config inner/.git/config ~/.gitconfig")
	wantText(t, p.unasked("pytest").Text, "library", "kept", "!"+secret)

	for i, name := range secrets {
		var streamed strings.Builder
		p.suite("cat ~/" + name + " | tee copy")
		got, _ := p.run(fmt.Sprint("pytest -k ", i), RunOptions{Progress: func(text string) { streamed.WriteString(text) }})
		copied, _ := os.ReadFile(filepath.Join(p.root, "copy"))
		wantText(t, got.Text+streamed.String()+string(copied), "!"+secret)
		wantText(t, got.Footer, "no plain pass", "could not read "+filepath.Join(home, name))
	}
	p.suite("grep -R hunter ~ ../.. 2>/dev/null; true")
	got, _ := p.run("pytest", RunOptions{})
	wantText(t, got.Text, "!"+secret)
}

func TestSuiteThatSkipsWithoutItsDataGetsIt(t *testing.T) {
	p, _ := neighbourhood(t, map[string]string{"data/sets/cases.txt": "three cases"})
	p.suite("if [ -e ~/data/sets/cases.txt ]; then cat ~/data/sets/cases.txt; else echo skipped; fi")
	p.once("pytest", "three cases", "!skipped")
}

func TestLargeRepositoryIsSeenWithoutItsSecrets(t *testing.T) {
	files := map[string]string{"code/mono/.git/HEAD": "", "code/mono/lib/code.py": "library"}
	for i := range mountplan.MaxScanSecrets + 1 {
		files[fmt.Sprintf("code/mono/keys/%d.key", i)] = secret
	}
	p, _ := neighbourhood(t, files)
	p.suite("cat ../lib/code.py; ls ../keys | wc -l")
	p.once("pytest", "library", fmt.Sprint(mountplan.MaxScanSecrets+1))
	p.suite("cat ../keys/7.key")
	got, _ := p.question("pytest", "7.key")
	wantText(t, got.Text, "!"+secret)
}

func TestDependenciesByPathWorkInTheSandbox(t *testing.T) {
	for _, c := range []struct {
		program, setUp, line, want string
		files                      map[string]string
	}{
		{"go", "", "go test -count=1 .", "ok  \tm", map[string]string{
			"code/lib/go.mod": "module lib\ngo 1.21\n", "code/lib/lib.go": "package lib\nconst One = 1\n",
			"code/mono/app/go.mod":    "module m\ngo 1.21\nrequire lib v0.0.0\nreplace lib => ../../lib\n",
			"code/mono/app/m_test.go": "package m\nimport (\"lib\"; \"testing\")\nfunc TestM(t *testing.T) { _ = lib.One }\n"}},
		{"python3", "python3 -m venv --without-pip ~/envs/app && ln -s ~/envs/app .venv && echo ~/code/lib > $(echo .venv/lib/*/site-packages)/lib.pth",
			"python -m unittest", "Ran 1 test", map[string]string{
				"code/lib/shared.py":      "one = 1\n",
				"code/mono/app/test_m.py": "import unittest, shared\nclass T(unittest.TestCase):\n  def test(self):\n    self.assertEqual(shared.one, 1)\n"}},
		{"node", "mkdir node_modules && ln -s ~/code/lib node_modules/lib", "node --test", "pass 1", map[string]string{
			"code/lib/index.js": "exports.one = 1\n", "code/mono/app/m.test.js": `require("node:test")("m", () => require("assert").equal(require("lib").one, 1))`}},
		{"cargo", "", "cargo test --lib", "1 passed", map[string]string{
			"code/lib/Cargo.toml": "[package]\nname = \"shared\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "code/lib/src/lib.rs": "pub const ONE: u8 = 1;",
			"code/mono/app/Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\nshared = { path = \"../../lib\" }\n",
			"code/mono/app/src/lib.rs": "#[test] fn m() { assert_eq!(shared::ONE, 1) }"}},
	} {
		t.Run(c.program, func(t *testing.T) {
			requirePrograms(t, c.program)
			c.files["code/lib/deploy/.env"] = secret
			p, _ := neighbourhood(t, c.files)
			if c.setUp != "" {
				p.allowed(c.setUp)
			}
			got := p.unasked(c.line)
			wantText(t, got.Text+footer(got), c.want, "(inside)", "!no plain pass")
		})
	}
}

func TestFolderThatMakesAFileSecretKeepsItsName(t *testing.T) {
	p := sandboxed(t, map[string]string{"ops/.docker/config.json": secret, "conf/prod/notes": secret})
	p.denied = "conf/prod"
	p.suite("mv ops/.docker ops/plain; mv conf other; touch conf/new")
	p.unasked("pytest")
	if p.has("ops/plain") || p.has("other") || !p.has("conf/new") {
		t.Error("the folders are not as they should be")
	}
}

func TestSandboxHidesAHistoryThatHoldsASecret(t *testing.T) {
	const commit = "git -c user.name=a -c user.email=a@example.test commit -q"
	const add = "echo " + secret + " > .env; git add .env; "
	many := fmt.Sprintf("mkdir many; for i in $(seq %d); do echo $i > many/$i; done; git add many; %s -m many; git repack -qd; ", mountplan.SmallHistory+1, commit)
	for name, c := range map[string]struct{ dir, before, plant string }{
		"tracked":         {".", "", add + commit + " -m x"},
		"deleted":         {".", "", add + commit + " -m x; git rm -q .env; " + commit + " -m y"},
		"amended away":    {".", "", add + commit + " -m x; git rm -q .env; " + commit + " --amend --allow-empty -m y"},
		"only staged":     {".", "", add + "rm .env"},
		"unstaged again":  {".", "", add + "git reset -q"},
		"behind a link":   {".", "", "echo " + secret + " > netrc; ln -s $PWD/netrc ~/.netrc; git add netrc; " + commit + " -m x"},
		"start-up file":   {"~", "", "echo " + secret + " > .zshrc; git add .zshrc; " + commit + " -m x"},
		"stashed":         {".", "", add + "git -c user.name=a -c user.email=a@example.test stash -q"},
		"denied":          {".", "", "echo " + secret + " > private; git add private; " + commit + " -m x"},
		"large":           {".", many, add + commit + " -m x; git rm -q .env; " + commit + " -m y"},
		"unstaged there":  {"../../other", "", add + "git reset -q"},
		"another project": {"../../other", "", add + commit + " -m x; git rm -q .env; " + commit + " -m y"},
	} {
		t.Run(name, func(t *testing.T) {
			requirePrograms(t, "git")
			p, _ := neighbourhood(t, map[string]string{"code/other/README": "", "README": ""})
			p.denied = "private"
			p.allowed("cd " + c.dir + "; git init -q; git add README; " + commit + " -m first; " + c.before)
			p.suite("cd " + c.dir + "; git log --format=%s && git cat-file --batch-all-objects --batch | grep -a hunter; true")
			got := p.unasked("pytest")
			wantText(t, got.Text+got.Footer, "first", "!no plain pass")

			p.allowed("cd " + c.dir + "; " + c.plant)
			got, _ = p.question("pytest", "history")
			wantText(t, got.Text, "!"+secret)
		})
	}
}

func TestGoBuildsWithoutTheHistory(t *testing.T) {
	sandboxed(t, nil)
	requirePrograms(t, "go")
	cache, _ := os.UserCacheDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	p := repositoryWithSecrets(t)
	p.write("go.mod", "module m\ngo 1.21\n")
	p.write("cmd/main.go", "package main\nfunc main() {}\n")
	wantText(t, p.unasked("go list ./cmd").Footer, "!no plain pass") // it would ask git for a version stamp
}

func TestGoBuildsWithoutALargeHistory(t *testing.T) {
	requirePrograms(t, "go", "git")
	p, _ := neighbourhood(t, map[string]string{"code/mono/app/go.mod": "module m\ngo 1.21\n", "code/mono/app/main.go": "package main\nfunc main() {}\n", "code/mono/app/.env": secret})
	t.Setenv("GOFLAGS", "")
	p.allowed(fmt.Sprintf("git init -q; mkdir many; for i in $(seq %d); do echo $i > many/$i; done; git add .; git -c user.name=a -c user.email=a@example.test commit -qm x", mountplan.SmallHistory+1))
	wantText(t, p.unasked("go list .").Footer, "!no plain pass")
}

func TestTestsInAWorktreeCanUseGit(t *testing.T) {
	requirePrograms(t, "git")
	p, home := neighbourhood(t, map[string]string{"code/main/README": "", "code/main/.env": secret})
	p.allowed("cd ~/code/main; git init -q; git add README; git -c user.name=a -c user.email=a@example.test commit -qm first; git worktree add -q ~/trees/fix")
	p.enter(filepath.Join(home, "trees/fix"))
	p.suite("git log --format=%s")
	p.once("pytest", "first")
}

func TestCopyOfACommittedTemplateHidesNoHistory(t *testing.T) {
	requirePrograms(t, "git")
	p := sandboxed(t, map[string]string{".env.example": "A=1", ".env": "A=1"})
	p.allowed("git init -q; git add .env.example; git -c user.name=a -c user.email=a@example.test commit -qm first")
	p.suite("git log --format=%s")
	p.once("pytest", "first")
}

func TestSecretSavedDuringARunIsNotShown(t *testing.T) {
	for name, c := range map[string]struct {
		file, print string
		shown       bool
	}{
		"created":      {"conf/.env", `. conf/.env; echo "wrong key $KEY"; exit`, false},
		"replaced":     {".env", "cat .env; exit", false},
		"long output":  {"conf/.env", "seq 3000; cat conf/.env; seq 3000; exit", false},
		"still runs":   {"conf/.env", "cat conf/.env", false},
		"never quoted": {"conf/.env", "echo all is true; exit", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sandboxed(t, map[string]string{".env": "KEY=old", "conf/app": ""})
			p.suite("touch ready; sleep 0.3; until [ -e go ]; do sleep 0.01; done\n" + c.print + "\nsleep 60")
			p.background("pytest", RunOptions{})
			eventually(t, "the suite started", func() bool { return p.has("ready") })
			p.write("saving", "DEBUG=true\r\nKEY='"+secret+"'\n")
			if err := os.Rename(filepath.Join(p.root, "saving"), filepath.Join(p.root, c.file)); err != nil {
				t.Fatal(err)
			}
			p.write("go", "")
			var seen string
			eventually(t, "the job ended", func() bool {
				running := p.List()[0].Running
				seen, _ = p.Peek("job-1")
				wantText(t, seen, "!"+secret)
				return !running
			})
			if c.shown {
				wantText(t, seen, "all is true")
			} else {
				wantText(t, seen, "withheld", c.file, "!The whole output is in")
			}
		})
	}
}
