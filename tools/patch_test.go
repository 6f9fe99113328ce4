package tools_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tests/tooltest"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

func TestPatchOfOneFile(t *testing.T) {
	const twice = "a\nx\nb\nc\nd\nx\ne\n"
	envelope := func(body string) string { return "*** Begin Patch\n*** Update File: f\n" + body + "*** End Patch\n" }
	for _, c := range [][3]string{
		{"a\nb\nc\n", "@@ -9,7 +1,1 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"},
		{"a\nb\nc\n", "@@ -1,1 +1,1 @@\n-a\n+A\nb\n-c\n+C\n", "A\nb\nC\n"},
		{"a\n\nc\n", "@@ ... @@\n a\n\n-c\n+C\n\n", "a\n\nC\n"},
		{"a\nb\n", "Here it is:\n```diff\n--- f\n+++ f\n@@\n-b\n+B\n```\nDone.", "a\nB\n"},
		{"a\nb\n", "--- a/f\r\n+++ b/f\r\n@@ -1,2 +1,2 @@\r\n a\r\n-b\r\n+B\r\n", "a\nB\n"},
		{"a\n", "--- f.orig\t2024-01-02 03:04:05 +0000\n+++ f\tTue Jan  2 03:04:05 2024\n@@ -1 +1 @@\n-a\n+A\n", "A\n"},
		{"a\nb\n", "@@\n-b\n+B\n@@\n-a\n+A\n", "A\nB\n"},
		{"a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"},
		{"a\nb\nc\n", "@@\n-a\n-b\n+A\n@@\n-b\n-c\n+C\n", editRefused + "same lines"},
		{"-- a\nb\n", "@@ -1,2 +1,2 @@\n--- a\n+++ c\n b\n", "++ c\nb\n"},
		{twice, "@@ -5 +5 @@\n-x\n+X\n", "a\nx\nb\nc\nd\nX\ne\n"},
		{twice, "@@ -4 +4 @@\n-x\n+X\n", editRefused + "lines 2 and 6"},
		{twice, "@@\n-x\n+X\n", editRefused + "lines 2 and 6"},
		{twice, "@@ -1 +1 @@\n-x\n+X\n@@ -3 +3 @@\n-x\n+Y\n", "a\nX\nb\nc\nd\nY\ne\n"},
		{"a\r\nb\r\n", "@@ -1,0 +2 @@\n+x\n", "a\r\nx\r\nb\r\n"},
		{"a\n", "@@\n+x\n", editRefused + "add context"},
		{"a\n", "@@ -7,0 +8 @@\n+x\n", editRefused + "add context"},
		{"p\nq", "@@\n q\n+r\n", "p\nq\nr"},
		{"p\nq", "@@\n-q\n\\ No newline at end of file\n+q\n", "p\nq\n"},
		{"p\nq\n", "@@\n-p\n+P\n\\ No newline at end of file\n", "P\nq\n"},
		{"p\n", "@@\n-p\n+P\n\\ No newline at end of file\n+Q\n", editRefused + "before its end"},
		{"a\n", "@@\n-a\n+A\nforgot the plus\n", editRefused + "not in the file"},
		{"a\nb\n", "--- a/f\n+++ b/f\n-a\n+A\n@@\n-b\n+B\n", editRefused + "in no hunk"},
		{"a\n", "--- a/f\n+++ b/f\n", editRefused + "no hunks"},
		{"a\n", "", editRefused + "no hunks"},
		{"a\n", "@@\n a\n", editRefused + "changes nothing"},
		{"a\n", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", editRefused + "exists already"},
		{"a\nb\n", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", editRefused + "does not remove"},
		{"a\n", "diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n", editRefused + "binary"},
		{"a\n", "diff --git a/f b/f\nindex 1..2 120000\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n", editRefused + "symbolic link"},
		{twice, envelope("@@ c\n-x\n+X\n"), "a\nx\nb\nc\nd\nX\ne\n"},
		{twice, envelope("@@\n-c\n+C\n\n@@\n-x\n+X\n"), "a\nx\nb\nC\nd\nX\ne\n"},
		{twice, envelope("@@ nowhere\n-x\n+X\n"), editRefused + "nowhere"},
		{"class A:\n def f():\n  x\nclass B:\n def f():\n  x\n", envelope("@@ class B\n@@  def f():\n-  x\n+  y\n"), "class A:\n def f():\n  x\nclass B:\n def f():\n  y\n"},
		{"x\nx\n", envelope("-x\n+X\n*** End of File\n"), "x\nX\n"},
		{"a\r\n", envelope("@@\n+z\n"), "a\r\nz\r\n"},
		{"a\n", "*** Begin Patch\n*** Update File: f\n-a\n+A", editRefused + "cut off"},
		{"a\r\n#\xfc\r\n", "*** Begin Patch\n*** Delete File: f\n*** Add File: f\n+b\n+#\uFFFD\n*** End Patch", "b\r\n#\xfc\r\n"},
		{"a\n", envelope(""), editRefused + "no hunks"},
	} {
		checkEdit(t, "apply_patch", editCall{"patch_content": c[1]}, c[0], c[2])
	}
}

// patchTree maps names to content. A name that ends in "*" is executable.
type patchTree map[string]string

// patched returns the tree after the changes that a patch plans.
func (tree patchTree) patched(p *tooltest.Project, patch string) (patchTree, error) {
	plan, err := p.Plan("apply_patch", editCall{"patch_content": patch})
	after, seen := maps.Clone(tree), map[string]bool{}
	var halves []workspace.Change
	for _, c := range plan.Changes {
		halves = append(halves, c.Halves()...)
	}
	for _, c := range halves {
		name := c.After.Name
		if seen[name] {
			return nil, fmt.Errorf("two changes of %s", name)
		}
		seen[name] = true
		delete(after, name)
		delete(after, name+"*")
		if c.After.Mode&0o100 != 0 {
			name += "*"
		}
		if c.After.Exists {
			after[name] = c.After.Encoding.Encode(c.After.Text)
		}
	}
	return after, err
}

func TestPatchOfSeveralFiles(t *testing.T) {
	before := patchTree{"f": "a\nb\n", "g": "c\n"}
	for patch, want := range map[string]patchTree{
		"--- a/f\n+++ b/f\n@@\n-a\n+A\n--- a/g\n+++ b/g\n@@\n-c\n+C\n":                                    {"f": "A\nb\n", "g": "C\n"},
		"--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-c\n+C\n":              {"f": "A\nb\n", "g": "C\n"},
		"--- a/f\n+++ b/f\n@@\n-a\n+A\n--- ./f\n+++ ./f\n@@\n-b\n+B\n":                                    {"f": "A\nB\n", "g": "c\n"},
		"--- a/g\n+++ b/h\n@@\n-c\n+C\n":                                                                  {"f": "a\nb\n", "h": "C\n"},
		"--- g\n+++ g.new\n@@\n-c\n+C\n":                                                                  {"f": "a\nb\n", "g": "C\n"},
		"--- a/n\n+++ b/n\n@@ -0,0 +1 @@\n+x\n":                                                           {"f": "a\nb\n", "g": "c\n", "n": "x\n"},
		"*** Begin Patch\n*** Add File: d/n\n+x\n\n+y\n*** Delete File: g\n*** End Patch":                 {"f": "a\nb\n", "d/n": "x\n\ny\n"},
		"*** Begin Patch\n*** Update File: f\n*** Move to: h\n@@\n-a\n+A\n*** End Patch":                  {"h": "A\nb\n", "g": "c\n"},
		"*** Begin Patch\n*** Delete File: f\n*** Add File: f\n+x\n*** End Patch":                         {"f": "x\n", "g": "c\n"},
		"*** Begin Patch\n*** Update File: f\n*** Move to: g\n*** End Patch":                              nil,
		"*** Begin Patch\n*** Delete File: missing\n*** End Patch":                                        nil,
		"--- a/f\n+++ b/f\n@@\n-a\n+A\n--- a/g\n+++ b/g\n@@\n-wrong\n+C\n":                                nil,
		"diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\ndiff --git a/g b/g\n--- a/g\n+++ b/g": nil,
		"@@\n-a\n+A\n": nil,
	} {
		got, err := before.patched(tooltest.New(t, before), patch)
		if want == nil && (err == nil || !maps.Equal(got, before)) || want != nil && (err != nil || !maps.Equal(got, want)) {
			t.Errorf("%q\n got %q, %v\nwant %q", patch, got, err, want)
		}
	}
}

func TestPatchNeverRemovesWhatALinkPointsTo(t *testing.T) {
	p := tooltest.New(t, patchTree{"real": "a\n"})
	tooltest.Symlink(t, "real", filepath.Join(p.Root, "link"))
	if _, err := (patchTree{}).patched(p, "*** Begin Patch\n*** Delete File: link\n*** End Patch"); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}

func TestPatchAsksBeforeItReadsASecret(t *testing.T) {
	p := tooltest.New(t, patchTree{".env": "KEY=hidden\n", "f": "a\n"})
	_, err := patchTree{}.patched(p, "--- a/f\n+++ b/f\n@@\n-a\n+A\n--- a/.env\n+++ b/.env\n@@\n-KEY=x\n+KEY=y\n")
	if _, asks := errors.AsType[*need.Need](err); !asks || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v", err)
	}
}

func (tree patchTree) write(t *testing.T, dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	for name, text := range tree {
		name, executable := strings.CutSuffix(name, "*")
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if executable {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
			t.Fatal(err)
		}
	}
}

// randomPatchTrees returns a tree, and that tree changed in every way that git can tell.
func randomPatchTrees(random *rand.Rand, files int) (before, after patchTree) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	name := func(i int) string {
		return fmt.Sprintf(pick("f%d", "a/f%d", "b/%d", "with space %d", "d ir/é%d", "q\"uo\\te%d", "tab\t%d", "%d b/x"), i) + pick("", "", "", "*")
	}
	line := func(i int) string {
		return pick("x", "", "-- a/f", "++ b/f", "@@ -1 +1 @@", "- ", "\\ No newline at end of file", "diff --git a/f b/f", "*** End Patch", "```", " \t", "“é”\r",
			fmt.Sprint("file ", i, " line ", random.Int()), fmt.Sprint(random.Int()), fmt.Sprint(random.Int())) + pick("\n", "\n", "\n", "\r\n")
	}
	dress := func(lines []string, mark string) string {
		return mark + strings.TrimSuffix(strings.Join(lines, ""), pick("", "", "\n"))
	}
	before, after = patchTree{}, patchTree{}
	for i := range files {
		lines := make([]string, random.IntN(4)*random.IntN(12))
		for j := range lines {
			lines[j] = line(i)
		}
		old, mark := name(i), pick("", "", "", "\uFEFF")
		if random.IntN(10) > 0 {
			before[old] = dress(lines, mark)
		}
		for range random.IntN(4) {
			at := random.IntN(len(lines) + 1)
			lines = slices.Insert(slices.Delete(lines, at, min(at+random.IntN(3), len(lines))), at, []string{line(i), line(i)}[:random.IntN(3)]...)
		}
		if random.IntN(10) > 0 {
			after[pick(old, old, strings.TrimSuffix(old, "*"), name(i))] = dress(lines, pick(mark, mark, mark, "", "\uFEFF"))
		}
	}
	return before, after
}

func TestWhatGitWritesAppliesToTheSameTree(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	if runtime.GOOS == "windows" {
		t.Skip("the trees have modes and names that Windows lacks")
	}
	dir := t.TempDir()
	git := func(args string) string {
		cmd := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %s: %v", args, err)
		}
		return string(out)
	}
	git("init")
	random := proptest.Rand(t)
	for range 3 {
		before, after := randomPatchTrees(random, 200)
		for _, tree := range []patchTree{before, after} {
			tree.write(t, dir)
			git("add -A")
			git("commit -m change")
		}
		before.write(t, dir)
		for _, command := range []string{
			"diff -M HEAD~ HEAD", "diff --no-renames HEAD~ HEAD", "diff -M -U1 HEAD~ HEAD", "diff -C -C HEAD~ HEAD", "diff -M --no-prefix HEAD~ HEAD",
			"-c core.quotePath=false -c diff.suppressBlankEmpty=true show -M", "format-patch -M -1 --stdout",
		} {
			got, err := before.patched(tooltest.At(t, dir), git(command))
			if err != nil {
				t.Fatalf("git %s: %v", command, err)
			}
			for name, want := range after {
				if text, exists := got[name]; !exists || text != want {
					t.Fatalf("git %s: %q is %q (exists: %v), want %q", command, name, text, exists, want)
				}
			}
			if len(got) != len(after) {
				t.Fatalf("git %s: %d files, want %d", command, len(got), len(after))
			}
		}
	}
}

func BenchmarkPatchOfManyFiles(b *testing.B) {
	for _, files := range []int{200, 2000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			p, text := tooltest.New(b, nil), editBenchText(270)
			var patch strings.Builder
			for i := range files {
				p.Write(fmt.Sprint(i), text)
				fmt.Fprintf(&patch, "--- a/%d\n+++ b/%[1]d\n@@ -136 +136 @@\n-\tline 135 of the text, as long as most\n+row\n", i)
			}
			for b.Loop() {
				if _, err := p.Plan("apply_patch", editCall{"patch_content": patch.String()}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
