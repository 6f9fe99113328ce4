package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"patchpal-lsp/agent/llm/connect"
)

func TestImportsFollowTheLayout(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../cmd/...", "../lsp/...", "../agent/...", "../tools/...").Output()
	must(t, err)
	layers := []string{"tools", "agent", "lsp", "cmd", "tests"}
	layer := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "patchpal-lsp/"), "/")
		return slices.Index(layers, top)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			upwards := strings.HasPrefix(imported, "patchpal-lsp/") && layer(imported) > layer(paths[0])
			speaksLSP := strings.HasPrefix(imported, "go.lsp.dev/") && paths[0] != "patchpal-lsp/lsp"
			pure := paths[0] == "patchpal-lsp/tools/textedit"
			if upwards || speaksLSP || pure && (imported == "os" || imported == "net/http") {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestTheManualNamesEachProvidersKey(t *testing.T) {
	page, err := os.ReadFile("../docs/models.md")
	must(t, err)
	for _, variable := range connect.KeyVariables() {
		if variable != "ANTHROPIC_AUTH_TOKEN" { // it is only kept from commands
			contains(t, string(page), "`"+variable+"`")
		}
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
