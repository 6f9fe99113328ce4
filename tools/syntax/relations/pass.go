package relations

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"patchpal-lsp/tools/syntax/skim"
	"patchpal-lsp/tools/syntax/sparse"
)

// A pass reads the project once.
type pass[T any] struct {
	path   string
	words  []string
	accept func(name string) bool
	choose func(File, *grammar) []skim.Span // what to parse of a file, if anything
	read   func(*source) []T
	// bounded ends the pass at the file, in the order of names, that takes it past MaxPlaces.
	bounded bool
}

// A yield is what one file gave.
type yield[T any] struct {
	file  string
	found []T
}

// run returns what was found, in the order of the files' names.
func (p pass[T]) run(a *analysis) ([]T, error) {
	var mu sync.Mutex
	var offered []string
	var yields []yield[T] // sorted
	lastFile := ""        // that can still count, once the bound is met
	err := a.project.Scan(p.path, p.words, p.accept, func(file File) {
		if file.Language == nil {
			return
		}
		mu.Lock()
		offered = append(offered, file.Name)
		beyond := lastFile != "" && file.Name > lastFile
		mu.Unlock()
		if beyond {
			return
		}
		found := p.parse(a.ctx, a.project, file)
		if len(found) == 0 {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		at, _ := slices.BinarySearchFunc(yields, file.Name, func(y yield[T], name string) int { return strings.Compare(y.file, name) })
		yields = slices.Insert(yields, at, yield[T]{file.Name, found})
		for i, total := 0, 0; p.bounded && i < len(yields); i++ {
			if total += len(yields[i].found); total > MaxPlaces {
				yields, lastFile = yields[:i+1], yields[i].file
			}
		}
	})
	unread := slices.DeleteFunc(offered, func(name string) bool { return lastFile == "" || name <= lastFile })
	if a.partial = len(unread) > 0; a.partial {
		a.note("Stopped after %d places, with %d more files to look at.", MaxPlaces, len(unread))
	}
	var all []T
	for _, y := range yields {
		all = append(all, y.found...)
	}
	return all, err
}

func (p pass[T]) parse(ctx context.Context, project Project, file File) []T {
	spans := p.choose(file, grammarOf(file.Language.Name))
	if len(spans) == 0 {
		return nil
	}
	code := file.Language.Simplified(file.Text)
	hidden := func(word string) bool { return bytes.Count(code, []byte(word)) < bytes.Count(file.Text, []byte(word)) }
	if !bytes.Equal(code, file.Text) && slices.ContainsFunc(p.words, hidden) { // the question is about such a macro
		code = file.Text
	}
	tree, err := sparse.ParseSpans(ctx, file.Language, code, spans)
	if err != nil {
		project.Failed(file.Name, err)
		return nil
	}
	defer tree.Close()
	tree.Quote(file.Text)
	found := p.read(&source{grammarOf(file.Language.Name), file.Name, tree, map[*sparse.Node][]*definition{}, map[*sparse.Node]map[string]bool{}})
	if err := tree.Err(); err != nil {
		project.Failed(file.Name, err)
	}
	return found
}
