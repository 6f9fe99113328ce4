package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"patchpal-lsp/tools/need"
)

// Grant returns the rules that remember a yes to this need, and words what they
// cover. There are none if the answer should not be remembered.
func Grant(tool string, n *need.Need) (rules []Rule, covers string) {
	switch n.Kind {
	case need.Command:
		return grantLine(n.Line)
	case need.Web:
		return grantOne(webTool, n.Host, "requests to "+n.Host)
	case need.MCP:
		return grantOne(n.Tool, "", "every call of "+n.Tool)
	case need.Memory:
		return grantOne(toolFor(n), "", "saving memories")
	case need.Read:
		return grantOne(readTool, literalGlob(n.Path), "reading "+n.Name)
	case need.Edit:
		if n.Outside || n.Secret || n.Protected {
			return grantOne(editTool, literalGlob(n.Path), "edits of "+n.Name)
		}
		return grantOne(editTool, "", "all edits in the workspace, except for secret and protected files")
	}
	return grantOne(tool, "", "every call of "+tool)
}

// grantOne gives no rule unless it will read back as it was meant.
func grantOne(tool, pattern, covers string) ([]Rule, string) {
	rule, err := newRule(tool, pattern)
	wild := kindOf(tool) == need.Web && (pattern == "" || strings.Contains(pattern, "*")) || strings.HasSuffix(tool, "*")
	if err != nil || wild || pattern != strings.TrimSpace(pattern) {
		return nil, ""
	}
	return []Rule{rule}, covers
}

func grantLine(line *need.Line) ([]Rule, string) {
	if line.Confined && line.Unsandboxed {
		return nil, ""
	}
	rules, covers := grantCalls(line)
	if len(rules) == 0 {
		rules, covers = []Rule{exactRule(line)}, "this exact command"
	}
	if line.Sandbox && !line.Confined && (line.Has(need.Check) || line.Unsandboxed) {
		covers += ", outside the sandbox"
	}
	return rules, covers
}

// grantCalls covers a line by the stems of its commands and the hosts that it
// probes, if that is all that it needs.
func grantCalls(line *need.Line) (rules []Rule, covers string) {
	if !line.Plain || line.Unguarded || line.UsesOwnTmp || slices.ContainsFunc(line.Accesses(), func(n *need.Need) bool { return n.Secret || n.Outside }) {
		return nil, ""
	}
	var parts []string
	add := func(granted []Rule, text string) bool {
		if len(granted) > 0 && !slices.Contains(rules, granted[0]) {
			rules, parts = append(rules, granted...), append(parts, text)
		}
		return len(granted) > 0
	}
	for _, call := range line.Calls {
		switch call.Class {
		case need.ReadOnly:
		case need.Probe:
			for _, n := range call.Needs {
				if n.Kind == need.Web && !add(Grant(shellTool, n)) {
					return nil, ""
				}
			}
		default:
			for _, stem := range withCompanions(quoteStem(call.Words[:call.Stem])) {
				if stem == "" || !add(grantOne(shellTool, stem, "commands that start with \""+stem+"\"")) {
					return nil, ""
				}
			}
		}
	}
	return rules, strings.Join(parts, " and ")
}

// companions are commands that people think of as one, so a grant for either covers both.
var companions = [][]string{{"git add", "git commit"}, {"npm install", "npm i"}}

func withCompanions(stem string) []string {
	for _, group := range companions {
		if slices.Contains(group, stem) {
			return group
		}
	}
	return []string{stem}
}

// quoteStem returns "" for words that a rule could not match literally.
func quoteStem(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil || strings.Contains(word, "*") {
			return ""
		}
	}
	return strings.Join(quoted, " ")
}
