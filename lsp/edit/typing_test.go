package edit

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/lsp/position"
	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/workspace"
)

// Lines are typed or deleted above an edit, which so goes into another line.
func TestTypingAboveAnEditIsInferredExactly(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		var lines []string
		for i := range 12 {
			lines = append(lines, fmt.Sprintf("é😀%s key%d = old%[2]d;\n", strings.Repeat(" ", rapid.IntRange(0, 9).Draw(t, "indent")), i))
		}
		base, at := strings.Join(lines, ""), rapid.IntRange(0, 4).Draw(t, "typed line")
		meant := strings.Replace(base, fmt.Sprint("old", rapid.IntRange(at+3, 9).Draw(t, "edited line")), rapid.SampledFrom([]string{"NEW", "A\nB"}).Draw(t, "text"), 1)
		lines[at] = rapid.SampledFrom([]string{"\n" + lines[at], "# mine\n" + lines[at], lines[at] + "a\nb", ""}).Draw(t, "typing")
		typed := strings.Join(lines, "")

		d := &delivery{base: base, synced: true, change: workspace.File{}.Rewrite(meant), positions: position.Rules{Encoding: position.UTF16}}
		if err := d.computeRanges(false); err != nil {
			t.Fatal(err)
		}
		if got, _ := d.inferredTyping([]string{d.appliedTo(typed)}); got != typed {
			t.Fatalf("inferred %q, want %q", got, typed)
		}
	})
}

func TestTypingThatAnInsertionWentIntoIsInferred(t *testing.T) {
	const base, typed = "port=80\nname=a\n", "# typed just now\nport=80\nname=a\n"
	d := &delivery{base: base, synced: true, change: workspace.File{}.Rewrite("port=80 # http\nname=a\n"), positions: position.Rules{Encoding: position.UTF16}}
	if err := d.computeRanges(false); err != nil {
		t.Fatal(err)
	}
	if got, _ := d.inferredTyping([]string{d.appliedTo(typed)}); got != typed {
		t.Errorf("inferred %q, want %q", got, typed)
	}
}
