package agent

import (
	"strings"
	"sync"

	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

// syntaxVerdicts holds, by path, the errors that a change from one text to another adds.
type syntaxVerdicts map[string]syntaxVerdict

type syntaxVerdict struct {
	before, after string
	problems      []syntax.Problem
}

// checkSyntaxMeanwhile checks changes while the editor applies them. Its result waits for that.
func checkSyntaxMeanwhile(changes []workspace.Change) func() syntaxVerdicts {
	verdicts := syntaxVerdicts{}
	var checking sync.WaitGroup
	checking.Go(func() {
		defer catch(new(error)) // a change without a verdict is checked again, where a fault is reported
		for _, c := range changes {
			verdicts[c.After.Path] = syntaxVerdict{c.Before.Text, c.After.Text, addedErrors(c)}
		}
	})
	return func() syntaxVerdicts {
		checking.Wait()
		return verdicts
	}
}

func addedErrors(c workspace.Change) []syntax.Problem {
	if !c.After.Exists {
		return nil
	}
	return syntax.AddedErrors(c.After.Path, c.After.Language, c.Before.WithLF().Text, c.After.WithLF().Text)
}

func (k *call) remarkOnSyntax(landed workspace.Change, known syntaxVerdicts) {
	verdict, ok := known[landed.After.Path]
	if !ok || verdict.before != landed.Before.Text || verdict.after != landed.After.Text {
		verdict.problems = addedErrors(landed)
	}
	if len(verdict.problems) > 0 {
		k.remark("This edit added syntax errors, or syntax newer than the parser:\n%s", listSyntaxErrors(landed.After.Name, verdict.problems))
	}
}

func listSyntaxErrors(name string, problems []syntax.Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.In(name))
	}
	if len(problems) == syntax.MaxProblems {
		lines = append(lines, "and perhaps more")
	}
	return strings.Join(lines, "\n")
}
