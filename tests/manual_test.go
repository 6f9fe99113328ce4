package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm/connect"
)

func TestTheManualNamesEachProvidersKey(t *testing.T) {
	page, err := os.ReadFile("../docs/models.md")
	must(t, err)
	for _, variable := range connect.KeyVariables() {
		contains(t, string(page), "`"+variable+"`")
	}
}

func TestTheGuidesNameFilesThatExist(t *testing.T) {
	path := regexp.MustCompile("`((?:agent|cmd|editors|lsp|tests|tools)/[\\w/.*-]+)`")
	for _, name := range []string{"architecture", "contributing"} {
		page, err := os.ReadFile("../docs/" + name + ".md")
		must(t, err)
		for _, match := range path.FindAllStringSubmatch(string(page), -1) {
			if found, _ := filepath.Glob("../" + match[1]); found == nil && !strings.Contains(match[1], "/nim.") { // the example
				t.Errorf("%s.md names %s, which does not exist", name, match[1])
			}
		}
	}
}

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		must(t, err)
		pages[filepath.Clean(path)] = string(text)
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.+)$`), regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	for path, text := range pages {
		if name := filepath.Base(path); name != "README.md" {
			contains(t, pages[filepath.Clean("../README.md")], "(docs/"+name+")")
		}
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, anchor) {
				t.Errorf("%s: the link %s leads nowhere", path, match[0])
			}
		}
	}
}

func TestTheManualsRulesAreValid(t *testing.T) {
	t.Parallel()
	rule := regexp.MustCompile("[`\"]((?:run_shell|read_file|edit_file|web_fetch|ShellTool)\\([^)…]+\\))[`\"]")
	var rules []string
	for _, text := range manual(t) {
		for _, match := range rule.FindAllStringSubmatch(text, -1) {
			rules = append(rules, match[1])
		}
	}
	p := newProject(t, nil)
	p.configure(arguments("rules", object{"deny": rules}))
	contains(t, p.succeeds("run", "/permissions").stdout, "run_shell(make lint)", "web_fetch(*.go.dev)")
}

func TestTheManualsSkillAndSubagentWork(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```markdown\n(.*?)```").FindAllStringSubmatch(manual(t)[filepath.Clean("../docs/conversations.md")], -1)
	p := newProject(t, files{".patchpal/skills/migrate/SKILL.md": blocks[0][1], ".patchpal/agents/style.md": blocks[1][1]},
		call("task", "subagent_name", "style", "goal_prompt", "go"), done, done)
	p.succeeds("run", "/migrate the orders table")
	contains(t, p.told(), "Create a migration for the orders table")
	equal(t, "the subagent's tools", strings.Join(p.model.Requests()[1].Tools, " "), "read_file grep")
}
