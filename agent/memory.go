package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const memoryFile = "MEMORY.md"

// guideIn returns the file of instructions for agents in a folder, or "".
func guideIn(dir string) string { return findFile(dir, "AGENTS.md", "CLAUDE.md") }

// loadMemory returns the standing instructions, the user's own first.
func (a *Agent) loadMemory(b *briefing) string {
	var text strings.Builder
	add := func(path string, usersOwn bool) {
		if path == "" {
			return
		}
		name := a.files.Describe(path).Name
		if guide, err := a.readGuide(path, usersOwn); err != nil {
			b.problems = append(b.problems, fmt.Sprintf("%s was not loaded: %v", name, err))
		} else if guide != "" {
			fmt.Fprintf(&text, "\n\nStanding instructions from %s:\n%s", name, guide)
		}
	}
	add(guideIn(a.dirs.Config), true)
	add(findFile(a.dirs.Config, memoryFile), true)
	for _, root := range b.roots {
		add(guideIn(root), false)
		add(findFile(filepath.Join(root, ".patchpal"), memoryFile), false)
	}
	return text.String()
}

// newGuides returns the instructions of the folders between a file and its
// root that the model has not been shown yet, the outermost first.
func (c *conversation) newGuides(path string) []string {
	agent, h := c.turn.agent, c.history
	roots := agent.files.Roots()
	var guides []string
	for dir := filepath.Dir(path); filepath.IsAbs(dir) && !slices.Contains(roots, dir) && !agent.files.Describe(dir).Outside; dir = filepath.Dir(dir) {
		h.mu.Lock()
		known := slices.Contains(h.guides, dir)
		if !known {
			h.guides = append(h.guides, dir)
		}
		h.mu.Unlock()
		if known {
			break
		}
		file := guideIn(dir)
		if file == "" || file == path {
			continue
		}
		name := agent.files.Describe(file).Name
		if text, err := agent.readGuide(file, false); err != nil {
			c.turn.session.warnOnce(fmt.Sprintf("%s was not loaded: %v", name, err))
		} else if text != "" {
			guides = slices.Insert(guides, 0, fmt.Sprintf("\nStanding instructions for this folder, from %s:\n%s\n", name, text))
		}
	}
	return guides
}

func (k *call) remarkOnGuides(path string) {
	for _, guide := range k.newGuides(path) {
		k.remark("%s", guide)
	}
}
