package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

const (
	shellTool = "run_shell"
	readTool  = "read_file"
	editTool  = "edit_file"
	webTool   = "web_fetch"
	// exactMark starts a shell pattern that matches one whole line.
	exactMark = "="
)

// A Rule names a tool and, optionally, the paths, commands or hosts that it is
// about. Rules come from ParseRule, IgnoreRule, Shorthand and Grant, and are comparable.
type Rule struct {
	Tool    string
	Pattern string // "" in a bare rule

	match string   // Pattern made ready: a clean glob, a host, or words joined by wordBreak
	list  FileList // in place of match, in a rule from IgnoreRule
}

// A FileList tells whether an ignore file lists a canonical path.
type FileList interface{ Lists(path string) bool }

// IgnoreRule returns the ask rule for an ignore file such as .cursorignore. Such a file often lists
// dependencies and build output. So the rule holds only where the model would see a file's
// content, and the sandbox does not hide the file.
func IgnoreRule(name string, list FileList) Rule {
	return Rule{Tool: readTool, Pattern: "listed in " + name, list: list}
}

func (r Rule) isIgnoreRule() bool { return r.list != nil }

const wordBreak = "\x1f"

func (r Rule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// ParseRule reads "tool" or "tool(pattern)". canonical maps a tool's other
// names onto its own, and gives "" for a name that is no tool.
func ParseRule(text string, canonical func(toolName string) string) (Rule, error) {
	name, rest, hasPattern := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	name, pattern = strings.TrimSpace(name), strings.TrimSpace(pattern)
	tool := name
	if !tools.IsMCP(name) {
		tool = canonical(name)
	}
	switch {
	case tool == "":
		return Rule{}, fmt.Errorf("rule %q: there is no tool %q; write a rule such as run_shell(make lint)", text, name)
	case hasPattern && !closed:
		return Rule{}, fmt.Errorf("rule %q: it must end with \")\"", text)
	case hasPattern && pattern == "":
		return Rule{}, fmt.Errorf("rule %q: the brackets are empty; write %s alone to cover every call", text, name)
	}
	rule, err := newRule(tool, pattern)
	if err != nil {
		return Rule{}, fmt.Errorf("rule %q: %w", text, err)
	}
	return rule, nil
}

func newRule(tool, pattern string) (rule Rule, err error) {
	rule = Rule{Tool: tool, Pattern: pattern}
	switch kind := kindOf(tool); {
	case pattern == "":
	case kind == need.Read, kind == need.Edit:
		rule.match, err = cleanGlob(pattern)
	case kind == need.Web:
		rule.match, err = cleanHost(pattern)
	case kind != need.Command:
		err = fmt.Errorf("%s takes no pattern", tool)
	case pattern == "*":
		rule.Pattern = ""
	case !strings.HasPrefix(pattern, exactMark) && !strings.HasPrefix(pattern, wildMark):
		var words []string
		words, err = prefixWords(pattern)
		rule.match = strings.Join(words, wordBreak)
	}
	return rule, err
}

// Shorthand returns the allow rules that a name under "policies" stands for,
// or nil if there is no such name.
func Shorthand(name string) []Rule {
	switch name {
	case "allow-write":
		return []Rule{{Tool: editTool}}
	case "allow-shell":
		return []Rule{{Tool: shellTool}}
	case "allow-web":
		return []Rule{{Tool: webTool, Pattern: "*", match: "*"}}
	}
	return nil
}

// kindOf returns the kind of need that a rule on the tool is about.
func kindOf(tool string) need.Kind { return kinds()[tool] }

var kinds = sync.OnceValue(func() map[string]need.Kind {
	byEffect := map[tools.Effect]need.Kind{tools.Reads: need.Read, tools.Edits: need.Edit, tools.Browses: need.Web, tools.Runs: need.Command}
	kinds := map[string]need.Kind{"diagnostics": need.Read} // the one of the agent's own tools that reads files
	for _, tool := range tools.Builtin() {
		kinds[tool.Name] = byEffect[tool.Effect]
	}
	return kinds
})

// names reports whether a bare rule is about the tool. A rule on an edit tool,
// or on one that reads whole files, would mean nothing if its siblings escaped it.
func (r Rule) names(tool string) bool {
	switch {
	case r.Pattern != "":
		return false
	case r.Tool == tool:
		return true
	case tools.IsMCP(r.Tool):
		if prefix, wild := strings.CutSuffix(r.Tool, "*"); wild {
			return strings.HasPrefix(tool, prefix)
		}
		return strings.Count(r.Tool, "__") == 1 && strings.HasPrefix(tool, r.Tool+"__") // a whole server
	case kindOf(r.Tool) == need.Edit, strings.Contains(r.Tool, "read_"):
		return kindOf(r.Tool) == kindOf(tool)
	}
	return false
}

func cleanGlob(pattern string) (string, error) {
	glob := filepath.ToSlash(pattern)
	if glob == "~" || strings.HasPrefix(glob, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		glob = literalGlob(home) + glob[1:]
	}
	anyDepth := !strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	switch glob = path.Clean(glob); {
	case !doublestar.ValidatePattern(glob):
		return "", errors.New("the glob has a bracket that is not closed")
	case glob == ".." || strings.HasPrefix(glob, "../"):
		return "", errors.New("write a path outside the workspace in full, or from ~")
	case glob == ".":
		return "**", nil
	case anyDepth && !workspace.Glob(glob).IsAbs():
		return "**/" + glob, nil
	}
	return glob, nil
}

// literalGlob returns the glob that matches only this path.
func literalGlob(path string) string {
	var glob strings.Builder
	for _, c := range []byte(filepath.ToSlash(path)) {
		switch c {
		case '*', '?', '[', '{', '}':
			glob.Write([]byte{'[', c, ']'})
		case '\\':
			glob.WriteString(`\\`)
		default:
			glob.WriteByte(c)
		}
	}
	return glob.String()
}

func cleanHost(pattern string) (string, error) {
	host := strings.TrimPrefix(strings.ToLower(pattern), "domain:")
	if strings.ContainsAny(host, "/ @") || strings.Count(host, ":") == 1 || host != "*" && strings.Contains(strings.TrimPrefix(host, "*."), "*") {
		return "", errors.New("name a host alone, such as go.dev or *.go.dev")
	}
	return strings.Trim(host, "[]."), nil
}

// prefixWords splits the start of a command as the shell would. Other agents'
// ways to say "and so on" are accepted.
func prefixWords(pattern string) ([]string, error) {
	bad := fmt.Errorf("give the first words of one command, or %sLINE for a whole line", exactMark)
	pattern = strings.TrimSuffix(strings.TrimSuffix(pattern, ":*"), " *")
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(pattern)) {
		if err != nil {
			return nil, bad
		}
		fields, err := expand.Fields(&expand.Config{NoUnset: true}, word)
		if err != nil || len(fields) != 1 || fields[0] == "" {
			return nil, bad
		}
		words = append(words, fields[0])
	}
	if len(words) == 0 {
		return nil, bad
	}
	return words, nil
}
