package relations

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/syntax"
)

// modules finds the files that an import names, by their paths and the manifests.
type modules struct {
	names     []string            // sorted
	families  map[string]string   // by file
	byStem    map[string][]string // by the last part of a file's module path
	byModule  map[string][]string // by all of it
	byFolder  map[string][]string
	goModules map[string]string // module path by folder
	aliases   []pathAlias
}

func (a *analysis) modules() (*modules, error) {
	m := &modules{families: map[string]string{}, byStem: map[string][]string{}, byModule: map[string][]string{},
		byFolder: map[string][]string{}, goModules: map[string]string{}}
	var mu sync.Mutex
	// Listing is enough for a file whose name tells its language.
	err := a.project.Scan("", nil, func(name string) bool {
		l := syntax.Detect(name, "", "")
		if l == nil || !Supports(l.Name) {
			return true
		}
		mu.Lock()
		defer mu.Unlock()
		m.families[name] = factsOf(l.Name).family
		return false
	}, func(file File) {
		mu.Lock()
		defer mu.Unlock()
		if file.Language != nil {
			m.families[file.Name] = factsOf(file.Language.Name).family
			return
		}
		if path.Ext(file.Name) == ".json" {
			m.aliases = append(m.aliases, readPathAliases(file)...)
			return
		}
		for line := range strings.Lines(string(file.Text)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
				m.goModules[path.Dir(file.Name)] = strings.Trim(words[1], `"`)
			}
		}
	})
	for name := range m.families {
		m.names = append(m.names, name)
	}
	slices.Sort(m.names)
	slices.SortFunc(m.aliases, compareAliases)
	for _, name := range m.names {
		module := modulePath(name)
		last := path.Base(module)
		m.byModule[module] = append(m.byModule[module], name)
		m.byStem[last] = append(m.byStem[last], name)
		m.byFolder[path.Dir(name)] = append(m.byFolder[path.Dir(name)], name)
	}
	return m, err
}

func stem(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
}

// isFolderModule reports whether a file is imported by the name of its folder.
func isFolderModule(name string) bool {
	switch base := path.Base(name); base {
	case "__init__.py", "mod.rs", "lib.rs", "main.rs":
		return true
	default:
		return stem(base) == "index" && path.Ext(base) != ".php" && strings.ContainsAny(path.Ext(base), "jt")
	}
}

func modulePath(name string) string {
	if isFolderModule(name) {
		return path.Dir(name)
	}
	return stem(name)
}

// resolve returns the file, or the files of the package, that an import names.
func (m *modules) resolve(imp importation) []string {
	dir, module := path.Dir(imp.file), imp.module
	switch imp.family {
	case "go":
		return m.goPackage(module)
	case "javascript":
		return m.script(imp)
	case "python":
		return m.pythonModule(imp)
	case "rust":
		return m.rustModule(imp)
	case "java":
		parts := strings.Split(module, ".")
		for n := len(parts); n > 1; n-- { // a member or an inner class may follow
			if found := m.ending(imp, path.Join(parts[:n]...), nil); found != nil {
				return found
			}
		}
		return m.folderEnding(imp, strings.ReplaceAll(strings.TrimSuffix(module, ".*"), ".", "/"))
	case "csharp":
		if root, _, _ := strings.Cut(module, "."); root == "System" || root == "Microsoft" {
			return nil
		}
		return byShorterEnds(strings.Split(module, "."), func(end string) []string { return m.folderEnding(imp, end) })
	case "php":
		if path.Ext(module) == "" {
			return byShorterEnds(strings.Split(strings.Trim(module, `\`), `\`), func(end string) []string { return m.ending(imp, end, nil) })
		}
	}
	module = strings.Trim(module, "<>")
	if imp.family == "ruby" {
		module = strings.TrimSuffix(module, ".rb") + ".rb"
	}
	if beside := path.Join(dir, module); m.families[beside] != "" && (imp.family != "ruby" || module[0] == '.') {
		return []string{beside}
	}
	return m.ending(imp, stem(module), func(name string) bool { return path.Ext(name) == path.Ext(module) })
}

func firstOf(options ...[]string) []string {
	for _, files := range options {
		if files != nil {
			return files
		}
	}
	return nil
}

// byShorterEnds tries a namespace, and then without its root, which often has no folder.
func byShorterEnds(parts []string, find func(end string) []string) []string {
	if found := find(path.Join(parts...)); found != nil || len(parts) < 2 {
		return found
	}
	return find(path.Join(parts[1:]...))
}

// at returns the file with exactly this module path.
func (m *modules) at(imp importation, target string) []string {
	return m.nearest(imp, m.byModule[target], func(string) bool { return true })
}

// ending returns the nearest file whose module path ends so.
func (m *modules) ending(imp importation, end string, fits func(name string) bool) []string {
	return m.nearest(imp, m.byStem[path.Base(end)], func(name string) bool {
		return strings.HasSuffix("/"+modulePath(name), "/"+end) && (fits == nil || fits(name))
	})
}

// folderEnding returns the files of the nearest folder whose path ends so.
func (m *modules) folderEnding(imp importation, end string) []string {
	var candidates []string
	for folder, files := range m.byFolder {
		if strings.HasSuffix("/"+strings.ReplaceAll(folder, ".", "/"), "/"+end) {
			candidates = append(candidates, files...)
		}
	}
	slices.Sort(candidates)
	found := m.nearest(imp, candidates, func(string) bool { return true })
	if found == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.byFolder[path.Dir(found[0])]), func(name string) bool { return m.families[name] != imp.family })
}

// nearest picks the fitting candidate whose path starts most like the importer's.
func (m *modules) nearest(imp importation, candidates []string, fits func(string) bool) []string {
	var best []string
	longest := -1
	for _, name := range candidates {
		shared := 0
		for shared < min(len(name), len(imp.file)) && name[shared] == imp.file[shared] {
			shared++
		}
		if shared > longest && name != imp.file && m.families[name] == imp.family && fits(name) {
			best, longest = []string{name}, shared
		}
	}
	return best
}

func (m *modules) goImportPath(dir string) string {
	for root := dir; ; root = path.Dir(root) {
		if module, ok := m.goModules[root]; ok {
			if root == "." {
				return strings.TrimPrefix(path.Join(module, dir), "std/")
			}
			return strings.TrimPrefix(module+dir[len(root):], "std/")
		}
		if root == path.Dir(root) {
			return dir
		}
	}
}

func (m *modules) goPackage(module string) []string {
	parts := strings.Split(module, "/")
	roots := []string{"."}
	for root := range m.goModules {
		roots = append(roots, root)
	}
	slices.Sort(roots)
	for _, root := range roots {
		for i := range len(parts) + 1 {
			dir := path.Join(root, path.Join(parts[i:]...))
			if m.byFolder[dir] != nil && (m.goImportPath(dir) == module || len(m.goModules) == 0 && dir != "." && strings.Contains(parts[0], ".")) {
				return slices.DeleteFunc(slices.Clone(m.byFolder[dir]), func(name string) bool {
					return m.families[name] != "go" || strings.HasSuffix(name, "_test.go")
				})
			}
		}
	}
	return nil
}

func (m *modules) script(imp importation) []string {
	at := func(target string) []string {
		return firstOf(m.at(imp, target), m.at(imp, modulePath(target+".js")), m.at(imp, modulePath(target)))
	}
	if strings.HasPrefix(imp.module, ".") {
		return at(path.Join(path.Dir(imp.file), imp.module))
	}
	for _, alias := range m.aliases {
		for _, target := range alias.expand(imp) {
			if found := at(target); found != nil {
				return found
			}
		}
	}
	if alias, rest, _ := strings.Cut(imp.module, "/"); alias == "@" || alias == "~" { // as bundlers set them up
		return m.ending(imp, rest, nil)
	}
	return nil
}

func (m *modules) pythonModule(imp importation) []string {
	name := strings.TrimLeft(imp.module, ".")
	target := strings.ReplaceAll(name, ".", "/")
	// The last part may be a name in the module.
	if dots := len(imp.module) - len(name); dots > 0 {
		target = path.Join(imp.file, strings.Repeat("../", dots), target)
		return firstOf(m.at(imp, target), m.at(imp, path.Dir(target)))
	}
	find := func(end string) []string {
		return m.ending(imp, end, func(file string) bool { // what is in a package is imported through it
			return m.families[strings.TrimSuffix(modulePath(file), end)+"__init__.py"] == ""
		})
	}
	if !strings.Contains(target, "/") {
		return find(target)
	}
	return firstOf(find(target), find(path.Dir(target)))
}

func (m *modules) rustModule(imp importation) []string {
	parts := strings.Split(imp.module, "::")
	base, least := modulePath(imp.file), 0
	switch parts[0] {
	case "crate":
		base, parts = path.Dir(imp.file), parts[1:]
		for base != path.Dir(base) && cmp.Or(m.families[path.Join(base, "lib.rs")], m.families[path.Join(base, "main.rs")]) == "" && path.Base(base) != "src" {
			base = path.Dir(base)
		}
	case "self":
		parts = parts[1:]
	case "super":
		for len(parts) > 0 && parts[0] == "super" {
			base, parts = path.Dir(base), parts[1:]
		}
	default: // a child module, or another crate
		least = 1
	}
	for n := len(parts); n >= least; n-- {
		if found := m.at(imp, path.Join(base, path.Join(parts[:n]...))); found != nil {
			return found
		}
	}
	return nil
}
