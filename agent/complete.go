package agent

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"patchpal-lsp/tools/search"
)

const maxCompletions = 50

// A Completion is what a word of a prompt could become.
type Completion struct {
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
}

// Complete returns the skills and commands that "/word" could mean, or the files and resources that "@word" could.
func (a *Agent) Complete(ctx context.Context, word string) ([]Completion, error) {
	found := []Completion{}
	word = strings.ToLower(word)
	if name, ok := strings.CutPrefix(word, "/"); ok {
		offer := func(command, description string) {
			if strings.HasPrefix(strings.ToLower(command), name) {
				found = append(found, Completion{Label: "/" + command, Detail: description})
			}
		}
		for _, skill := range a.Project.Defaults.Settings().Instructions().Load().Skills {
			offer(skill.Name, strings.TrimPrefix(skill.Usage+": "+skill.Description, ": "))
		}
		for _, c := range commands() {
			offer(c.name, c.description)
		}
	}
	found = append(found, completeMCP(ctx, a, word)...)
	part, ok := strings.CutPrefix(word, "@")
	if !ok || len(a.Project.Files.Roots()) == 0 {
		return found, nil
	}
	entries, _, err := a.services.Search.Files(ctx, a.View().Files, search.Scope{})
	type match struct {
		name string
		rank int
	}
	var matches []match
	for _, e := range entries {
		name := strings.ToLower(e.Name)
		if !strings.Contains(name, part) {
			continue
		}
		rank := len(name)
		if !strings.HasPrefix(path.Base(name), part) && !strings.HasPrefix(name, part) {
			rank += 1 << 12
		}
		if _, open := a.Project.Files.Buffer(e.Path); !open {
			rank += 1 << 10
		}
		matches = append(matches, match{e.Name, rank})
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.rank, b.rank) })
	for _, m := range matches[:min(len(matches), maxCompletions)] {
		if strings.ContainsAny(m.name, " \t") {
			m.name = `"` + m.name + `"`
		}
		found = append(found, Completion{Label: "@" + m.name})
	}
	return found, err
}
