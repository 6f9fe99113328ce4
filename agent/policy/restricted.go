package policy

import (
	"slices"

	"patchpal-lsp/tools/need"
)

// RestrictedReads returns the globs of the deny and ask rules on reading, for
// a sandbox, which cannot ask about each file that it shows.
func (p *Policy) RestrictedReads() (globs []string) {
	for _, rule := range slices.Concat(p.Deny, p.Ask) {
		if rule.Pattern != "" && kindOf(rule.Tool) == need.Read {
			globs = append(globs, rule.match)
		}
	}
	return globs
}
