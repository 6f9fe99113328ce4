package instructions

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

const (
	maxImportDepth = 5
	maxImports     = 100 // words after "@" that are looked up for one file, with all that it imports
)

// importOrCode matches "@path", or a code span, in which an "@" is only text.
var importOrCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[^`\n]*`|(?:^|[\\s\u00a0(])@((?:\\\\ |[^\\s\u00a0`])+)")
})

// imports returns the files that a text names with "@path", and those that they name, each once.
func (r *ruleReader) imports(path, text string) (passages []passage) {
	type importer struct {
		path, text string
		depth      int
	}
	seen, lookups := map[string]bool{path: true}, 0
	for queue := []importer{{path, text, 0}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		if !strings.Contains(from.text, "@") {
			continue
		}
		fromName := r.Files.Describe(from.path).Name
		for _, match := range importOrCode().FindAllStringSubmatch(textedit.WithoutCodeBlocks(from.text), -1) {
			if match[1] == "" {
				continue
			}
			if lookups++; lookups > maxImports {
				r.set.notLoaded("@"+match[1]+" in "+fromName, fmt.Errorf("there are over %d imports, so nor were those after it", maxImports))
				return passages
			}
			at, found := r.findImport(match[1], filepath.Dir(from.path))
			if !found || seen[at.Path] {
				continue
			}
			seen[at.Path] = true
			text, err := "", errNeedsConsent
			if r.MayRead(at, r.ofUser) && !at.Secret {
				text, err = r.read(at.Path, true)
			}
			if from.depth == maxImportDepth {
				err = fmt.Errorf("imports are nested over %d deep", maxImportDepth)
			}
			if err != nil {
				r.set.notLoaded("@"+match[1]+" in "+fromName, err)
			} else if text != "" {
				passages, queue = append(passages, passage{name: at.Name, text: text}), append(queue, importer{at.Path, text, from.depth + 1})
				r.set.Files = append(r.set.Files, File{Name: at.Name, Use: "imported by " + fromName})
			}
		}
	}
	return passages
}

// findImport returns the file that the word after an "@" names, from the importing file's folder or, as in
// Cursor's rules, from the project's. A word that names none, such as a package or a person, is no import.
func (r *ruleReader) findImport(word, dir string) (workspace.Location, bool) {
	word, _, _ = strings.Cut(strings.ReplaceAll(word, `\ `, " "), "#")
	name := strings.TrimRight(word, ".,;:!?)")
	candidates := []string{filepath.Join(dir, name)}
	switch rest, inHome := strings.CutPrefix(name, "~/"); {
	case inHome:
		candidates[0] = filepath.Join(cmp.Or(r.Home, "~"), rest)
	case filepath.IsAbs(name):
		candidates[0] = name
	case !r.ofUser:
		candidates = append(candidates, filepath.Join(r.base, name))
	}
	for _, candidate := range candidates {
		at, err := r.Files.Resolve(candidate)
		// Merely looking at a Windows share signs the user in to its host.
		if err != nil || at.Outside && len(filepath.VolumeName(at.Path)) > len("C:") {
			continue
		}
		if info, err := os.Stat(at.Path); err == nil && !info.IsDir() {
			return at, true
		}
	}
	return workspace.Location{}, false
}
