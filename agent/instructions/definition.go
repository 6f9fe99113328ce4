package instructions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"patchpal-lsp/agent/ui"
)

const (
	maxName        = 128  // bytes
	maxDescription = 1024 // characters
)

// A Definition is a Markdown file with front matter: a skill or a subagent.
type Definition struct {
	Name        string
	Description string
	Body        string
	Dir         string // "" for a built-in one
	UserOnly    bool   // a skill that only the user may run, by "/name"

	// These narrow what a subagent may do.
	Tools           []string // nil is all
	DisallowedTools []string
	ReadOnly        bool

	unknownTools []string // names in those two lists that are no tool of ours
}

// Prompt returns what the model is told when a skill is run with some arguments.
func (d *Definition) Prompt(arguments string) string {
	const placeholder = "$ARGUMENTS"
	text := fmt.Sprintf("Follow the skill %q.", d.Name)
	if d.Dir != "" {
		text += " Its files are in " + d.Dir + "."
	}
	text += "\n\n" + strings.ReplaceAll(d.Body, placeholder, arguments)
	if arguments != "" && !strings.Contains(d.Body, placeholder) {
		text += "\n\nThe request: " + arguments
	}
	return text
}

func parseDefinition(name, dir, text string, toolName func(string) string) (*Definition, error) {
	d := &Definition{Name: name, Dir: dir, Body: strings.TrimSpace(text)}
	if opening, rest, _ := strings.Cut(d.Body, "\n"); strings.TrimSpace(opening) == "---" {
		matter, body, closed := strings.Cut("\n"+rest+"\n", "\n---")
		if !closed {
			return nil, errors.New("its front matter has no closing ---")
		}
		matter = strings.ReplaceAll(matter, "\u00a0", " ") // as copied from a web page
		fields := map[string]any{}
		if err := yaml.Unmarshal(proseAsBlocks(matter), &fields); err != nil {
			return nil, fmt.Errorf("its front matter is broken: %w", err)
		}
		d.Body = strings.TrimSpace(strings.TrimLeft(body, "-"))
		for key, value := range fields {
			d.set(foldKey(key), value, toolName)
		}
	}
	if d.Body == "" {
		return nil, errors.New("it has no instructions")
	}
	if len(d.Name) > maxName {
		return nil, fmt.Errorf("its name is over %d bytes", maxName)
	}
	if d.Description == "" {
		d.Description, _, _ = strings.Cut(strings.TrimLeft(d.Body, "# "), "\n")
	}
	d.Name = strings.Join(strings.Fields(d.Name), "-")
	d.Description, _ = ui.OneLine(strings.Join(strings.Fields(d.Description), " "), maxDescription)
	return d, nil
}

// proseAsBlocks turns a description into a YAML block scalar. People write colons,
// hashes and brackets there, which YAML forbids in a plain value.
func proseAsBlocks(matter string) []byte {
	var b bytes.Buffer
	for line := range strings.Lines(matter) {
		key, value, _ := strings.Cut(line, ": ")
		value = strings.TrimSpace(value)
		plain := value != "" && !strings.ContainsAny(value[:1], `"'[{|>`)
		if foldKey(key) == "description" && plain || foldKey(key) == "argumenthint" && (plain || strings.HasPrefix(value, "[")) {
			line = key + ": >1\n " + value + "\n"
		}
		b.WriteString(line)
	}
	return b.Bytes()
}

// foldKey makes the usual spellings of a key equal, such as permissionMode and permission-mode.
func foldKey(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
}

func (d *Definition) set(key string, value any, toolName func(string) string) {
	if value == nil {
		return
	}
	switch text := strings.TrimSpace(fmt.Sprint(value)); key {
	case "name":
		d.Name = cmp.Or(text, d.Name)
	case "description":
		d.Description = text
	case "disablemodelinvocation":
		d.UserOnly = restricts(text)
	case "readonly":
		d.ReadOnly = d.ReadOnly || restricts(text)
	case "mode", "permissionmode":
		d.ReadOnly = d.ReadOnly || !slices.Contains(writingModes, foldKey(text))
	case "disallowedtools":
		// A ban on some uses of a tool, such as Bash(rm), bans all.
		d.DisallowedTools = append(d.DisallowedTools, d.toolNames(strings.ReplaceAll(text, "(", " ("), toolName)...)
	case "tools":
		switches, isMap := value.(map[string]any)
		for name, on := range switches {
			if on != true {
				d.DisallowedTools = append(d.DisallowedTools, d.toolNames(name, toolName)...)
			}
		}
		if !isMap && strings.Trim(text, "[]") != "*" {
			d.Tools = d.toolNames(text, toolName)
		}
	}
}

// writingModes are the modes, of ours and of other agents, that leave a subagent its
// rights. Any other value makes it read-only, so that a misspelt "plan" is safe.
var writingModes = []string{"", "ask", "autoedit", "yolo", "default", "auto", "acceptedits", "dontask", "bypasspermissions", "subagent", "primary", "all"}

// restricts reads a switch that takes rights away. To be safe, any value but a clear "no" turns it on.
func restricts(text string) bool {
	return !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(text))
}

// toolNames reads a YAML list of tools, or their names with commas between them.
func (d *Definition) toolNames(list string, toolName func(string) string) []string {
	names := []string{}
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune("[], ", r) }) {
		if name := toolName(strings.TrimSuffix(word, "__*")); name != "" {
			names = append(names, name)
		} else {
			d.unknownTools = append(d.unknownTools, word)
		}
	}
	return names
}
