package policy

import (
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
)

func (p *Policy) decideLine(line *need.Line) Decision {
	if reason := p.bar(line); reason != "" {
		return deny(reason)
	}
	restriction := harmless
	for _, n := range line.Accesses() {
		if d := p.restriction(shellTool, n); d.Verdict > restriction.Verdict {
			restriction = d
		}
	}
	switch {
	case restriction.Verdict == Deny:
		return restriction
	case p.Mode == ModePlan && !line.OnlyInquires() && !fitsPlanMode(line):
		return deny("plan mode changes nothing, and this command cannot run in its read-only sandbox" + strings.TrimSuffix(": "+line.Remark, ": ") +
			"; describe the step instead, or ask the user to switch modes")
	case restriction.Verdict == Ask:
		return restriction
	case line.Confined && line.Unsandboxed:
		return ask
	case line.Unguarded && slices.ContainsFunc(slices.Concat(p.Deny, p.Ask), func(r Rule) bool { return kindOf(r.Tool) == need.Read }):
		if i := slices.IndexFunc(p.Ask, Rule.isIgnoreRule); i >= 0 {
			return Decision{Verdict: Ask, Remark: "It may show files that are " + p.Ask[i].Pattern + "."}
		}
		return ask
	case p.Mode == ModeYolo:
		return consented
	}
	// A line that only looks keeps its guards even if a rule allows it. A check
	// that the user allowed leaves the sandbox.
	free := !line.Unsandboxed && !line.Unguarded && p.mayHave(line.Accesses())
	switch {
	case free && line.OnlyLooks():
		return harmless
	case p.allowsLine(line):
		return consented
	case free && line.Sandbox && line.AsksFirst == "" && !line.Has(need.Probe) && (line.OnlyChecks() || p.Mode == ModeAutoEdit || p.Mode == ModePlan):
		return harmless
	}
	return ask
}

// fitsPlanMode reports whether a line can run in a sandbox whose workspace is read-only.
func fitsPlanMode(line *need.Line) bool {
	writes := func(n *need.Need) bool { return n.Kind == need.Edit && !n.Scratch }
	return line.Sandbox && !line.Unsandboxed && line.AsksFirst == "" && !slices.ContainsFunc(line.Paths, writes)
}

// bar returns why no mode or rule can allow the line, or "".
func (p *Policy) bar(line *need.Line) string {
	for _, command := range line.Reach {
		switch name := programName(command[0]); name {
		case "sudo", "sudoedit", "su", "doas", "pkexec", "run0", "runas", "gsudo":
			if !p.AllowSudo {
				return name + " is blocked; the user can run the command, or set PATCHPAL_ALLOW_SUDO=true"
			}
		}
	}
	unlisted := func(call need.Call) bool {
		return !slices.ContainsFunc(p.ShellOnly, func(prefix string) bool {
			words, err := prefixWords(prefix)
			return err == nil && starts(call.Words, words)
		})
	}
	if len(p.ShellOnly) > 0 && (!line.Plain || slices.ContainsFunc(line.Calls, unlisted)) {
		return "the shell is limited to commands that start with: " + strings.Join(p.ShellOnly, ", ") + "; and to lines without file redirects"
	}
	return ""
}

// allowsLine reports whether rules and grants cover all in the line that is not harmless.
func (p *Policy) allowsLine(line *need.Line) bool {
	rules := slices.Concat(p.Allow, p.Grants)
	if slices.Contains(rules, exactRule(line)) {
		return true
	}
	if line.Unguarded || slices.ContainsFunc(line.Accesses(), func(n *need.Need) bool { return n.Secret && !p.may(n) }) {
		return false
	}
	if namesTool(rules, shellTool) {
		return true
	}
	if !line.Plain || line.UsesOwnTmp || !p.mayHave(line.Paths) {
		return false
	}
	ruled := false
	for _, call := range line.Calls {
		switch {
		case p.allowsCall(call):
			ruled = true
		case call.Class == need.Other, call.Class == need.Check, !p.mayHave(call.Needs):
			return false
		}
	}
	return ruled
}

func (p *Policy) allowsCall(call need.Call) bool {
	covers := func(r Rule) bool {
		return r.Tool == shellTool && r.match != "" && starts(call.Words, strings.Split(r.match, wordBreak))
	}
	// A grant by first words was given for work in the workspace.
	return slices.ContainsFunc(p.Allow, covers) || call.Stem > 0 && slices.ContainsFunc(p.Grants, covers) && p.mayHave(call.Needs)
}

func (p *Policy) may(n *need.Need) bool {
	return p.decideAccess(toolFor(n), n).Verdict == Allow
}

func (p *Policy) mayHave(needs []*need.Need) bool {
	return !slices.ContainsFunc(needs, func(n *need.Need) bool { return !p.may(n) })
}

func exactRule(line *need.Line) Rule {
	return Rule{Tool: shellTool, Pattern: exactMark + strings.TrimSpace(line.Source())}
}
