package agent

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/agent/policy"
	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	maxGuideBytes   = 64 << 10 // of one AGENTS.md, MEMORY.md, skill or subagent
	maxDescription  = 1024     // characters of a skill's or subagent's description
	maxName         = 128      // bytes of its name
	maxDefinitions  = 500      // skills, and again subagents
	maxListingBytes = 32 << 10 // of their list in each request; past it only names are listed
)

//go:embed builtin
var builtinFiles embed.FS

// A briefing is what a session loads by itself, once: memory, skills and subagents.
type briefing struct {
	roots     []string
	memory    string
	skills    []*definition
	subagents []*definition
	problems  []string
}

func (s *Session) briefing() *briefing {
	s.mu.Lock()
	brief := s.brief
	s.mu.Unlock()
	if brief == nil {
		brief = s.freshBriefing()
		s.mu.Lock()
		s.brief = brief
		s.mu.Unlock()
	}
	return brief
}

// freshBriefing reads the files as they are now. The system prompt keeps the first reading.
func (s *Session) freshBriefing() *briefing {
	brief := s.agent.loadBriefing()
	for _, problem := range brief.problems {
		s.warnOnce(problem)
	}
	return brief
}

func (a *Agent) loadBriefing() *briefing {
	b := &briefing{roots: a.files.Roots()}
	b.memory = a.loadMemory(b)
	folders := []string{a.dirs.Config}
	for _, root := range slices.Backward(b.roots) {
		folders = append(folders, filepath.Join(root, ".agents"), filepath.Join(root, ".patchpal"))
	}
	b.skills = a.loadDefinitions(b, "skills", folders)
	b.subagents = a.loadDefinitions(b, "agents", folders)
	return b
}

// loadDefinitions reads the built-in definitions of a kind and then each folder's. Later ones win.
func (a *Agent) loadDefinitions(b *briefing, kind string, folders []string) []*definition {
	var found []*definition
	add := func(source, name, dir, text string, err error) {
		var d *definition
		if err == nil {
			d, err = parseDefinition(name, dir, text)
		}
		if err != nil {
			b.problems = append(b.problems, fmt.Sprintf("%s was not loaded: %v", source, err))
			return
		}
		if len(d.unknown) > 0 && kind == "agents" {
			b.problems = append(b.problems, fmt.Sprintf("%s names tools that do not exist here: %s", source, strings.Join(d.unknown, ", ")))
		}
		found = append(slices.DeleteFunc(found, func(other *definition) bool { return strings.EqualFold(other.Name, d.Name) }), d)
	}
	entries, _ := builtinFiles.ReadDir("builtin/" + kind)
	for _, entry := range entries {
		text, err := builtinFiles.ReadFile("builtin/" + kind + "/" + entry.Name())
		add(entry.Name(), strings.TrimSuffix(entry.Name(), ".md"), "", string(text), err)
	}
	for _, folder := range folders {
		dir := filepath.Join(folder, kind)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, path := entry.Name(), ""
			if ext := filepath.Ext(name); kind == "skills" {
				path = findFile(filepath.Join(dir, name), "SKILL.md")
			} else if strings.EqualFold(ext, ".md") && !strings.EqualFold(name, "README.md") {
				name, path = strings.TrimSuffix(name, ext), filepath.Join(dir, name)
			}
			if path != "" && len(found) >= maxDefinitions {
				b.problems = append(b.problems, fmt.Sprintf("%s and those after it were not loaded: there are over %d %s", a.files.Describe(path).Name, maxDefinitions, kind))
				return found
			}
			if path != "" {
				text, err := a.readGuide(path, folder == a.dirs.Config)
				add(a.files.Describe(path).Name, name, filepath.Dir(path), text, err)
			}
		}
	}
	return found
}

// listing lists definitions for the model, each after a line break.
func listing(definitions []*definition) string {
	var b strings.Builder
	for _, d := range definitions {
		if d.UserOnly {
			continue
		}
		b.WriteString("\n- " + d.Name)
		if b.Len() < maxListingBytes {
			b.WriteString(": " + d.Description)
		}
	}
	return b.String()
}

// findFile returns the first of names that dir holds, in any letter case, or "".
func findFile(dir string, names ...string) string {
	entries, _ := os.ReadDir(dir)
	for _, name := range names {
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
			return filepath.Join(dir, entries[i].Name())
		}
	}
	return ""
}

// readGuide reads a file that loads without being asked for. Unless it is the
// user's own, a link must not lead it to anything that needs consent.
func (a *Agent) readGuide(path string, usersOwn bool) (string, error) {
	at, err := a.files.Resolve(path)
	if err != nil {
		return "", err
	}
	rules := a.setup.Load().policy
	rules.Mode = policy.ModeAsk
	if at.Secret || !usersOwn && rules.Decide("read_file", at.Need(need.Read)).Verdict != policy.Allow {
		return "", errors.New("it leads to a file that needs your consent to be read")
	}
	file, err := a.files.Load(at)
	switch {
	case err != nil:
		return "", err
	case workspace.IsBinary(file.Text):
		return "", errors.New("it is not text")
	case len(file.Text) > maxGuideBytes:
		return "", fmt.Errorf("it is over %d KB", maxGuideBytes>>10)
	}
	return strings.TrimSpace(textedit.Readable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file.Text))), nil
}
