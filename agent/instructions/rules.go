package instructions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/workspace"
)

// maxRules bounds the files of one folder of rules.
const maxRules = 500

// A rule is a file of instructions, such as AGENTS.md or one in .cursor/rules.
type rule struct {
	path     string
	passages []passage // its own text, and then what it imports
	base     string    // the folder that its globs start from
	globs    []string  // none: it is for all files
}

// A passage is the text of one file.
type passage struct {
	name, text string
	required   bool // it is a folder's main file, such as AGENTS.md, and is sent however little room there is
}

func (r *rule) isFor(path string) bool {
	name, inside := workspace.Within(r.base, path)
	return len(r.globs) == 0 || inside && slices.ContainsFunc(r.globs, func(glob string) bool {
		return workspace.Glob(glob).Restricts(&need.Need{Name: filepath.ToSlash(name)})
	})
}

// A format says how a file of instructions is read.
type format int

const (
	memory      format = iota // plain text. The model writes it, so it imports nothing
	plain                     // text with imports
	claudeRule                // front matter may limit it to some files
	cursorRule                // front matter says when it holds; without that, it is used only on request
	copilotRule               // the same
)

// A ruleReader collects the rules of one folder.
type ruleReader struct {
	Loader
	set    *Set // takes the problems, and the rules that are used on request
	base   string
	ofUser bool
	rules  []*rule
}

// userRules returns the user's own instructions, which hold in every project.
func (l Loader) userRules(set *Set) []*rule {
	r := ruleReader{Loader: l, set: set, base: l.Files.Root(), ofUser: true}
	own := list(l.UserFolder)
	r.add(own.find("AGENTS.md", "CLAUDE.md"), plain)
	r.add(own.find(memoryName), memory)
	if l.OtherAgents {
		r.addClaudeFolder(l.ClaudeFolder)
	}
	return r.rules
}

// folderRules returns the instructions of one folder of the project. It lists the folder once, and looks no further
// if that shows none of the usual names.
func (l Loader) folderRules(set *Set, folder string) []*rule {
	r := ruleReader{Loader: l, set: set, base: folder}
	top := list(folder)
	r.add(top.find("AGENTS.md", "CLAUDE.md"), plain)
	if l.OtherAgents {
		if top.find("AGENTS.md") != "" {
			r.add(top.find("CLAUDE.md"), plain)
		}
		r.addClaudeFolder(top.find(".claude"))
		r.add(top.find(".cursorrules"), plain)
		r.addAll(list(top.find(".cursor")).find("rules"), cursorRule)
		github := list(top.find(".github"))
		r.add(github.find("copilot-instructions.md"), plain)
		r.addAll(github.find("instructions"), copilotRule)
		r.add(top.find("CLAUDE.local.md"), plain)
	}
	if slices.Contains(l.Folders, folder) {
		r.add(list(top.find(".patchpal")).find(memoryName), memory)
	}
	return r.rules
}

func (r *ruleReader) addClaudeFolder(dir string) {
	folder := list(dir)
	r.add(folder.find("CLAUDE.md"), plain)
	r.addAll(folder.find("rules"), claudeRule)
}

func (r *ruleReader) addAll(dir string, f format) {
	if dir == "" {
		return
	}
	for i, path := range markdownBelow(dir, ".md", ".mdc") {
		if i == maxRules {
			r.set.notLoaded(r.Files.Describe(path).Name, fmt.Errorf("its folder has over %d rules, so nor were those after it", maxRules))
			return
		}
		r.add(path, f)
	}
}

func (r *ruleReader) add(path string, f format) {
	if path == "" {
		return
	}
	if err := r.tryToAdd(path, f); err != nil {
		r.set.notLoaded(r.Files.Describe(path).Name, err)
	}
}

func (r *ruleReader) tryToAdd(path string, f format) error {
	text, err := r.read(path, r.ofUser)
	body, fields := text, map[string]any(nil)
	if err == nil && f >= claudeRule {
		fields, body, err = splitFrontMatter(text)
	}
	if err != nil || body == "" {
		return err
	}
	file := File{Name: r.Files.Describe(path).Name, Use: "instructions"}
	scope, err := readScope(fields, f)
	if err != nil {
		return err
	}
	file.Unsupported = scope.unknownKeys
	switch {
	case len(scope.globs) > 0:
		file.Use += " for " + strings.Join(scope.globs, ", ")
	case !scope.always:
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		d, err := parseDefinition(name, filepath.Dir(path), text, r.ToolName)
		if err != nil {
			return err
		}
		d.UserOnly, file.Use = !scope.described, "the skill /"+d.Name
		r.set.onRequest, r.set.Files = append(r.set.onRequest, d), append(r.set.Files, file)
		return nil
	}
	r.set.Files = append(r.set.Files, file)
	passages := []passage{{file.Name, body, f == memory || f == plain}}
	if f != memory && r.OtherAgents {
		passages = append(passages, r.imports(path, body)...)
	}
	r.rules = append(r.rules, &rule{path: path, passages: passages, base: r.base, globs: scope.globs})
	return nil
}

// A scope is when a rule holds, by its front matter.
type scope struct {
	always      bool
	globs       []string // none if always
	described   bool     // the model can tell when to ask for it
	unknownKeys []string
}

func readScope(fields map[string]any, f format) (s scope, err error) {
	for key, value := range fields {
		text := ""
		if value != nil {
			text = strings.TrimSpace(fmt.Sprint(value))
		}
		switch name := foldKey(key); {
		case slices.Contains(globKeys, name):
			s.globs = append(s.globs, splitGlobs(value)...)
		case name == "alwaysapply":
			s.always = restricts(text)
		case name == "description":
			s.described = text != ""
		default:
			s.unknownKeys = append(s.unknownKeys, key)
		}
	}
	slices.Sort(s.unknownKeys)
	for i, glob := range s.globs {
		if glob = strings.TrimSuffix(glob, "/"); f == cursorRule && !strings.Contains(glob, "/") && glob != "**" {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		if !doublestar.ValidatePattern(glob) {
			return s, fmt.Errorf("its glob %.80q has a bracket that is not closed", glob)
		}
		s.globs[i], s.always = glob, s.always || glob == "**" || glob == "**/*"
	}
	if s.always = s.always || len(s.globs) == 0 && f < cursorRule; s.always {
		s.globs = nil
	}
	return s, nil
}
