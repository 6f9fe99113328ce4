package agent

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"patchpal-lsp/agent/llm"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// maxAttachments bounds the files that one prompt attaches with "@".
const maxAttachments = 32

// mentionedFiles returns the words after "@" that name something. A name with spaces stands in quotes.
func (c *conversation) mentionedFiles(text string) []string {
	files := c.turn.agent.files
	exists := func(name string) bool {
		at, err := files.Resolve(name)
		if _, open := files.Buffer(at.Path); err != nil || open {
			return open
		}
		_, err = os.Stat(at.Path)
		return err == nil && name != ""
	}
	var names []string
	for rest := " " + prose(text) + " "; len(names) <= maxAttachments; {
		before, after, found := strings.Cut(rest, "@")
		if rest = after; !found {
			break
		}
		if before == "" || !strings.ContainsAny(before[len(before)-1:], " \t\n(") {
			continue
		}
		name := after[:strings.IndexAny(after, " \t\r\n")]
		if quoted, ok := strings.CutPrefix(after, `"`); ok {
			name, _, _ = strings.Cut(quoted, `"`)
		}
		// Punctuation may follow, or a place in the file: ":12", "#L3-9".
		bare := strings.TrimRight(name, ".,;:!?)")
		if i := strings.LastIndexAny(bare, ":#"); i > 0 && strings.Trim(bare[i:], ":#L-0123456789") == "" {
			bare = bare[:i]
		}
		for _, candidate := range []string{name, bare} {
			if exists(candidate) {
				if !slices.Contains(names, candidate) {
					names = append(names, candidate)
				}
				break
			}
		}
	}
	return names
}

// attach reads a file or lists a folder through the pipeline, whatever the profile.
func (c *conversation) attach(ctx context.Context, name string) *llm.Message {
	at, _ := c.turn.agent.files.Resolve(name)
	c.pointAt(at)
	tool := builtin("read_file")
	if info, err := os.Stat(at.Path); err == nil && info.IsDir() {
		tool = builtin("ls")
	}
	arguments, _ := json.Marshal(map[string]string{"path": name})
	offered := c.tools
	defer func() { c.tools = offered }()
	c.tools = toolset{{tool.Name, tool}}
	return c.callOne(ctx, tool.Name, string(arguments))
}

// pointAt takes the user's own mention of a file as consent to read it. A secret one still asks.
func (c *conversation) pointAt(at workspace.Location) {
	if !at.Secret {
		c.pointed = append(c.pointed, at.Need(need.Read))
	}
}
