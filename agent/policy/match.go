package policy

import (
	"path"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// A rule that restricts is read widely, and one that permits is read narrowly.

// restricts reports whether a deny or ask rule applies to the need.
func (r Rule) restricts(tool string, n *need.Need) bool {
	if r.Pattern == "" {
		return r.names(tool) || r.names(toolFor(n))
	}
	if kindOf(r.Tool) != n.Kind {
		return false
	}
	if r.isIgnoreRule() {
		return !n.ContentUnseen && r.list.Lists(n.Path)
	}
	switch n.Kind {
	case need.Web:
		host := strings.TrimSuffix(n.Host, ".")
		return matchesHost(r.match, host) || strings.HasSuffix(host, "."+r.match)
	case need.Command:
		if text, exact := strings.CutPrefix(r.Pattern, exactMark); exact {
			return text == n.Line.Source() || text == n.Line.Text
		}
		if pattern, wild := strings.CutPrefix(r.Pattern, wildMark); wild {
			return matchesWildcards(pattern, n.Line)
		}
		words := strings.Split(r.match, wordBreak)
		return slices.ContainsFunc(n.Line.Reach, func(command []string) bool { return resembles(command, words) })
	}
	return workspace.Glob(r.match).Restricts(n)
}

// toolFor returns the tool whose bare rules hold for a need, whichever tool has it.
func toolFor(n *need.Need) string {
	switch n.Kind {
	case need.Read:
		return readTool
	case need.Edit:
		return editTool
	case need.Command:
		return shellTool
	case need.Memory:
		return "save_memory"
	}
	return n.Tool
}

// permits reports whether an allow rule or a grant covers a need other than a
// command. A secret or protected file, or an edit outside, must be named.
func (r Rule) permits(tool string, n *need.Need) bool {
	if r.Pattern == "" {
		special := n.Secret || n.Kind == need.Edit && (n.Protected || n.Outside)
		return !special && (r.names(toolFor(n)) || r.names(tool) && kindOf(tool) == n.Kind)
	}
	switch {
	case kindOf(r.Tool) != n.Kind:
		return false
	case n.Kind == need.Web:
		return matchesHost(r.match, n.Host)
	}
	glob, named := workspace.Glob(r.match), namedPath(r.match)
	exact := r.match == literalGlob(n.Path) || r.match == literalGlob(n.Name)
	unnamed := n.Secret && !workspace.IsSecret(named) || n.Kind == need.Edit && n.Protected && !workspace.IsProtected(named)
	return exact || !unnamed && glob.Covers(n)
}

func matchesHost(pattern, host string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return host == pattern || wild && strings.HasSuffix(host, suffix)
}

// starts reports whether a command begins with the words of a rule.
func starts(command, words []string) bool {
	return len(command) >= len(words) && slices.EqualFunc(command[:len(words)], words, matchesWord)
}

// matchesWord lets "*" at the end of a rule's word stand for any text.
func matchesWord(word, pattern string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return word == pattern || wild && word != need.Unknown && strings.HasPrefix(word, prefix)
}

// resembles reports whether a command does what a rule's words say, however it
// is spelled: with the program's folder, and with flags in any place or order.
func resembles(command, words []string) bool {
	if len(command) == 0 || !matchesWord(programName(command[0]), programName(words[0])) {
		return false
	}
	var operands []string
	for _, word := range words[1:] {
		if !isFlag(word) {
			operands = append(operands, word)
		} else if !hasFlag(command[1:], word) {
			return false
		}
	}
	mayBeValue := false
	for _, word := range command[1:] {
		switch {
		case len(operands) == 0:
			return true
		case word == need.Unknown || matchesWord(word, operands[0]) || path.Clean(word) == path.Clean(operands[0]):
			operands = operands[1:]
		case !isFlag(word) && !mayBeValue && !strings.HasPrefix(word, "+"):
			return false
		}
		mayBeValue = isFlag(word) && !strings.Contains(word, "=")
	}
	return len(operands) == 0
}

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// hasFlag finds a long flag, or each letter of a group of short ones.
func hasFlag(args []string, flag string) bool {
	var letters strings.Builder
	for _, arg := range args {
		if matchesWord(arg, flag) || strings.HasPrefix(arg, flag+"=") {
			return true
		}
		if isFlag(arg) && arg[1] != '-' {
			letters.WriteString(arg[1:])
		}
	}
	return flag[1] != '-' && strings.Trim(flag[1:], letters.String()) == ""
}
