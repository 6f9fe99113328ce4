package syntax

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxPatternLine is how many bytes of a line the patterns see.
const maxPatternLine = 500

// docs/languages.md describes these files.
//
//go:embed lines
var lineFiles embed.FS

// linePatterns find declarations by how their first line looks, and their ends by indentation.
type linePatterns struct {
	skip  *regexp.Regexp // comments and strings; may be nil
	rules []lineRule
}

type lineRule struct {
	kind    string // or "none", or "clause"
	section bool
	pattern *regexp.Regexp
}

func compileLinePatterns(name string) (finder, error) {
	source, err := lineFiles.ReadFile("lines/" + name + ".txt")
	if err != nil {
		return nil, err
	}
	p := &linePatterns{}
	for line := range strings.Lines(string(source)) {
		label, expression, _ := strings.Cut(strings.TrimSpace(line), " ")
		if label == "" {
			continue
		}
		if expression = strings.TrimSpace(expression); label == "skip" {
			expression = "(?m)" + expression
		}
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return nil, fmt.Errorf("the line patterns for %s: %w", name, err)
		}
		switch kind, option, _ := strings.Cut(label, ","); {
		case kind == "skip":
			p.skip = pattern
		case kind == "none" || (isKind(kind) || kind == "clause") && pattern.NumSubexp() > 0:
			p.rules = append(p.rules, lineRule{kind, option == "section", pattern})
		default:
			return nil, fmt.Errorf("the line patterns for %s: %q needs a known label, and a group for the name", name, line)
		}
	}
	return p, nil
}

func (p *linePatterns) find(_ context.Context, text string) (findings, error) {
	code := p.blanked(text)
	var found []declaration
	for at := 0; at < len(code); {
		lineEnd := endOfLine(code, at)
		line := strings.TrimRight(code[at:min(lineEnd, at+maxPatternLine)], " \t\r")
		rule, name := p.match(line)
		d := declaration{kind: rule.kind, whole: span{at + indentOf(line), at + len(line)}, name: span{at + name.start, at + name.end}}
		switch {
		case rule.section:
			d.section = 1
		case rule.kind == "none":
			at = lineEnd + 1
			continue
		default:
			d.whole.end = endOfBlock(code, at)
		}
		if rule.kind == "clause" {
			d.kind = "function"
		}
		if last := len(found) - 1; rule.kind == "clause" && last >= 0 && continues(found[last], d, code) {
			found[last].whole.end = d.whole.end
		} else {
			found = append(found, d)
		}
		// Statements look too much like declarations to search a function's body.
		if isCallable(d.kind) || isValue(d.kind) && d.kind != "key" {
			lineEnd = endOfLine(code, d.whole.end)
		}
		at = lineEnd + 1
	}
	return findings{declarations: found}, nil
}

func (p *linePatterns) match(line string) (lineRule, span) {
	if line != "" {
		for _, rule := range p.rules {
			if groups := rule.pattern.FindStringSubmatchIndex(line); len(groups) > 2 {
				return rule, span{groups[2], groups[3]}
			} else if groups != nil {
				return rule, span{}
			}
		}
	}
	return lineRule{kind: "none"}, span{}
}

// blanked returns text with spaces for its comments and strings. Quotes stay where a string fits on a line.
func (p *linePatterns) blanked(text string) string {
	if p.skip == nil {
		return text
	}
	code := []byte(text)
	for _, at := range p.skip.FindAllStringIndex(text, -1) {
		part := code[at[0]:at[1]]
		if len(part) >= 2 && (part[0] == '"' || part[0] == '\'') && !slices.Contains(part, '\n') {
			part = part[1 : len(part)-1]
		}
		blank(part)
	}
	return string(code)
}

// continues reports whether next is a further clause of the function before it.
func continues(last, next declaration, code string) bool {
	return last.kind == next.kind && last.name.of(code) == next.name.of(code) && last.whole.end <= next.whole.start &&
		code[last.whole.end-1] != '.' && strings.TrimSpace(code[last.whole.end:next.whole.start]) == ""
}

// endOfBlock returns the end of the block whose first line starts at an offset:
// the lines that are indented further, and brackets or an "end" level with it.
func endOfBlock(code string, start int) int {
	end := trimmed(span{start, endOfLine(code, start)}, code).end
	level, indented := indentOf(code[start:end]), false
	for at := endOfLine(code, start) + 1; at < len(code); at = endOfLine(code, at) + 1 {
		line := strings.TrimRight(code[at:endOfLine(code, at)], " \t\r")
		if line == "" {
			continue
		}
		indent := indentOf(line)
		word := firstWord(line[indent:])
		ends := (word == "end" || word == "endef") && indent == level
		closes := ends && (indented || at <= end+len("\r\n")) || strings.IndexByte("})]", line[indent]) >= 0
		if indent < level || indent == level && !closes && line[indent:] != "{" {
			break
		}
		end, indented = at+len(line), indent > level
		if ends {
			break
		}
	}
	return end
}
