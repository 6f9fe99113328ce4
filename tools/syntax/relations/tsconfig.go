package relations

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxConfigBrackets bounds a configuration's objects and lists, and so their nesting.
const maxConfigBrackets = 10_000

// IsManifest reports whether a file says where imports lead.
func IsManifest(name string) bool {
	base := path.Base(name)
	return base == "go.mod" || path.Ext(base) == ".json" && (strings.HasPrefix(base, "tsconfig") || strings.HasPrefix(base, "jsconfig"))
}

// A pathAlias is an entry of a tsconfig.json's paths, or its baseUrl. It holds for the files below folder.
type pathAlias struct {
	folder  string
	pattern string   // with at most one *
	targets []string // from the root
}

func readPathAliases(file File) (aliases []pathAlias) {
	text := string(file.Text)
	if strings.Count(text, "[")+strings.Count(text, "{") > maxConfigBrackets {
		return nil
	}
	var config struct {
		CompilerOptions struct {
			BaseURL string
			Paths   map[string][]string
		}
	}
	// Like a source file with errors, a broken one gives what it can.
	data, _ := hujson.Standardize([]byte(text + "\n"))
	_ = json.Unmarshal(data, &config)
	folder, options := path.Dir(file.Name), config.CompilerOptions
	for pattern, targets := range options.Paths {
		for i := range targets {
			targets[i] = path.Join(folder, options.BaseURL, targets[i])
		}
		aliases = append(aliases, pathAlias{folder, pattern, targets})
	}
	if options.BaseURL != "" {
		aliases = append(aliases, pathAlias{folder, "*", []string{path.Join(folder, options.BaseURL, "*")}})
	}
	return aliases
}

// compareAliases puts the innermost folder first, and in it the longest fixed start.
func compareAliases(a, b pathAlias) int {
	return cmp.Or(len(b.folder)-len(a.folder), len(b.start())-len(a.start()), strings.Compare(a.pattern, b.pattern), slices.Compare(a.targets, b.targets))
}

func (a pathAlias) start() string {
	start, _, _ := strings.Cut(a.pattern, "*")
	return start
}

// expand returns the paths that an import stands for, if the alias fits it.
func (a pathAlias) expand(imp importation) (paths []string) {
	start, end, wild := strings.Cut(a.pattern, "*")
	middle, starts := strings.CutPrefix(imp.module, start)
	middle, ends := strings.CutSuffix(middle, end)
	if starts && ends && (wild || middle == "") && (a.folder == "." || strings.HasPrefix(imp.file, a.folder+"/")) {
		for _, target := range a.targets {
			paths = append(paths, strings.Replace(target, "*", middle, 1))
		}
	}
	return paths
}
