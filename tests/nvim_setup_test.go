package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// examples returns the Lua blocks of a Markdown or help file.
func examples(t *testing.T, path string) (blocks []string) {
	text, err := os.ReadFile(path)
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)(?:```|>)lua\n(.*?)\n(?:```|<\n)").FindAllSubmatch(text, -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

func TestNeovimRunsTheExamplesOfItsManual(t *testing.T) {
	nv := newNeovim(t, "ask", files{"a": "a\n"}, edit("a", "a", "x"))
	const pluginManagers = 2
	all := append(examples(t, "../docs/neovim.md")[pluginManagers:], examples(t, "../editors/nvim/doc/patchpal.txt")...)
	equal(t, "examples", len(all), 4)
	config := filepath.Join(nv.home, "examples.lua")
	nv.write(config, strings.Join(all, "\n"))
	nv.start("--cmd", "source "+config, "a")
	nv.sees("idle · scripted")
	nv.types(`V\ae`)
	nv.sees("Edit:")
	nv.types("make it x\r")
	nv.sees("Allow for session", "waiting · scripted")
	nv.types(`\ay`)
	nv.awaitFile("a", "x\n")
	nv.awaitEnd()
	nv.types(`]aV\ac`)
	nv.sees("With a:1-1")
}

func TestNeovimLoadsThePluginFromTheRepository(t *testing.T) {
	nv := newNeovim(t, "ask", files{"a": "a\n"}, say("Hello from the clone."))
	must(t, os.RemoveAll(nv.env["XDG_DATA_HOME"]))
	origin := filepath.Join(nv.home, "patchpal-lsp")
	must(t, os.CopyFS(filepath.Join(origin, "editors", "nvim"), os.DirFS("../editors/nvim")))
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm plugin"} {
		git := exec.Command(needs(t, "git"), strings.Fields(args)...)
		git.Dir, git.Env = origin, nv.environ()
		must(t, git.Run())
	}
	spec := filepath.Join(nv.home, "spec.lua")
	nv.write(spec, "vim.fn.confirm = function() return 1 end\n"+examples(t, "../docs/neovim.md")[0])
	nv.start("--cmd", "set messagesopt=wait:0,history:500", "--cmd", "source "+spec)
	clone := nv.lua("vim.pack.get()[1].path")
	must(t, os.Mkdir(filepath.Join(clone, "bin"), 0o755))
	must(t, os.Symlink(binary(t), filepath.Join(clone, "bin", "patchpal-lsp")))
	equal(t, "modules at the start", nv.lua("vim.tbl_filter(function(name) return name:find('^patchpal') end, vim.tbl_keys(package.loaded))"), "{}")
	nv.turn("hello")
	nv.sees("Hello from the clone.")
	nv.ex("help patchpal-options")
	nv.sees("The defaults:")

	tags := filepath.Join(clone, "editors", "nvim", "doc", "tags")
	shipped, _ := os.ReadFile(tags)
	nv.lua(fmt.Sprintf("vim.cmd.helptags(%q)", filepath.Dir(tags)))
	generated, _ := os.ReadFile(tags)
	equal(t, "doc/tags, which :helptags writes", string(shipped), string(generated))
}

func TestSetupNeovimReplacesOnlyItsOwnCopy(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	app := "nvim"
	if runtime.GOOS == "windows" {
		app = "nvim-data"
	}
	installed := filepath.Join(p.env["XDG_DATA_HOME"], app, "site", "pack", "patchpal", "start", "patchpal")
	leftover := filepath.Join(installed, "plugin", "old.lua")
	p.write(leftover, "")
	contains(t, p.exits(1, "setup", "nvim").stderr, "move it away")
	p.write(filepath.Join(installed, "server-path"), "/an/older/one\n")
	contains(t, p.succeeds("setup", "nvim").stdout, installed)
	if _, err := os.Stat(leftover); err == nil {
		t.Error("a file of the older copy is left")
	}
}
