package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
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
			speaksLSP := strings.HasPrefix(imported, "go.lsp.dev/") && layers[layer(paths[0])] != "lsp"
			pure := paths[0] == "patchpal-lsp/tools/textedit"
			if upwards || speaksLSP || pure && (imported == "os" || imported == "net/http") {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}
