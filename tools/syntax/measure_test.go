package syntax_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchpal-lsp/tools/syntax"
)

// TestSyntaxCheckOnACorpus prints the table in docs/languages.md. The corpus is a
// folder of valid code with one subfolder for each language. FILE.before, where
// it exists, is FILE as it was before a real commit.
func TestSyntaxCheckOnACorpus(t *testing.T) {
	root := os.Getenv("PATCHPAL_TEST_SYNTAX_CORPUS")
	if root == "" {
		t.Skip("PATCHPAL_TEST_SYNTAX_CORPUS names no folder")
	}
	folders, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { measureSyntaxCheck(t, filepath.Join(root, folder.Name())) })
	}
}

// A tally counts how often the syntax check reported something.
type tally struct{ reported, tried int }

func (c *tally) check(path, before, after string) []syntax.Problem {
	problems := syntax.AddedErrors(path, "", before, after)
	c.tried++
	c.reported += min(len(problems), 1)
	return problems
}

func (c tally) String() string { return fmt.Sprintf("%d of %d", c.reported, c.tried) }

func measureSyntaxCheck(t *testing.T, folder string) {
	var files, edits, lostBrackets, doubledSigns tally
	random := rand.New(rand.NewPCG(1, 1))
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".before") {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		problems := files.check(path, "", text)
		if before, err := os.ReadFile(path + ".before"); err == nil {
			problems = append(problems, edits.check(path, string(before), text)...)
		}
		if len(problems) > 0 {
			t.Log(problems[0].In(path))
		}
		if files.tried%3 != 0 {
			return err
		}
		if broken, ok := breakOneLine(random, text, withoutBlockEnd); ok {
			lostBrackets.check(path, text, broken)
		}
		if broken, ok := breakOneLine(random, text, func(line string) string { return strings.Replace(line, " = ", " = = ", 1) }); ok {
			doubledSigns.check(path, text, broken)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("| `%s` | %v | %v | %v | %v |", filepath.Base(folder), files, edits, lostBrackets, doubledSigns)
	if 200*files.reported > files.tried || 200*edits.reported > files.tried {
		t.Error("more than 1 false report in 200 files")
	}
}

// withoutBlockEnd drops a line that does nothing but close a block or a bracket.
func withoutBlockEnd(line string) string {
	switch strings.Trim(line, " \t\r\n,;") {
	case "}", ")", "]", "})", "end", "fi", "done":
		return ""
	}
	return line
}

// breakOneLine applies damage to one line, chosen at random among those that it changes.
func breakOneLine(random *rand.Rand, text string, damage func(line string) string) (string, bool) {
	lines := strings.SplitAfter(text, "\n")
	for _, i := range random.Perm(len(lines)) {
		if broken := damage(lines[i]); broken != lines[i] {
			lines[i] = broken
			return strings.Join(lines, ""), true
		}
	}
	return "", false
}
