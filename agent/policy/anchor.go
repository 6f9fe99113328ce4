package policy

import (
	"path"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// Anchor rewrites a rule on relative paths so that they start from a folder: for /repo,
// read_file(keys/**) becomes read_file(/repo/keys/**). Any other text is returned as it is.
func Anchor(text, folder string, canonical func(toolName string) string) string {
	rule, err := ParseRule(text, canonical)
	if kind := kindOf(rule.Tool); err != nil || rule.Pattern == "" || kind != need.Read && kind != need.Edit || workspace.Glob(rule.match).IsAbs() {
		return text
	}
	return Rule{Tool: rule.Tool, Pattern: path.Join(literalGlob(folder), rule.match)}.String()
}
