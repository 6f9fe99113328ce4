package classify

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
	"patchpal-lsp/tools/need"
)

func TestMain(m *testing.M) {
	m.Run()
}

func FuzzLine(f *testing.F) {
	for text := range strings.Lines(unsafeForms + "\ncd sub && grep -r x . | sed -n 's/[a]/b/p'\nbash -c 'sudo x'\nX= uv run pytest -q\nwhich go; git -C sub show :f") {
		f.Add(strings.TrimSpace(text))
	}
	at := place(f)
	f.Fuzz(func(t *testing.T, text string) {
		line, guards := Line(text, at)
		for _, g := range guards {
			if g.Start < 0 || g.Start >= g.NameEnd || g.NameEnd > g.Options || g.Options > len(text) {
				t.Errorf("guard %+v lies outside the line", g)
			}
		}
		for _, call := range line.Calls {
			if len(call.Words) == 0 || call.Stem > len(call.Words) {
				t.Errorf("call %+v", call)
			}
		}
		if slices.ContainsFunc(line.Reach, func(words []string) bool { return len(words) == 0 }) {
			t.Error("an empty command is reached")
		}
	})
}

// If a line is judged to be one harmless command, bash gives that command the same words.
func TestWordsAreThoseOfBash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("bash there does not take a line unchanged as an argument")
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not on the PATH")
	}
	at := place(t)
	pieces := strings.Fields(`f .env .e n v sub keys up down / / . .. * * ? [ ] [a-z] [!x] [[:alpha:]] { } , {f,g} ' " '' "" \ \\ \* ~ # $ $'\t' ! = - ;x`)
	pieces = append(pieces, " ", " ", "\\\n", " \\\n", "\\ ", "'*'", `"\"*"`)
	proptest.Check(t, func(t *rapid.T) {
		var script strings.Builder
		var texts, want []string
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5), 30, 30).Draw(t, "words") {
			text := "echo " + strings.Join(parts, "") + " end"
			line, _ := Line(text, at)
			if verdict(line) == "asks" || len(line.Calls) != 1 || strings.ContainsAny(strings.Join(line.Calls[0].Words, ""), need.Unknown+"\n") {
				continue
			}
			script.WriteString(text + "\n")
			texts, want = append(texts, text), append(want, "<"+strings.Join(line.Calls[0].Words[1:], "><")+">")
		}
		cmd := exec.Command(bash, "--norc", "-c", "LC_ALL=C; echo() { printf '<%s>' \"$@\"; printf '\\n'; }\n"+script.String())
		cmd.Dir = at.Dir.Path
		output, _ := cmd.CombinedOutput()
		got := append(strings.Split(string(output), "\n"), make([]string, len(want))...)
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("%q: bash has %s, and we have %s", texts[i], got[i], want[i])
			}
		}
	})
}
