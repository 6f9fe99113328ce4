package instructions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// loadStanding reads the instructions that hold everywhere, the user's own first. A text that two files have is taken once.
func (l Loader) loadStanding(set *Set) {
	rules := l.userRules(set)
	for _, folder := range l.Folders {
		rules = append(rules, l.folderRules(set, folder)...)
	}
	for _, r := range rules {
		if len(r.globs) > 0 {
			set.scoped = append(set.scoped, r)
			continue
		}
		for _, p := range r.passages {
			if !set.isStanding(p) {
				set.standing = append(set.standing, p)
			}
		}
	}
}

func (s *Set) isStanding(p passage) bool {
	return slices.ContainsFunc(s.standing, func(other passage) bool { return other.text == p.text })
}

// A budget is how many more bytes of instructions are sent whole. Some repositories have rules that
// would fill a context window, so past the budget the model is only told where to read them.
type budget struct {
	bytes   int
	leftOut []string // the names of the files that did not fit
}

// newBudget allows a quarter of a context window, at four bytes for a token. The window is 0 while no model is open.
func newBudget(windowTokens int) *budget { return &budget{bytes: cmp.Or(windowTokens, MaxFileBytes)} }

// take returns a passage's text if it fits, and else a pointer to its file.
func (b *budget) take(p passage) string {
	if !p.required && len(p.text) > b.bytes {
		b.leftOut = append(b.leftOut, p.name)
		return "(Too long to include. Read this file if it bears on your task.)"
	}
	b.bytes -= len(p.text)
	return p.text
}

func (b *budget) problems() []string {
	if len(b.leftOut) == 0 {
		return nil
	}
	return []string{"The instructions would fill over a quarter of the model's context window, so the model reads these only when it needs them: " +
		strings.Join(b.leftOut, ", ")}
}

// Standing returns the instructions that hold everywhere, for the system prompt of a model with this context window.
func (s *Set) Standing(windowTokens int) (text string, problems []string) {
	var all strings.Builder
	room := newBudget(windowTokens)
	for _, p := range s.standing {
		fmt.Fprintf(&all, "\n\nStanding instructions from %s:\n%s", p.name, room.take(p))
	}
	return all.String(), room.problems()
}

// ForFile returns the instructions that hold for a file and are not in Standing: the rules whose globs match
// it, and those of the folders between it and its workspace folder, the outermost first. It leaves out each text
// for whose key isNew is false. It is safe for concurrent use.
func (l Loader) ForFile(set *Set, path string, windowTokens int, isNew func(key string) bool) (texts, problems []string) {
	var nested []*rule
	for dir := filepath.Dir(path); filepath.IsAbs(dir) && !slices.Contains(l.Folders, dir) && !l.Files.Describe(dir).Outside; dir = filepath.Dir(dir) {
		rules, known := set.subfolders.Load(dir)
		if !known {
			var found Set
			rules, _ = set.subfolders.LoadOrStore(dir, l.folderRules(&found, dir))
			problems = append(problems, found.Problems...)
		}
		nested = slices.Concat(rules.([]*rule), nested)
	}
	room := newBudget(windowTokens)
	for _, r := range slices.Concat(set.scoped, nested) {
		if !r.isFor(path) {
			continue
		}
		subject := "this folder"
		if len(r.globs) > 0 {
			subject = strings.Join(r.globs, ", ")
		}
		for i, p := range r.passages {
			isTheFileItself := i == 0 && r.path == path
			if !set.isStanding(p) && isNew(fmt.Sprintf("%x", sha256.Sum256([]byte(p.text)))) && !isTheFileItself {
				texts = append(texts, fmt.Sprintf("\nStanding instructions for %s, from %s:\n%s\n", subject, p.name, room.take(p)))
			}
		}
	}
	return texts, append(problems, room.problems()...)
}
