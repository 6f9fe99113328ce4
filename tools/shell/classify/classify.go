// Package classify says what a shell line would do: it parses the line, and
// judges each command in it by its flags and paths. It looks at the names of
// files, runs nothing, and knows nothing of modes or rules.
package classify

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// Past one of these limits a line counts as not understood, and so asks.
const (
	maxWords   = 20_000  // after braces and globs are expanded
	maxListed  = 200_000 // directory entries that globs look at
	maxSteps   = 200_000 // folders passed through, over all paths
	maxFolders = 8       // that a command might run in, after cd's that may fail
	maxNesting = 8       // of bash -c and eval
	maxBraces  = 100     // in a word
	maxFrames  = 5000    // of the parser's stack: a few hundred levels of nesting
)

// InBackground is why a job asks: later commands and the user's browser could not reach a server in the sandbox.
const InBackground = "a background job runs outside the sandbox, so that it can be reached"

// A Dialect is a family of shells.
type Dialect int

// The dialects.
const (
	Bash    Dialect = iota
	POSIX           // sh or a relative: only what they all read alike is understood
	Foreign         // such as PowerShell or fish: nothing is harmless
)

// A Place is where a line starts.
type Place struct {
	Dir     workspace.Location
	Resolve func(name string) (workspace.Location, error)
	Dialect Dialect
}

// A judge gathers the verdicts on one line.
type judge struct {
	Place
	line   *need.Line
	guards []Guard

	words, listed, steps int
	nesting              int
	obscure              bool // the line runs a command that cannot be read from it
	vast                 bool // its braces stand for too many words
	background           bool // it has a "&"
}

// folders are the values that $PWD may have at some point of a line.
type folders []string

func (f folders) or(other folders) folders {
	all := slices.Concat(f, other)
	slices.Sort(all)
	return slices.Compact(all)
}

// Line judges a line, and marks the read-only commands in it that need a guard.
func Line(text string, at Place) (*need.Line, []Guard) {
	j := &judge{Place: at, line: &need.Line{Text: text, Plain: !readsDifferently(text)}}
	if at.Dir.Name != "." {
		j.line.Paths = j.touch(names, at.Dir.Path, folders{at.Dir.Path})
	}
	if at.Dialect == Foreign {
		j.foreign(text)
	} else {
		j.script(text, folders{at.Dir.Path})
	}
	// The guard of git's output lasts only as long as the shell.
	if j.background && slices.ContainsFunc(j.guards, func(g Guard) bool { return g.Content }) {
		j.line.Plain = false
	}
	if j.obscure {
		j.guess(text)
	}
	if j.line.AsksFirst = cmp.Or(j.whyBeyondSandbox(), j.line.AsksFirst); j.background {
		j.line.AsksFirst = InBackground
	}
	if j.line.OnlyChecks() {
		j.line.AsksFirst = ""
	}
	if j.vast || j.words > maxWords || j.listed > maxListed || j.steps > maxSteps {
		j.line.Remark = "it names too many files to be checked"
	}
	for _, n := range j.line.Accesses() {
		if j.line.Remark == "" && (n.Secret || n.Outside || n.Protected && n.Kind == need.Edit) {
			j.line.Remark = "it would " + n.Describe()
			// What an unknown command does with a file is not known: "sed -i" changes it.
			if slices.ContainsFunc(j.line.Calls, func(c need.Call) bool { return c.Class == need.Other && slices.Contains(c.Needs, n) }) {
				j.line.Remark = "it may change or " + n.Describe()
			}
		}
	}
	return j.line, j.guards
}

// readsDifferently finds what shells and our parser may split in different
// ways: control characters, and continued lines unless they are of the plainest kind.
func readsDifferently(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) ||
		strings.Contains(text, "\\\n") && (strings.Contains(text, "#") || strings.Contains(text, "<<") || strings.Count(text, "\\\n") != strings.Count(text, " \\\n"))
}

// foreign understands only bare words, which mean the same in every shell.
func (j *judge) foreign(text string) {
	if strings.Trim(text, letters+digits+" _-./:=") != "" {
		j.line.Plain, j.obscure = false, true
		return
	}
	var words []word
	for _, text := range strings.Fields(text) {
		words = append(words, word{text: text})
	}
	if len(words) > 0 {
		j.reach(words, folders{j.Dir.Path})
		j.line.Calls = append(j.line.Calls, j.other(words, folders{j.Dir.Path}))
	}
}

func (j *judge) script(text string, in folders) {
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		j.line.Plain, j.obscure = false, true
		return
	}
	j.statements(file.Stmts, in)
}

// A shallowReader ends a parse that has gone too deep. The parser recurses
// without a limit, on many kinds of syntax, but reads only a little at a time.
type shallowReader struct{ text io.Reader }

func (r shallowReader) Read(into []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("nested too deeply")
	}
	return r.text.Read(into)
}

// statements returns the folders after a list succeeds and after it fails.
func (j *judge) statements(list []*syntax.Stmt, in folders) (ok, failed folders) {
	ok = in
	for _, stmt := range list {
		ok, failed = j.statement(stmt, ok.or(failed), false)
	}
	return ok, failed
}

func (j *judge) statement(stmt *syntax.Stmt, in folders, piped bool) (ok, failed folders) {
	for _, redirect := range stmt.Redirs {
		j.redirect(redirect, in)
	}
	ok, failed = j.command(stmt.Cmd, in, piped && len(stmt.Redirs) == 0)
	switch {
	case stmt.Background:
		j.background = true
		return in, in
	case stmt.Negated, len(stmt.Redirs) > 0 && len(failed) == 0:
		ok = ok.or(failed).or(in)
		return ok, ok
	}
	return ok, failed
}

func (j *judge) command(cmd syntax.Command, in folders, piped bool) (ok, failed folders) {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return j.call(cmd, in, piped)
	case *syntax.BinaryCmd:
		return j.binary(cmd, in)
	case *syntax.Block:
		return j.statements(cmd.Stmts, in)
	case *syntax.Subshell:
		j.statements(cmd.Stmts, in)
		return in, in
	case *syntax.IfClause: // also each elif and else
		met, unmet := j.statements(cmd.Cond, in)
		ok, failed = j.statements(cmd.Then, met)
		if unmet = unmet.or(met); cmd.Else != nil {
			elseOK, elseFailed := j.command(cmd.Else, unmet, false)
			ok, failed = ok.or(elseOK), failed.or(elseFailed)
		}
		ok = ok.or(failed).or(unmet)
		return ok, ok
	case *syntax.TimeClause:
		if cmd.Stmt != nil && j.Dialect == Bash {
			return j.statement(cmd.Stmt, in, false)
		}
	}
	j.line.Plain = false
	if cmd != nil {
		j.nested(cmd, in)
	}
	return in, in
}

func (j *judge) binary(cmd *syntax.BinaryCmd, in folders) (ok, failed folders) {
	firstOK, firstFailed := j.statement(cmd.X, in, false)
	switch cmd.Op {
	case syntax.AndStmt:
		ok, failed = j.statement(cmd.Y, firstOK, false)
		return ok, failed.or(firstFailed)
	case syntax.OrStmt:
		if len(firstFailed) == 0 {
			firstFailed = in
		}
		ok, failed = j.statement(cmd.Y, firstFailed, false)
		return ok.or(firstOK), failed
	}
	// Some shells run the last part of a pipeline in the shell itself.
	ok, _ = j.statement(cmd.Y, in, true)
	return ok.or(in), ok.or(in)
}

// nested judges the commands inside a node, and notes expansions that can set variables.
func (j *judge) nested(node syntax.Node, in folders) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			j.statement(node, in, false)
			return false
		case *syntax.ArithmExp:
			j.line.Plain = false
		case *syntax.ParamExp:
			j.line.Plain = j.line.Plain && isVariable(node)
		}
		return true
	})
}

func (j *judge) redirect(r *syntax.Redirect, in folders) {
	if r.N != nil && (len(r.N.Value) != 1 || !strings.Contains("012", r.N.Value)) {
		j.line.Plain = false
	}
	if j.Dialect != Bash && (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) {
		j.line.Plain = false // to sh, "a &>f b" runs b
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		for _, text := range []*syntax.Word{r.Word, r.Hdoc} {
			if text != nil && !j.static(text.Parts) {
				j.line.Plain = false
				j.nested(text, in)
			}
		}
		return
	}
	for _, target := range j.expand(r.Word, in) {
		duplicates := (r.Op == syntax.DplOut || r.Op == syntax.DplIn) && slices.Contains([]string{"1", "2", "-"}, target.text)
		if duplicates || target.text == "/dev/null" {
			continue
		}
		j.line.Plain = false
		for _, n := range j.touch(content, target.text, in) {
			if r.Op != syntax.RdrIn {
				n.Kind = need.Edit
			}
			j.line.Paths = append(j.line.Paths, n)
		}
	}
}

// changeFolder follows a cd, which the shell does on the text of the path.
func (j *judge) changeFolder(target string, in folders) (ok, failed folders, needs []*need.Need, known bool) {
	if known = j.steps <= maxSteps && len(in) < maxFolders; !known {
		return in, in, nil, false
	}
	for _, dir := range in {
		next := filepath.Clean(target)
		if !isAbsolute(target) {
			next = filepath.Join(dir, target)
		}
		// The shell checks every step of the way, and else tries the path as the system reads it.
		if !canEnter(next) || !canEnter(under(dir, target)) {
			failed = append(failed, dir)
			known = known && !strings.Contains(target, "..")
		}
		ok, needs = ok.or(folders{next}), append(needs, j.touch(names, next, in[:1])...)
	}
	return ok, failed, needs, known
}

func canEnter(dir string) bool {
	info, err := os.Stat(dir + string(filepath.Separator) + ".")
	if err != nil || !info.IsDir() {
		return false
	}
	// Windows drops the step before ".." unseen, and its bash does not.
	climb := strings.LastIndex(filepath.ToSlash(dir), "/..")
	return runtime.GOOS != "windows" || climb <= 0 || canEnter(dir[:climb])
}
