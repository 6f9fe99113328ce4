package syntax_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
)

func BenchmarkOutlineOf4000Lines(b *testing.B) {
	data, err := os.ReadFile(filepath.Join(goSource(b), "net", "http", "server.go"))
	if err != nil {
		b.Fatal(err)
	}
	text, language := string(data), syntax.Named("go")
	var warm syntax.Cache
	_, _ = warm.Outline(context.Background(), language, text)
	b.Run("bare parse", func(b *testing.B) {
		for b.Loop() {
			tree, _ := language.Parse(context.Background(), data)
			tree.Close()
		}
	})
	b.Run("changed", func(b *testing.B) {
		for b.Loop() {
			_, _ = new(syntax.Cache).Outline(context.Background(), language, text)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			_, _ = warm.Outline(context.Background(), language, text)
		}
	})
}

func BenchmarkAddedErrors(b *testing.B) {
	for _, c := range []struct{ file, head, function, tail string }{
		{"a.go", "package a\n", "func f%d(a int) int {\n\tb := g(a, %[1]d)\n\treturn a + b\n}\n\n", ""},
		{"a.py", "class A:\n", "    def f%d(self, a):\n        b = g(a, %[1]d)\n        c = 1\n        return a + b\n\n", ""},
		{"a.ts", "", "export function f%d(a: number) {\n  const b = g(a, %[1]d);\n  return a + b;\n}\n\n", ""},
		{"a.java", "class A {\n", "  int f%d(int a) {\n    int b = g(a, %[1]d);\n    return a + b;\n  }\n\n", "}\n"},
	} {
		for _, lines := range []int{800, 100_000} {
			var text strings.Builder
			for i := range lines / 5 {
				fmt.Fprintf(&text, c.function, i)
			}
			before := c.head + text.String() + c.tail
			for outcome, typed := range map[string]string{"sound": "g(a, -80)", "broken": "g(a 80)"} {
				after := strings.Replace(before, "g(a, 80)", typed, 1)
				b.Run(fmt.Sprintf("%s/%dKB/%s", c.file, len(before)>>10, outcome), func(b *testing.B) {
					for b.Loop() {
						if found := syntax.AddedErrors(c.file, "", before, after); len(found) > 0 != (outcome == "broken") {
							b.Fatal(found)
						}
					}
				})
			}
		}
	}
}
