package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

func (l *loader) policies(k key, n node) map[string]bool {
	if names, ok := n.(list); ok {
		var members object
		for i, item := range names {
			if name, err := asText(item); err != nil {
				l.fail(fmt.Sprintf("%s[%d]", k.name, i), err.Error())
			} else {
				members = append(members, member{name, bare("true")})
			}
		}
		n = members
	}
	return entries(l, k.name, n, k.choices, l.Policies, asBool)
}

func (l *loader) ruleSet(k key, n node) Rules {
	rules := l.Rules
	for _, m := range l.members(k.name, n, k.choices) {
		given := l.rules(join(k.name, m.name), m.node)
		if l.folder != "" {
			for i, rule := range given {
				given[i] = l.AnchorRule(rule, l.folder)
			}
		}
		switch m.name {
		case "allow":
			if !l.allowAdds {
				rules.Allow, l.allowAdds = nil, true
			}
			rules.Allow = union(rules.Allow, given)
		case "ask":
			rules.Ask = union(rules.Ask, given)
		default:
			rules.Deny = union(rules.Deny, given)
		}
	}
	return rules
}

func union(a, b []string) []string {
	var all []string
	seen := map[string]bool{}
	for _, s := range slices.Concat(a, b) {
		if !seen[s] {
			all, seen[s] = append(all, s), true
		}
	}
	return all
}

// rules reads a list of "tool" or "tool(pattern)". The result is never nil.
func (l *loader) rules(path string, n node) []string {
	items, ok := n.(list)
	if line, isText := n.(string); isText {
		for _, item := range splitList(line) {
			items = append(items, item)
		}
	} else if !ok && !isEmpty(n) {
		l.fail(path, wanted("a list", n).Error())
	}
	rules := []string{}
	for i, item := range items {
		rule, err := asText(item)
		if err == nil {
			rule, err = normalRule(rule)
		}
		if err != nil {
			l.fail(fmt.Sprintf("%s[%d]", path, i), err.Error())
			continue
		}
		rules = append(rules, rule)
	}
	return rules
}

// splitList splits at the commas that are outside parentheses.
func splitList(line string) []string {
	var items []string
	depth, start := 0, 0
	take := func(end int) {
		if item := strings.TrimSpace(line[start:end]); item != "" {
			items = append(items, item)
		}
		start = end + 1
	}
	for i, r := range line {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			take(i)
		}
	}
	take(len(line))
	return items
}

const shellTool = "ShellTool"

// normalRule checks a rule's form, and evens out its spaces and the tool's letter case.
func normalRule(rule string) (string, error) {
	tool, rest, hasPattern := strings.Cut(strings.TrimSpace(rule), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	tool, pattern = strings.TrimSpace(tool), strings.TrimSpace(pattern)
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.*", r)
	}
	if tool == "" || strings.ContainsFunc(tool, foreign) || hasPattern && (!closed || pattern == "") {
		return "", fmt.Errorf("%.80q is not of the form tool or tool(pattern), such as run_shell(make lint)", rule)
	}
	switch lower := strings.ToLower(tool); {
	case strings.EqualFold(tool, shellTool):
		tool = shellTool
	case !strings.HasPrefix(lower, "mcp__"): // a server spells its own names
		tool = lower
	}
	if _, isShell := shellLimit(tool); isShell {
		// Pasted from a web page, a no-break space would keep a deny rule from ever matching.
		pattern = strings.ReplaceAll(pattern, "\u00a0", " ")
	}
	if hasPattern {
		return tool + "(" + pattern + ")", nil
	}
	return tool, nil
}
