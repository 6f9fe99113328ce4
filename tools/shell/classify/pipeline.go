package classify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// answersByStatus are the programs whose status 1 is an answer, such as "no match", and no failure.
const answersByStatus = searchPrograms + " diff cmp test [ which type pgrep"

const searchPrograms = "grep egrep fgrep rg ag"

// statusIsAnswer reports whether a command's status is an answer. That of xargs and "command" is so only if they run such a program.
func statusIsAnswer(args []*syntax.Word) bool {
	answers := func(word *syntax.Word) bool { return among(answersByStatus, path.Base(word.Lit())) }
	switch path.Base(args[0].Lit()) {
	case "xargs":
		return slices.ContainsFunc(args, func(word *syntax.Word) bool { return among(searchPrograms, word.Lit()) })
	case "command":
		return len(args) > 1 && (among("-v -V", args[1].Lit()) || answers(args[1]))
	}
	return answers(args[0]) || len(args) > 1 && args[1].Lit() == "grep" // as in "git grep"
}

// PipedCommands returns the offsets in a bash line of the commands whose failure a pipe would
// hide, such as pytest in "pytest | tail". It leaves out those that the line tests itself.
func PipedCommands(text string) (offsets []int) {
	if !strings.Contains(text, "|") || readsDifferently(text) {
		return nil
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		return nil
	}
	var visit func(piped bool, list ...*syntax.Stmt)
	visit = func(piped bool, list ...*syntax.Stmt) {
		for i, stmt := range list {
			if stmt == nil || stmt.Background || stmt.Negated {
				continue
			}
			hidden := piped && i == len(list)-1 // a list has the status of its last command
			switch cmd := stmt.Cmd.(type) {
			case *syntax.CallExpr:
				if hidden && len(cmd.Args) > 0 && !statusIsAnswer(cmd.Args) {
					offsets = append(offsets, int(cmd.Args[0].Pos().Offset()))
				}
			case *syntax.BinaryCmd:
				if cmd.Op != syntax.OrStmt {
					visit(hidden || cmd.Op != syntax.AndStmt, cmd.X)
				}
				visit(hidden, cmd.Y)
			case *syntax.Subshell:
				visit(hidden, cmd.Stmts...)
			case *syntax.Block:
				visit(hidden, cmd.Stmts...)
			case *syntax.ForClause:
				visit(hidden, cmd.Do...)
			case *syntax.TimeClause:
				visit(hidden, cmd.Stmt)
			}
		}
	}
	visit(false, file.Stmts...)
	return offsets
}
