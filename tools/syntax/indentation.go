package syntax

import (
	"strings"

	"patchpal-lsp/tools/syntax/skim"
)

// checkPythonIndentation finds the first wrong indent. The grammar accepts
// most of them, and they are what an edit of Python most often gets wrong.
func checkPythonIndentation(s source) []fault {
	text, levels, opened := s.text, []string{""}, false
	lines, _ := skim.Scan("python", asBytes(text))
	for _, line := range lines {
		start := len(text) - len(strings.TrimLeft(text[line.Start:], " \t\f"))
		indent := strings.TrimLeft(text[line.Start:start], "\f")
		deeper := pythonColumn(indent) > pythonColumn(levels[len(levels)-1])
		switch {
		case opened && !deeper:
			return []fault{{start, "expected an indented block"}}
		case deeper && !opened:
			return []fault{{start, "unexpected indent"}}
		case deeper:
			levels = append(levels, indent)
		}
		for pythonColumn(indent) < pythonColumn(levels[len(levels)-1]) {
			levels = levels[:len(levels)-1]
		}
		if level := levels[len(levels)-1]; pythonColumn(indent) != pythonColumn(level) {
			return []fault{{start, "the indent matches no enclosing block"}}
		} else if len(indent) != len(level) {
			return []fault{{start, "the indent mixes tabs and spaces unlike the rest of its block"}}
		}
		opened = line.Last == ':'
	}
	if opened {
		return []fault{{len(text), "expected an indented block"}}
	}
	return nil
}

func pythonColumn(indent string) int {
	const tabStop = 8
	column := 0
	for i := range len(indent) {
		if column++; indent[i] == '\t' {
			column = (column + tabStop - 1) / tabStop * tabStop
		}
	}
	return column
}
