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

// CodeBlock puts text into a Markdown block that nothing in the text can close.
func CodeBlock(text string) string {
	mark := "```"
	for strings.Contains(text, mark) {
		mark += mark
	}
	return mark + "\n" + strings.TrimSuffix(text, "\n") + "\n" + mark
}

// EscapeMarkdown keeps a line of text from being shown as a link, an image, HTML or emphasis.
func EscapeMarkdown(text string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "<", `\<`, "*", `\*`, "_", `\_`, "`", "\\`").Replace(text)
}
