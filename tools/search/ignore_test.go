package search

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/workspace"
)

func untracked(t failer, dir string) string {
	listed := output(t, dir, "git", "ls-files", "-z", "--others", "--exclude-standard")
	return strings.ReplaceAll(strings.TrimSuffix(listed, "\x00"), "\x00", " ")
}

func TestRandomIgnoreFilesHideWhatGitHides(t *testing.T) {
	require(t, "git")
	p := create(t, nil)
	output(t, p.root, "git", "init", "-q")
	folders := []string{"", "a/", "a/a/", "a/b/", "a/b/a/", "b/", "b/a.c/", "B1/"}
	for _, folder := range folders {
		for _, name := range []string{"ab", "c", "a.o", "b.o", "#a", "!a", "a b", "[a]", "-", "é", "C", "1"} {
			write(t, p.root, files{folder + name: ""})
		}
	}
	piece := rapid.SampledFrom([]string{
		"a", "a", "b", "c", "ab", "B1", ".o", "*", "*", "?", "/", "/", "/**/", "/**", "[ab]", "[!a]", "[^a-b]", "[a-", "[]a]", "[a/]",
		"[[:digit:]]", "[[:upper:]]", "[[:nope:]]", `[\]-]`, `\[a]`, `\!`, `\#`, "#", " ", `\ `, `\`, "é", "-",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		start := rapid.SampledFrom([]string{"", "", "", "!", "!", "/", "**/", "!**/"}).Draw(t, "start")
		return start + strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "pieces"), "")
	})
	// Some versions of git take the "**" of "a**/b" as if it stood alone, against the manual.
	line = line.Filter(func(l string) bool {
		return !strings.Contains(strings.ReplaceAll("/"+strings.TrimPrefix(l, "!"), "/**", "/"), "**")
	})
	proptest.Check(t, func(rt *rapid.T) {
		for _, file := range []string{".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"} {
			mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(rt, "mark")
			ending := rapid.SampledFrom([]string{"\n", "\r\n", "\n", "\r\n", "\r"}).Draw(rt, "ending")
			write(rt, p.root, files{file: mark + strings.Join(rapid.SliceOfN(line, 0, 6).Draw(rt, file), ending)})
		}
		equal(rt, p.names(t, Scope{}), untracked(rt, p.root))
	})
}

func TestGlobalAndRepositorySettingsAreGits(t *testing.T) {
	require(t, "git")
	for name, home := range map[string]files{
		"default file":  {".config/git/ignore": "*.bak\n"},
		"excludesFile":  {".gitconfig": "[Core]\r\n\texcludesFile = \"~/my ignores\" ; mine\r\n", "my ignores": "*.bak\n", ".config/git/ignore": "keep\n"},
		"include":       {".gitconfig": "[include]\npath = more\n", "more": "[core] excludesfile=~/i\n", "i": "*.bak\n"},
		"includeIf":     {".gitconfig": "[includeIf \"gitdir:work/\"]\npath = yes\n[includeIf \"gitdir:play/\"]\npath = no\n", "yes": "[core]\nexcludesfile=~/i\n", "no": "[core]\nexcludesfile=~/j\n", "i": "*.bak\n"},
		"ignoreCase":    {".gitconfig": "[core]\nignoreCase\n", "work/.git/info/exclude": "*.BAK\n"},
		"lowest of all": {".config/git/ignore": "*.bak\nkeep\n", "work/.git/info/exclude": "!keep\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := workspace.Canonical(t.TempDir())
			t.Setenv("HOME", dir)
			t.Setenv("XDG_CONFIG_HOME", "")
			write(t, dir, files{"work/keep": "", "work/sub/old.bak": ""})
			p := open(t, filepath.Join(dir, "work"))
			output(t, p.root, "git", "init", "-q")
			write(t, dir, home)
			equal(t, untracked(t, p.root), "keep")
			equal(t, p.names(t, Scope{}), "keep")
		})
	}
}

func TestAWorkspaceInsideARepositoryFollowsItsRules(t *testing.T) {
	require(t, "git")
	top := create(t, files{".gitignore": "*.log\n/apps/web/gen\n", "apps/.gitignore": "!kept.log\n",
		"apps/web/a.log": "", "apps/web/kept.log": "", "apps/web/gen/x": "", "apps/web/main": ""})
	output(t, top.root, "git", "init", "-q")
	p := open(t, filepath.Join(top.root, "apps/web"))
	equal(t, p.names(t, Scope{}), "kept.log main")
	equal(t, untracked(t, p.root), "kept.log main")
}

func TestAWorktreeSharesItsRepositorysExcludes(t *testing.T) {
	require(t, "git")
	main := create(t, nil)
	output(t, main.root, "git", "init", "-q")
	output(t, main.root, "git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "start")
	p := create(t, nil)
	output(t, main.root, "git", "worktree", "add", "-q", "--detach", p.root)
	write(t, main.root, files{".git/info/exclude": "notes\n"})
	write(t, p.root, files{"notes": "", "code": ""})
	equal(t, p.names(t, Scope{}), "code")
	equal(t, untracked(t, p.root), "code")
}

func TestTrackedFilesAreNeverIgnored(t *testing.T) {
	require(t, "git")
	long := "out/" + strings.Repeat("x", 200)
	for _, c := range []struct{ hash, form string }{{"sha1", "--index-version=2"}, {"sha1", "--index-version=4"}, {"sha256", "--index-version=2"}, {"sha1", "--split-index"}} {
		p := create(t, files{".gitignore": "*.log\nout\n", "a.log": "", "b.log": "", "later.log": "", "src/c.log": "", "src/out/d": "",
			"out/.gitignore": "!*\n", "out/e": "", "out/in/f": "", "out/in/g": "", "out/other/h": "", long: ""})
		output(t, p.root, "git", "init", "-q", "--object-format="+c.hash)
		output(t, p.root, "git", "add", "-f", "a.log", "src/c.log", "out/in/f", long)
		output(t, p.root, "git", "update-index", c.form)
		output(t, p.root, "git", "add", "-f", "--intent-to-add", "later.log")
		equal(t, p.names(t, Scope{}), ".gitignore a.log later.log out/in/f "+long+" src/c.log")
		equal(t, p.names(t, Scope{Path: "out/in"}), "out/in/f out/in/g")
	}
}

func TestAResultSaysWhichOfGitsFilesWasTooLarge(t *testing.T) {
	for name, limit := range map[string]int64{"sub/.gitignore": maxRulesSize, ".git/index": maxGitIndexSize} {
		p := create(t, files{".git/index": "", ".gitignore": "*.log\n", "sub/.gitignore": "", "sub/a.log": "", "sub/b": ""})
		path := filepath.Join(p.root, name)
		must(t, os.Truncate(path, limit+1))
		found, err := p.Grep(t.Context(), p.view, Scope{}, Query{Pattern: "x", Limit: 1})
		must(t, err)
		listed, _, err := p.List(p.view, "sub", 9)
		must(t, err)
		_, skipped, err := p.Files(t.Context(), p.view, Scope{Path: "sub"})
		must(t, err)
		for _, s := range []Skipped{found.Skipped, listed.Skipped, skipped} {
			equal(t, strings.Contains(s.String(), OneLine(path)+" is over"), true)
		}
	}
}

func FuzzGitIndex(f *testing.F) {
	for _, version := range "\x02\x04" {
		f.Add("DIRC\x00\x00\x00" + string(version) + "\x00\x00\x00\x09" + strings.Repeat("\x00", 63) + "a\x00" + strings.Repeat("\xff", 80))
	}
	f.Fuzz(func(t *testing.T, data string) {
		if names := parseGitIndex(data, sha1Size); len(names) > len(data)/sha1Size {
			t.Errorf("%d names in %d bytes", len(names), len(data))
		}
	})
}

func TestWhichFilesAScopeHolds(t *testing.T) {
	tree := files{
		".gitignore": "node_modules\ndist\nout/*\n*.log\n", "a.go": "", "a/b.go": "", "a/c.ts": "", "a/gen/d.go": "", "a/x.log": "", ".hidden/h": "",
		"node_modules/p/dist/i.js": "", "out/o.js": "", "venv/.gitignore": "*\n", "venv/lib/v.py": "",
		"lib/.git/info/exclude": "mine\n", "lib/mine": "", "lib/own.log": "",
	}
	p := create(t, tree)
	check := func(scope Scope, want string) {
		t.Helper()
		equal(t, p.names(t, scope), want)
	}
	globs := func(patterns ...string) []string { return patterns }
	// lib is a repository of its own; the workspace is in none.
	check(Scope{}, ".gitignore .hidden/h a.go a/b.go a/c.ts a/gen/d.go lib/own.log")
	check(Scope{Path: "a"}, "a/b.go a/c.ts a/gen/d.go")
	check(Scope{Path: "a/x.log"}, "a/x.log")
	check(Scope{Path: "node_modules"}, "node_modules/p/dist/i.js")
	check(Scope{Path: "node_modules/p"}, "node_modules/p/dist/i.js")
	check(Scope{Path: "out"}, "out/o.js")
	check(Scope{Include: []string{"*.ts, gen/*.js,a/*.go"}}, "a/b.go a/c.ts")
	check(Scope{Path: "venv"}, "venv/.gitignore venv/lib/v.py")
	check(Scope{Include: globs("*.go")}, "a.go a/b.go a/gen/d.go")
	check(Scope{Include: globs("./*.go")}, "a.go")
	check(Scope{Include: globs("a/*.{go,ts}")}, "a/b.go a/c.ts")
	check(Scope{Include: globs("a/")}, "a/b.go a/c.ts a/gen/d.go")
	check(Scope{Include: globs("node_modules/**/*.js")}, "node_modules/p/dist/i.js")
	check(Scope{Include: globs(p.root+"/a/*.go", p.root+"/*.go")}, "a.go a/b.go")
	check(Scope{Path: "a", Include: globs("gen/*.go")}, "a/gen/d.go")
	check(Scope{Path: "a", Include: globs("a/gen/*.go")}, "a/gen/d.go")
	check(Scope{Include: globs("*.go", "!gen")}, "a.go a/b.go")
	check(Scope{Include: globs("*.go"), Exclude: globs("a/**")}, "a.go")
	check(Scope{Include: globs("a/gen/*"), Exclude: globs("a/")}, "")
	check(Scope{Accept: func(path string) bool { return strings.HasSuffix(path, ".ts") }}, "a/c.ts")
}

func TestRulesAboveAWorkspaceOutsideARepositoryDoNotCount(t *testing.T) {
	above := create(t, files{".gitignore": "*.go\n", "project/a.go": ""})
	equal(t, open(t, filepath.Join(above.root, "project")).names(t, Scope{}), "a.go")
}

func TestAProjectInAnIgnoredFolderKeepsItsOwnRules(t *testing.T) {
	home := create(t, files{".git/HEAD": "", ".gitignore": "*\n", "project/.gitignore": "*.o\n", "project/a.c": "", "project/a.o": ""})
	equal(t, open(t, filepath.Join(home.root, "project")).names(t, Scope{}), ".gitignore a.c")
}

func TestAConfigurationThatIncludesItselfEnds(t *testing.T) {
	p := create(t, files{".git/config": "[include]\npath=config\npath=config\n", "a": ""})
	equal(t, p.names(t, Scope{}), "a")
}

func TestManyStarsTakeNoExponentialTime(t *testing.T) {
	rules := &ignores{rules: parseIgnore(strings.Repeat("*a", 40) + "*[b]\n" + strings.Repeat("**/a/", 40) + "[b]")}
	path := strings.Repeat("a"+separator, 100) + strings.Repeat("a", 200)
	equal(t, rules.hides(&node{path: path, name: filepath.Base(path)}), false)
}

func FuzzIgnoreFile(f *testing.F) {
	for _, seed := range []string{"*.o\n!a.o", "/a/**/b/", `[[:alpha:]-\]]`, "a\\ \r\n#", "[!", "**", "!/", `\`, "[a-"} {
		f.Add(seed, "a.o")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		if name == "" || strings.ContainsAny(name, "/\\\n\r") {
			return
		}
		var exact []byte
		for _, c := range []byte(name) {
			exact = append(exact, '\\', c)
		}
		for _, kind := range []os.FileMode{0, os.ModeDir} {
			n := newNode("dir", name, kind)
			hides := func(text string) bool { return (&ignores{rules: parseIgnore(text)}).hides(n) }
			if !strings.Contains(text, "\r") {
				equal(t, hides(strings.ReplaceAll(text, "\n", "\r\n")), hides(text))
			}
			equal(t, hides(text+"\n"+string(exact)), true)
			equal(t, hides(text+"\n!"+string(exact)), false)
		}
	})
}

func FuzzGitConfig(f *testing.F) {
	for _, seed := range []string{"[core]\nexcludesfile=\"a\\", "[includeIf \"gitdir:[\"]path=x", "[", "=;"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		write(t, dir, files{"config": "#\n" + text + "\n[core]\nexcludesFile = last\n"})
		var config gitConfig
		config.read(filepath.Join(dir, "config"))
		equal(t, config.excludesFile, "last")
	})
}
