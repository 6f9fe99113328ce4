package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestTheChoicesOfAGlob(t *testing.T) {
	for pattern, want := range map[string]string{
		"*.{go,md}": "*.go *.md", "{a,b{,c}}/{d}": "a/d b/d bc/d", `\{a,b\}`: `\{a,b\}`, "{[,}],a}": "[,}] a", "a,b": "a,b",
	} {
		equal(t, strings.Join(slices.Sorted(slices.Values(expandBraces(pattern))), " "), want)
	}
}

func TestGroupsTakeNoExponentialTime(t *testing.T) {
	p := create(t, files{strings.Repeat("a", 200): ""})
	equal(t, p.names(t, Scope{Include: []string{strings.Repeat("*{a,aa}", 8) + "z"}}), "")
	_, _, err := p.Files(t.Context(), p.view, Scope{Include: []string{strings.Repeat("{*,*,*,*,*,*,*,*,*,*}", 100) + "z"}})
	equal(t, strings.Contains(fmt.Sprint(err), "at most 1000 globs"), true)
}

func FuzzBraces(f *testing.F) {
	for _, seed := range []string{"{a,{b,c}}d", `{\,,[{]}`, "{}", "{[],0]}", "{[!],]}", "[^}]{a}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if g, err := newGlob(pattern, nil); err == nil && len(g.choices) <= MaxGlobs {
			for _, choice := range g.choices {
				equal(t, doublestar.ValidatePattern(choice) && firstGroup(choice) == nil, true)
			}
		}
	})
}
