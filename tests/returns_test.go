package tests

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/fake"
	"patchpal-lsp/tests/llmtest"
	"patchpal-lsp/tools"
)

func withCR(text string) string { return strings.ReplaceAll(text, "\n", "\r") }

func TestEachFileToolTreatsLinesThatEndInCRLikeAnyOthers(t *testing.T) {
	t.Parallel()
	for _, tool := range tools.Builtin() {
		if tool.Effect != tools.Reads && tool.Effect != tools.Edits || tool.NeedsLanguageServers { // the terminal has none
			continue
		}
		t.Run(tool.Name, func(t *testing.T) {
			t.Parallel()
			args := arguments(samples("")[tool.Name].args...)
			clean, classic := newProject(t, files{"shapes.go": shapes}), newProject(t, files{"shapes.go": withCR(shapes)})
			equal(t, "the result", classic.succeeds("tool", "--yolo", tool.Name, args).stdout, clean.succeeds("tool", "--yolo", tool.Name, args).stdout)
			classic.wantTree(files{"shapes.go": withCR(clean.tree()["shapes.go"])})
			if tool.Effect == tools.Edits {
				classic.succeeds("undo")
				classic.wantTree(files{"shapes.go": withCR(shapes)})
			}
		})
	}
}

func TestLinesThatEndInCRAreCountedInALargeFileAndKeptByARename(t *testing.T) {
	t.Parallel()
	text := strings.Repeat(strings.Repeat("x", 999)+"\r", 17_000) + "last\r"
	p := newProject(t, files{"big": text, "small": "a\rb\r"})
	contains(t, p.succeeds("tool", "grep", arguments("pattern", "^last$")).stdout, "big:17001:last")
	contains(t, p.succeeds("tool", "read_lines", arguments("path", "big", "start_line", 17_001)).stdout, "17001\tlast")
	p.succeeds("tool", "--yolo", "apply_patch", arguments("patch", "*** Begin Patch\n*** Update File: small\n*** Move to: moved\n-a\n+A\n*** End Patch\n"))
	equal(t, "the moved file", p.tree()["moved"], "A\rb\r")
}

// One editor converts such a file as it loads it, and the other keeps the CRs.
func TestALineEditOfAFileWithCRsIsMergedOverTypingAndUndone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		habits fake.Habits
		shown  func(string) string
	}{{fake.Ours, func(text string) string { return text }}, {fake.Helix, withCR}} {
		gate := make(chan struct{})
		p := newProject(t, files{"f": withCR(five)}, call("read_file", "path", "f"),
			llmtest.Gate(gate, call("insert_at_line", "path", "f", "line_number", 4, "content", "new")), done)
		ed := p.open(c.habits, object{"mode": "auto-edit", "profile": "all"})
		ed.Open("f")
		turn := ed.Prompt("go")
		ed.model.Await(2)
		ed.Replace("f", "1", c.shown("mine\n1"))
		ed.Must(ed.Command("patchpal.status", object{}, nil)) // the typing has arrived
		close(gate)
		turn.Done()
		ed.wantText("f", c.shown("mine\n1\n2\n3\nnew\n4\n5\n"))
		ed.Replace("f", "2", "two")
		ed.undo()
		ed.wantText("f", c.shown("mine\n1\ntwo\n3\n4\n5\n"))
	}
}

// Neovim sends the same text whether or not it takes the CRs for line ends. Only our plugin can tell.
func TestUnsavedTextWithCRsInNeovim(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"mac", "unix"} {
		typeIn := func(nv *neovim) {
			nv.lua("vim.cmd('edit ++fileformat=" + format + " | setlocal nofixeol | normal! ggIx')")
			nv.awaitAttached()
		}
		change, want := edit("f.ini", "3", "three\nmore"), files{"f.ini": withCR("x1\n2\nthree\nmore\n4\n5\n")}
		t.Run(format+" with the plugin", func(t *testing.T) {
			nv := editing(t, "auto-edit", "f.ini", files{"f.ini": withCR(five)}, change, done)
			typeIn(nv)
			nv.turn("go")
			contains(t, nv.lastResult(), "Edited")
			nv.lua("vim.cmd('write')")
			nv.wantTree(want)
			nv.ex("PatchPal undo")
			nv.awaitFile("f.ini", withCR("x"+five))
		})
		t.Run(format+" without", func(t *testing.T) {
			nv := editingPlainly(t, "auto-edit", "f.ini", files{"f.ini": withCR(five)}, change, done, change, done)
			typeIn(nv)
			nv.turn("go")
			contains(t, nv.lastResult(), "save it")
			nv.lua("vim.cmd('write')")
			nv.turn("again")
			nv.wantTree(want)
		})
	}
}
