package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"patchpal-lsp/tools/workspace"
)

const (
	grantsFormat = "patchpal-grants"
	grantsFile   = "grants.json"
)

// consent is what the user has agreed to for good, in one project.
type consent struct {
	header
	Grants  []string `json:"grants,omitempty"`
	Trusted string   `json:"trusted,omitempty"` // the digest of the project's settings
	// TrustedFiles has the digests of other agents' settings, by each file's name.
	TrustedFiles map[string]string `json:"trustedFiles,omitempty"`
}

// Grants returns the remembered allow rules, oldest first.
func (p *Project) Grants() ([]string, error) {
	c, err := p.readConsent()
	return c.Grants, err
}

// Grant remembers an allow rule.
func (p *Project) Grant(rule string) error {
	if rule == "" || !utf8.ValidString(rule) {
		return fmt.Errorf("cannot remember the rule %q: it is empty or not UTF-8", rule)
	}
	return p.changeConsent(func(c *consent) error {
		if !slices.Contains(c.Grants, rule) {
			c.Grants = append(c.Grants, rule)
		}
		return nil
	})
}

// Revoke forgets an allow rule. It fails if there is no such rule, since then a mistyped one is still in force.
func (p *Project) Revoke(rule string) error {
	return p.changeConsent(func(c *consent) error {
		if !slices.Contains(c.Grants, rule) {
			return fmt.Errorf("%q is not among this project's remembered grants", rule)
		}
		c.Grants = slices.DeleteFunc(c.Grants, func(granted string) bool { return granted == rule })
		return nil
	})
}

// Trusted reports whether the project's settings with this digest are the ones that the user last trusted.
func (p *Project) Trusted(digest string) bool {
	c, err := p.readConsent()
	return err == nil && digest != "" && (c.Trusted == digest || slices.Contains(slices.Collect(maps.Values(c.TrustedFiles)), digest))
}

// Trust remembers a digest in place of the last. "" takes the trust back.
func (p *Project) Trust(digest string) error {
	return p.changeConsent(func(c *consent) error {
		c.Trusted = digest
		return nil
	})
}

// TrustFile is Trust for a settings file of another agent, such as ".mcp.json".
func (p *Project) TrustFile(name, digest string) error {
	return p.changeConsent(func(c *consent) error {
		if c.TrustedFiles == nil {
			c.TrustedFiles = map[string]string{}
		}
		c.TrustedFiles[name] = digest
		return nil
	})
}

func (p *Project) readConsent() (consent, error) {
	if p.dir == "" {
		return consent{}, nil
	}
	path := filepath.Join(p.dir, grantsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return consent{}, unlessMissing(err)
	}
	text, _ := workspace.Decode(string(data)) // users edit this file
	var c consent
	malformed := json.Unmarshal([]byte(text), &c)
	if err := c.check(path, grantsFormat); err != nil {
		return consent{}, err
	}
	if malformed != nil {
		return consent{}, damaged(path)
	}
	return c, nil
}

func (p *Project) changeConsent(change func(*consent) error) error {
	return p.locked(func() error {
		c, err := p.readConsent()
		if err != nil {
			return err
		}
		if err := change(&c); err != nil {
			return err
		}
		c.header = header{grantsFormat, versionOf(grantsFormat)}
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(c); err != nil {
			return err
		}
		return replace(filepath.Join(p.dir, grantsFile), out.Bytes())
	})
}
