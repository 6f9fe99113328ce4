// Package syntax reads source code: which language it is in, what it declares,
// and where its syntax is wrong. It knows nothing of files, editors or models.
package syntax

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
)

// A Language is one row of the table in languages.go. Its lists are in lower
// case, with spaces between the items.
type Language struct {
	Name string
	// Data marks markup and configuration, whose symbols are keys and headings.
	Data bool

	family       string // shared by languages that use each other's names
	aliases      string // other names, and editors' language ids
	extensions   string
	files        string // whole file names; they also match before a dot, as in Dockerfile.dev
	interpreters string // as named by a #! line

	// With a grammar the outline comes from queries/NAME.scm, else from lines/NAME.txt.
	grammar func() *sitter.Language
	queries string // the query files, where they are not just NAME.scm
	embeds  bool   // the query finds scripts and styles in other languages
	// loose marks a language whose valid texts have errors in the grammar's eyes, and are outlined well all the same.
	loose bool
	// stalls marks a grammar that can loop for ever at the end of a text with errors.
	stalls bool
	// solitary is held while parsing, if the grammar keeps its state in global variables.
	solitary *sync.Mutex
	// prepare, if set, gives every parse a text of the same length that the grammar reads better.
	prepare func(text []byte) []byte
	// simplify, if set, serves Simplified.
	simplify func(text []byte) []byte
	// checks find syntax errors. The first one that finds any counts.
	checks []check

	compile sync.Once
	finder  finder
	broken  error
}

// Languages returns every known language.
func Languages() []*Language {
	all := make([]*Language, len(languages))
	for i := range languages {
		all[i] = &languages[i]
	}
	return all
}

// Grammar returns the tree-sitter grammar, or nil for a language that is read by line patterns.
func (l *Language) Grammar() *sitter.Language {
	if l.grammar == nil {
		return nil
	}
	return l.grammar()
}

// Simplified returns a text of the same length and with the same declarations,
// less what the grammar is known to misread, such as macros in C.
func (l *Language) Simplified(text []byte) []byte {
	if l.simplify == nil {
		return text
	}
	return l.simplify(text)
}

// HasSyntaxCheck reports whether Errors can find any in this language.
func (l *Language) HasSyntaxCheck() bool { return l.checks != nil || l.embeds }

// Mixes reports whether code in l can use names that are declared in the other, which may be nil.
func (l *Language) Mixes(other *Language) bool {
	return other != nil && l.Family() == other.Family()
}

// Family returns a name that is the same for languages that use each other's names, such as TypeScript and TSX.
func (l *Language) Family() string { return cmp.Or(l.family, l.Name) }

type languageIndex struct{ names, extensions, files, interpreters map[string]*Language }

var index = sync.OnceValue(func() languageIndex {
	by := func(keys func(*Language) string) map[string]*Language {
		found := map[string]*Language{}
		for _, l := range Languages() {
			for key := range strings.FieldsSeq(keys(l)) {
				found[key] = l
			}
		}
		return found
	}
	return languageIndex{
		names:        by(func(l *Language) string { return l.Name + " " + l.aliases }),
		extensions:   by(func(l *Language) string { return l.extensions }),
		files:        by(func(l *Language) string { return l.files }),
		interpreters: by(func(l *Language) string { return l.interpreters }),
	}
})

// Named returns the language with this name, alias or extension, in any letter case, or nil.
func Named(name string) *Language {
	name = strings.ToLower(strings.TrimSpace(name))
	if l := index().names[name]; l != nil {
		return l
	}
	return index().extensions[strings.TrimPrefix(name, ".")]
}

// Detect returns a file's language, or nil. The editor's language id counts
// first, then the file's name, then its #! line. Any argument may be empty.
func Detect(file, languageID, text string) *Language {
	name := strings.ToLower(file[strings.LastIndexAny(file, `/\`)+1:])
	extension := strings.TrimPrefix(path.Ext(name), ".")
	stem, _, _ := strings.Cut(name, ".")
	known := index()
	if l := known.names[strings.ToLower(languageID)]; l != nil {
		if l.Name == "typescript" && extension == "tsx" {
			return Named("tsx")
		}
		return l
	}
	if l := known.files[name]; l != nil {
		return l
	}
	if extension == "h" {
		return headerLanguage(text)
	}
	if l := known.extensions[extension]; l != nil {
		return l
	}
	if l := known.files[stem]; l != nil && extension != "lock" {
		return l
	}
	return known.interpreters[interpreter(text)]
}

// headerLanguage tells apart the three languages that share ".h".
func headerLanguage(text string) *Language {
	for line := range strings.Lines(text) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "@interface", "@protocol":
			return Named("objc")
		case "namespace", "class", "template", "template<typename", "template<class", "using", "public:", "private:":
			if rest == "" || strings.ContainsAny(rest, "{;<>:") || !strings.Contains(rest, " ") {
				return Named("cpp")
			}
		}
	}
	return Named("c")
}

// interpreter returns the program that a #! line names, without its version.
func interpreter(text string) string {
	line, ok := strings.CutPrefix(text, "#!")
	if !ok {
		return ""
	}
	line, _, _ = strings.Cut(line, "\n")
	words := strings.Fields(line)
	i := slices.IndexFunc(words, func(word string) bool {
		return path.Base(word) != "env" && word[0] != '-' && !strings.Contains(word, "=")
	})
	if i < 0 {
		return ""
	}
	return strings.ToLower(strings.TrimRight(path.Base(words[i]), "0123456789.-"))
}

// MayBeSource goes by the path alone. A file with no extension may have a #! line.
func MayBeSource(file string) bool { return filepath.Ext(file) == "" || Detect(file, "", "") != nil }
