package tests

import (
	"testing"

	"patchpal-lsp/tests/llmtest"
)

func TestAutoEditInTheHomeFolderAsksBeforeFilesThatProgramsRun(t *testing.T) {
	t.Parallel()
	notOnWindows(t, "the home folder is not $HOME")
	write := func(path string) llmtest.Step { return call("write_file", "path", path, "content", "x\n") }
	asks := []string{".bash_aliases", ".local/bin/ls", "bin/git", ".config/kitty/kitty.conf"}
	p := newProject(t, nil, write("notes/.todo"), write(asks[0]), write(asks[1]), write(asks[2]), write(asks[3]), done)
	p.root = p.home
	_ = p.command("run", "--mode", "auto-edit", "go").Run() // its status tells of the refusals
	tree := p.tree()
	equal(t, "an ordinary file", tree["notes/.todo"], "x\n")
	for i, name := range asks {
		equal(t, name, tree[name], "")
		contains(t, p.results()[i+1], "no terminal to ask on")
	}
}
