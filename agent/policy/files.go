package policy

import (
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

// FileRules returns what the policy says about files, for the shell runner.
func (p *Policy) FileRules() workspace.FileRules {
	rules := workspace.FileRules{
		Unreadable:   globs(readTool, p.Deny, p.Ask),
		Unwritable:   globs(editTool, p.Deny, p.Ask),
		SandboxesAll: p.Mode == ModeAutoEdit || p.Mode == ModePlan,
		ReadOnly:     p.Mode == ModePlan,
		Readable:     globs(readTool, p.Allow, p.Grants),
		ReadOutside:  p.Mode == ModeYolo || p.Outside == "allow" || namesTool(slices.Concat(p.Allow, p.Grants), readTool),
		ReadSecrets:  p.Mode == ModeYolo,
		Closed:       p.Outside == "deny",
	}
	for _, glob := range rules.Readable {
		if workspace.IsSecret(namedPath(string(glob))) {
			rules.ReadableSecrets = append(rules.ReadableSecrets, glob)
		}
	}
	if slices.ContainsFunc(p.Ask, Rule.isIgnoreRule) {
		rules.Ignored = (&Policy{Ask: p.Ask}).Ignores // a copy, since the caller may replace *p while a command runs
	}
	return rules
}

// Ignores reports whether an ignore file such as .cursorignore lists a canonical path.
func (p *Policy) Ignores(path string) bool {
	return slices.ContainsFunc(p.Ask, func(r Rule) bool { return r.isIgnoreRule() && r.list.Lists(path) })
}

// globs returns the patterns of the rules that hold for a tool. A bare rule is about every file.
func globs(tool string, lists ...[]Rule) (globs []workspace.Glob) {
	for _, rule := range slices.Concat(lists...) {
		if rule.names(tool) {
			globs = append(globs, "**")
		} else if rule.match != "" && kindOf(rule.Tool) == kindOf(tool) {
			globs = append(globs, workspace.Glob(rule.match))
		}
	}
	return globs
}

// namedPath returns the file or folder that a glob spells out: ".ssh" for ".ssh/**".
func namedPath(glob string) string { return strings.TrimRight(glob, "*/") }
