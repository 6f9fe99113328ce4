package tests

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mustNotImport holds the column "It must not know" of docs/architecture.md, as far as imports
// can show it. A name that ends in "/" stands for that package and all below it.
var mustNotImport = map[string][]string{
	"tools/":              {"agent/", "lsp/", "editors/", "cmd/"},
	"tools/need":          {"tools/"},
	"tools/textedit":      {"os", "net/http", "tools/"},
	"tools/semantic":      {"os", "net/http"},
	"tools/notebook":      {"os", "tools/workspace"},
	"tools/syntax/":       {"tools/workspace", "tools/search"},
	"tools/shell/process": {"tools/shell", "tools/shell/classify"},
	"tools/shell/sandbox": {"tools/shell", "tools/shell/classify"},
	"agent/":              {"lsp/", "editors/", "cmd/"},
	"agent/ui":            {"agent/store", "agent/policy", "agent/config", "tools"},
	"agent/pipeline":      {"agent/llm/connect", "agent/history", "agent/builtin"},
	"agent/hooks":         {"agent/pipeline", "agent/policy", "agent/project"},
	"agent/builtin":       {"agent/pipeline", "agent/project"},
	"agent/history":       {"tools", "agent/llm/connect", "agent/ui"},
	"agent/instructions":  {"agent/policy", "agent/store", "agent/history"},
	"agent/diagnostics":   {"agent/"},
	"agent/project":       {"agent/pipeline", "agent/history"},
	"agent/config":        {"agent/", "tools"},
	"agent/policy":        {"agent/ui", "agent/store"},
	"agent/store":         {"tools", "agent/policy", "agent/config"},
	"agent/llm/":          {"tools", "agent/store", "agent/ui", "agent/config"},
	"lsp/":                {"cmd/", "editors/", "agent/pipeline", "agent/llm/connect"},
	"lsp/host":            {"agent", "lsp/edit"},
	"lsp/edit":            {"agent/"},
	"lsp/forward":         {"agent/"},
	"lsp/documents":       {"agent/"},
	"lsp/position":        {"agent/", "lsp/"},
	"lsp/wire":            {"agent/", "lsp/", "tools/"},
	"editors/":            {"lsp/", "cmd/", "agent/pipeline"},
}

// onlyImportedBy names the one part that may use each protocol's library.
var onlyImportedBy = map[string]string{
	"go.lsp.dev/":                             "lsp/",
	"github.com/coder/acp-go-sdk/":            "editors/acp",
	"github.com/modelcontextprotocol/go-sdk/": "tools/mcp/",
	"github.com/sashabaranov/go-openai/":      "agent/llm/",
	"github.com/anthropics/anthropic-sdk-go/": "agent/llm/",
}

func isIn(pattern, path string) bool {
	return path == pattern || strings.HasSuffix(pattern, "/") && strings.HasPrefix(path+"/", pattern)
}

// productImports returns what each of the product's packages imports, with our own named from the module's root.
func productImports(t *testing.T) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../cmd/...", "../lsp/...", "../editors/...", "../agent/...", "../tools/...").Output()
	must(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), " patchpal-lsp/", " ")) {
		paths := strings.Fields(strings.TrimPrefix(line, "patchpal-lsp/"))
		imports[paths[0]] = paths[1:]
	}
	return imports
}

func TestImportsFollowTheLayout(t *testing.T) {
	t.Parallel()
	imports := productImports(t)
	for pattern := range mustNotImport {
		if _, exists := imports[pattern]; !exists && !strings.HasSuffix(pattern, "/") {
			t.Errorf("there is a rule for %s, which does not exist", pattern)
		}
	}
	for name, all := range imports {
		forbidden := []string{"tests/"}
		for pattern, more := range mustNotImport {
			if isIn(pattern, name) {
				forbidden = append(forbidden, more...)
			}
		}
		for library, user := range onlyImportedBy {
			if !isIn(user, name) {
				forbidden = append(forbidden, library)
			}
		}
		for _, imported := range all {
			if slices.ContainsFunc(forbidden, func(pattern string) bool { return isIn(pattern, imported) }) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}

func TestTheArchitecturePageHasEveryPackage(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/architecture.md")
	must(t, err)
	var listed []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		for _, match := range regexp.MustCompile("`([^`]+)`( and below)?").FindAllStringSubmatch(cell, -1) {
			listed = append(listed, match[1]+strings.Replace(match[2], " and below", "/", 1))
		}
	}
	for name := range productImports(t) {
		if !slices.ContainsFunc(listed, func(pattern string) bool { return isIn(pattern, name) }) {
			t.Errorf("docs/architecture.md has no row for %s", name)
		}
	}
}
