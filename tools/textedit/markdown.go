package textedit

import "strings"

// WithoutCodeBlocks returns Markdown without its fenced blocks.
func WithoutCodeBlocks(text string) string {
	var b strings.Builder
	inBlock := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") && strings.Count(line, "```") == 1 {
			inBlock = !inBlock
		} else if !inBlock {
			b.WriteString(line)
		}
	}
	return b.String()
}
