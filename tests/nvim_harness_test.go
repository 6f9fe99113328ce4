package tests

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"patchpal-lsp/tests/llmtest"
)

// escape leaves any mode of Neovim. A lone Escape would be read as Alt with the next key.
const escape = "\x1c\x0e"

// A neovim is the real editor, with tests/nvim/init.lua.
type neovim struct {
	*terminal
	kill   func()
	starts int
	turns  int
}

// newNeovim installs the plugin as a user would. The server is not on PATH.
func newNeovim(t *testing.T, mode string, content files, steps ...llmtest.Step) *neovim {
	t.Parallel()
	needs(t, "nvim")
	p := newProject(t, content, steps...)
	p.configure(fmt.Sprintf(`{"mode": %q, "sandbox": "off"}`, mode))
	p.succeeds("setup", "nvim")
	return &neovim{terminal: p.terminal()}
}

// editing is Neovim with a file open and the server attached.
func editing(t *testing.T, mode, name string, content files, steps ...llmtest.Step) *neovim {
	nv := newNeovim(t, mode, content, steps...)
	nv.start(name)
	nv.awaitAttached()
	return nv
}

// editingPlainly is the same with no plugin.
func editingPlainly(t *testing.T, mode, name string, content files, steps ...llmtest.Step) *neovim {
	nv := newNeovim(t, mode, content, steps...)
	nv.start("--cmd", "let g:loaded_patchpal = 1", "-c", fmt.Sprintf("lua T.plain(%q)", binary(t)), "-c", "edit "+name)
	nv.awaitAttached()
	return nv
}

func (nv *neovim) start(args ...string) {
	config, err := filepath.Abs("nvim/init.lua")
	must(nv.t, err)
	socket := filepath.Join(nv.sockets, "nvim")
	os.Remove(socket)
	nv.turns = 0
	// It listens only once it has started, so that no question comes too early.
	listen := fmt.Sprintf("autocmd VimEnter * call v:lua.vim.uv.fs_rename(serverstart('%[1]s.new'), '%[1]s')", socket)
	nv.kill = nv.launch(append([]string{"nvim", "-u", config, "-i", "NONE", "--cmd", listen}, args...)...)
	nv.await("Neovim to listen", func() bool { _, err := os.Stat(socket); return err == nil })
	nv.starts++
	this := nv.starts
	nv.t.Cleanup(func() {
		if this == nv.starts && !nv.t.Failed() {
			lacks(nv.t, nv.lua("vim.fn.execute('messages')"), "stack traceback", "Error")
		}
	})
}

// lua returns the value of some code. It fails if Neovim waits at a prompt.
func (nv *neovim) lua(code string) string {
	nv.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), screenPatience)
	defer cancel()
	expression := "v:lua.T.evaluate('" + strings.ReplaceAll(code, "'", "''") + "')"
	cmd := exec.CommandContext(ctx, "nvim", "--clean", "--headless", "--server", filepath.Join(nv.sockets, "nvim"), "--remote-expr", expression)
	cmd.Env = nv.environ()
	out, err := cmd.CombinedOutput()
	if err != nil || strings.HasPrefix(string(out), "failed: ") {
		nv.t.Fatalf("%s: %v: %s\n%s", code, err, out, nv.screen())
	}
	return string(out)
}

func (nv *neovim) awaitLua(code, want string) {
	nv.t.Helper()
	got := ""
	defer func() {
		if got != want {
			nv.t.Logf("it is %q", got)
		}
	}()
	nv.await(code+" to be "+strconv.Quote(want), func() bool { got = nv.lua(code); return got == want })
}

func (nv *neovim) awaitAttached() {
	nv.t.Helper()
	nv.awaitLua("#vim.lsp.get_clients({ name = 'patchpal', bufnr = 0 })", "1")
}

func (nv *neovim) awaitText(name, want string) {
	nv.t.Helper()
	nv.awaitLua(fmt.Sprintf("T.text(%q)", name), want)
}

// ex types a command line.
func (nv *neovim) ex(command string) { nv.types(escape + ":" + command + "\r") }

func (nv *neovim) awaitEnd() {
	nv.t.Helper()
	nv.turns++
	nv.awaitLua("T.ends", strconv.Itoa(nv.turns))
}

// turn runs a prompt to its end, with or without the plugin.
func (nv *neovim) turn(prompt string) {
	nv.t.Helper()
	nv.lua(fmt.Sprintf("vim.cmd((vim.fn.exists(':PatchPal') == 2 and 'PatchPal ' or 'Prompt ') .. %q)", prompt))
	nv.awaitEnd()
}

// withAndWithoutPlugin tells one story with our plugin and with Neovim's own client.
func withAndWithoutPlugin(t *testing.T, story func(*testing.T, func(*testing.T, string, string, files, ...llmtest.Step) *neovim)) {
	t.Parallel()
	t.Run("plugin", func(t *testing.T) { story(t, editing) })
	t.Run("plain", func(t *testing.T) { story(t, editingPlainly) })
}
