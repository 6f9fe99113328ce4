package tests

import (
	"testing"

	"patchpal-lsp/tests/fake"
)

func TestBuildsInTheSandboxReadWhatCursorignoreLists(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	needs(t, "make")
	p := newCursorProject(t, shell("rm -rf dist && mkdir -p dist && source node_modules/env.sh && make test | tee test.log; ls dist"),
		shell("cd dist && make -f ../node_modules/more.mk"), shell("touch x; grep -r Word .; git diff"), done)
	for name, text := range (files{
		"Makefile":            "test:\n\t@test -s deps.lock && cp node_modules/lib.txt dist/ && grep -c SECRET deps.lock && git log --format=%s\n",
		"node_modules/env.sh": "", "node_modules/lib.txt": "", "node_modules/more.mk": "all:\n\t@echo BUILT\n", "dist/old": "", "test.log": "",
	}) {
		p.write(name, text)
	}
	ed := p.open(fake.Ours, autoEdit)
	ed.Prompt("go").Done()
	results := p.results()
	contains(t, results[0], "1\nfirst\nlib.txt")
	contains(t, results[1], "BUILT")
	contains(t, results[2], "the notes")
	lacks(t, p.told(), "SECRET")
}

func TestOtherCommandsInTheSandboxDoNotSeeWhatCursorignoreLists(t *testing.T) {
	for _, command := range []string{"find . -iname '*.csv' | xargs cat", "sh show.sh", "git archive HEAD | tar xO"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			needsSandbox(t)
			needs(t, "make")
			p := newCursorProject(t, shell("make test"), shell(command), shell("sh packages.sh"), shell("make test"), done)
			for name, text := range (files{"show.sh": "cat data/* private/*\n", "packages.sh": "cat node_modules/*\n",
				"node_modules/lib.txt": "a library\n", "Makefile": "test:\n\t@git log --format=%s\n"}) {
				p.write(name, text)
			}
			ed := p.open(fake.Ours, autoEdit)
			ed.Prompt("go").Attend(func(d *fake.Dialog) { d.Choose("Deny") })
			lacks(t, p.told(), "SECRET")
			contains(t, p.results()[2], "a library")
			contains(t, p.results()[3], "first")
		})
	}
}

func TestASandboxedSearchAsksIfItCannotSkipWhatCursorignoreLists(t *testing.T) {
	t.Parallel()
	needsSandbox(t)
	p := newCursorProject(t, shell("touch x; grep -r Word ."), done)
	p.write("other/private", "a file with the name of a listed folder")
	ed := p.open(fake.Ours, autoEdit)
	turn := ed.Prompt("go")
	dialog := ed.AwaitDialog()
	contains(t, dialog.Message, "listed in .cursorignore.")
	dialog.Choose("Deny")
	turn.Done()
	lacks(t, p.told(), "SECRET")
}
