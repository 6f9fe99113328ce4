package semantic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"patchpal-lsp/tools/search"
	"patchpal-lsp/tools/syntax"
	"patchpal-lsp/tools/textedit"
	"patchpal-lsp/tools/workspace"
)

// A Project is what one call may look at.
type Project struct {
	Servers  Servers
	Files    *workspace.View
	Rules    workspace.FileRules
	Search   *search.Index
	Outlines *syntax.Cache
}

// A Symbol is named as a model names it: by a file and perhaps a line, never by a column.
type Symbol struct {
	Name string // bare, or as Type.name
	Path string
	Line int // from 1, or 0 for the declaration in that file
}

// parts splits the name as any of the languages would qualify it.
func (s Symbol) parts() (owner, name string) {
	words := strings.FieldsFunc(s.Name, func(r rune) bool { return strings.ContainsRune(`.:\>()* `, r) })
	if len(words) == 0 {
		return "", ""
	}
	if len(words) > 1 {
		owner = strings.TrimSuffix(words[len(words)-2], "-")
	}
	return owner, words[len(words)-1]
}

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// occurrences yields the offsets at which a name stands as a whole word.
func occurrences(text, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; name != ""; {
			i := strings.Index(text[from:], name)
			if i < 0 {
				return
			}
			at := from + i
			from = at + len(name)
			before, _ := utf8.DecodeLastRuneInString(text[:at])
			after, _ := utf8.DecodeRuneInString(text[from:])
			if !isNameRune(before) && !isNameRune(after) && !yield(at) {
				return
			}
		}
	}
}

func holds(text, name string) bool {
	for range occurrences(text, name) {
		return true
	}
	return false
}

// declared returns the offsets of the names of a file's declarations that match a symbol.
func (p Project) declared(ctx context.Context, path, text string, symbol Symbol) (offsets []int) {
	language := syntax.Detect(path, "", text)
	if language == nil || language.Data {
		return nil
	}
	owner, name := symbol.parts()
	outline, _ := p.Outlines.Outline(ctx, language, text) // a file that cannot be parsed declares nothing
	for s, parent := range syntax.Walk(outline) {
		head := s.Name + " " + strings.SplitN(s.Signature, name+"(", 2)[0] // Go names the owner in the receiver
		if syntax.OwnName(s.Name) == name && (owner == "" || holds(head, owner) || parent != nil && holds(parent.Name, owner)) {
			offsets = append(offsets, s.NameStart+max(0, strings.LastIndex(text[s.NameStart:s.NameEnd], name)))
		}
	}
	return offsets
}

// candidates returns the points in its file that a symbol may mean. They may be several uses of one symbol.
func (p Project) candidates(ctx context.Context, symbol Symbol) (points []Point, err error) {
	file, err := p.Files.Read(symbol.Path)
	if err != nil {
		return nil, err
	}
	owner, name := symbol.parts()
	all := slices.Collect(occurrences(file.Text, name))
	if len(all) == 0 {
		return nil, fmt.Errorf("%s does not hold the name %.80q", file.Name, name)
	}
	offsets := all
	narrow := func(keep func(int) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(offsets), func(at int) bool { return !keep(at) })
		if len(kept) > 0 {
			offsets = kept
		}
		return len(kept) > 0
	}
	if symbol.Line > 0 {
		start := len(textedit.Head(file.Text, symbol.Line-1, len(file.Text)))
		if end := textedit.LineEnd(file.Text, start); !narrow(func(at int) bool { return start <= at && at < end }) {
			return nil, fmt.Errorf("line %d of %s does not hold %s; these lines do: %s", symbol.Line, file.Name, name, lineNumbers(file.Text, all))
		}
	}
	declared := p.declared(ctx, file.Path, file.Text, symbol)
	if !narrow(func(at int) bool { return slices.Contains(declared, at) }) && owner != "" {
		narrow(func(at int) bool { return strings.HasSuffix(strings.TrimRight(file.Text[:at], `.:->\?`), owner) })
	}
	for _, at := range offsets {
		points = append(points, Point{file.Path, file.Text, at})
	}
	if len(points) > 1 { // as in: import { total } from './total'
		if inCode, _ := splitProse(ctx, points[:min(len(points), maxAudited)], name); len(inCode) > 0 {
			points = inCode
		}
	}
	return points[:min(len(points), maxListed)], nil
}

func lineNumbers(text string, offsets []int) string {
	var numbers []string
	for _, at := range offsets[:min(len(offsets), maxListed)] {
		numbers = append(numbers, fmt.Sprint(textedit.LineAt(text, at)))
	}
	return strings.Join(slices.Compact(numbers), ", ")
}

// Declared completes a symbol that has only a name, if only one file of the workspace declares that name.
// Several declarations in that file may be overloads of one symbol, which its server can tell.
func (p Project) Declared(ctx context.Context, symbol Symbol) (Symbol, error) {
	_, name := symbol.parts()
	var mu sync.Mutex
	var found []Symbol
	_, err := p.Search.Scan(ctx, p.Files, search.Scope{Accept: syntax.MayBeSource}, []string{name}, func(e search.Entry, lent []byte) {
		if !holds(search.Lent(lent), name) {
			return
		}
		mu.Lock()
		ambiguous := len(found) > 1
		mu.Unlock()
		if ambiguous {
			return
		}
		if len(p.declared(ctx, e.Path, string(lent), symbol)) > 0 {
			mu.Lock()
			found = append(found, Symbol{Name: symbol.Name, Path: e.Path})
			mu.Unlock()
		}
	})
	switch {
	case err != nil:
		return symbol, err
	case len(found) == 0:
		return symbol, errors.New("the workspace does not declare it; give the path and line of a use")
	case len(found) > 1:
		return symbol, errors.New("several symbols have this name; give the path and line of one")
	}
	return found[0], nil
}

// A Holder is a file that holds a name.
type Holder struct {
	search.Entry
	// Related is true if its language can use the names of the file that the search began from.
	Related bool
}

// Holders returns the readable files that hold one of some names. The related ones come first, nearest to from first.
func (p Project) Holders(ctx context.Context, from string, names []string) ([]Holder, search.Skipped, error) {
	language := syntax.Detect(from, "", "")
	var mu sync.Mutex
	var holders []Holder
	skipped, err := p.Search.ScanAny(ctx, p.Files, search.Scope{}, names, func(e search.Entry, text []byte) {
		if slices.ContainsFunc(names, func(name string) bool { return holds(search.Lent(text), name) }) {
			related := filepath.Ext(e.Path) == filepath.Ext(from) || language != nil && language.Mixes(syntax.Detect(e.Path, "", ""))
			mu.Lock()
			defer mu.Unlock()
			holders = append(holders, Holder{e, related})
		}
	})
	nearness := func(h Holder) int {
		if !h.Related {
			return -1
		}
		shared, _ := textedit.CommonEnds(from, h.Path)
		return shared
	}
	slices.SortFunc(holders, func(a, b Holder) int { return cmp.Or(nearness(b)-nearness(a), strings.Compare(a.Path, b.Path)) })
	skipped.Binary = 0
	return holders, skipped, err
}
