package project

import (
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools/shell"
)

// Policy returns the permission rules in force, with the session's grants.
func (c *Choices) Policy() policy.Policy {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.current().policy
	p.Grants = slices.Concat(p.Grants, c.grants)
	return p
}

// Grant remembers rules for this session.
func (c *Choices) Grant(rules []policy.Rule) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grants = append(c.grants, rules...)
}

// GrantAlways stores rules for all sessions of the project. If that fails, they hold for this session.
func (c *Choices) GrantAlways(rules []policy.Rule) error {
	defer c.project.Reload()
	for _, rule := range rules {
		if err := c.project.Store().Grant(rule.String()); err != nil {
			c.Grant(rules)
			return err
		}
	}
	return nil
}

// Grants returns what the user has allowed for this session, and for all sessions of the project.
func (c *Choices) Grants() (session, always []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return ruleTexts(c.grants), ruleTexts(c.current().policy.Grants)
}

// Revoke takes back one grant, or "all".
func (c *Choices) Revoke(grant string) error {
	c.project.Reload() // another process may have stored it
	defer c.project.Reload()
	meant := func(text string) bool { return grant == "all" || text == grant }
	session, always := c.Grants()
	if grant != "all" && !slices.Contains(session, grant) && !slices.Contains(always, grant) {
		return fmt.Errorf("there is no grant %q; /permissions lists them", grant)
	}
	c.mu.Lock()
	c.grants = slices.DeleteFunc(c.grants, func(r policy.Rule) bool { return meant(r.String()) })
	c.mu.Unlock()
	for _, text := range always {
		if meant(text) {
			if err := c.project.Store().Revoke(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// DescribePermissions lists the permissions in force, in Markdown.
func (c *Choices) DescribePermissions() string {
	s := c.Settings()
	_, sandbox := shell.SandboxStatus()
	var b strings.Builder
	fmt.Fprintf(&b, "- Mode: %s\n- Outside the workspace: %s\n- Sandbox: %s (%s)\n", s.Mode, s.OutsideWorkspace, s.Sandbox, sandbox)
	list := func(heading string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "- %s:\n  - `%s`\n", heading, strings.Join(items, "`\n  - `"))
		}
	}
	session, always := c.Grants()
	list("Deny rules", ruleTexts(s.policy.Deny))
	list("Ask rules", ruleTexts(s.policy.Ask))
	list("Allow rules", ruleTexts(s.policy.Allow))
	list("The shell is limited to", s.policy.ShellOnly)
	list("Granted for this session", session)
	list("Always granted in this project", always)
	list("Ignored until the project is trusted", s.Withheld)
	if len(session)+len(always) == 0 {
		b.WriteString("- Grants: none\n")
	} else {
		b.WriteString("\nTake a grant back with `/permissions revoke GRANT`, or all with `/permissions revoke all`.\n")
	}
	return b.String()
}

func ruleTexts(rules []policy.Rule) []string {
	texts := []string{}
	for _, rule := range rules {
		if text := rule.String(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
