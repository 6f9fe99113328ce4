package syntax

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnOutlineAfterEditsIsAFreshOne(t *testing.T) {
	for name, pieces := range map[string][]string{
		"go":     {"func a() {\n\tb()\n}\n", "type T struct {\n\tf int\n}\n", "var x, y = 1, 2\n", "const (\n\tA = iota\n\tB\n)\n", "// note\n"},
		"python": {"def a():\n    b()\n", "@d\nclass C:\n    f = 1\n    def m(self):\n        pass\n    # note\n", "X = 1\n", "if x:\n    y = 2\n"},
		"tsx":    {"function a() {\n  const b = 1;\n}\n", "export class C {\n  m() {}\n}\n", "const f = () => <a />;\n", "export interface I { f: 1 }\n", "let x = 1\n"},
	} {
		l, revised := Named(name), 0
		typed := slices.Concat(pieces, []string{"", "x", " ", "\n", "\r\n", "{", "}", "`", `"""`, "/*", "*/", "@d\n", "export\n", "    z = 3\n"})
		rapid.Check(t, func(t *rapid.T) {
			var c Cache
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 6, 12).Draw(t, "pieces"), "")
			for range 4 {
				if _, ok := c.latest.Load().revise(l, terminated(text)); ok {
					revised++
				}
				got, _ := c.Survey(l, text)
				if want, err := new(Cache).Survey(l, text); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("%q:\ngot %v\nwant %v, %v", text, got, want, err)
				}
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				if rapid.Bool().Draw(t, "at a line's start") {
					from = startOfLine(text, from)
				}
				to := min(from+rapid.IntRange(0, 20).Draw(t, "removed"), len(text))
				text = text[:from] + rapid.SampledFrom(typed).Draw(t, "typed") + text[to:]
			}
		})
		if revised == 0 && !testing.Short() { // a short run has too few cases to tell
			t.Errorf("%s was always read whole", name)
		}
	}
}
