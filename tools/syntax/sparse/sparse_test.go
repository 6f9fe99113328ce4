package sparse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/syntax/skim"
)

// Pieces of a file, many of which look like the start or end of a declaration and are not.
var pieces = map[string][]string{
	"go": {
		"func a() { mark(1) }\n", "func b() { other() }\n", "var s = `\nfunc mark() {\n`\n", "/*\nfunc mark() }\n*/\n", "// mark \" {\n",
		"var f =\nfunc () { mark() }\n", "var (\nx = mark\ny = T{{1}, {mark}}\n)\n", "const q = '\"' + '\\'' + '{'\n", "var t = \"\\\"}\" + mark\n",
		"func c() {\nvar x int\nif x / 2 > 1 { other() } else { mark() }\n}\r\n", "type T struct { mark int }\n", "func broken() { mark(,+) }\n", "func open() {\n",
	},
	"tsx": {
		"function a() { mark(1) }\n", "export function b() { other() }\r\n", "const s = `;\nconst mark = ${mark({})};\nclass `;\n", "/* ;\nclass mark { */\n", "// mark ' {\n",
		"const r = /[/`'{]/.test(mark) / 2;\n", "const f =\nfunction () { mark() };\n", "@mark({})\nclass C {}\n", "if (a) {}\nelse { mark() }\n", "export\nconst e = mark;\n",
		"const j = <a b={mark} />;\n", "const k = <a>it's {mark}</a>;\n", "interface I { mark: 1 }\n", "function open() {\n",
	},
	"python": {
		"def a():\n    mark(1)\n", "def b(): pass\n", "s = '''\ndef mark():\n'''\n", "@mark\n@other(\n1)\n# note\nclass C: pass\n", "# mark ' (\n",
		"x = (a\n@ mark)\n", "x = a \\\n@ mark\n", "t = r'\\'' + f\"{mark}\"\r\n", "if a:\n    pass\nelse:\n    mark()\n", "async def c():\n    await mark\n", "y = (\n",
	},
}

// marks describes each node that reads "mark": its place in the file, and the kinds above it.
func marks(t *Tree) []string {
	defer t.Close()
	var found []string
	t.Root.Walk(func(n *Node) bool {
		if string(n.Text()) == "mark" && strings.HasSuffix(n.Kind, "identifier") {
			line, text := t.Line(n.Start)
			description := fmt.Sprintf("%d %d %q", t.Offset(n.Start), line, text)
			for up := n; up != nil; up = up.Parent {
				description += " " + up.Field() + ":" + up.Kind
			}
			found = append(found, description)
		}
		return true
	})
	return found
}

// marked returns the declarations that hold the word "mark".
func marked(language string, text []byte) []skim.Span {
	offsets := skim.Occurrences(text, []byte("mark"))
	return slices.DeleteFunc(skim.Declarations(language, text), func(s skim.Span) bool { return !s.Holds(offsets) })
}

func TestAnExcerptShowsWhatTheWholeFileDoes(t *testing.T) {
	for name, choices := range pieces {
		l := syntax.Named(name)
		proptest.Check(t, func(t *rapid.T) {
			text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 1, 8).Draw(t, "pieces"), ""))
			whole, err := Parse(context.Background(), l, text)
			if err != nil {
				t.Fatal(err)
			}
			excerpt, err := ParseSpans(context.Background(), l, text, marked(l.Name, text))
			if err != nil {
				t.Fatal(err)
			}
			if got, want := marks(excerpt), marks(whole); !slices.Equal(got, want) {
				t.Fatalf("got %q\nwant %q", got, want)
			}
		})
	}
}

func TestAnExcerptLeavesOutTheRest(t *testing.T) {
	text := []byte("package p\nfunc a() { mark() }\nfunc b() {}\nfunc c() { if x { y() }; mark() }\n")
	var got string
	for _, s := range marked("go", text) {
		got += string(text[s.Start:s.End])
	}
	if want := "func a() { mark() }\nfunc c() { if x { y() }; mark() }\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDeclarations(f *testing.F) {
	for _, choices := range pieces {
		f.Add(strings.Join(choices[:len(choices)-1], ""))
	}
	f.Add("'\\")
	f.Fuzz(func(t *testing.T, text string) {
		for name := range pieces {
			end := 0
			for _, s := range skim.Declarations(name, []byte(text)) {
				if s.Start < end || s.End < s.Start || s.End > len(text) {
					t.Fatalf("%s: %v after %d", name, s, end)
				}
				end = s.End
			}
		}
	})
}
