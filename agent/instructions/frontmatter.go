package instructions

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// globKeys are what Claude Code, Cursor and Copilot call the files that a rule is for.
var globKeys = []string{"paths", "globs", "applyto"}

// splitFrontMatter returns the fields between the "---" lines that a text may start with, and the rest.
func splitFrontMatter(text string) (fields map[string]any, body string, err error) {
	body = strings.TrimSpace(text)
	opening, rest, _ := strings.Cut(body, "\n")
	if strings.TrimSpace(opening) != "---" {
		return nil, body, nil
	}
	matter, body, closed := strings.Cut("\n"+rest+"\n", "\n---")
	if !closed {
		return nil, "", errors.New("its front matter has no closing ---")
	}
	matter = strings.ReplaceAll(matter, "\u00a0", " ") // as copied from a web page
	if err := yaml.Unmarshal(proseAsBlocks(matter), &fields); err != nil {
		return nil, "", fmt.Errorf("its front matter is broken: %w", err)
	}
	return fields, strings.TrimSpace(strings.TrimLeft(body, "-")), nil
}

// proseAsBlocks turns a description or a glob into a YAML block scalar. People write colons,
// hashes, brackets and stars there, which YAML forbids in a plain value.
func proseAsBlocks(matter string) []byte {
	var b bytes.Buffer
	for line := range strings.Lines(matter) {
		key, value, _ := strings.Cut(line, ": ")
		name, value := foldKey(key), strings.TrimSpace(value)
		plain := value != "" && !strings.ContainsAny(value[:1], `"'[{|>`)
		oneLineOfGlobs := slices.Contains(globKeys, name) && value != "" && !strings.ContainsAny(value[:1], "|>#") &&
			strings.Count(value, "[") == strings.Count(value, "]")
		indent, item, _ := strings.Cut(line, "- ")
		switch {
		case name == "description" && plain, name == "argumenthint" && (plain || strings.HasPrefix(value, "[")), oneLineOfGlobs:
			line = key + ": >1\n " + value + "\n"
		case strings.TrimSpace(indent) == "" && strings.HasPrefix(item, "*"):
			line = fmt.Sprintf("%s- %q\n", indent, strings.TrimSpace(item))
		}
		b.WriteString(line)
	}
	return b.Bytes()
}

// foldKey makes the usual spellings of a key equal, such as permissionMode and permission-mode.
func foldKey(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
}

// splitGlobs reads a YAML list of globs, or a line of them with commas between. A comma in braces belongs to its glob.
func splitGlobs(value any) (globs []string) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			globs = append(globs, splitGlobs(item)...)
		}
		return globs
	}
	line, _ := value.(string)
	line, _, _ = strings.Cut(line, " #")
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
		line = line[1 : len(line)-1]
	}
	depth, start := 0, 0
	for i, r := range line + "," {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == ',' && (depth <= 0 || i == len(line)):
			if glob := strings.Trim(line[start:i], "\"' \t\n"); glob != "" && glob != "null" {
				globs = append(globs, glob)
			}
			start = i + 1
		}
	}
	return globs
}
