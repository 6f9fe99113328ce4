package relations

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"patchpal-lsp/tools/syntax/skim"
	"patchpal-lsp/tools/syntax/sparse"
)

// An importation is one module that a file names.
type importation struct {
	site
	family, module string
}

func (a *analysis) dependencies() error {
	modules, err := a.modules()
	if err != nil {
		return err
	}
	var targets []string
	for _, name := range modules.names {
		if a.Target == "" || a.Target == "." || name == a.Target || strings.HasPrefix(name, a.Target+"/") {
			targets = append(targets, name)
		}
	}
	label, room := cmp.Or(a.Target, "."), MaxLines/a.Depth/2
	if len(targets) == 0 {
		return fmt.Errorf("no source file that was searched is at %s; check target, and that path and language include it", label)
	}
	heading := func(hop int, files []string) string {
		if hop == 1 {
			return label
		}
		return strings.Join(files, ", ")
	}
	err = hops(a, targets, func(hop int, files []string) ([]string, error) {
		set := setOf(files)
		found, err := a.imports(nil, func(name string) bool { return set[name] }, nil)
		var lines, next []string
		for _, imp := range found {
			resolved := modules.resolve(imp)
			lines, next = append(lines, imp.describe(resolved)), append(next, resolved...)
		}
		a.section(hop, "Imports of "+heading(hop, files), lines, room)
		return next, err
	})
	if err != nil || len(targets) == len(modules.names) && len(targets) > 1 {
		return err
	}
	return hops(a, targets, func(hop int, files []string) ([]string, error) {
		set := setOf(files)
		leadsThere := func(imp importation) bool {
			return slices.ContainsFunc(modules.resolve(imp), func(name string) bool { return set[name] })
		}
		found, err := a.imports(wordsOfImports(files, modules), func(name string) bool { return hop > 1 || !set[name] }, leadsThere)
		var lines, next []string
		for _, imp := range found {
			lines, next = append(lines, imp.describe(modules.resolve(imp))), append(next, imp.file)
		}
		a.section(hop, "Importers of "+heading(hop, files), lines, room)
		return next, err
	})
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (imp importation) describe(resolved []string) string {
	switch len(resolved) {
	case 0:
		return imp.with("%s", imp.module)
	case 1:
		return imp.with("%s -> %s", imp.module, resolved[0])
	}
	return imp.with("%s -> %s/", imp.module, path.Dir(resolved[0]))
}

// wordsOfImports returns words, one of which an import of any of the files holds.
func wordsOfImports(files []string, m *modules) []string {
	var words []string
	for _, name := range files {
		dir := path.Dir(name)
		switch family := m.families[name]; {
		case family == "go":
			words = append(words, m.goImportPath(dir)+`"`)
		case family == "csharp":
			words = append(words, "using")
		case isFolderModule(name):
			words = append(words, path.Base(dir), `'.`, `".`, "from .", "super::", "crate::")
		case family == "java":
			words = append(words, stem(path.Base(name)), path.Base(dir)+".*")
		default:
			words = append(words, stem(path.Base(name)))
		}
	}
	for _, alias := range m.aliases {
		if hidesName := func(target string) bool { return !strings.HasSuffix(target, "/*") }; slices.ContainsFunc(alias.targets, hidesName) {
			words = append(words, cmp.Or(alias.start(), "import"))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// imports lists those of the accepted files: the first of all, or else all that
// are wanted, each of which holds one of the words.
func (a *analysis) imports(words []string, accept func(string) bool, wanted func(importation) bool) ([]importation, error) {
	p := pass[importation]{words: words, accept: accept, bounded: wanted == nil}
	p.read = func(s *source) []importation {
		return slices.DeleteFunc(s.importations(), func(imp importation) bool { return wanted != nil && !wanted(imp) })
	}
	p.choose = func(file File, g *grammar) []skim.Span {
		if g.family == "javascript" && wanted != nil && !quotesModule(file, wanted) {
			return nil
		}
		return slices.DeleteFunc(skim.Declarations(file.Language.Name, file.Text), func(d skim.Span) bool {
			text := file.Text[d.Start:d.End]
			holds := func(word string) bool { return bytes.Contains(text, []byte(word)) }
			switch g.family {
			case "go": // imports come before all declarations
				return d.Start > 0
			case "python":
				return !holds("import") || words != nil && !slices.ContainsFunc(words, holds)
			}
			return false
		})
	}
	return p.run(a)
}

// quotesModule reports whether any quoted path in a script would be wanted, were it imported.
func quotesModule(file File, wanted func(importation) bool) bool {
	for _, quote := range []byte("\"'`") {
		for quoted := range bytes.SplitSeq(file.Text, []byte{quote}) {
			if len(quoted) > 0 && !bytes.ContainsAny(quoted[:1], " ,;:)\r\n") && wanted(importation{site{file: file.Name}, "javascript", sparse.Clip(bytes.Trim(quoted, quoteMarks))}) {
				return true
			}
		}
	}
	return false
}

func (s *source) importations() []importation {
	var keywords []int
	for _, word := range []string{"import", "from", "require", "include", "use", "using", "mod", "load"} {
		keywords = append(keywords, skim.Occurrences(s.tree.Text, []byte(word))...)
	}
	slices.Sort(keywords)
	var found []importation
	s.tree.Root.Walk(func(n *sparse.Node) bool {
		modules := s.modulesNamedBy(n)
		for _, module := range modules {
			found = append(found, importation{s.siteOf(n), s.family, sparse.Clip([]byte(module))})
		}
		return modules == nil && (n.Holds(keywords) || n.Kind == "arguments" || n.Kind == "argument_list" ||
			strings.Contains(n.Kind, "import") || strings.HasPrefix(n.Kind, "namespace_use"))
	})
	return found
}

// modulesNamedBy returns the modules that a node names, if it is that part of an import.
func (s *source) modulesNamedBy(n *sparse.Node) []string {
	switch {
	case n.Kind == "string" && s.family == "javascript" && isArgumentOf(n, "function", "require", "import"),
		n.Kind == "string" && s.family == "ruby" && isArgumentOf(n, "method", "require", "load"):
		return []string{unquote(n)}
	case n.Kind == "string" && s.family == "ruby" && isArgumentOf(n, "method", "require_relative"):
		return []string{"./" + strings.TrimPrefix(unquote(n), "./")}
	case !s.imports.hold(n):
		return nil
	}
	module := unquote(n)
	switch n.Parent.Kind {
	case "use_declaration":
		return expandUse(n)
	case "mod_item":
		module = "self::" + module
	case "import_declaration":
		if slices.ContainsFunc(n.Parent.Children(), func(n *sparse.Node) bool { return n.Kind == "asterisk" }) {
			module += ".*"
		}
	case "namespace_use_clause": // in "use A\{B, C}" the declaration holds the prefix
		for _, prefix := range n.Parent.Parent.Parent.Children() {
			if prefix.Kind == "namespace_name" && n.Parent.Parent.Kind == "namespace_use_group" {
				module = unquote(prefix) + `\` + module
			}
		}
	case "import_statement", "import_from_statement":
		module = unquote(cmp.Or(n.Child("name"), n))
		if from := n.Parent.Child("module_name"); from != nil {
			module = strings.TrimSuffix(unquote(from), ".") + "." + module
		}
	}
	if s.family == "php" && n.Kind == "binary_expression" && n.Child("right") != nil { // __DIR__ . '/a.php'
		module = "." + unquote(n.Child("right"))
	}
	return []string{module}
}

const quoteMarks = "\"'`()"

func unquote(n *sparse.Node) string { return strings.Trim(string(n.Text()), quoteMarks) }

// expandUse spells out the paths of a Rust import such as a::{b, c::d as e}.
func expandUse(n *sparse.Node) []string {
	if n == nil {
		return nil
	}
	var paths []string
	switch n.Kind {
	case "use_as_clause":
		return expandUse(n.Child("path"))
	case "use_list":
		for _, item := range n.Children() {
			if isCode(item) {
				paths = append(paths, expandUse(item)...)
			}
		}
	case "scoped_use_list":
		for _, rest := range expandUse(n.Child("list")) {
			paths = append(paths, strings.TrimSuffix(strings.Join(append(expandUse(n.Child("path")), rest), "::"), "::self"))
		}
	default:
		paths = []string{string(n.Text())}
	}
	return paths
}
