// Package instructions loads the Markdown that steers the model: AGENTS.md and its
// kin, memories, skills and the definitions of subagents. It knows nothing of
// sessions, and does not decide what may be read.
package instructions

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/workspace"
)

const (
	maxDefinitions  = 500      // skills, and as many subagents
	maxListingBytes = 32 << 10 // of their list in each request; past it only names are listed
)

// The folders that hold definitions, here and below each settings folder.
const (
	skillsFolder = "skills"
	agentsFolder = "agents"
)

//go:embed skills agents
var builtIn embed.FS

// A Loader finds the instructions of one project.
type Loader struct {
	Files      *workspace.Workspace
	UserFolder string // the user's own settings folder
	// Folders are the project's folders that may hold instructions, the outermost first.
	Folders []string
	// MayRead reports whether a file of the project can go to the model with no dialog.
	MayRead func(workspace.Location) bool
	// ToolName returns our name for a tool as a subagent's definition spells it, or "".
	ToolName func(string) string
}

// A Set is all that a session loads when it starts.
type Set struct {
	Standing  string // the text of AGENTS.md and its kin, for the system prompt
	Skills    Definitions
	Subagents Definitions
	Problems  []string // a sentence for each file that was not loaded
}

// Load reads the files as they are now.
func (l Loader) Load() *Set {
	set := &Set{}
	l.loadStanding(set)
	folders := []string{l.UserFolder}
	for _, folder := range l.byPrecedence() {
		folders = append(folders, filepath.Join(folder, ".agents"), filepath.Join(folder, ".patchpal"))
	}
	set.Skills = l.loadDefinitions(set, skillsFolder, folders)
	set.Subagents = l.loadDefinitions(set, agentsFolder, folders)
	return set
}

// byPrecedence returns the project's folders with the first workspace folder last, so that its definitions win.
func (l Loader) byPrecedence() []string {
	roots := l.Files.Roots()
	slices.Reverse(roots)
	above := slices.DeleteFunc(slices.Clone(l.Folders), func(folder string) bool { return slices.Contains(roots, folder) })
	return append(above, roots...)
}

func (s *Set) notLoaded(name string, err error) {
	s.Problems = append(s.Problems, fmt.Sprintf("%s was not loaded: %v", name, err))
}

// loadDefinitions reads the built-in definitions of a kind and then each folder's. A later one replaces its namesake.
func (l Loader) loadDefinitions(set *Set, kind string, folders []string) (found Definitions) {
	add := func(source, name, dir, text string, err error) {
		var d *Definition
		if err == nil {
			d, err = parseDefinition(name, dir, text, l.ToolName)
		}
		if err != nil {
			set.notLoaded(source, err)
			return
		}
		if len(d.unknownTools) > 0 && kind == agentsFolder {
			set.Problems = append(set.Problems, fmt.Sprintf("%s names tools that do not exist here: %s", source, strings.Join(d.unknownTools, ", ")))
		}
		found = append(slices.DeleteFunc(found, func(other *Definition) bool { return strings.EqualFold(other.Name, d.Name) }), d)
	}
	entries, _ := builtIn.ReadDir(kind)
	for _, entry := range entries {
		text, err := builtIn.ReadFile(kind + "/" + entry.Name())
		add(entry.Name(), strings.TrimSuffix(entry.Name(), ".md"), "", string(text), err)
	}
	for _, folder := range folders {
		dir := filepath.Join(folder, kind)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, path := definitionFile(kind, dir, entry.Name())
			if path == "" {
				continue
			}
			source := l.Files.Describe(path).Name
			if len(found) >= maxDefinitions {
				set.Problems = append(set.Problems, fmt.Sprintf("%s and those after it were not loaded: there are over %d %s", source, maxDefinitions, kind))
				return found
			}
			text, err := l.read(path, folder == l.UserFolder)
			add(source, name, filepath.Dir(path), text, err)
		}
	}
	return found
}

// definitionFile returns the file that an entry of dir stands for, or "": NAME/SKILL.md for a skill, NAME.md for a subagent.
func definitionFile(kind, dir, entry string) (name, path string) {
	switch ext := filepath.Ext(entry); {
	case kind == skillsFolder:
		return entry, findFile(filepath.Join(dir, entry), "SKILL.md")
	case strings.EqualFold(ext, ".md") && !strings.EqualFold(entry, "README.md"):
		return strings.TrimSuffix(entry, ext), filepath.Join(dir, entry)
	}
	return "", ""
}

// Definitions are the skills, or the subagents, of a set.
type Definitions []*Definition

// Find returns the definition with this name or, failing that, in a folder of this name. It may return nil.
func (list Definitions) Find(name string) *Definition {
	i := slices.IndexFunc(list, func(d *Definition) bool { return strings.EqualFold(d.Name, name) })
	if i < 0 {
		i = slices.IndexFunc(list, func(d *Definition) bool {
			return filepath.Base(filepath.Dir(d.Dir)) == skillsFolder && strings.EqualFold(filepath.Base(d.Dir), name)
		})
	}
	if i < 0 {
		return nil
	}
	return list[i]
}

// Listing describes the definitions that the model may use, one a line.
func (list Definitions) Listing() string {
	var b strings.Builder
	for _, d := range list {
		if d.UserOnly {
			continue
		}
		b.WriteString("\n- " + d.Name)
		if b.Len() < maxListingBytes {
			b.WriteString(": " + d.Description)
		}
	}
	return strings.TrimPrefix(b.String(), "\n")
}
