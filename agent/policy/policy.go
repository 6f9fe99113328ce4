// Package policy decides whether a need is allowed, asked about or denied. It
// does no I/O itself, and knows nothing of dialogs or of where rules are stored.
package policy

import (
	"slices"

	"patchpal-lsp/tools/need"
)

// The modes. Any other value behaves as ModeAsk.
const (
	ModeAsk      = "ask"
	ModeAutoEdit = "auto-edit"
	ModePlan     = "plan"
	ModeYolo     = "yolo"
)

// Modes lists the permission modes.
func Modes() []string { return []string{ModeAsk, ModeAutoEdit, ModePlan, ModeYolo} }

// A Policy is the permission settings in force. Deny beats ask, and ask beats
// allow rules, grants and the mode.
type Policy struct {
	Mode             string
	Allow, Ask, Deny []Rule
	Grants           []Rule // remembered from dialogs
	Outside          string // "ask", "allow" (reads only) or "deny"
	AllowSudo        bool
	ShellOnly        []string // if not empty, every command must start with the words of one
}

// A Verdict is one of three answers, from the mildest to the strictest.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"allow", "ask", "deny"}[v] }

// A Decision is a verdict and its grounds.
type Decision struct {
	Verdict Verdict
	// Consented is true if a rule, a grant or yolo mode allows the need, and
	// false if it is allowed because it is harmless.
	Consented bool
	// Reason is set for Deny, and for an Ask that a rule demands.
	Reason string
	// Remark is a sentence for the dialog, if the cause of an Ask is an ignore file.
	Remark string
}

var (
	harmless  = Decision{Verdict: Allow}
	consented = Decision{Verdict: Allow, Consented: true}
	ask       = Decision{Verdict: Ask}
)

func deny(reason string) Decision { return Decision{Verdict: Deny, Reason: reason} }

// Forbids reports whether a bare deny rule takes the tool away.
func (p *Policy) Forbids(tool string) bool { return namesTool(p.Deny, tool) }

// AsksFor reports whether a bare ask rule wants a dialog for each call of the tool.
func (p *Policy) AsksFor(tool string) bool { return namesTool(p.Ask, tool) }

func namesTool(rules []Rule, tool string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.names(tool) })
}

// Decide judges one need of a call of the tool, given by its own name.
func (p *Policy) Decide(tool string, n *need.Need) Decision {
	restriction := p.restriction(tool, n)
	if restriction.Verdict == Deny {
		return restriction
	}
	var decision Decision
	if n.Kind == need.Command {
		decision = p.decideLine(n.Line)
	} else {
		decision = p.decideAccess(tool, n)
	}
	if restriction.Verdict == Ask && decision.Verdict != Deny {
		return restriction
	}
	return decision
}

// restriction applies what holds in every mode: deny rules, ask rules and a
// closed workspace.
func (p *Policy) restriction(tool string, n *need.Need) Decision {
	for _, rule := range p.Deny {
		if rule.restricts(tool, n) {
			return deny("the deny rule " + rule.String() + " forbids it")
		}
	}
	if n.Outside && !n.Scratch && p.Outside == "deny" {
		return deny(n.Name + " is outside the workspace, and outsideWorkspace is \"deny\"")
	}
	for _, rule := range p.Ask {
		if rule.restricts(tool, n) {
			d := Decision{Verdict: Ask, Reason: "the rule " + rule.String() + " asks for it"}
			if rule.isIgnoreRule() {
				d.Remark = n.Name + " is " + rule.Pattern + "."
			}
			return d
		}
	}
	return harmless
}

func (p *Policy) decideAccess(tool string, n *need.Need) Decision {
	switch {
	case p.Mode == ModeYolo:
		return consented
	case n.Scratch && !n.Secret && !n.Protected:
		return harmless
	case n.Kind == need.Read && !n.Secret && (!n.Outside || p.Outside == "allow"):
		return harmless
	case p.Mode == ModePlan && n.Kind != need.Read && n.Kind != need.Web && !n.ReadOnly:
		return deny("plan mode changes nothing; describe the step instead, or ask the user to switch modes")
	case n.DropsUnsaved: // no rule or grant was made with that text in mind
		return ask
	case p.Mode == ModeAutoEdit && n.Kind == need.Edit && !n.Outside && !n.Secret && !n.Protected:
		return harmless
	}
	permits := func(r Rule) bool { return r.permits(tool, n) }
	if slices.ContainsFunc(p.Allow, permits) || slices.ContainsFunc(p.Grants, permits) {
		return consented
	}
	return ask
}
