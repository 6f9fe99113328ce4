package shell

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchpal-lsp/tools/need"
	"patchpal-lsp/tools/shell/classify"
	"patchpal-lsp/tools/workspace"
)

// maxExclusions is how many names can be kept out of one command.
const maxExclusions = 400

// A guarding adds to a line's read-only commands the options that keep
// secrets out of their output, and the project's programs out of their work.
type guarding struct {
	*Command
	listings    *listings
	projectPath string // the PATH that commands which run project code get
	asked       bool   // the user agreed to the line

	preamble   string
	insertions map[int]string // by offset in the line
	leftOut    []string
	notes      []string
	offline    bool // git must not fetch
}

// apply returns the guarded line, or why it cannot be guarded.
func (g *guarding) apply(ctx context.Context) (string, error) {
	g.insertions = map[int]string{}
	for _, guard := range g.guards {
		var err error
		switch guard.Program {
		case "git":
			err = g.guardGit(ctx, guard)
		case "which":
			g.guardLookUp(guard)
		default:
			err = g.guardSearch(ctx, guard)
		}
		if err != nil {
			return "", err
		}
	}
	text := g.Text
	for _, offset := range slices.Backward(slices.Sorted(maps.Keys(g.insertions))) {
		text = text[:offset] + g.insertions[offset] + text[offset:]
	}
	if len(g.leftOut) > 0 {
		g.notes = append(g.notes, "Left out, as reading them needs consent: "+summary(g.leftOut)+".")
	}
	return g.preamble + text, nil
}

func (g *guarding) insert(offset int, words ...string) {
	for _, word := range words {
		g.insertions[offset] += " " + quote(word)
	}
}

// guardLookUp makes which answer for the PATH that tests get, not the narrower one of this line.
func (g *guarding) guardLookUp(guard classify.Guard) {
	if !g.Line.OnlyLooks() || g.Options.Wrapper != "" || filepath.Separator != '/' {
		return
	}
	prefix := "PATH=" + quote(g.projectPath) + " "
	switch name := g.Text[guard.Start:guard.NameEnd]; name {
	case "which":
		if program, ok := lookPath(name, g.path); ok {
			g.insertions[guard.Start] += prefix + quote(strings.TrimSuffix(program, name))
		}
	case "type", "command":
		g.insertions[guard.Start] += prefix
	}
}

// named reports whether the line itself names the path as one whose content it
// reads. The policy has then judged it.
func (c *Command) named(path string) bool {
	return slices.ContainsFunc(c.Line.Accesses(), func(n *need.Need) bool { return n.Kind == need.Read && n.Secret && n.Path == path })
}

// withholds returns a test for the files that a command must not show when it
// reads the whole of a folder. If that folder took consent, the consent covers
// all in it but secrets.
func (c *Command) withholds(folder string) func(at workspace.Location) bool {
	top := c.Files.Describe(folder)
	agreed := !c.Permits(top.Need(need.Read))
	return func(at workspace.Location) bool {
		if _, below := workspace.Within(folder, at.Path); below && agreed && (!at.Secret || top.Secret) {
			return false
		}
		return !c.Permits(at.Need(need.Read)) && (!at.Secret || !c.named(at.Path))
	}
}

// A survey sorts the names below the folders of a search.
type survey struct {
	files, folders map[string]bool // names to exclude
	paths          []string        // what they stand for
}

func (g *guarding) guardSearch(ctx context.Context, guard classify.Guard) error {
	s := survey{files: map[string]bool{}, folders: map[string]bool{}}
	err := g.walkSearch(ctx, guard, func(path, shown string, folder, withheld bool) {
		if !withheld {
			return
		}
		if s.paths = append(s.paths, shown); folder {
			s.folders[filepath.Base(path)] = true
		} else {
			s.files[filepath.Base(path)] = true
		}
	})
	if err != nil || len(s.paths) == 0 {
		return err
	}
	if len(s.files)+len(s.folders) > maxExclusions {
		return fmt.Errorf("it would search %d files that need consent, such as %s", len(s.paths), s.paths[0])
	}
	// Programs exclude by name, so an innocent namesake would silently be missed.
	excluded := map[string]bool{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.files)), slices.Collect(maps.Keys(s.folders))) {
		excluded[strings.ToLower(name)] = true
	}
	var namesake string
	err = g.walkSearch(ctx, guard, func(path, shown string, _, withheld bool) {
		if !withheld && excluded[strings.ToLower(filepath.Base(path))] {
			namesake = shown
		}
	})
	if namesake != "" {
		return fmt.Errorf("a file that needs consent has the same name as %s, and cannot be left out alone", namesake)
	}
	g.leftOut = append(g.leftOut, s.paths...)
	g.insert(guard.Options, s.options(guard.Program)...)
	return err
}

// walkSearch visits all that a search would come upon.
func (g *guarding) walkSearch(ctx context.Context, guard classify.Guard, visit func(path, shown string, folder, withheld bool)) error {
	for _, root := range guard.Folders {
		withholds := g.withholds(root)
		walked := []string{root}
		for i := 0; i < len(walked); i++ {
			err := g.listings.walk(ctx, walked[i], func(path string, kind byte) bool {
				if kind == isLink && !guard.FollowLinks {
					return false
				}
				at := g.Files.Describe(path)
				folder, withheld := kind == isFolder, withholds(at)
				if folder && filepath.Base(path) == ".git" { // its "config" has too many namesakes to be left out alone
					withheld = withheld || slices.ContainsFunc(gitSettings(path), func(file string) bool { return withholds(g.Files.Describe(file)) })
				}
				if kind == isLink {
					target := workspace.Canonical(path)
					folder, withheld = isDir(target), withheld || withholds(g.Files.Describe(target))
					if folder && !withheld && !workspace.WithinAny(walked, target) {
						walked = append(walked, target)
					}
				}
				visit(path, at.Name, folder, withheld)
				return !withheld
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// gitSettings returns the files in a .git folder that hold credentials.
func gitSettings(dir string) []string {
	files := []string{filepath.Join(dir, "config")}
	modules, _ := os.ReadDir(filepath.Join(dir, "modules"))
	for _, module := range modules {
		files = append(files, filepath.Join(dir, "modules", module.Name(), "config"))
	}
	return slices.DeleteFunc(files, func(file string) bool { return !workspace.HoldsGitCredential(file) })
}

func (s *survey) options(program string) (options []string) {
	forFile, forFolder := "--exclude=", "--exclude="
	switch program {
	case "grep":
		forFolder = "--exclude-dir="
	case "rg":
		forFile, forFolder = "--iglob=!", "--iglob=!" // these win over any --glob
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		options = append(options, forFile+escapeGlob(name))
	}
	for _, name := range slices.Sorted(maps.Keys(s.folders)) {
		options = append(options, forFolder+escapeGlob(name))
	}
	return options
}

func escapeGlob(name string) string {
	var glob strings.Builder
	for _, c := range []byte(name) {
		if strings.IndexByte(`\*?[]{} `, c) >= 0 {
			glob.WriteByte('\\')
		}
		glob.WriteByte(c)
	}
	return glob.String()
}

// summary lists a few names.
func summary(names []string) string {
	const shown = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
