// Package relations answers who calls, defines, extends, imports and exports
// what. It goes by names on syntax trees and knows nothing of types, nor of
// where files come from.
package relations

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/syntax"
)

// The limits.
const (
	MaxDepth     = 5    // hops
	MaxFanOut    = 40   // names or files that one hop follows
	MaxNamesakes = 3    // definitions of a callee that are all followed
	MaxLines     = 400  // places listed; shared out between the hops
	MaxPlaces    = 2000 // places counted in one hop
)

// A File is a text of the project.
type File struct {
	Name     string           // with slashes
	Language *syntax.Language // one that Supports accepts, or nil for a manifest
	Text     []byte           // valid during the visit
}

// A Project is the files to analyse.
type Project interface {
	// Scan visits, from several goroutines, the files at or below a path ("" for
	// all) that accept takes and that hold one of the words. Either may be nil.
	Scan(path string, words []string, accept func(name string) bool, visit func(File)) error
	// Failed is told of a file that could not be analysed in full.
	Failed(name string, err error)
}

// A Question is what to find out.
type Question struct {
	Mode   string
	Symbol string // a name, bare or as Type.name
	Target string // the file or folder, for dependencies and exports
	Depth  int
}

// An Answer is a list of places under headings, and what it leaves out.
type Answer struct{ Lines, Notes []string }

type analysis struct {
	Question
	Answer
	ctx     context.Context
	project Project
	partial bool // the latest pass stopped at MaxPlaces
}

// TakesTarget reports whether a mode is about files rather than a symbol.
func TakesTarget(mode string) bool { return mode == "dependencies" || mode == "exports" }

// Check says what is wrong with a question, if anything.
func (q Question) Check() error {
	switch {
	case modeOf(q.Mode) == nil:
		return fmt.Errorf("there is no mode %.40q; use callers, callees, definitions, references, hierarchy, implementations, type, dependencies or exports", q.Mode)
	case q.Depth < 1 || q.Depth > MaxDepth:
		return fmt.Errorf("depth must be from 1 to %d", MaxDepth)
	case TakesTarget(q.Mode):
	case parseSymbol(q.Symbol).name == "" || strings.ContainsAny(parseSymbol(q.Symbol).name, " \t\r\n"):
		return fmt.Errorf("%s needs a symbol: one name, such as parse or Server.start", q.Mode)
	}
	return nil
}

func modeOf(name string) func(*analysis) error {
	switch name {
	case "callers":
		return (*analysis).callers
	case "callees":
		return (*analysis).callees
	case "definitions":
		return (*analysis).definitions
	case "references":
		return (*analysis).references
	case "hierarchy":
		return (*analysis).hierarchy
	case "dependencies":
		return (*analysis).dependencies
	case "exports":
		return (*analysis).exports
	}
	return nil
}

// Analyze answers a question that has passed Check.
func Analyze(ctx context.Context, project Project, q Question) (Answer, error) {
	a := &analysis{Question: q, ctx: ctx, project: project}
	err := modeOf(q.Mode)(a)
	return a.Answer, err
}

// parseSymbol takes a name as any of the languages would qualify it.
func parseSymbol(text string) symbol {
	text = strings.TrimSuffix(strings.TrimSpace(text), "()")
	parts := strings.Split(strings.NewReplacer("::", ".", "->", ".", `\`, ".").Replace(text), ".")
	s := symbol{name: parts[len(parts)-1]}
	if i := strings.LastIndexByte(s.name, '#'); i > 0 {
		s.owner, s.name = s.name[:i], s.name[i+1:]
	} else if len(parts) > 1 {
		s.owner = strings.Trim(parts[len(parts)-2], "(*)")
	}
	return s
}

// section adds a heading and up to room lines, and says how many there are.
func (a *analysis) section(hop int, heading string, lines []string, room int) {
	if hop > 1 {
		heading = fmt.Sprintf("Hop %d: %s%s", hop, strings.ToLower(heading[:1]), heading[1:])
	}
	switch lines = slices.Compact(lines); {
	case len(lines) == 0:
		heading += ": none."
	case a.partial:
		heading += fmt.Sprintf(" (the first %d of many; narrow with path or language):", min(room, len(lines)))
	case len(lines) > room:
		heading += fmt.Sprintf(" (the first %d of %d; narrow with path or language):", room, len(lines))
	default:
		heading += fmt.Sprintf(" (%d):", len(lines))
	}
	a.Lines = append(append(a.Lines, heading), lines[:min(room, len(lines))]...)
}

func (a *analysis) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.Notes, text) {
		a.Notes = append(a.Notes, text)
	}
}

// hops calls step with each hop's subjects, and follows what it returns, once.
func hops[T comparable](a *analysis, start []T, step func(hop int, subjects []T) ([]T, error)) error {
	seen := map[T]bool{}
	subjects := start
	for _, subject := range start {
		seen[subject] = true
	}
	for hop := 1; len(subjects) > 0; hop++ {
		next, err := step(hop, subjects)
		if err != nil || hop == a.Depth {
			return err
		}
		queued := map[T]bool{}
		subjects = nil
		for _, subject := range next {
			if !seen[subject] {
				subjects = append(subjects, subject)
				seen[subject], queued[subject] = true, true
			} else if !queued[subject] {
				a.note("What is reached again, as in a cycle, is followed only once.")
			}
		}
		if len(subjects) > MaxFanOut {
			a.note("Hop %d follows only the first %d of %d leads.", hop+1, MaxFanOut, len(subjects))
			subjects = subjects[:MaxFanOut]
		}
	}
	return nil
}
