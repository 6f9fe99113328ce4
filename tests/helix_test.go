package tests

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

// A helix is the real editor, set up by "setup helix" alone.
type helix struct{ *terminal }

func (p *project) helixFile(name string) string {
	return filepath.Join(p.env["XDG_CONFIG_HOME"], "helix", name)
}

func startHelix(t *testing.T, mode, name string, content files, steps ...llmtest.Step) helix {
	return startHelixWith(t, "", mode, name, content, steps...)
}

func startHelixWith(t *testing.T, config, mode, name string, content files, steps ...llmtest.Step) helix {
	t.Parallel()
	needs(t, "hx")
	p := newProject(t, content, steps...)
	p.configure(fmt.Sprintf(`{"mode": %q, "sandbox": "off"}`, mode))
	p.write(p.helixFile("languages.toml"), p.succeeds("setup", "helix", "ini", "diff", "markdown", "go").stdout)
	// Ctrl-G leaves insert mode, since a lone Escape would be read as Alt with the next key.
	p.write(p.helixFile("config.toml"), "[keys.insert]\nC-g = 'normal_mode'\n"+config)
	hx := helix{p.terminal()}
	hx.launch("hx", name)
	hx.sees("NOR")
	hx.await("the server", func() bool {
		hx.types(":lsp-workspace-command patchpal.statu\t")
		hx.sees(":lsp-workspace-command patchpal.statu")
		ready := strings.Contains(hx.screen(), "patchpal.status")
		hx.types("\x03")
		hx.seesNo(":lsp-workspace-command")
		return ready
	})
	return hx
}

func (hx helix) command(name, argument string) {
	hx.types(fmt.Sprintf(":lsp-workspace-command patchpal.%s %s\r", name, argument))
}

// chooseAction opens the menu of code actions, which must have a title, and picks the one so many below the first.
func (hx helix) chooseAction(title string, below int) {
	hx.t.Helper()
	hx.types(" a")
	hx.sees(title)
	hx.types(strings.Repeat("\x0e", below) + "\r")
}

func TestHelixRunsAComment(t *testing.T) {
	const comment = "; patchpal: use port 8080\n"
	hx := startHelix(t, "ask", "a.ini", files{"a.ini": comment + ini},
		edit("a.ini", comment+"port=3000", "port=8080"), shell("cp a.ini copy"), say("# Changed\n\nThe port is 8080 now."))
	hx.types("geoname=unsaved\x07gg")
	hx.chooseAction("Run with PatchPal: use port 8080", 0)
	hx.sees("Edit a.ini (+1 -2)?")
	contains(t, hx.told(), "name=unsaved")
	hx.chooseAction("Show diff", 4)
	hx.sees("+port=8080")
	hx.chooseAction("Allow for session", 0)
	hx.sees("Run cp a.ini copy?", "name=unsaved")
	hx.types(":write\r")
	hx.awaitFile("a.ini", "port=8080\n\nname=a\nname=unsaved\n")
	hx.command("answer", `"Allow"`)
	hx.sees("The port is 8080 now.")
	equal(t, "what the command saw", hx.tree()["copy"], "port=8080\n\nname=a\nname=unsaved\n")

	hx.types(":quit\r")
	hx.command("undo", "")
	hx.sees("port=3000")
	hx.types(":write\r")
	hx.awaitFile("a.ini", comment+ini+"name=unsaved\n")
}

func TestHelixKeepsEveryByte(t *testing.T) {
	before := files{"a.ini": "é😀z\n", "crlf.ini": "a\r\nb\r\n", "mixed.ini": "a\r\nb\n", "bom.ini": "\ufeffa\n", "latin1.ini": "\xe9\na\n", "noeol.ini": "a", "empty.ini": ""}
	hx := startHelix(t, "auto-edit", "a.ini", before, llmtest.Calls(
		edit("a.ini", "z\n", "y\nend\n"), edit("crlf.ini", "a\n", "x\ny\n"), edit("mixed.ini", "b", "x"), edit("bom.ini", "a", "x"),
		edit("latin1.ini", "a", "x"), edit("noeol.ini", "a", "x"), create("empty.ini", "x\n"), create("new/b.ini", "x\n")), say("All edited."))
	hx.command("run", `"edit them"`)
	hx.sees("All edited.")
	lacks(t, strings.Join(hx.results(), "\n"), "Error")
	hx.types(":write-all\r")
	want := files{
		"a.ini": "é😀y\nend\n", "crlf.ini": "x\r\ny\r\nb\r\n", "mixed.ini": "a\r\nx\n", "bom.ini": "\ufeffx\n",
		"latin1.ini": "\xe9\nx\n", "noeol.ini": "x", "empty.ini": "x\n", "new/b.ini": "x\n",
	}
	for name, text := range want {
		hx.awaitFile(name, text)
	}
}

func TestHelixShowsAnAnswerOnlyWhenTypingPauses(t *testing.T) {
	release := make(chan struct{})
	hx := startHelix(t, "ask", "a.ini", files{"a.ini": "\n"}, llmtest.Gate(release, say("Two\nlines.")))
	hx.command("run", `"explain"`)
	hx.types("i#")
	typed := "#"
	for i := range 30 {
		if i == 3 {
			close(release)
		}
		hx.types("x")
		typed += "x"
		hx.sees(typed)
	}
	hx.sees("lines.", typed)
}

func TestSetupHelixKeepsEachLanguagesServers(t *testing.T) {
	t.Parallel()
	needs(t, "hx")
	p := newProject(t, nil)
	servers := func(language string) string {
		cmd := exec.Command("hx", "--health", language)
		cmd.Dir, cmd.Env = p.root, p.environ()
		out, err := cmd.CombinedOutput()
		must(t, err)
		plain := regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(string(out), "")
		names := ""
		for _, match := range regexp.MustCompile(`(?m)^  [✓✘] ([\w-]+): `).FindAllStringSubmatch(plain, -1) {
			names += match[1] + " "
		}
		return names
	}
	own := "[language-server.mine]\ncommand = 'sh'\n\n[[language]]\nname = 'rust'\nlanguage-servers = ['mine']\n\n" +
		"[[language]]\nname = 'python'\nlanguage-servers = [{ name = 'mine', only-features = ['format'] }]"
	p.write(p.helixFile("languages.toml"), own)
	goServers := servers("go")
	contains(t, goServers, "gopls")

	added := p.succeeds("setup", "helix").stdout
	p.write(p.helixFile("languages.toml"), own+added)
	equal(t, "go", servers("go"), "patchpal "+goServers)
	equal(t, "rust", servers("rust"), "patchpal mine ")
	equal(t, "python", servers("python"), "mine ")
	contains(t, added, "# python: add")
	equal(t, "a second run", p.succeeds("setup", "helix", "go", "rust").stdout, "")
	contains(t, p.exits(2, "setup", "helix", "klingon").stderr, "klingon")
}
