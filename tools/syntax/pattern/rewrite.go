package pattern

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"patchpal-lsp/tools/syntax/sparse"
)

// A Template is the text that takes a match's place. Its metavariables stand for what the pattern's matched.
type Template struct {
	source string
	holes  []*hole
}

// NewTemplate refuses a metavariable that the pattern does not capture, for which ast-grep would put nothing.
func NewTemplate(pattern, rewrite string) (Template, error) {
	if len(rewrite) > MaxSourceBytes {
		return Template{}, fmt.Errorf("the rewrite is over %d bytes long", MaxSourceBytes)
	}
	t := Template{source: strings.ReplaceAll(rewrite, "\r\n", "\n")}
	t.holes = findHoles(t.source)
	captured := findHoles(pattern)
	for _, h := range t.holes {
		if h.name == "" {
			return Template{}, errors.New("$$$ and $_ capture nothing; give them a name in both the pattern and the rewrite, such as $$$ARGS")
		}
		if !slices.ContainsFunc(captured, func(c *hole) bool { return c.name == h.name && c.many == h.many }) {
			return Template{}, fmt.Errorf("the rewrite uses %s, which is not in the pattern", t.source[h.start:h.end])
		}
	}
	return t, nil
}

// A Rewrite is a text with the matches replaced.
type Rewrite struct {
	Text     string
	Replaced int
	Nested   int // matches that lay inside a replaced one, and were left
}

// Rewrite replaces the outermost matches of a pattern, as "ast-grep --update-all" does.
func (m *Matcher) Rewrite(ctx context.Context, text string, t Template) (Rewrite, error) {
	var result Rewrite
	var out strings.Builder
	crlf := 2*strings.Count(text, "\r\n") > strings.Count(text, "\n")
	copied := 0
	var unbound error
	err := m.each(ctx, []byte(text), func(tree *sparse.Tree, n *sparse.Node, a *attempt) {
		start := tree.Offset(n.Start)
		if start < copied {
			result.Nested++
			return
		}
		filled := t.fill(crlf, func(h *hole) (string, int) {
			i := slices.IndexFunc(a.bound, func(b binding) bool { return b.name == h.name && b.many == h.many })
			if i < 0 { // as in "a $X", where it is part of a string's text
				unbound = fmt.Errorf("%s is not a whole node in the pattern, and so captures nothing", t.source[h.start:h.end])
				return "", 0
			}
			nodes := a.bound[i].nodes
			if len(nodes) == 0 {
				return "", 0
			}
			return string(tree.Text[nodes[0].Start:nodes[len(nodes)-1].End]), indentAt(text, tree.Offset(nodes[0].Start))
		})
		out.WriteString(text[copied:start])
		out.WriteString(reindent(filled, indentAt(text, start)))
		// What follows the pattern's last token stays, such as a semicolon.
		copied = start + a.end - n.Start
		result.Replaced++
	})
	result.Text = out.String() + text[copied:]
	return result, errors.Join(err, unbound)
}

// fill moves the later lines of each captured text from its old indentation to that of its metavariable.
func (t Template) fill(crlf bool, captured func(*hole) (text string, indent int)) string {
	var out strings.Builder
	write := func(literal string) {
		if crlf {
			literal = strings.ReplaceAll(literal, "\n", "\r\n")
		}
		out.WriteString(literal)
	}
	copied := 0
	for _, h := range t.holes {
		write(t.source[copied:h.start])
		text, indent := captured(h)
		out.WriteString(reindent(text, indentAt(t.source, h.start)-indent))
		copied = h.end
	}
	write(t.source[copied:])
	return out.String()
}

// reindent adds so many spaces to each line but the first, or takes them from each that has them.
func reindent(text string, by int) string {
	if by < 0 {
		return strings.ReplaceAll(text, "\n"+strings.Repeat(" ", -by), "\n")
	}
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", by))
}

// indentAt counts the spaces that start the line of an offset. As in ast-grep, tabs
// do not count, and far into a long line there is no indentation.
func indentAt(text string, offset int) int {
	const reach = 512
	before := text[max(offset-reach, 0):offset]
	lineBreak := strings.LastIndexByte(before, '\n')
	if lineBreak < 0 && offset > reach {
		return 0
	}
	line := before[lineBreak+1:]
	return len(line) - len(strings.TrimLeft(line, " "))
}
