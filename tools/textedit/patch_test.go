package textedit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestOurOwnDiffApplies(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		before, after := anyText().Draw(t, "before"), anyText().Draw(t, "after")
		if before == after {
			return
		}
		files, err := ParsePatch(Unified("f", before, after))
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := files[0].Apply(before); got != after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzPatch(f *testing.F) {
	for _, patch := range []string{
		"--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+c\n",
		"diff --git \"a/\\303\" b/g h\nold mode 100644\nnew mode 100755\nrename from \"\\303\"\nrename to g h\n",
		"diff --git a/f b/f\nnew file mode 100644\nindex 0..1\n",
		"@@\n+x\n@@ -0,0 +1 @@\r\n+y\r\n",
		"*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@ a\n-  b\n+c\n*** End of File\n*** Add File: n\n+x\n*** End Patch",
	} {
		f.Add(patch, "a\n\tb")
	}
	f.Fuzz(func(t *testing.T, patch, text string) {
		files, _ := ParsePatch(patch)
		for _, file := range files {
			got, _, err := file.Apply(text)
			if err != nil || file.Action == Delete || strings.Contains(patch, "-") {
				continue
			}
			for line := range strings.Lines(text) {
				if !strings.Contains(got, chomp(line)) {
					t.Fatalf("a patch that removes nothing lost %q: %q", line, got)
				}
			}
		}
	})
}
