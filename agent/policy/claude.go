package policy

import (
	"errors"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
)

// wildMark starts a shell pattern in which each "*" stands for any text. It only ever restricts.
const wildMark = "like:"

// ErrNoSuchTool is the error for a rule of Claude Code's about a tool that has no counterpart here.
var ErrNoSuchTool = errors.New("there is no such tool")

// ParseClaudeRule reads a deny or ask rule in Claude Code's syntax. A path with one leading slash starts at base.
// For a rule that has no equivalent it returns ErrNoSuchTool or errors.ErrUnsupported.
func ParseClaudeRule(text, base string, canonical func(toolName string) string) (Rule, error) {
	name, rest, hasPattern := strings.Cut(strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	name, pattern = strings.TrimSpace(name), strings.TrimSpace(pattern)
	if name == "NotebookEdit" {
		if name = editTool; pattern == "" {
			pattern = "*.ipynb"
		}
	}
	tool := canonical(name)
	switch kind := kindOf(tool); {
	case hasPattern && !closed:
		return ParseRule(text, canonical)
	case tool == "" && !strings.Contains(name, "*"):
		return Rule{}, ErrNoSuchTool
	case tool == "":
		return Rule{}, errors.ErrUnsupported
	case pattern == "" || pattern == "*" && kind != need.Read && kind != need.Edit:
		return Rule{Tool: tool}, nil
	case kind == need.Command:
		_, err := prefixWords(pattern)
		if err != nil || strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
			pattern = wildMark + strings.TrimSuffix(pattern, ":*")
			if strings.HasSuffix(rest, ":*)") {
				pattern += "*"
			}
		}
	case (kind == need.Read || kind == need.Edit) && !strings.HasPrefix(pattern, "!"):
		return ParseRule(tool+"("+claudeGlob(pattern, base)+")", canonical)
	}
	rule, err := newRule(tool, pattern)
	if err != nil || strings.HasPrefix(pattern, "!") {
		return Rule{}, errors.ErrUnsupported
	}
	return rule, nil
}

// claudeGlob turns a path pattern of Claude Code's into one of ours.
func claudeGlob(pattern, base string) string {
	pattern = strings.TrimPrefix(pattern, "./")
	folder, isWholeFolder := strings.CutSuffix(pattern, "/**")
	switch {
	case strings.HasPrefix(pattern, "//"):
		if drive, rest, _ := strings.Cut(pattern[2:], "/"); runtime.GOOS == "windows" && len(drive) == 1 {
			return drive + ":/" + rest
		}
		return pattern[1:]
	case strings.HasPrefix(pattern, "/"), strings.HasPrefix(pattern, "../"):
		return path.Join(literalGlob(base), pattern)
	case isWholeFolder && folder != "~" && folder != "**" && !strings.Contains(folder, "/"):
		return "**/" + pattern
	}
	return pattern
}

// matchesWildcards reports whether a line, or a command in it, is like the pattern. "ls *" matches a bare "ls" too.
func matchesWildcards(pattern string, line *need.Line) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	like := regexp.MustCompile(`(?s)^` + strings.ToValidUTF8(expression, "") + ` ?$`)
	matches := func(words []string) bool { return like.MatchString(strings.Join(words, " ") + " ") }
	return matches(strings.Fields(line.Text)) || slices.ContainsFunc(line.Reach, matches)
}

// Matches reports whether the rule, read as a deny rule is, is about a call of the tool with these needs.
func (r Rule) Matches(tool string, needs []*need.Need) bool {
	return r.names(tool) || slices.ContainsFunc(needs, func(n *need.Need) bool { return r.restricts(tool, n) })
}
