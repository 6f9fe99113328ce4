package syntax

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchpal-lsp/tests/proptest"
)

func TestBlankedBodiesLeaveTheOutlineAsItIs(t *testing.T) {
	for name, pieces := range map[string][]string{
		"go": {
			"func a() {\n\tconst c = 1\n\tb(`}`)\n}\n", "func (t T) m(x struct{ y int }) interface{ n() } { return nil }\r\n",
			"func l() {\n\tif x {\n\t\ttype local struct{ f int }\n\t}\n\tswitch x.(type) {\n\t}\n}\n", "func g() { type(t int) }\n",
			"var v = []T{{1}, {2}}\n", "var f = func() {\n\tvar hidden int\n}\n", "type S struct /* c */ {\n\tf map[K]struct{ g int }\n}\n",
			"type I interface {\n\tM() // {\n}\n", "func open() {\n",
		},
		"python": {
			"def a():\n    x = 1  # one\n    # two\n\n# three\n", "async def b(\n    x,\n):\r\n    await (\r\n        x)\r\n", "def one(): pass\n", "def c():\n    x\n",
			"def outer():\n    if x:\n        def inner():\n            pass\n    return inner\n", "def d():\n    type T = int\n", "X = 1\n",
			"class C:\n    f = 1\n    @property\n    def m(self):\n        '''Doc.\n\n        More.'''\n    g = 2\n", "def s():\n    return '''\ndef no():\n    pass\n'''\n",
		},
	} {
		l := Named(name)
		whole := &Language{Name: name, grammar: l.grammar}
		if l.withoutBodies([]byte(pieces[0])) == nil {
			t.Errorf("nothing was blanked in %q", pieces[0])
		}
		proptest.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
			got, _ := new(Cache).survey(l, text)
			if want, err := new(Cache).survey(whole, text); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v\nwant %v, %v", got, want, err)
			}
		})
	}
}

func FuzzWithoutBodies(f *testing.F) {
	f.Add("func a() { b() }\ndef c():\n    d(\\")
	f.Add("def c():\n\t\f\u00a0x\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"go", "python"} {
			if blanked := Named(name).withoutBodies([]byte(text)); blanked != nil && len(blanked) != len(text) {
				t.Fatalf("%s: %q became %q", name, text, blanked)
			}
		}
	})
}

func TestAnOutlineThatWouldTakeMinutesIsRefused(t *testing.T) {
	const depth = 100_000
	_, err := new(Cache).Outline(Named("lua"), "local x = "+strings.Repeat("(", depth)+"1"+strings.Repeat(")", depth))
	if err == nil || !strings.Contains(err.Error(), "search it with grep") {
		t.Errorf("got %v", err)
	}
}
