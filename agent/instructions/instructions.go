// Package instructions loads the Markdown that steers the model: AGENTS.md and its
// kin, memories, skills and the definitions of subagents. It knows nothing of
// sessions, and does not decide what may be read.
package instructions

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	// With anywhere, it does not matter that the file lies outside the project.
	MayRead func(at workspace.Location, anywhere bool) bool
	// ToolName returns our name for a tool as a subagent's definition spells it, or "".
	ToolName func(string) string

	// OtherAgents adds the files of Claude Code, Cursor and Copilot. The user's own are in Home and ClaudeFolder, which may be "".
	OtherAgents        bool
	Home, ClaudeFolder string
}

// A Set is all that a session loads when it starts.
type Set struct {
	Skills    Definitions
	Subagents Definitions
	Problems  []string // a sentence for each file that was not loaded
	Files     []File   // those that were loaded

	standing   []passage   // of the rules that hold for all files
	scoped     []*rule     // rules that wait for a matching file
	onRequest  Definitions // rules that the model or the user asks for by name
	subfolders sync.Map    // by folder below the workspace's own: its rules, once a file in it has been touched
}

// A File tells what a loaded file is used for.
type File struct {
	Name, Use   string
	Unsupported []string
}

// A layout says which definitions an agent's folder holds, besides its skills.
type layout struct {
	commands string // the subfolder of its commands, if it has one
	agents   bool
	foreign  bool
}

var (
	ownLayout     = layout{agents: true}
	claudeLayout  = layout{commands: "commands", agents: true, foreign: true} // Cursor's too
	copilotLayout = layout{commands: "prompts", foreign: true}                // its agents name tools that only VS Code has
)

// Load reads the files as they are now.
func (l Loader) Load() *Set {
	set := &Set{}
	l.loadStanding(set)
	var skills, agents []source
	add := func(folder string, has layout, ofUser bool) {
		if folder == "" {
			return
		}
		below := func(name string, flat bool) source {
			return source{dir: filepath.Join(folder, name), flat: flat, ofUser: ofUser, foreign: has.foreign}
		}
		if has.commands != "" {
			skills = append(skills, below(has.commands, true))
		}
		if skills = append(skills, below(skillsFolder, false)); has.agents {
			agents = append(agents, below(agentsFolder, true))
		}
	}
	if l.OtherAgents {
		if l.Home != "" {
			add(filepath.Join(l.Home, ".cursor"), claudeLayout, true)
			add(filepath.Join(l.Home, ".agents"), ownLayout, true)
		}
		add(l.ClaudeFolder, claudeLayout, true)
	}
	add(l.UserFolder, ownLayout, true)
	for _, folder := range l.byPrecedence() {
		top := list(folder)
		if l.OtherAgents {
			add(top.find(".github"), copilotLayout, false)
			add(top.find(".cursor"), claudeLayout, false)
			add(top.find(".claude"), claudeLayout, false)
		}
		add(top.find(".agents"), ownLayout, false)
		add(top.find(".patchpal"), ownLayout, false)
	}
	set.Skills = l.loadDefinitions(set, skillsFolder, skills)
	set.Subagents = l.loadDefinitions(set, agentsFolder, agents)
	for _, d := range set.onRequest {
		if set.Skills.Find(d.Name) == nil {
			set.Skills = append(set.Skills, d)
		}
	}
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

// A source is a folder of definitions.
type source struct {
	dir     string
	flat    bool // each is a file NAME.md, and not NAME/SKILL.md
	ofUser  bool
	foreign bool // it is another agent's
}

// files returns the paths of the definitions.
func (s source) files() (paths []string) {
	if s.flat && s.foreign {
		return markdownBelow(s.dir, ".md")
	}
	for _, entry := range list(s.dir).entries {
		path := filepath.Join(s.dir, entry.Name())
		if !s.flat {
			path = list(path).find("SKILL.md")
		}
		if isMarkdown(path, ".md") {
			paths = append(paths, path)
		}
	}
	return paths
}

// nameOf returns the name that a definition has by its place. The command git/sync.md is "git:sync", and fix.prompt.md is "fix".
func (s source) nameOf(path string) string {
	if !s.flat {
		return filepath.Base(filepath.Dir(path))
	}
	name, _ := filepath.Rel(s.dir, strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".prompt"))
	return strings.ReplaceAll(filepath.ToSlash(name), "/", ":")
}

// loadDefinitions reads the built-in definitions of a kind and then each source's. A later one replaces its namesake.
func (l Loader) loadDefinitions(set *Set, kind string, sources []source) (found Definitions) {
	add := func(d *Definition) {
		found = append(slices.DeleteFunc(found, func(other *Definition) bool { return strings.EqualFold(other.Name, d.Name) }), d)
	}
	entries, _ := builtIn.ReadDir(kind)
	for _, entry := range entries {
		text, _ := builtIn.ReadFile(kind + "/" + entry.Name())
		if d, err := parseDefinition(strings.TrimSuffix(entry.Name(), ".md"), "", string(text), l.ToolName); err != nil {
			set.notLoaded(entry.Name(), err)
		} else {
			add(d)
		}
	}
	for _, source := range sources {
		for _, path := range source.files() {
			name := l.Files.Describe(path).Name
			if len(found) >= maxDefinitions {
				set.Problems = append(set.Problems, fmt.Sprintf("%s and those after it were not loaded: there are over %d %s", name, maxDefinitions, kind))
				return found
			}
			text, err := l.read(path, source.ofUser)
			var d *Definition
			if err == nil {
				d, err = parseDefinition(source.nameOf(path), filepath.Dir(path), text, l.ToolName)
			}
			if err != nil {
				set.notLoaded(name, err)
				continue
			}
			file := File{Name: name, Use: "the skill /" + d.Name, Unsupported: d.unknownKeys}
			if kind == agentsFolder {
				file.Use, file.Unsupported = "the subagent "+d.Name, append(file.Unsupported, d.unknownTools...)
				if len(d.unknownTools) > 0 && !source.foreign { // in another agent's files they are no mistake
					set.Problems = append(set.Problems, fmt.Sprintf("%s names tools that do not exist here: %s", name, strings.Join(d.unknownTools, ", ")))
				}
			}
			set.Files = append(set.Files, file)
			add(d)
		}
	}
	return found
}

// Definitions are the skills, or the subagents, of a set.
type Definitions []*Definition

// Find returns the definition with this name or, failing that, in a folder of this name,
// or the command "FOLDER:name". It may return nil.
func (list Definitions) Find(name string) *Definition {
	i := slices.IndexFunc(list, func(d *Definition) bool { return strings.EqualFold(d.Name, name) })
	if i < 0 {
		i = slices.IndexFunc(list, func(d *Definition) bool {
			return filepath.Base(filepath.Dir(d.Dir)) == skillsFolder && strings.EqualFold(filepath.Base(d.Dir), name) ||
				strings.HasSuffix(d.Name, ":"+name)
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
