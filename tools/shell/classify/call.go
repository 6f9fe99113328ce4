package classify

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools/need"
)

// A Guard marks a read-only command that could show a secret file, or run a
// program of the project, unless it is given more options.
type Guard struct {
	Program string // "grep", "rg", "diff", "git", or a command that searches the PATH
	// Offsets in the line: the command's start, the end of the program's name,
	// and where further options take effect.
	Start, NameEnd, Options int
	// Folders are searched by it; for git, they are where it may run.
	Folders     []string
	FollowLinks bool

	// For git.
	Subcommand string
	Flagless   bool
	Content    bool     // it prints lines of files
	Settings   bool     // it prints git's settings
	Objects    []string // arguments that may be revisions
}

func (j *judge) call(expr *syntax.CallExpr, in folders, piped bool) (ok, failed folders) {
	var words []word
	for _, assign := range expr.Assigns {
		words = append(words, j.assignment(assign, in))
	}
	for _, arg := range expr.Args {
		words = append(words, j.expand(arg, in)...)
	}
	args := words[len(expr.Assigns):]
	if len(args) == 0 {
		j.line.Plain = false
		return in, in
	}
	j.reach(args, in)

	if len(words) == 2 && words[0].text == "cd" && !isUnknown(words[1]) && strings.TrimLeft(words[1].text, "-+") == words[1].text {
		ok, failed, needs, known := j.changeFolder(words[1].text, in)
		j.line.Plain = j.line.Plain && known
		j.line.Calls = append(j.line.Calls, need.Call{Words: texts(words), Class: need.ReadOnly, Needs: needs})
		return ok, failed
	}
	call, known := need.Call{}, false
	if len(expr.Assigns) == 0 {
		call, known = j.looking(words, in, int(expr.Pos().Offset()), piped)
	}
	if !known {
		call = j.other(words, in)
		// A word that only looks like an assignment, being quoted, is a program.
		if stem, inquiry, isCheck := checkStem(call.Words, in); isCheck && !strings.Contains(args[0].text, "=") {
			call.Class, call.Stem, call.Inquiry = need.Check, stem, inquiry
		} else if stem > 0 {
			call.Stem = 0 // a check with an unsafe flag
		}
		call.MayPrintAnyFile = call.Class != need.Check && !printsNoFile(call.Words)
		for _, n := range call.Needs {
			n.ContentUnseen = !call.MayPrintAnyFile
		}
	}
	j.line.Calls = append(j.line.Calls, call)
	return in, in
}

// printsNoFile knows the usual steps around a build, which write, delete or run the files that they name.
func printsNoFile(words []string) bool {
	if len(words) < 2 {
		return false
	}
	switch words[0] {
	case "rm", "mkdir", "touch", "chmod", "tee", "cmake", "make", "ninja":
		return true
	case "source", ".": // a further word may be a file for the script to print
		return len(words) == 2
	}
	return words[0] == "git" && words[1] == "add" || words[0] == "go" && words[1] == "build"
}

func (j *judge) assignment(assign *syntax.Assign, in folders) word {
	if assign.Value == nil && assign.Array == nil && assign.Index == nil {
		return word{text: assign.Name.Value + "="}
	}
	if assign.Value == nil || assign.Index != nil || assign.Append {
		j.line.Plain = false
		j.nested(assign, in)
		return word{text: need.Unknown}
	}
	value := j.expand(assign.Value, in)
	if len(value) != 1 || isUnknown(value[0]) {
		return word{text: need.Unknown}
	}
	return word{text: assign.Name.Value + "=" + value[0].text}
}

// other describes a command of which nothing is known but its words.
func (j *judge) other(words []word, in folders) need.Call {
	call := need.Call{Words: texts(words)}
	call.Stem = grantStem(call.Words)
	operands := j.withoutNonOperands(call.Words)
	j.noteTargets(operands, in)
	for _, arg := range operands[1:] {
		call.Needs = append(call.Needs, j.touch(mention, arg, in)...)
		// Paths also come as --file=x, @x and HEAD:x.
		if at := strings.LastIndexAny(arg, "=@:"); at >= 0 && !strings.HasPrefix(arg[at+1:], "//") {
			call.Needs = append(call.Needs, j.touch(mention, arg[at+1:], in)...)
		}
	}
	return call
}

// withoutNonOperands drops the words that look like files which a command works on, and are not:
// the program behind a wrapper, as in "timeout 9 /usr/bin/python3", and a name after --exclude.
func (j *judge) withoutNonOperands(words []string) []string {
	kept := []string{words[0]}
	for i := 1; i < len(words); i++ {
		wrapped := isAbsolute(words[i]) && filepath.Base(filepath.Dir(words[i])) == "bin" &&
			slices.ContainsFunc(j.line.Reach, func(command []string) bool { return slices.Equal(command, words[i:]) })
		if flag, _, _ := strings.Cut(words[i], "="); !wrapped && flag != "--exclude" && words[i-1] != "--exclude" {
			kept = append(kept, words[i])
		}
	}
	return kept
}

// looking judges a command by the table of those that only look.
func (j *judge) looking(words []word, in folders, start int, piped bool) (need.Call, bool) {
	call := need.Call{Words: texts(words), Class: need.ReadOnly}
	words = words[timeoutWords(call.Words):]
	if len(words) == 0 || words[0].spread {
		return call, false
	}
	program := words[0].text
	for _, dir := range []string{"/usr/bin/", "/bin/"} {
		program = strings.TrimPrefix(program, dir)
	}
	c := &command{judge: j, in: in, piped: piped, guard: Guard{Start: start, NameEnd: words[0].end, Options: words[0].end}}
	args := words[1:]
	if program == "git" {
		args = c.gitOptions(args)
	}
	entry, args := c.lookUp(program, args)
	if entry == nil || slices.ContainsFunc(args, func(w word) bool { return isUnknown(w) && (program != "echo" || !w.variable) }) {
		return call, false
	}
	c.operandUse = entry.operands
	if !c.parse(entry, args) || entry.accepts != nil && !entry.accepts(c) || c.operandUse == nothing && len(c.operands) > 0 {
		return call, false
	}
	for _, operand := range c.operands {
		c.use(c.operandUse, operand)
	}
	if program == "git" {
		c.guard.Program, c.guard.Folders, c.guard.Flagless = "git", c.in, len(c.flags) == 0
	}
	if c.guard.Program != "" && j.nesting == 0 {
		j.guards = append(j.guards, c.guard)
	}
	if call.Needs = c.needs; slices.ContainsFunc(c.needs, func(n *need.Need) bool { return n.Kind == need.Web }) {
		call.Class = need.Probe
	}
	return call, true
}

// timeoutWords returns the length of a leading "timeout 30".
func timeoutWords(words []string) int {
	if len(words) > 2 && words[0] == "timeout" && words[1] != "" && strings.Trim(words[1], digits+".smh") == "" {
		return 2
	}
	return 0
}
