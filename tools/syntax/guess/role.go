package guess

import (
	"path"
	"slices"
	"strings"
)

// IsAncillary reports whether a name with slashes is that of a test, an example, or vendored or generated code.
func IsAncillary(name string) bool { return IsSupport(name) || IsBuilt(name) }

// IsSupport reports whether a name is that of a test, a benchmark, an example or a tool's configuration.
func IsSupport(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return inFolder(name, "test tests testdata __tests__ spec fixtures mocks __mocks__ example examples _examples bench benchmark benchmarks docs_src .github") ||
		hasSuffix(stem, "_test .test _spec .spec Test Tests .test-d .bench") || strings.HasPrefix(stem, "test_") ||
		slices.Contains([]string{"test", "tests", "conftest"}, stem) ||
		!strings.Contains(name, "/") && (strings.HasSuffix(stem, ".config") || strings.HasPrefix(stem, "."))
}

// IsBuilt reports whether a name is that of vendored or generated code.
func IsBuilt(name string) bool {
	return inFolder(name, "vendor _vendor third_party third-party node_modules site-packages dist generated _gen") ||
		hasSuffix(strings.TrimSuffix(name, path.Ext(name)), ".min .pb _pb2 .g .generated")
}

// IsCompiledTwin reports whether a script repeats another of the named files,
// as lib/a.js, a.cjs and a.d.ts may repeat src/a.ts.
func IsCompiledTwin(name string, names map[string]bool) bool {
	if !hasSuffix(name, ".js .cjs .mjs .d.ts .d.cts .d.mts") {
		return false
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	_, belowTop, _ := strings.Cut(stem, "/")
	return names[stem+".ts"] || names["src/"+stem+".ts"] || hasSuffix(strings.TrimSuffix(stem, belowTop), "lib/ build/ out/ esm/ cjs/") && names["src/"+belowTop+".ts"] ||
		names[stem+".js"] && name != stem+".js"
}

func inFolder(name, folders string) bool {
	above := "/" + strings.ToLower(path.Dir(name)) + "/"
	return slices.ContainsFunc(strings.Fields(folders), func(folder string) bool { return strings.Contains(above, "/"+folder+"/") })
}

func hasSuffix(stem, suffixes string) bool {
	return slices.ContainsFunc(strings.Fields(suffixes), func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}
