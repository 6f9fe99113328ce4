package tools_test

import (
	"strings"
	"testing"

	"patchpal-lsp/tests/tooltest"
)

func TestAGlobFindsFoldersWhoseNamesLookLikeGlobs(t *testing.T) {
	const code = "function hit() { return 1 }\n"
	p := tooltest.New(t, map[string]string{
		"app/[locale]/page.ts": code, "app/[locale]/[[...slug]]/[id].js": code, "{{project}}/main.ts": code, "cafe\u0301.ts": code, "app/other/page.ts": code,
	})
	for glob, want := range map[string]string{
		"app/[locale]/**":           "app/[locale]/page.ts",
		"app/[locale]/*.[jt]s":      "app/[locale]/page.ts",
		"**/[locale]/page.{ts,js}":  "app/[locale]/page.ts",
		"**/[[...slug]]/[id].[jt]s": "[[...slug]]/[id].js",
		`app/\[locale\]/*`:          "app/[locale]/page.ts",
		"[id].js":                   "[id].js",
		"**/{{project}}/*":          "{{project}}/main.ts",
		"caf\u00e9.*":               "cafe\u0301.ts",
	} {
		for tool, args := range map[string]editCall{
			"find":            {"pattern": glob},
			"grep":            {"pattern": "hit", "glob": []string{glob, "*.none"}},
			"read_many_files": {"paths": glob},
			"ast_grep":        {"pattern": "return 1", "globs": glob},
			"get_repo_map":    {"include_patterns": glob},
		} {
			result, err := p.Run(tool, args)
			if err != nil || !strings.Contains(result.Text, want) || strings.Contains(result.Text, "other/") {
				t.Errorf("%s %q = %q, %v; want %s", tool, glob, result.Text, err, want)
			}
		}
	}
}
