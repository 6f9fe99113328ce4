package instructions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"patchpal-lsp/agent/ui"
)

const (
	// maxName and maxDescription bound the entry of a skill or subagent in the list that each request carries.
	maxName        = 128  // bytes
	maxDescription = 1024 // characters
)

// A Definition is a Markdown file with front matter: a skill or a subagent.
type Definition struct {
	Name        string
	Description string
	Usage       string // the arguments that a skill takes, such as "[issue] [priority]"
	Body        string
	Dir         string // "" for a built-in one
	UserOnly    bool   // a skill that only the user may run, by "/name"

	// These narrow what a subagent may do.
	Tools           []string // nil is all
	DisallowedTools []string
	ReadOnly        bool

	unknownTools  []string // names in those two lists that are no tool of ours
	unknownKeys   []string // of the front matter
	argumentNames []string // $NAME stands for the argument at the same place
}

func parseDefinition(name, dir, text string, toolName func(string) string) (*Definition, error) {
	fields, body, err := splitFrontMatter(text)
	if err != nil {
		return nil, err
	}
	d := &Definition{Name: name, Dir: dir, Body: body}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		d.set(key, fields[key], toolName)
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

func (d *Definition) set(key string, value any, toolName func(string) string) {
	if value == nil {
		return
	}
	switch text := strings.TrimSpace(fmt.Sprint(value)); foldKey(key) {
	case "name":
		d.Name = cmp.Or(text, d.Name)
	case "description":
		d.Description = text
	case "argumenthint":
		d.Usage, _ = ui.OneLine(text, maxName)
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
	case "arguments":
		d.argumentNames = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[], ", r) })
	default:
		d.unknownKeys = append(d.unknownKeys, key)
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
