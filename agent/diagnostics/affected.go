package diagnostics

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/semantic"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/workspace"
)

// affected returns the source files that some changes may break: the changed ones, and then
// those that hold the name of a declaration that has changed or gone. It also returns those names.
// With past set, the changes have been made.
func affected(ctx context.Context, project semantic.Project, changes []workspace.Change, past bool) (paths, names []string) {
	declarer, served := "", map[string]bool{} // by extension
	for i, c := range changes {
		if !isSource(c.Before) || !project.Files.MayRead(c.Before.Path) {
			continue
		}
		file := c.Before
		if past {
			file = c.After
		}
		if extension := filepath.Ext(file.Path); file.Exists {
			if _, known := served[extension]; !known {
				served[extension] = hasServer(ctx, project.Servers, file.Path)
			}
			if !served[extension] {
				continue
			}
			paths = append(paths, file.Path)
		}
		if i >= maxChecked || !c.Before.Exists {
			continue
		}
		language := syntax.Detect(c.Before.Path, c.Before.Language, c.Before.Text)
		now := declarations(ctx, project.Outlines, language, c.After.WithLF().Text)
		for shape, name := range declarations(ctx, project.Outlines, language, c.Before.WithLF().Text) {
			if _, kept := now[shape]; !kept || c.Renames() {
				names, declarer = append(names, name), c.Before.Path
			}
		}
	}
	if len(names) == 0 {
		return paths, nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	holders, _, _ := project.Holders(ctx, declarer, names) // it fails only when cancelled
	changed := slices.Clone(paths)
	for _, h := range holders {
		if h.Related && !slices.Contains(changed, h.Path) {
			paths = append(paths, h.Path)
		}
	}
	return paths, names
}

func isSource(file workspace.File) bool {
	language := syntax.Detect(file.Path, file.Language, file.Text)
	return language != nil && !language.Data && !file.Outside
}

func hasServer(ctx context.Context, servers semantic.Servers, path string) bool {
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	_, err := servers.Load(ctx, []string{path})
	return !errors.Is(err, semantic.ErrNoServer) // one that has failed counts, so that the model is told
}

// declarations maps what other files can see of each declaration, such as a function's signature, to its name.
func declarations(ctx context.Context, outlines *syntax.Cache, language *syntax.Language, text string) map[string]string {
	found := map[string]string{}
	var add func(symbols []syntax.Symbol, container string)
	add = func(symbols []syntax.Symbol, container string) {
		for _, s := range symbols {
			shape := s.Signature
			switch isFunction := s.Kind == "function" || s.Kind == "method" || s.Kind == "constructor"; {
			case isFunction:
			case len(s.Children) == 0:
				shape = strings.Join(strings.Fields(text[s.Start:s.End]), " ")
			default:
				add(s.Children, s.Name)
			}
			name := syntax.OwnName(s.Name)
			if s.Kind == "constructor" || name == "constructor" || name == "__init__" { // its users name the class
				name = syntax.OwnName(container)
			}
			if name != "" {
				found[container+" "+s.Name+" "+shape] = name
			}
		}
	}
	outline, _ := outlines.Outline(ctx, language, text) // a text that cannot be parsed declares nothing
	add(outline, "")
	return found
}
