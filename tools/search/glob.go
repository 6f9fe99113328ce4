package search

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"patchpal-lsp/tools/workspace"
)

// maxGlobLength is the longest glob, in bytes, that is accepted.
const maxGlobLength = 4096

// templateName matches "{{name}}", which offers no choice but is a folder's name in a project template.
var templateName = regexp.MustCompile(`\{\{([^{},]*)\}\}`)

// A glob is a pattern of a scope.
type glob struct {
	pattern string
	// choices are the pattern without its {a,b} groups, on which the matcher takes exponential time.
	choices  []string
	bases    []string // the folders that it may start from; none if it matches names
	absolute bool
}

func errTooManyGlobs() error {
	return fmt.Errorf("give at most %d globs; each choice that {a,b} groups leave counts as one", MaxGlobs)
}

func newGlob(pattern string, bases []string) (glob, error) {
	pattern = templateName.ReplaceAllString(pattern, `\{\{$1\}\}`)
	g := glob{pattern: pattern, absolute: filepath.IsAbs(pattern)}
	switch {
	case len(pattern) > maxGlobLength:
		return g, fmt.Errorf("a glob may have %d characters; use a simpler one", maxGlobLength)
	case !doublestar.ValidatePattern(pattern):
		return g, fmt.Errorf("the glob %q has an unclosed [ or {; close it, or put \\ before it", pattern)
	case !g.absolute && strings.Contains(pattern, "/"):
		g.pattern, g.bases = strings.TrimPrefix(pattern, "./"), bases
	}
	g.choices = expandBraces(g.pattern)
	return g, nil
}

// expandBraces returns the choices of a valid pattern, but stops once they are over MaxGlobs.
func expandBraces(pattern string) (choices []string) {
	for waiting := []string{pattern}; len(waiting) > 0; {
		if len(choices)+len(waiting) > MaxGlobs {
			return append(choices, waiting...)
		}
		pattern, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		marks := firstGroup(pattern)
		if marks == nil {
			choices = append(choices, pattern)
		}
		for i := 1; i < len(marks); i++ {
			waiting = append(waiting, pattern[:marks[0]]+pattern[marks[i-1]+1:marks[i]]+pattern[marks[len(marks)-1]+1:])
		}
	}
	return choices
}

// firstGroup returns the offsets of the first group's braces and of its own commas.
func firstGroup(pattern string) (marks []int) {
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass:
			inClass = c != ']'
		case c == '[':
			inClass = true
			if rest := pattern[i+1:]; strings.HasPrefix(rest, "]") { // a member, when it comes first
				i++
			} else if strings.HasPrefix(rest, "!]") || strings.HasPrefix(rest, "^]") {
				i += 2
			}
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}':
			if depth--; depth == 0 {
				return append(marks, i)
			}
		}
	}
	return nil
}

func (g glob) matches(name string) bool {
	return slices.ContainsFunc(g.choices, func(choice string) bool { return workspace.MatchGlob(choice, name) })
}

func anyMatches(globs []glob, n *node) bool {
	for _, g := range globs {
		if g.absolute && g.matches(filepath.ToSlash(n.path)) || !g.absolute && g.bases == nil && g.matches(n.name) {
			return true
		}
		for _, base := range g.bases {
			if rel, ok := workspace.Within(base, n.path); ok && g.matches(filepath.ToSlash(rel)) {
				return true
			}
		}
	}
	return false
}
