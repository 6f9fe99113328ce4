package tests

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// In each language, Cart and Order have a method of one name, and Cart's is used in an open and in a closed file.
var realServers = []struct {
	command, filetype, build string
	content                  files
	declarer, open, closed   string
	name, typed              string
	signature, longer        string
}{
	{
		command: "gopls", filetype: "go", build: "go build ./...", declarer: "cart/cart.go", open: "show.go", closed: "pay.go", name: "Total",
		typed: "func Again(c cart.Cart) int { return c.Total() }", signature: "Sum() int", longer: "Sum(tax int) int",
		content: files{
			"go.mod":       "module shop\n\ngo 1.24\n",
			"cart/cart.go": "package cart\n\ntype Cart struct{}\n\nfunc (c Cart) Total() int { return 1 }\n\ntype Order struct{}\n\nfunc (o Order) Total() int { return 2 }\n",
			"show.go":      "package shop\n\nimport \"shop/cart\"\n\nfunc Show(c cart.Cart) int { return c.Total() }\n",
			"pay.go":       "package shop\r\n\r\nimport \"shop/cart\"\r\n\r\nfunc Pay(c cart.Cart, o cart.Order) int { return len(\"é😀\") + c.Total() + o.Total() }\r\n",
		},
	},
	{
		command: "pyright-langserver --stdio", filetype: "python", build: "pyright", declarer: "cart.py", open: "show.py", closed: "pay.py", name: "total",
		typed: "def again(c: Cart): return c.total()", signature: "Sum(self)", longer: "Sum(self, tax)",
		content: files{
			"cart.py": "class Cart:\n    def total(self):\n        return 1\n\nclass Order:\n    def total(self):\n        return 2\n",
			"show.py": "from cart import Cart\n\ndef show(c: Cart):\n    return c.total()\n",
			"pay.py":  "\ufefffrom cart import Cart, Order\n\ndef Pay(c: Cart, o: Order):\n    return len(\"é😀\") + c.total() + o.total()\n",
		},
	},
	{
		command: "typescript-language-server --stdio", filetype: "typescript", build: "tsc", declarer: "cart.ts", open: "show.ts", closed: "pay.ts", name: "total",
		typed: "export const again = (c: Cart) => c.total();", signature: "Sum()", longer: "Sum(tax: number)",
		content: files{
			"tsconfig.json": `{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}`,
			"cart.ts":       "export class Cart {\n  total() { return 1; }\n}\nexport class Order {\n  total() { return 2; }\n}\n",
			"show.ts":       "import { Cart } from './cart';\n\nexport const show = (c: Cart) => c.total();\n",
			"pay.ts":        "import { Cart, Order } from './cart';\n\nexport function Pay(c: Cart, o: Order) { return 'é😀'.length + c.total() + o.total(); }",
		},
	},
}

// enableServer sets a server up as nvim-lspconfig does: it attaches to a file only once a function has found the root.
func (nv *neovim) enableServer(command, filetype string) {
	nv.lua(fmt.Sprintf(`vim.lsp.config(%[1]q, { cmd = vim.split(%[2]q, ' '), filetypes = { %[3]q },
		root_dir = function(_, found) vim.defer_fn(function() found(vim.fn.getcwd()) end, 20) end,
		init_options = { disableAutomaticTypingAcquisition = true } }) vim.lsp.enable(%[1]q)`, strings.Fields(command)[0], command, filetype))
}

func TestNeovimRenamesByItsOwnServersFromAColdStart(t *testing.T) {
	t.Parallel()
	for _, c := range realServers {
		t.Run(c.filetype, func(t *testing.T) {
			needs(t, strings.Fields(c.command)[0])
			nv := editing(t, "auto-edit", c.open, c.content, call("rename_symbol", "path", c.declarer, "symbol", "Cart."+c.name, "new_name", "Sum"), done)
			nv.lua(fmt.Sprintf("vim.fn.append('$', %q)", c.typed))
			typed := c.content[c.open] + c.typed + "\n"
			nv.enableServer(c.command, c.filetype)
			nv.turn("rename it")

			renamed := strings.NewReplacer("c."+c.name, "c.Sum").Replace
			contains(t, nv.lastResult(), "By meaning", "2 places where the name means another symbol")
			lacks(t, nv.lastResult(), "iagnostics")
			nv.awaitText(c.open, renamed(typed))
			equal(t, "the closed file", nv.tree()[c.closed], renamed(c.content[c.closed]))
			equal(t, "windows, and the buffer in view", nv.lua("#vim.api.nvim_list_wins() .. vim.fn.expand('%:t')")[1:], c.open)
			nv.ex("PatchPal undo")
			nv.awaitText(c.open, typed)
			nv.await("every byte to be back", func() bool { return fmt.Sprint(nv.tree()) == fmt.Sprint(c.content) })

			nv.lua("require('patchpal.project').running():command('redo')")
			nv.awaitText(c.open, renamed(typed))
			nv.lua("vim.cmd('silent wall')")
			build := exec.Command("sh", "-c", c.build)
			build.Dir, build.Env = nv.root, nv.environ()
			if out, err := build.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", c.build, err, out)
			}

			nv.lua(fmt.Sprintf("vim.cmd('silent! bdelete %s')", c.closed))
			nv.model.Add(call("structural_analysis", "mode", "callers", "symbol", "Cart.Sum"), done)
			nv.turn("who calls it?")
			contains(t, nv.lastResult(), "Callers of Sum (3):", "[Pay]", "By meaning")
			equal(t, "the closed file is listed", nv.lua(fmt.Sprintf("vim.fn.buflisted(%q)", c.closed)), "0")
			nv.lua("require('patchpal.forward').release()")
			equal(t, "the closed file is loaded", nv.lua(fmt.Sprintf("vim.fn.bufloaded(%q)", c.closed)), "0")

			nv.model.Add(edit(c.declarer, c.signature, c.longer), done)
			nv.turn("add a parameter")
			contains(t, nv.lastResult(), "New diagnostics:", c.closed+":", c.open+":")
		})
	}
}

func TestNeovimSaysThatAServerCrashed(t *testing.T) {
	nv := editing(t, "auto-edit", "cart.go", shop, renameTotal, done, edit("cart.go", "return 1", "return 2"), done)
	nv.lua(`vim.lsp.start({ name = 'frail', cmd = function()
		local crashed = false
		return {
			request = function(method, _, reply)
				crashed = method ~= 'initialize'
				if not crashed then reply(nil, { capabilities = { definitionProvider = true, renameProvider = true } }) end
				return true, 1
			end,
			notify = function() return true end, is_closing = function() return crashed end, terminate = function() end,
		}
	end })`)
	nv.turn("rename it")
	contains(t, nv.lastResult(), "nothing was renamed: frail: the server has stopped")
	nv.wantTree(shop)
	nv.lua("vim.lsp.buf_detach_client(0, T.client('frail').id)") // as Neovim does when the process has exited
	nv.turn("edit it")
	contains(t, nv.lastResult(), "Edited cart.go.", "did not check 1 file")
}

func TestNeovimsServersLearnWhatACommandAndItsUndoChanged(t *testing.T) {
	needs(t, "gopls")
	content := files{
		"go.mod":  "module shop\n\ngo 1.24\n",
		"show.go": "package shop\n\nfunc Show() int { return price() + tax() }\n",
		"tax.go":  "package shop\n\nfunc tax() int { return 1 }\n",
		"cost.go": "package shop\n\nfunc price() int { return 1 }\n",
	}
	check := call("diagnostics", "path", "show.go")
	nv := editing(t, "yolo", "show.go", content, call("structural_analysis", "mode", "type", "symbol", "tax"), shell("rm tax.go cost.go"), done, check, done)
	nv.enableServer("gopls", "go")
	nv.turn("delete one file that is loaded, and one that is not")
	contains(t, nv.lastResult(), "undefined: price", "undefined: tax")
	nv.ex("PatchPal undo")
	nv.await("the files to be back", func() bool { return len(nv.tree()) == len(content) })
	nv.turn("check it")
	contains(t, nv.lastResult(), "No problems", "Checked by a language server: show.go")
}

func TestNeovimChecksAnEditThatStartsTheServer(t *testing.T) {
	c := realServers[0]
	needs(t, c.command)
	nv := editing(t, "auto-edit", "go.mod", c.content, edit(c.declarer, "Total() int { return 1", "Total(tax int) int { return 1"), done)
	nv.enableServer(c.command, c.filetype)
	nv.turn("add a parameter")
	// On a busy machine the server may be too slow, but the result must not pass for a clean one.
	if result := nv.lastResult(); !strings.Contains(result, "did not check") {
		contains(t, result, c.closed+":5: error: not enough arguments")
	}
}

func TestNeovimRenamesAPythonMethodWithItsOverrides(t *testing.T) {
	needs(t, "pyright-langserver")
	// Each "@" is the method that is renamed.
	marked := files{
		"base.py": "class Base:\n    def @(self): ...\n\nclass Meta(type):\n    def total(cls): ...\n\nclass Other:\n    def total(self): ...\n",
		"mid.py":  "import base\n\nclass Mid[T](base.Base): ...\n",
		"cart.py": "from base import Meta, Other\nfrom mid import Mid\n\nclass Cart(  # not (Other\n    Mid[Other], metaclass=Meta\n):\n    def @(self): super().@()\n",
		"gift.py": "from base import Base as B, Other\n\nclass Gift(B):\n    def @(self): ...\n\nGift().@()\nOther().total()\n",
	}
	named := func(name string) files {
		content := files{}
		for path, text := range marked {
			content[path] = strings.ReplaceAll(text, "@", name)
		}
		return content
	}
	nv := editing(t, "auto-edit", "mid.py", named("total"), call("rename_symbol", "path", "cart.py", "symbol", "Cart.total", "new_name", "amount"), done)
	nv.enableServer("pyright-langserver --stdio", "python")
	nv.turn("rename it")
	nv.wantTree(named("amount"))
}
