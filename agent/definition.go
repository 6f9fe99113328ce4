package agent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"patchpal-lsp/tools"
)

// A definition is a Markdown file with front matter: a skill or a subagent.
type definition struct {
	Name        string
	Description string
	Body        string
	Dir         string // "" for a built-in one
	UserOnly    bool   // a skill that only "/name" may run

	// These narrow a subagent.
	Tools    []string // nil is all
	Without  []string
	ReadOnly bool
	unknown  []string // names in those lists
}

func parseDefinition(name, dir, text string) (*definition, error) {
	d := &definition{Name: name, Dir: dir, Body: strings.TrimSpace(text)}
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
			d.set(squeeze(key), value)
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
	d.Description, _ = OneLine(strings.Join(strings.Fields(d.Description), " "), maxDescription)
	return d, nil
}

// proseAsBlocks lets prose hold colons, hashes and brackets, as people write it and YAML forbids.
func proseAsBlocks(matter string) []byte {
	var b bytes.Buffer
	for line := range strings.Lines(matter) {
		key, value, _ := strings.Cut(line, ": ")
		value = strings.TrimSpace(value)
		plain := value != "" && !strings.ContainsAny(value[:1], `"'[{|>`)
		if squeeze(key) == "description" && plain || squeeze(key) == "argumenthint" && (plain || strings.HasPrefix(value, "[")) {
			line = key + ": >1\n " + value + "\n"
		}
		b.WriteString(line)
	}
	return b.Bytes()
}

// squeeze makes the usual spellings of a name equal: WebFetch, web_fetch, web-fetch.
func squeeze(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
}

func (d *definition) set(key string, value any) {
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
		d.ReadOnly = d.ReadOnly || !slices.Contains(writingModes, squeeze(text))
	case "disallowedtools":
		// A ban on some uses of a tool, such as Bash(rm), bans all.
		d.Without = append(d.Without, d.toolNames(strings.ReplaceAll(text, "(", " ("))...)
	case "tools":
		switches, isMap := value.(map[string]any)
		for name, on := range switches {
			if on != true {
				d.Without = append(d.Without, d.toolNames(name)...)
			}
		}
		if !isMap && strings.Trim(text, "[]") != "*" {
			d.Tools = d.toolNames(text)
		}
	}
}

// writingModes are the modes, of ours and of other agents, that leave a subagent its
// rights. Any other is plan, or a slip that must not give it more.
var writingModes = []string{"", "ask", "autoedit", "yolo", "default", "auto", "acceptedits", "dontask", "bypasspermissions", "subagent", "primary", "all"}

// restricts reads a switch that takes rights away, which only a clear no turns off.
func restricts(text string) bool {
	return !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(text))
}

// toolNames reads a list, or names with commas.
func (d *definition) toolNames(list string) []string {
	names := []string{}
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune("[], ", r) }) {
		name := ruleToolName(strings.TrimSuffix(word, "__*"))
		if i := slices.IndexFunc(Tools(), func(t *tools.Tool) bool { return squeeze(t.Name) == squeeze(word) }); i >= 0 {
			name = Tools()[i].Name
		}
		if name == "" {
			d.unknown = append(d.unknown, word)
		} else {
			names = append(names, name)
		}
	}
	return names
}
