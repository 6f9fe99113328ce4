// Package guard rewrites the read-only commands of a line, such as grep -r and git
// diff, so that they show no secret file and run no program of the project.
package guard

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/shell/access"
	"patchpal-lsp/tools/shell/classify"
)

// maxExclusions is how many names can be kept out of one command.
const maxExclusions = 400

// Options describe how the line will run.
type Options struct {
	Consented   bool   // the user agreed to it, so git may run the repository's programs
	Wrapped     bool   // it runs through the setting shellWrapper
	ProjectPath string // the PATH of the commands that run the project's code
	Which       string // the program which, outside the project; "" if there is none
}

// A Result is a guarded line.
type Result struct {
	Text       string
	Notes      []string // tell the model what was left out
	Offline    bool     // git must be kept from fetching
	HidesDiffs bool     // git will call hidden files binary
}

// A rewriter collects the options to insert into one line.
type rewriter struct {
	*access.Scope
	Options
	Result

	preamble   string
	insertions map[int]string // the options to add, by the byte offset in the command line where they go
	leftOut    []string
}

// Apply returns the guarded line. Its error says why the line cannot be guarded.
func Apply(ctx context.Context, scope *access.Scope, guards []classify.Guard, options Options) (Result, error) {
	g := &rewriter{Scope: scope, Options: options, insertions: map[int]string{}}
	for _, guard := range guards {
		var err error
		switch guard.Program {
		case "git":
			err = g.guardGit(ctx, guard)
		case "which":
			g.guardLookUp(guard)
		default:
			err = g.guardSearch(ctx, guard)
		}
		if err != nil {
			return Result{}, err
		}
	}
	text := g.Line.Text
	for _, offset := range slices.Backward(slices.Sorted(maps.Keys(g.insertions))) {
		text = text[:offset] + g.insertions[offset] + text[offset:]
	}
	if len(g.leftOut) > 0 {
		g.Notes = append(g.Notes, "Left out, as reading them needs consent: "+g.List(g.leftOut)+".")
	}
	g.Text, g.HidesDiffs = g.preamble+text, g.preamble != ""
	return g.Result, nil
}

func (g *rewriter) insert(offset int, words ...string) {
	for _, word := range words {
		g.insertions[offset] += " " + classify.Quote(word)
	}
}

// guardLookUp makes which answer for the PATH that tests get, not the narrower one of this line.
func (g *rewriter) guardLookUp(guard classify.Guard) {
	if !g.Line.OnlyLooks() || g.Wrapped || filepath.Separator != '/' {
		return
	}
	prefix := "PATH=" + classify.Quote(g.ProjectPath) + " "
	switch name := g.Line.Text[guard.Start:guard.NameEnd]; name {
	case "which":
		if g.Which != "" {
			g.insertions[guard.Start] += prefix + classify.Quote(strings.TrimSuffix(g.Which, name))
		}
	case "type", "command":
		g.insertions[guard.Start] += prefix
	}
}
